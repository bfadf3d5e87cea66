import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from glyphmill import UsageError, glyph_reference
from glyphmill.geometry import as_quad, box_quad, rectify, transform
from glyphmill.glyphs.reference import GREY, draw_glyphs
from glyphmill.synthetic.canvas import Canvas
from glyphmill.synthetic.text_lines import TextSpec, write
from support.plain_methods import whole_canvas_reference

FRAMES = np.random.default_rng(0).integers(0, 256, (3, 90, 160, 3), np.uint8)


@st.composite
def quads(draw):
    """Turned, in perspective, and sometimes partly or wholly outside the picture."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    width, height = rng.uniform(10, 120), rng.uniform(8, 40)
    turn = np.vstack([cv2.getRotationMatrix2D((0, 0), rng.uniform(-180, 180), 1), [0, 0, 1]])
    corners = box_quad((0, 0, width, height)) + rng.uniform(-0.15, 0.15, (4, 2)) * min(width, height)
    return as_quad(transform(corners, turn) + rng.uniform(-30, (190, 120)))


@given(quads(), st.sampled_from(["鑫", "全场八折", "Book Store"]), st.booleans())
def test_it_equals_the_whole_canvas_method(quad, text, vertical):
    reference, masks = glyph_reference(FRAMES, text, {1: quad}, vertical)
    literal = whole_canvas_reference(FRAMES, text, {1: quad}, vertical)
    assert np.abs(reference.astype(int) - literal).max() <= 2
    assert (reference[masks == 0] == FRAMES[masks == 0]).all()
    assert not masks[[0, 2]].any()


@given(quads(), st.integers(0, 4))
def test_the_mask_is_the_quad_and_its_margin(quad, margin):
    mask = glyph_reference(FRAMES[:1], "字", {0: quad}, margin=margin)[1][0]
    for y, x in np.random.default_rng(0).integers(0, mask.shape, (150, 2)).tolist():
        depth = cv2.pointPolygonTest(quad, (x + 0.5, y + 0.5), True)
        if depth >= min(1 - margin, 0.1):
            assert mask[y, x] == 255
        if depth < -1.5 * (margin + 1):
            assert mask[y, x] == 0


def test_glyphs_are_white_on_grey_and_touch_every_side():
    for glyphs in (draw_glyphs("全场Ag", False), draw_glyphs("一二三", True)):
        assert (glyphs.min(), glyphs.max()) == (GREY, 255)
        assert all(edge.max() > GREY for edge in (glyphs[0], glyphs[-1], glyphs[:, 0], glyphs[:, -1]))
    rows, columns = draw_glyphs("社区药房", True).shape
    assert 3.8 < rows / columns < 4.8


@pytest.mark.parametrize("scale", [0.5, 0.65, 1, 1.73])
@pytest.mark.parametrize("method", [cv2.INTER_AREA, cv2.INTER_CUBIC])
def test_no_old_ink_shows_after_resizing_even_with_a_tight_quad(scale, method):
    canvas = Canvas((200, 100), 1)
    quad = write(canvas, TextSpec("国园图", (100, 50), 40, (255, 0, 0), bold=True, degrees=7))
    frame = cv2.resize(canvas.image, None, fx=scale, fy=scale, interpolation=method)
    reference = glyph_reference([frame], "新品", {0: quad * scale})[0].astype(int)
    assert (reference[..., 0] - reference[..., 1]).max() <= 4


def test_a_leaning_vertical_sign_never_flips(ocr):
    upright = box_quad((65, 8, 95, 128))
    turns = [np.vstack([cv2.getRotationMatrix2D((80, 68), lean, 1), [0, 0, 1]]) for lean in range(-5, 6)]
    places = {number: transform(upright, turn) for number, turn in enumerate(turns)}
    reference, _ = glyph_reference(np.zeros((11, 136, 160, 3), np.uint8), "上下左右", places, vertical=True)
    patches = [rectify(frame, places[number], (30, 120)) for number, frame in enumerate(reference)]
    assert min(cv2.matchTemplate(each, patches[5], cv2.TM_CCOEFF_NORMED).item() for each in patches) > 0.9
    assert {ocr.read(reference[number], places[number], True).text for number in (0, 10)} == {"上下左右"}


def test_frames_are_changed_only_when_asked():
    frames, place = FRAMES.copy(), {0: box_quad((10, 10, 90, 40))}
    copied, _ = glyph_reference(frames, "新品", place)
    assert (frames == FRAMES).all()
    glyph_reference(frames, "新品", place, in_place=True)
    assert (frames == copied).all()


def test_a_very_long_line_is_drawn():
    assert glyph_reference(FRAMES, "很长" * 200, {0: box_quad((0, 10, 160, 30))})[1].any()


@pytest.mark.parametrize(
    ("frames", "text", "frame", "message"),
    [
        (FRAMES, "新🙂", 0, "cannot draw '🙂'"),
        (FRAMES, " ", 0, "nothing to draw"),
        (FRAMES, "新", -1, "frame -1"),
        (FRAMES / 255, "新", 0, "8-bit RGB"),
    ],
)
def test_what_cannot_be_drawn_is_refused(frames, text, frame, message):
    with pytest.raises(UsageError, match=message):
        glyph_reference(frames, text, {frame: box_quad((0, 0, 9, 9))})
