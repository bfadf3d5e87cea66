"""The report's figures and pictures, without a build."""

import io
import re
from pathlib import Path

import freetype
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import glyphmill
from glyphmill.geometry import box_quad
from glyphmill.glyphs.reference import reference_face
from glyphmill.media.previews import OUTLINE
from glyphmill.records.base import Drop
from glyphmill.records.trajectories import Trajectory
from glyphmill.report.charts import histogram_svg
from glyphmill.report.distributions import MAX_BINS, Distribution
from glyphmill.report.pictures import PLACE_SIZE, place_view
from glyphmill.report.reasons import MEANINGS
from glyphmill.report.web_font import embeddable_font

QUAD = box_quad((100, 50, 160, 70))


@given(st.lists(st.integers(0, 20_000), min_size=1, max_size=60), st.sampled_from([0, 3]))
def test_a_distribution_in_pieces_has_the_quantiles_and_bins_of_the_whole(numbers, decimals):
    values, distribution = np.array(numbers) / 10**decimals, Distribution(decimals)
    for piece in np.array_split(values, 3):
        distribution.add([*piece, np.nan])
    for share in (0, 0.05, 0.5, 1):
        assert distribution.quantile(share) == np.quantile(values, share, method="inverted_cdf")
    histogram = distribution.histogram()
    assert histogram.counts == np.histogram(values, [*histogram.edges[:-1], np.inf])[0].tolist()
    assert sum(histogram.counts) == len(values)
    assert histogram_svg(distribution).count("<rect") == len(histogram.counts) <= MAX_BINS


def test_a_drop_takes_its_place_from_a_line_and_never_stores_its_attempt():
    quads = [[float(frame)] * 8 for frame in (4, 5, 6)]
    line = Trajectory(track_id=7, text="新品", confidence=1, vertical=False, frames=[4, 5, 6], quads=quads)
    drop = Drop(reason="seam", value=np.inf, limit=3).showing((0, 0, 1, 1), np.zeros((1, 1, 3), np.uint8))
    midway, last = drop.about(line), drop.about(line, 6)
    assert (midway.text, midway.track_id, midway.frame, midway.quad) == ("新品", 7, 5, quads[1])
    assert (last.frame, last.quad, last.about(line).quad) == (6, quads[2], quads[2])
    stored = Drop.model_validate_json(midway.model_dump_json())
    assert (midway.attempt.box, stored.attempt, stored.value, stored.limit) == ((0, 0, 1, 1), None, None, 3)


def test_a_place_is_outlined_and_an_attempt_lands_on_it():
    image = np.full((200, 300, 3), 255, np.uint8)
    image[50:70, 100:160] = 0
    before = place_view(image, QUAD)
    ink = before.max(2) == 0
    assert ink[ink.shape[0] // 2, ink.shape[1] // 2]
    assert (np.abs(before - np.array(OUTLINE)) < 40).all(2).any()
    patch = np.full((20, 300, 3), (255, 0, 0), np.uint8)  # wider than what is shown
    after = place_view(image, QUAD, Drop(reason="seam").showing((0, 50, 300, 70), patch).attempt)
    assert (after[ink][:, 0] == 255).all()
    assert (after[0] == 255).all()
    assert image[50:70, 100:160].max() == 0


@given(st.tuples(*[st.integers(1, 300)] * 2), st.tuples(*[st.integers(-400, 400)] * 4))
def test_any_place_in_or_off_any_picture_gives_a_thumbnail(shape, box):
    height, width = place_view(np.zeros((*shape, 3), np.uint8), box_quad(box)).shape[:2]
    assert 0 < width <= PLACE_SIZE[0]
    assert 0 < height <= PLACE_SIZE[1]


@pytest.mark.parametrize("character", "新龘鱻𬭊")
def test_the_embedded_font_draws_what_the_reference_font_does(character):
    face = freetype.Face(io.BytesIO(embeddable_font("abc 新龘鱻𬭊\U0010ffff")))
    face.set_char_size(64 * 64)
    face.load_char(character, freetype.FT_LOAD_RENDER | freetype.FT_LOAD_NO_HINTING)
    assert face.glyph.bitmap.buffer == reference_face().render(character, 64).coverage.ravel().tolist()


def test_every_reason_that_the_code_gives_is_explained():
    giving = re.compile(
        r'(?:reason ?= ?|flaw = |Rejected\(|Fault\(|WorkerLost\(|character_drop\()\s*"([a-z_]+)"'
    )
    package = Path(glyphmill.__file__).parent
    parts = ("inputs", "lettering", "media", "posters", "stages", "video")
    found = {
        r
        for part in parts
        for file in (package / part).rglob("*.py")
        for r in giving.findall(file.read_text("utf-8"))
    }
    assert len(found) > 30
    assert found - {name.rpartition("/")[2] for name in MEANINGS} == set()
