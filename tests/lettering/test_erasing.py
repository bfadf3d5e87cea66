"""The eraser on scenes whose clean version is known."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from glyphmill.geometry import box_quad, grow
from glyphmill.lettering.erasing import erase_text
from glyphmill.lettering.erasing.checks import find_stain
from glyphmill.lettering.erasing.networks import WEIGHTS
from glyphmill.lettering.leftover_text import read_leftover_text
from glyphmill.lettering.masks import distance_to
from glyphmill.synthetic.canvas import Canvas
from glyphmill.synthetic.text_lines import TextSpec, write
from support.removals import GOOD, SPOILED, jpeg, make_removal, measured_flaw

WIDTH, HEIGHT = 320, 140
Y, X = np.mgrid[:HEIGHT, :WIDTH].astype(np.float32)
WHITE = (255, 255, 255)


def painted(shade, colour=(40, 90, 150)):
    return (
        (np.asarray(shade)[..., None] + np.zeros((HEIGHT, WIDTH, 1)) + colour).clip(0, 255).astype(np.uint8)
    )


def lettered(clean, text="限时特惠", shadow=False, **style):
    canvas = Canvas((WIDTH, HEIGHT), 1)
    canvas.image[:] = clean
    if shadow:
        write(canvas, TextSpec(text, (163, 74), 44, (0, 0, 0), bold=True))
        canvas.image[:] = cv2.addWeighted(cv2.GaussianBlur(canvas.image, (0, 0), 2), 0.6, clean, 0.4, 0)
    quad = write(canvas, TextSpec(text, (160, 70), 44, WHITE, bold=True, **style))
    return canvas.image, grow(quad, 6, 6)


def erased(image, quad, others=()):
    erasure = erase_text(image, quad, dict(enumerate(others)))
    assert erasure.flaw is None
    result = image.copy()
    erasure.paste_into(result)
    return result


def worst_error(result, clean):
    return np.abs(cv2.blur(result.astype(np.float32) - clean, (3, 3))).max()


BACKGROUNDS = {
    "flat": painted(0),
    "gradient": painted(0.2 * X + 0.3 * Y - 30),
    "cylinder": painted(60 * np.sin(X / WIDTH * np.pi) ** 2),
    "tight band": painted(np.where(abs(Y - 70) < 27, 0, 90)),
    "edge along the line": painted(np.where(Y > 75, 0, 45)),
    "slanted edge across it": painted(45 * np.clip((X - 150 - 0.4 * Y) / 1.5, 0, 1)),
}


@pytest.mark.parametrize("name", BACKGROUNDS)
def test_the_background_is_restored(name):
    assert worst_error(erased(*lettered(BACKGROUNDS[name])), BACKGROUNDS[name]) < 6


@pytest.mark.parametrize("style", [{"outline": (200, 30, 30)}, {"shadow": True}, {"degrees": 12}], ids=str)
def test_outlines_and_shadows_go_with_the_strokes(style):
    assert worst_error(erased(*lettered(BACKGROUNDS["gradient"], **style)), BACKGROUNDS["gradient"]) < 4


def test_jpeg_ringing_goes_too():
    image, quad = lettered(BACKGROUNDS["flat"])
    assert worst_error(erased(jpeg(image, 75), quad), jpeg(BACKGROUNDS["flat"], 75)) < 3


def test_a_weave_is_continued_in_phase():
    clean = painted(9 * np.sin(X * np.pi / 4) * np.sin(Y * np.pi / 4))
    image, quad = lettered(clean)
    ink = (image != clean).any(2)
    assert np.abs(erased(image, quad).astype(int) - clean)[ink].mean() < 1.5  # a smooth fill gives 3.5


@pytest.mark.parametrize("style", [{}, {"outline": (20, 20, 20)}], ids=str)
def test_gravel_is_put_back_as_rough_as_it_was(style):
    grain = cv2.GaussianBlur(np.random.default_rng(1).normal(0, 60, (HEIGHT, WIDTH)), (0, 0), 1)
    clean = painted(grain, (130, 120, 105))
    image, quad = lettered(clean, **style)
    result, ink = erased(image, quad), cv2.absdiff(image, clean).max(2) > 20
    assert result[ink][:, 1].std() == pytest.approx(clean[ink][:, 1].std(), rel=0.3)
    assert result[ink].mean() == pytest.approx(clean[ink].mean(), abs=4)


def test_a_glow_and_a_reflection_go_with_the_line():
    clean = painted(0, (20, 25, 60))
    image, quad = lettered(clean)
    strokes = (image[..., 0] - np.float32(20)) / 235
    foot = np.flatnonzero(strokes.max(1) > 0.5)[-1] + 2
    mirrored = cv2.warpAffine(strokes, np.float32([[1, 0, 0], [0, -1, 2 * foot]]), (WIDTH, HEIGHT))
    for effect in (cv2.GaussianBlur(strokes, (0, 0), 4), 0.4 * mirrored * np.clip(1 - (Y - foot) / 36, 0, 1)):
        shown = np.maximum(image, painted(200 * effect, (20, 25, 60)))
        assert worst_error(erased(shown, quad), clean) < 6


@pytest.mark.parametrize(
    ("style", "effect"), [({}, "none"), ({"outline": (200, 30, 30)}, "outline"), ({"shadow": True}, "shadow")]
)
def test_the_effect_is_named(style, effect):
    assert erase_text(*lettered(painted(40), **style)).ink.style.effect == effect


def test_the_weights_that_ship_are_small():
    assert 0 < sum(path.stat().st_size for path in WEIGHTS.parents[1].rglob("*.onnx")) <= 5_000_000


def test_only_the_strokes_surroundings_are_repainted():
    image, quad = lettered(BACKGROUNDS["flat"], spacing=0.6)
    ink = erase_text(image, quad).ink
    inked = (ink.patch != BACKGROUNDS["flat"][0, 0]).any(2)
    assert ink.mask[inked].all()
    assert distance_to(inked)[ink.mask].max() < 5


@pytest.mark.parametrize("seed", range(4))
def test_text_on_clutter_is_refused(seed):
    blobs = np.random.default_rng(seed).integers(0, 200, (10, 22, 3), np.uint8)
    clutter = cv2.resize(
        blobs, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC if seed % 2 else cv2.INTER_NEAREST
    )
    assert erase_text(*lettered(clutter)).flaw is not None


def test_a_thin_line_is_seen_where_a_panel_ends_right_beside_the_strokes():
    flat, _ = lettered(BACKGROUNDS["flat"], "全国")
    end = np.flatnonzero((flat != BACKGROUNDS["flat"]).any((0, 2)))[-1] + 2
    erasure = erase_text(*lettered(painted(np.where(end > X, 0, 45)), "全国"))
    assert erasure.flaw is None
    spoiled = erasure.filled.copy()
    spoiled[:, end - 2 - erasure.ink.box[0]] = (10, 60, 120)
    assert [find_stain(erasure.ink, each) is None for each in (erasure.filled, spoiled)] == [True, False]


def test_an_underline_and_a_neighbour_stay():
    clean = BACKGROUNDS["flat"].copy()
    clean[95:97, 75:245] = WHITE
    canvas = Canvas((WIDTH, HEIGHT), 1)
    canvas.image[:] = clean
    neighbour = write(canvas, TextSpec("官方旗舰店", (160, 34), 18, WHITE))
    image, quad = lettered(canvas.image)
    assert worst_error(erased(image, quad, [grow(neighbour, 3, 3)]), canvas.image) < 3


def test_ocr_finds_what_is_left_and_where(ocr):
    image, quad = lettered(BACKGROUNDS["gradient"])
    image[:, :205] = BACKGROUNDS["gradient"][:, :205]
    assert read_leftover_text(image, [box_quad((0, 0, 200, 30)), quad], ocr) == ["", "惠"]


@settings(max_examples=40)
@given(st.integers(-60, 340), st.integers(-60, 160), st.integers(1, 300), st.integers(1, 120))
def test_any_quad_gives_a_verdict_and_changes_only_its_box(x, y, width, height):
    image, _ = lettered(BACKGROUNDS["tight band"])
    quad = box_quad((x, y, x + width, y + height))
    if erasure := erase_text(image, quad, {0: quad + np.float32([0, height]), 1: quad + 2}):
        result = image.copy()
        erasure.paste_into(result)
        x1, y1, x2, y2 = erasure.changed_box
        result[y1:y2, x1:x2] = image[y1:y2, x1:x2]
        assert (result == image).all()


def test_the_checks_tell_good_removals_from_spoiled_ones(ocr):
    passed = {
        (seed, kind): measured_flaw(make_removal(seed, kind), ocr) is None
        for seed in range(500, 510)
        for kind in (*GOOD, *SPOILED)
    }
    assert np.mean([value for (_, kind), value in passed.items() if kind in GOOD]) >= 0.9
    assert np.mean([value for (_, kind), value in passed.items() if kind in SPOILED]) <= 0.05
