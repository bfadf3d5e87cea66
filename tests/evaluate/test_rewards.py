import subprocess
import sys

import cv2
import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.metrics import structural_similarity

from glyphmill import RetryableError, UsageError
from glyphmill.evaluate.poster_text import new_spans, read_character
from glyphmill.evaluate.rewards import glyph_rewards, span_rewards, text_rewards
from glyphmill.evaluate.texts import span_score, unknown_characters
from glyphmill.geometry import bounding_box, box_quad
from glyphmill.glyphs.characters import rare_characters, strokes
from glyphmill.glyphs.reference import reference_face
from glyphmill.ocr import Reading
from glyphmill.posters import placement
from glyphmill.synthetic.canvas import Canvas
from glyphmill.synthetic.text_lines import TextSpec, write

WORDS = st.lists(st.text("ab新品", min_size=1, max_size=4), min_size=1, max_size=4)


def poster(*texts):
    """Lines one below another, and their boxes."""
    canvas = Canvas((288, 224), 1)
    canvas.image[:] = (235, 225, 200)
    quads = [
        write(canvas, TextSpec(text, (144, 40 + 70 * row), 34, (120, 20, 20)))
        for row, text in enumerate(texts)
    ]
    return canvas.image, [bounding_box(quad, 288, 224) for quad in quads]


@pytest.mark.parametrize(
    ("targets", "readings", "expected"),
    [
        (["新品上市"], ["新品上市"], 1),
        (["新品上市"], ["新品上市", "包邮"], 0.5),  # one stray: 1 × (1 − 1/2)
        (["Big Sale"], ["BIGSALE"], 1),
        (["新品"], ["新品上市"], 1),  # the target lies inside the detection
        (["新品上市"], ["新"], 0),  # the reverse earns nothing
        (["新品上市"], ["新品"], 0.5),  # exactly at the threshold
        (["新品上市", "全场八折"], ["新品上市", "全场九折"], 0.875),
        (["新品上市", "全场八折"], ["新品上市"], 0.25),  # ½ × (1 − 1/2)
        (["新品上市", "全场八折"], ["新品上市", "包邮"], 0),  # ½ × (1 − 2/2)
        (["新品", "八折"], ["新品八折"], 1),  # a detector may join two spans
        (["包邮", "包邮"], ["包邮"], 0.25),
        (["包邮", "包邮"], ["包邮", "包邮"], 1),
        (["包邮", "包邮"], ["包邮包邮"], 1),
        (["包邮", "包邮"], ["包邮", "包由"], 0.75),
        (["包邮"], ["包邮", "包邮"], 0.5),  # written twice
        (["SALE", "SALE 50%"], ["SALE 50%", "SALE"], 1),
        (["新品"], [], 0),
    ],
)
def test_r_span_worked_by_hand(targets, readings, expected):
    assert span_score(targets, readings) == expected


@given(WORDS, WORDS, st.randoms(use_true_random=False))
def test_r_span_is_bounded_and_ignores_order_case_and_spaces(targets, readings, random):
    score = span_score(targets, readings)
    assert 0 <= score <= 1
    shuffled = [" ".join(each).upper() for each in random.sample(readings, len(readings))]
    assert span_score(random.sample(targets, len(targets)), shuffled) == pytest.approx(score)


@given(WORDS)
def test_a_faultless_poster_earns_1_and_stray_text_costs(targets):
    assert span_score(targets, targets) == 1
    assert span_score(targets, [*targets, "zzz"]) == pytest.approx(len(targets) / (len(targets) + 1))


def test_the_filter_on_detections():
    def is_free(box, boxes, product=None):
        return placement.is_free(box_quad(box), map(box_quad, boxes), product)

    product = np.zeros((20, 20), np.uint8)
    product[:, :5] = 1
    assert not is_free((0, 0, 10, 10), [(5, 0, 20, 10)])  # exactly half
    assert is_free((0, 0, 10, 10), [(6, 0, 20, 10), (0, 0, 0, 0)])
    assert not is_free((0, 0, 20, 20), [(1, 1, 3, 3)])  # the smaller box decides
    assert not is_free((0, 0, 10, 10), [], product)
    assert is_free((1, 0, 11, 10), [], product)


def test_rewards_on_pictures(ocr):
    source, old = poster("品牌直营")
    right, (_, place) = poster("品牌直营", "新品上市")
    stray, _ = poster("品牌直营", "新品上市", "全国包邮")
    spoiled = right.copy()
    spoiled[160:] = cv2.GaussianBlur(
        np.random.default_rng(0).integers(0, 256, (64, 288, 3), np.uint8), (0, 0), 1
    )
    edited = [PIL.Image.fromarray(right), stray, source, spoiled]
    spans, boxes = [["新品上市"]] * 4, [old] * 4
    assert span_rewards(edited, spans, boxes, ocr).tolist() == [1, 0.5, 0, 1]

    (found,) = new_spans(spoiled, old, ocr)
    x1, y1, x2, y2 = found.box
    before, after = source.copy(), spoiled.copy()
    before[y1:y2, x1:x2] = after[y1:y2, x1:x2] = 255
    likeness = structural_similarity(before, after, channel_axis=2)
    # With the stray detection, R_span is 0.5: the gate stays shut.
    expected = [2, 0.5, 0, 1 + likeness]
    assert text_rewards(edited, [source] * 4, spans, boxes, ocr) == pytest.approx(expected, abs=1e-3)
    assert likeness < 0.95

    product = np.zeros(right.shape[:2], bool)
    product[place[1] - 5 : place[3] + 5] = True
    masks = [product, product * np.uint8(255), None]
    assert span_rewards([right] * 3, spans[:3], boxes[:3], ocr, masks).tolist() == [0, 0, 1]


def test_r_glyph_falls_as_strokes_are_erased(ocr):
    characters = [each for each in rare_characters()[::150] if strokes(each) >= 10 and each in ocr.alphabet][
        :16
    ]
    rng, shares, scores = np.random.default_rng(0), (0, 0.2, 0.35, 0.5, 0.8), []
    for character in characters:
        coverage = np.pad(reference_face().render(character, 56).coverage, 8)
        # A straight run of ink stands for a stroke; they go one at a time.
        ink, pictures = coverage.copy(), []
        for share in shares:
            while ink.sum() > (1 - share) * coverage.sum():
                y, x = rng.choice(np.argwhere(ink > 128))
                runs = [
                    np.s_[y - 3 : y + 4, max(x - 12, 0) : x + 13],
                    np.s_[max(y - 12, 0) : y + 13, x - 3 : x + 4],
                ]
                ink[max(runs, key=lambda run, ink=ink: ink[run].sum())] = 0
            pictures.append(cv2.cvtColor(255 - ink, cv2.COLOR_GRAY2RGB))
        box = (0, 0, *coverage.shape[::-1])
        scores.append(glyph_rewards(pictures, [character] * 5, [box] * 5, ocr))
    means = np.mean(scores, 0)
    assert means[0] > 0.7
    assert (np.diff(means) < 0).all()
    assert means[-1] < 0.05


def test_r_glyph_is_the_highest_posterior_in_a_box_or_a_quad(ocr):
    image, (box,) = poster("钢")
    x1, y1, x2, y2 = box = tuple(np.add(box, (-4, -4, 4, 4)))
    quad = np.float32([[x1, y1], [x2, y1], [x2, y2], [x1, y2]])
    rewards = glyph_rewards([image] * 3, "钢钢铜", [box, quad, box], ocr)
    assert (
        rewards[0]
        == rewards[1]
        == read_character(image, quad, ocr).posterior[:, ocr.alphabet.id_of("钢")].max()
        > 0.9
    )
    assert rewards[2] < 0.05


class BrokenOcr:
    def __init__(self, alphabet):
        self.alphabet = alphabet

    def detect(self, image, scale):
        raise RuntimeError("out of memory")

    def recognize(self, line):
        return Reading((), np.full((4, len(self.alphabet.classes)), np.nan, np.float32))


def test_a_failure_of_the_ocr_is_an_error_not_a_zero(ocr):
    image, boxes = poster("钢")
    with pytest.raises(RuntimeError, match="out of memory"):
        text_rewards([image], [image], [["钢"]], [[]], BrokenOcr(ocr.alphabet))
    with pytest.raises(RetryableError, match="not finite"):
        glyph_rewards([image], "钢", boxes, BrokenOcr(ocr.alphabet))


def test_a_character_that_the_recognizer_lacks_is_said_before_any_reading(ocr):
    image, (box,) = poster("钢")
    assert unknown_characters(["凓冽", "勠 力"], ocr) == "凓勠"
    with pytest.raises(UsageError, match="'凓'"):
        span_rewards([image] * 2, [["钢"], ["凓冽"]], [[], []], BrokenOcr(ocr.alphabet))
    with pytest.raises(UsageError, match="'勠'"):
        glyph_rewards([image] * 2, "钢勠", [box] * 2, BrokenOcr(ocr.alphabet))


def test_slips_in_a_batch_are_named(ocr):
    image, boxes = poster("钢")
    for call, message in (
        (lambda: span_rewards([image / 255], [["钢"]], [[]], ocr), "uint8"),
        (lambda: span_rewards([image], ["钢"], [[]], ocr), "list of lines"),
        (lambda: span_rewards([image], [[]], [[]], ocr), "at least one target"),
        (lambda: span_rewards([image], [["钢"]], [], ocr), "existing_boxes"),
        (lambda: text_rewards([image], [image[1:]], [["钢"]], [[]], ocr), "differs in size"),
        (lambda: glyph_rewards([image], ["钢铁"], boxes, ocr), "one character"),
        (lambda: glyph_rewards([image], "钢", [(900, 0, 950, 50)], ocr), "holds nothing"),
    ):
        with pytest.raises(UsageError, match=message):
            call()
    assert span_rewards([], [], [], ocr).shape == (0,)


def test_the_rewards_load_neither_torch_nor_beam():
    code = "import sys, glyphmill.evaluate.rewards; print({'torch', 'apache_beam'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
