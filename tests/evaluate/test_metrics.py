import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import sqrtm
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from glyphmill.evaluate.fidelity import MAX_PSNR, psnr, ssim
from glyphmill.evaluate.networks import frechet_distance
from glyphmill.evaluate.summary import Observation, estimate
from glyphmill.evaluate.texts import insertion_scores, language_of
from glyphmill.evaluate.warping_error import Motion, opencv_flow
from glyphmill.text import similarity
from support.plain_methods import background_scores, warping_error


def texture(seed, height, width):
    noise = np.random.default_rng(seed).normal(size=(height, width, 3))
    return cv2.normalize(cv2.GaussianBlur(noise, (0, 0), 2), None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)


@given(
    st.integers(0, 999),
    st.integers(16, 130),
    st.sampled_from([16, 61, 900]),
    st.integers(1, 80),
    st.booleans(),
)
def test_ssim_and_psnr_agree_with_scikit_image(seed, height, width, noise, is_bright):
    first = texture(seed, height, width)
    first = 250 + first // 64 if is_bright else first  # flat and bright is where float32 would cancel
    second = np.clip(first + np.random.default_rng(seed).normal(0, noise, first.shape), 0, 255).astype(
        np.uint8
    )
    assert ssim(first, second) == pytest.approx(
        structural_similarity(first, second, channel_axis=2), abs=1e-4
    )
    assert psnr(first, second) == pytest.approx(peak_signal_noise_ratio(first, second), abs=1e-6)
    mask = np.zeros((height, width), np.uint8)
    mask[height // 2 :, width // 2 :] = 255
    ours = (psnr(first, second, mask), ssim(first, second, mask))
    assert ours == pytest.approx(background_scores(first, second, mask), abs=1e-4)


def test_what_happens_inside_the_boxes_does_not_count():
    first, mask = texture(0, 40, 40), np.zeros((40, 40), np.uint8)
    mask[10:20, 10:30] = 255
    second = np.where(mask[..., None], 255 - first, first)
    assert (psnr(first, second, mask), ssim(first, second, mask)) == (MAX_PSNR, pytest.approx(1))
    assert (
        psnr(first, second, mask | 1) is ssim(first, second, mask | 1) is ssim(first[:6], second[:6]) is None
    )


def test_the_warping_error_follows_motion_and_sees_flicker():
    scene = texture(1, 128, 200)
    first, second = scene[:, :192], np.ascontiguousarray(scene[:, 6:198])
    motion = Motion.between(first, second, opencv_flow)
    assert not motion.visible[:, :5].any()  # these pixels leave the picture
    assert np.count_nonzero(motion.visible) > 0.8 * motion.visible.size
    assert motion.error(first, second) < 0.05
    # Ten levels of flicker are (10 / 255)² = 1.54 thousandths.
    assert motion.error(first, cv2.add(second, (10, 10, 10, 0))) == pytest.approx(1.54, abs=0.08)


@given(st.integers(0, 999))
def test_the_warping_error_is_lais_for_a_flow_of_full_size(seed):
    first, second = texture(seed, 40, 56), texture(seed + 1, 40, 56)
    forward = np.float32(texture(seed + 2, 40, 56)[..., :2]) / 200 + 2
    backward = np.float32(texture(seed + 3, 40, 56)[..., :2]) / 200 - 3.2
    motion = Motion.between(first, second, lambda start, _: forward if start is first else backward)
    assert 0 < np.count_nonzero(motion.visible) < 0.95 * motion.visible.size
    assert motion.error(first, second) == pytest.approx(warping_error(first, second, forward, backward), 1e-4)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("EXIT 24", "EXIT24", 6 / 7),
        ("abc", "ABC", 0),
        ("", "", 1),
        ("茶", "", 0),
        ("凓冽", "勠冽", 0.5),
        ("𬺓", "𬺔", 0),
    ],
)
def test_ned_compares_code_points(first, second, expected):
    assert similarity(first, second) == expected


@pytest.mark.parametrize(
    ("readings", "expected"),
    [
        (["新品上市", "abcdefghij"], (1, 1)),
        (["新品上市", "ABCDEFGH××"], (0.5, 0.75)),  # 0.8 alike is partial
        (["新品上市", "ABCDEFG×××"], (0.5, 0)),  # 0.7 is not above 0.7, so it is extra: (1 − 1) / 2
        (["新品上市ABCDEFGHIJ", "包邮"], (1, 0.5)),
        (["包邮", "特价", "新品上市"], (0.5, 0)),
        ([], (0, 0)),
    ],
)
def test_insertion_scores_worked_by_hand(readings, expected):
    assert insertion_scores(["新品上市", "ABCDE FGHIJ"], readings) == expected


def test_languages():
    texts = ["316L不锈钢", "EXIT 24", "50%", "東京タワー", "Привет"]
    assert list(map(language_of, texts)) == ["Chinese", "English", "other", "other", "other"]


def test_the_frechet_distance_equals_the_usual_formula():
    rng = np.random.default_rng(0)
    first, second = rng.normal(size=(50, 6)) @ rng.normal(size=(6, 6)), rng.normal(1, 2, (30, 6))
    a, b = np.cov(first, rowvar=False), np.cov(second, rowvar=False)
    usual = np.square(first.mean(0) - second.mean(0)).sum() + np.trace(a + b - 2 * sqrtm(a @ b).real)
    assert frechet_distance(first, second) == pytest.approx(usual)
    few = rng.normal(size=(3, 2048))
    assert frechet_distance(few, few) == pytest.approx(0, abs=1e-6)


def test_intervals_resample_origins_not_cases():
    coins = [Observation(number % 2, 1, str(number)) for number in range(100)]
    # 1.96 standard errors of 100 fair coins are 0.098.
    assert estimate(coins).interval == pytest.approx((0.402, 0.598), abs=0.012)
    assert estimate(coins * 20) == estimate(coins)
    weighted = estimate([Observation(1, 3, "a"), Observation(0, 1, "a")])
    assert (weighted.value, weighted.interval) == (0.75, None)
