import io

import cv2
import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st

from glyphmill.geometry import box_quad, flatten
from glyphmill.glyphs.fonts import load_fonts
from glyphmill.lettering.char_segmentation import split_line
from glyphmill.lettering.jpeg_compression import measure_compression
from glyphmill.lettering.typesetting import place_character
from glyphmill.posters.banded_png import BandedPng
from glyphmill.posters.replacement.prompts import write_prompts
from glyphmill.records.prompts import Wording
from glyphmill.records.trajectories import Trajectory
from support.lettered import jpeg


@given(st.integers(1, 70), st.integers(1, 70), st.integers(0, 1000))
def test_a_patched_png_decodes_to_the_patched_picture(width, height, seed):
    rng = np.random.default_rng(seed)
    image = rng.integers(0, 256, (height, width, 3), np.uint8)
    (x1, x2), (y1, y2) = (np.sort(rng.choice(side + 1, 2, replace=False)) for side in (width, height))
    wanted = image.copy()
    wanted[y1:y2, x1:x2] = rng.integers(0, 256, 3)
    png = BandedPng.of(image)
    patched = png.patched((x1, y1, x2, y2), wanted[y1:y2, x1:x2])
    for data, pixels in ((patched.encode(), wanted), (png.encode(), image)):
        PIL.Image.open(io.BytesIO(data)).verify()
        assert np.array_equal(PIL.Image.open(io.BytesIO(data)), pixels)
        assert np.array_equal(
            cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)[..., ::-1], pixels
        )


@pytest.mark.parametrize("quality", [90, 75])
def test_compression_is_found_in_the_pixels_and_laid_on_the_same_grid(quality):
    noise = np.random.default_rng(0).normal(128, 30, (200, 200)).clip(0, 255).astype(np.uint8)
    clean = cv2.cvtColor(noise, cv2.COLOR_GRAY2RGB)
    assert measure_compression(clean).steps is None
    compressed = jpeg(clean, quality)
    window = np.s_[21:120, 35:160]
    again = measure_compression(compressed).apply(clean[window], (35, 21))
    errors = [np.abs(each.astype(int) - compressed[window]).mean() for each in (again, clean[window])]
    assert errors[0] < 0.5 * errors[1]


@given(st.text("钢内 3L.，", max_size=12), st.booleans())
def test_cells_hold_every_inked_character_once_and_each_han_alone(text, vertical):
    cells = split_line(text, vertical)
    assert "".join(run for _, run in cells) == text.replace(" ", "")
    assert all(text.startswith(run, at) and (len(run) == 1 or run.isascii()) for at, run in cells)


@given(st.sampled_from("乂邸鬣一"), st.floats(18, 200), st.floats(0.7, 1.4), st.floats(-0.2, 0.2))
def test_a_glyph_stays_out_of_its_neighbours(character, size, aspect, squeeze):
    body = np.array([(0, 0), (size * aspect, size)])
    room = np.array([(squeeze * size, -np.inf), (size * aspect, np.inf)])
    rect = place_character(load_fonts("starter").faces[0], character, body, room)
    assert (rect[0] >= room[0] - 1e-6).all() and (rect[1] <= room[1] + 1e-6).all()
    assert (rect[1] > rect[0]).all()


def line(text, x=0, y=0):
    quads = [flatten(box_quad((x, y, x + 30 * len(text), y + 30)))]
    return Trajectory(track_id=0, text=text, confidence=1, vertical=False, frames=[0], quads=quads)


def test_prompts_name_the_line_and_both_characters():
    only = line("不锈钢")
    short, full = write_prompts(only, 2, "钒", [only, line("内胆", y=50)], Wording(language="zh"))
    assert short == '将"不锈钢"中的"钢"修改为"钒"'
    assert full != short and all(each in full for each in ('"不锈钢"', '"钢"', '"钒"'))
    assert (
        write_prompts(only, 2, "钒", [only], Wording(language="en"))[0] == 'In "不锈钢", change "钢" to "钒".'
    )


@pytest.mark.parametrize("language", ["zh", "en"])
def test_there_are_eight_wordings_of_each_prompt_and_all_name_the_edit(language):
    only = line("不锈钢")
    wordings = [Wording(language=language, number=number) for number in range(8)]
    prompts = [prompt for each in wordings for prompt in write_prompts(only, 2, "钒", [only], each)]
    assert len(set(prompts)) == 16
    assert all(prompt.count(text) == 1 for prompt in prompts for text in ('"不锈钢"', '"钢"', '"钒"'))


@pytest.mark.parametrize("number", range(8))
@pytest.mark.parametrize("language", ["zh", "en"])
def test_no_two_places_on_a_poster_share_a_prompt(language, number):
    poster = [line("看看", x, y) for x in (0, 200) for y in (0, 100)] + [line("去看看", 400, 104)]
    places = [(each, at) for each in poster for at, character in enumerate(each.text) if character == "看"]
    prompts = [
        prompt
        for each, at in places
        for prompt in write_prompts(each, at, "邸", poster, Wording(language=language, number=number))
    ]
    assert len(set(prompts)) == 2 * len(places)


def test_repeats_are_counted_as_a_reader_would():
    left, right, below = line("超值超好"), line("超值超好", 200, 4), line("真的超值超好", y=90)
    assert (
        write_prompts(right, 2, "邸", [right, left], Wording(language="zh"))[0]
        == '将从左往右第2处"超值超好"中的第2个"超"修改为"邸"'
    )
    assert (
        "(its 1st occurrence from the top)"
        in write_prompts(left, 1, "邸", [below, left], Wording(language="en"))[0]
    )


def test_braces_and_quotes_in_a_line_stay_text():
    odd = line('{new}"钢"')
    assert write_prompts(odd, 6, "钒", [odd], Wording(language="zh"))[0].startswith('将「{new}"钢"」中的')
