from dataclasses import replace

import cv2
import numpy as np
import pytest

from glyphmill.config.insertion import InsertionSettings
from glyphmill.config.replacement import ReplacementSettings
from glyphmill.geometry import as_quad
from glyphmill.glyphs.characters import level, look_alikes, strokes
from glyphmill.glyphs.fonts import load_fonts
from glyphmill.lettering.erasers import InpaintingEraser
from glyphmill.posters.insertion import make_insertion
from glyphmill.posters.poster import Poster
from glyphmill.posters.replacement import make_replacements
from glyphmill.records.base import Drop
from glyphmill.records.prompts import Wording
from support.lettered import SIDE, Lettered

LAYOUTS = {
    "mixed_script": Lettered("316L不锈钢内胆"),
    "widely_spaced": Lettered("小川北门", spacing=1.1),
    "tight": Lettered("柔软保暖", spacing=-0.02),
    "vertical": Lettered("三言二拍", vertical=True),
    "vertical_spaced": Lettered("正品保证", vertical=True, spacing=0.8, serif=True),
    "tilted": Lettered("限时特价", degrees=17),
    "italic": Lettered("全场包邮", slant=0.2),
}


def inside(box):
    mask = np.zeros((SIDE, SIDE), bool)
    mask[box[1] : box[3], box[0] : box[2]] = True
    return mask


def with_character(poster, position, new):
    return replace(poster, text=poster.text[:position] + new + poster.text[position + 1 :])


def softened_error(first, second, box):
    """In levels; softened, as a glyph may sit a fraction of a pixel from where Pillow puts it."""
    difference = cv2.GaussianBlur(first.astype(np.float32) - second, (0, 0), 2)
    return np.abs(difference[inside(box)]).mean()


@pytest.mark.parametrize("name", LAYOUTS)
def test_the_box_holds_one_character_and_its_neighbours_are_untouched(ocr, name):
    poster = LAYOUTS[name]
    han = {at for at, each in enumerate(poster.text) if not each.isascii()}
    pairs = poster.pairs(ocr, pairs_per_poster=2 * len(han), reset_share=0, characters="钒岚邸")
    assert {labels.position for labels, _, _ in pairs} == han
    for labels, source, target in {pair[0].position: pair for pair in pairs}.values():
        box, others = inside(labels.box), poster.ink_but(labels.position)
        assert labels.old == labels.line[labels.position]
        assert np.array_equal(source, poster.image)
        assert np.array_equal(source[~box | others], target[~box | others])
        assert box[poster.ink(labels.position)].all()
        if not poster.degrees and not poster.slant:  # an upright box cannot miss a leaning neighbour
            assert not (box & others).any()
        wanted = with_character(poster, labels.position, labels.new)
        assert softened_error(target, wanted.image, labels.box) < 0.4 * softened_error(
            source, wanted.image, labels.box
        )
        assert (
            ocr.read(target, as_quad(labels.line_quad), poster.vertical).text[labels.position] != labels.old
        )


PAINTS = {
    "gradient": {"top": (255, 240, 60), "foot": (255, 60, 20), "background": (20, 20, 70)},
    "outline": {
        "top": (255, 255, 255),
        "outline": (190, 0, 0),
        "background": (250, 200, 60),
        "spacing": 0.15,
    },
    "outline_between_ink_and_ground": {
        "top": (255, 255, 255),
        "outline": (235, 105, 105),
        "background": (50, 5, 10),
        "spacing": 0.15,
    },
    "shadow": {"top": (255, 255, 255), "shadow": (3, 3), "background": (40, 150, 220)},
    "blurred": {"blur": 0.9, "em": 56},
    "compressed": {"jpeg": 70},
}


@pytest.mark.parametrize("name", PAINTS)
def test_the_new_character_is_painted_like_its_line(ocr, name):
    poster = Lettered("新品上市", **PAINTS[name])
    ((labels, source, target),) = poster.pairs(ocr, pairs_per_poster=1, reset_share=0, characters="邸")
    wanted = with_character(poster, labels.position, "邸").image
    assert softened_error(target, wanted, labels.box) < 0.3 * softened_error(source, wanted, labels.box)
    sharpness = [
        np.abs(cv2.Laplacian(each, cv2.CV_32F)[inside(labels.box)]).mean() for each in (target, wanted)
    ]
    assert sharpness[0] == pytest.approx(sharpness[1], rel=0.25)


def test_nothing_of_the_old_character_shows_around_a_sparse_new_one(ocr):
    poster = Lettered("限量精装", em=70, **PAINTS["shadow"] | {"shadow": (2, 2)})
    pairs = poster.pairs(ocr, pairs_per_poster=4, reset_share=0, characters="乂")
    assert pairs
    for labels, _, target in pairs:
        wanted = with_character(poster, labels.position, "乂")
        near_ink = cv2.dilate(wanted.ink(0, 1, 2, 3).view(np.uint8), np.ones((15, 15), np.uint8)).view(bool)
        vacated = poster.ink(labels.position) & ~near_ink
        assert vacated.sum() > 50
        assert np.abs(target[vacated].astype(int) - poster.background).max() <= 4


@pytest.mark.parametrize("name", ["mixed_script", "vertical", "tilted"])
def test_a_reset_pair_reads_as_its_line_and_differs_in_one_character(ocr, name):
    poster = LAYOUTS[name]
    pairs = poster.pairs(ocr, pairs_per_poster=2, reset_share=1, characters="钒岚邸")
    assert {labels.font for labels, _, _ in pairs} == {"starter-sans", "starter-serif"}
    for labels, source, target in pairs:
        assert np.array_equal(source[~inside(labels.box)], target[~inside(labels.box)])
        assert max(np.subtract(labels.box[2:], labels.box[:2])) < 1.4 * poster.em
        read = [ocr.read(each, as_quad(labels.line_quad), poster.vertical).text for each in (source, target)]
        assert read == [poster.text, with_character(poster, labels.position, labels.new).text]
        assert labels.glyph_score > 0.5


@pytest.mark.parametrize("serif", [False, True])
def test_in_place_takes_the_face_that_looks_like_the_line(ocr, serif):
    pairs = Lettered("品质保证", serif=serif).pairs(ocr, reset_share=0)
    assert {labels.font for labels, _, _ in pairs} == {"starter-serif" if serif else "starter-sans"}


def test_settings_choose_the_number_the_styles_and_the_targets(ocr):
    poster = Lettered("清凉好物")
    labels = [each for each, _, _ in poster.pairs(ocr, pairs_per_poster=8, reset_share=0.25, min_strokes=15)]
    assert sorted(each.style for each in labels) == ["in_place"] * 6 + ["reset"] * 2
    assert all(
        each.strokes == strokes(each.new) >= 15 and each.level == level(each.new) > 1 for each in labels
    )
    alike = [each for each, _, _ in poster.pairs(ocr, look_alike_share=1)]
    assert len(alike) == 4
    assert all(each.look_alike and each.new in look_alikes(each.old) for each in alike)


def test_the_seed_decides_every_byte_and_the_poster_is_left_alone(ocr):
    poster = Lettered("清凉好物", jpeg=80)
    before = poster.image.copy()
    first, other = (poster.results(ocr, seed=seed, pairs_per_poster=2) for seed in (1, 2))
    # Nor does it matter whether insertion has worked on the poster before.
    shared, settings = Poster(poster.image, poster.annotation, ocr), ReplacementSettings(pairs_per_poster=2)
    assert next(
        make_insertion(shared, InpaintingEraser(), InsertionSettings(), Wording(language="zh"))
    ).labels.spans
    again = make_replacements(shared, ocr, load_fonts("starter"), settings, "zh", np.random.default_rng(1))
    assert first == list(again) != other
    assert np.array_equal(poster.image, before)


def test_small_text_gets_no_dense_character(ocr):
    poster = Lettered("新品上市", em=24)
    assert {each.reason for each in poster.results(ocr, characters="鬣")} == {"too_small"}
    assert {labels.new for labels, _, _ in poster.pairs(ocr, characters="鬣邸")} == {"邸"}


def test_a_character_is_never_replaced_by_itself_or_twice_alike(ocr):
    pairs = Lettered("新品").pairs(ocr, pairs_per_poster=5, reset_share=0, characters="品")
    assert [(labels.old, labels.new) for labels, _, _ in pairs] == [("新", "品")]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"confidence": 0.8}, "unsure_reading"),
        ({"text": "新品下市"}, "unsure_reading"),
        ({"text": "NEW"}, "no_chinese_text"),
        ({"quads": [[10, 10, 200, 10, 200, 60, 10, 60]]}, "no_ink"),
    ],
)
def test_a_doubtful_line_gives_a_reason_and_no_pair(ocr, change, reason):
    poster = Lettered("新品上市")
    line = poster.annotation.trajectories[0].model_copy(update=change)
    annotation = poster.annotation.model_copy(update={"trajectories": [line]})
    fonts, rng = load_fonts("starter"), np.random.default_rng(0)
    results = make_replacements(
        Poster(poster.image, annotation, ocr), ocr, fonts, ReplacementSettings(), "zh", rng
    )
    (drop,) = results
    assert drop.reason == reason
    assert reason == "no_chinese_text" or (drop.track_id, drop.quad) == (line.track_id, line.quads[0])


def test_a_character_over_a_busy_picture_is_refused_and_the_rest_of_its_line_is_used(ocr):
    poster = Lettered("新品上市", spacing=0.5)
    x = np.flatnonzero(poster.ink(3).any(0))[0] - 4
    rows, columns = np.indices((SIDE, SIDE))
    checks = ((rows // 9 + columns // 9) % 2 == 0) & (columns >= x) & ~poster.ink(3)
    poster.image[checks] = (170, 190, 205)
    results = poster.results(ocr, pairs_per_poster=8)
    labels = [each.labels for each in results if not isinstance(each, Drop)]
    assert {each.style for each in labels} == {"in_place"}
    assert {0, 1} <= {each.position for each in labels} <= {0, 1, 2}
    refused = next(each for each in results if isinstance(each, Drop) and "'市'" in each.detail)
    assert as_quad(refused.quad)[:, 0].min() > np.flatnonzero(poster.ink(1).any(0))[-1]


def test_the_background_keeps_its_grain_where_the_old_strokes_were(ocr):
    poster = Lettered("新品上市", em=70, spacing=0.3)
    rows, columns = np.indices((SIDE, SIDE))
    ground = (14 * ((rows // 2 + columns // 2) % 2)).astype(np.uint8)[..., None]
    poster.image[:] = cv2.subtract(poster.image, ground.repeat(3, 2))
    pairs = poster.pairs(ocr, pairs_per_poster=2, reset_share=0, characters="乂")
    assert len(pairs) == 2
    for labels, _, target in pairs:
        wanted = with_character(poster, labels.position, "乂")
        near_ink = cv2.dilate(wanted.ink(0, 1, 2, 3).view(np.uint8), np.ones((11, 11), np.uint8)).view(bool)
        vacated = poster.ink(labels.position) & ~near_ink
        assert np.abs((target.astype(int) + ground)[vacated] - poster.background).mean() < 3
