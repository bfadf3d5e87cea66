import io
from itertools import combinations

import numpy as np
import pytest

from glyphmill.dataset.fingerprints import are_alike, fingerprint_clip, fingerprint_poster
from glyphmill.dataset.fingerprints.buckets import Buckets
from glyphmill.media.clips import Clip, encode_clip
from glyphmill.records.fingerprints import Fingerprint
from glyphmill.synthetic.posters import make_poster, small_poster
from support.copies import (
    ALTERATIONS,
    cropped,
    halved,
    letterboxed,
    lettered,
    panning,
    product_shot,
    scenery,
    with_logo,
)

WHITE = np.full((256, 256, 3), 255, np.uint8)
BLACK_FRAME = np.zeros((128, 192, 3), np.uint8)


def is_found(one, other):
    return len(Buckets([one.bucket_keys]).candidates(Buckets([other.bucket_keys]), 1)) and are_alike(
        one, other
    )


def any_alike(fingerprints):
    return any(are_alike(*pair) for pair in combinations(fingerprints, 2))


def of_frames(frames, fps=25, quality=23):
    return fingerprint_clip(Clip(io.BytesIO(encode_clip(frames, fps, quality, "ultrafast"))))


@pytest.fixture(scope="module")
def posters():
    return [make_poster(1, 400).image, small_poster(0).image, scenery(3), product_shot(4)[0]]


@pytest.fixture(scope="module")
def footage():
    frames = panning(0)
    return frames, of_frames(frames)


@pytest.mark.parametrize("alter", [*ALTERATIONS.values(), letterboxed])
def test_altered_copies_of_a_poster_are_found(posters, alter):
    for image in posters:
        assert is_found(fingerprint_poster(image), fingerprint_poster(alter(image)))


def test_a_template_with_other_text_is_found():
    template = scenery(1) // 2 + 120
    one, other = lettered(template, "全场包邮", em=0.22), lettered(template, "新品", (0.4, 0.22), 0.26)
    assert is_found(fingerprint_poster(*one), fingerprint_poster(*other))


def test_one_layout_with_other_products_is_not_a_template():
    assert not any_alike(fingerprint_poster(small_poster(seed).image) for seed in range(21))
    assert not any_alike(fingerprint_poster(*product_shot(seed)) for seed in range(20))


def test_a_logo_or_bars_do_not_relate_pictures():
    assert not any_alike(fingerprint_poster(letterboxed(with_logo(scenery(seed)))) for seed in range(8))
    pages = (lettered(with_logo(WHITE), text, (0.5, 0.6)) for text in ("全场包邮", "限时特惠", "买二送一"))
    assert not any_alike(fingerprint_poster(*page) for page in pages)


def test_copies_of_a_poster_of_text_alone_are_found():
    image, quads = lettered(WHITE, "全场包邮", (0.5, 0.5))
    assert is_found(fingerprint_poster(image, quads), fingerprint_poster(cropped(image)))


@pytest.mark.parametrize("shape", [(1, 1), (1, 900), (900, 2), (64, 64)])
def test_a_blank_picture_of_any_shape_resembles_nothing(shape):
    blank = fingerprint_poster(np.full((*shape, 3), 200, np.uint8))
    assert blank == Fingerprint() and not are_alike(blank, blank)


def test_text_may_cover_everything():
    everything = [(-9, -9, 300, -9, 300, 300, -9, 300)]
    assert is_found(fingerprint_poster(scenery(0), everything), fingerprint_poster(scenery(0)))


def test_the_stored_format_stays_what_it_is():
    y, x = np.mgrid[:192, :192]
    waves = np.sin(x / 9 + y * y / 1500) * np.cos(y / 13 + x * y / 2100)
    fingerprint = fingerprint_poster(np.repeat(128 + 100 * waves[..., None], 3, axis=2).astype(np.uint8))
    assert (len(fingerprint.views), len(fingerprint.bucket_keys)) == (1284, 384)
    stored = {2046803387, 1540900872, 1539817481, 1033913658, 2048546368, 310026990}
    # Rounding may differ between builds of a library, and turn a key now and then.
    assert len(stored & set(np.frombuffer(fingerprint.bucket_keys, "<u4").tolist())) >= 5
    assert Fingerprint.model_validate_json(fingerprint.model_dump_json()) == fingerprint


@pytest.mark.parametrize("start", [1, 7, 22, 40])
def test_an_excerpt_is_found_wherever_it_starts(footage, start):
    frames, whole = footage
    assert is_found(of_frames(frames[start : start + 33], quality=32), whole)


def test_an_excerpt_is_found_at_another_size_rate_or_shape(footage):
    frames, whole = footage
    assert is_found(of_frames(map(halved, frames[11:61:2]), 12.5), whole)
    assert is_found(of_frames(np.repeat(frames[11:51], 3, axis=0), 75), whole)
    assert is_found(of_frames(map(letterboxed, frames[11:61])), whole)


def test_excerpts_are_related_only_if_they_overlap():
    frames = panning(1, 150)
    head = of_frames(frames[:80])
    assert is_found(head, of_frames(frames[55:]))
    assert not are_alike(head, of_frames(frames[110:]))


def test_a_still_clip_is_one_view_and_is_found():
    frame = scenery(2, 192, 128)
    whole = of_frames([frame] * 100)
    assert len(whole.bucket_keys) == 384 and is_found(whole, of_frames([frame] * 10, quality=30))
    assert not are_alike(whole, fingerprint_poster(frame))


def test_black_frames_fades_logos_and_a_title_card_do_not_relate_clips():
    card = scenery(100, 192, 128)
    fading = [(card * level).astype(np.uint8) for level in np.linspace(0, 1, 12)]
    opening = [BLACK_FRAME] * 10 + fading + [card] * 15 + fading[::-1]

    def programme(frames):
        return of_frames(letterboxed(with_logo(frame), 16) for frame in frames)

    clips = [programme(opening + panning(seed, 60)) for seed in (3, 4, 5)]
    assert not any_alike([*clips, programme([BLACK_FRAME] * 30), of_frames([BLACK_FRAME] * 30)])
