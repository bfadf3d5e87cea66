from pathlib import Path

import numpy as np
import onnxruntime
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ImageDraw

from glyphmill.config.ocr import OcrSettings
from glyphmill.geometry import grow, iou
from glyphmill.media.onnx_sessions import CPU, CUDA, open_session
from glyphmill.ocr import load_ocr
from glyphmill.ocr.int8 import int8_model
from glyphmill.ocr.readings import Alphabet, decode
from glyphmill.ocr.shapes import plain_font
from glyphmill.synthetic.posters import small_poster
from support.signs import line, sign

ALPHABET = Alphabet(["a", "b"])


def posterior_of(path, probability=0.9):
    posterior = np.full((len(path), 4), (1 - probability) / 3, np.float32)
    posterior[range(len(path)), ["-ab ".index(each) for each in path]] = probability
    return posterior


def test_repeats_collapse_unless_a_blank_parts_them_and_outer_spaces_go():
    reading = decode(posterior_of(" aa-a b "), ALPHABET)
    assert reading.text == "aa b"
    assert [each.position for each in reading.characters] == [2 / 8, 4.5 / 8, 5.5 / 8, 6.5 / 8]


@pytest.mark.parametrize(
    ("step", "space", "text"), [(6, 0.3, "aba bab"), (6, 0.05, "ababab"), (1, 0.3, "ababab")]
)
def test_a_faint_space_counts_where_the_letters_are_far_apart(step, space, text):
    posterior = posterior_of("a-b-a---b-a-b", 0.99)
    posterior[step] = (1 - space, 0, 0, space)
    assert decode(posterior, ALPHABET).text == text


def test_confidence_is_that_of_the_least_sure_character():
    posterior = np.concatenate([posterior_of("a-", 0.99), posterior_of(" ", 0.4), posterior_of("b", 0.6)])
    assert decode(posterior, ALPHABET).confidence == pytest.approx(0.6)
    assert decode(posterior_of("--"), ALPHABET).confidence == 0


@given(st.text("-ab ", min_size=1), st.floats(0.1, 1))
def test_positions_are_in_order_and_on_the_line(path, filled):
    positions = [each.position for each in decode(posterior_of(path), ALPHABET, filled).characters]
    assert positions == sorted(positions)
    assert all(0 < position <= 1 for position in positions)


def test_a_character_that_the_recognizer_lacks_has_no_id(ocr):
    assert "凓" not in ocr.alphabet
    with pytest.raises(KeyError):
        ocr.alphabet.id_of("凓")


@pytest.mark.parametrize("vertical", [False, True])
def test_the_posterior_peaks_on_each_character(ocr, vertical):
    text = "不锈钢内胆保温杯"
    image, (quad,) = sign((400, 400), line(text, (200, 200), vertical=vertical))
    reading = ocr.read(image, grow(quad, 3, 3), vertical)
    assert reading.text == text
    assert reading.posterior.shape[1] == len(ocr.alphabet.classes)
    assert np.allclose(reading.posterior.sum(1), 1, atol=1e-3)
    assert all(reading.posterior[:, ocr.alphabet.id_of(each)].max() > 0.9 for each in text)
    assert reading.posterior[:, ocr.alphabet.id_of("铜")].max() < 0.1
    assert [int(each.position * len(text)) for each in reading.characters] == list(range(len(text)))


def test_int8_and_float32_find_and_read_the_same(ocr, models):
    exact = load_ocr(OcrSettings(precision="float32"), models)
    for seed in range(4):
        image = small_poster(seed).image
        for fast, slow in zip(ocr.detect(image), exact.detect(image), strict=True):
            assert iou(fast.quad, slow.quad) > 0.85
            first, second = ocr.read(image, slow.quad), exact.read(image, slow.quad)
            assert first.text == second.text
            assert first.confidence == pytest.approx(second.confidence, abs=0.05)


@pytest.mark.parametrize(
    ("ground", "ink"), [((20,) * 3, (40,) * 3), ((255,) * 3, (0,) * 3), ((0, 0, 255), (255, 255, 0))]
)
def test_int8_finds_faint_and_stark_text_where_float32_does(ocr, models, ground, ink):
    picture = PIL.Image.new("RGB", (256, 128), ground)
    for top, size in ((10, 14), (50, 44)):
        ImageDraw.Draw(picture).text((20, top), "欢迎 Open", ink, plain_font(size))
    exact = load_ocr(OcrSettings(precision="float32"), models)
    fast, slow = (each.detect(np.array(picture)) for each in (ocr, exact))
    assert len(slow) >= 2
    assert all(iou(first.quad, second.quad) > 0.85 for first, second in zip(fast, slow, strict=True))


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_cuda_provider_that_does_not_start_leaves_the_int8_model_and_says_so(models, monkeypatch, caplog):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [CUDA, CPU])
    weights = Path(models, "PP-OCRv6_small_det_onnx", "inference.onnx")
    asked = []
    session = open_session(weights, lambda path: asked.append(path) or int8_model(path, is_detector=True))
    assert (session.get_providers(), asked) == ([CPU], [weights])
    assert "CUDA is not usable" in caplog.text


@pytest.mark.parametrize("text", ["竹韵茶舍", "减速慢行"])
def test_int8_leaves_close_calls_between_variants_to_float32(ocr, models, text):
    exact = load_ocr(OcrSettings(precision="float32"), models)
    for em in (22, 30, 44):
        image, (ink,) = sign((240, 80), line(text, (120, 40), em))
        image, quad = 255 - image // 2, grow(ink, em / 8, em / 8)
        assert ocr.read(image, quad).text == exact.read(image, quad).text
