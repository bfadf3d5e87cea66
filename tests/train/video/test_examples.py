import io

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from glyphmill import UsageError
from glyphmill.errors import Rejected
from glyphmill.media.clips import Clip
from glyphmill.train.stream import DrawnSample
from glyphmill.train.video.examples import prepare_example, whole_starts
from glyphmill.train.video.model import latent_mask
from glyphmill.train.video.stored_clips import read_frames
from support.video_training import sign_sample, small_settings

pytestmark = pytest.mark.xdist_group("video-training")


def example(sample, seed=0, **values):
    return prepare_example(small_settings(**values), DrawnSample(sample, 0, np.random.default_rng(seed)))


@pytest.mark.parametrize("size", [(64, 48), (160, 96), (192, 112), (832, 480)])
@pytest.mark.parametrize("reference", [True, False])
def test_the_old_ink_cannot_be_seen_in_the_condition(size, reference):
    """Clips that differ only in the colour of their ink give the same condition, at any scale."""
    red, blue = (
        example(
            sign_sample("新品上市", ink=ink, quality=0, count=5),
            width=size[0],
            height=size[1],
            reference=reference,
        )
        for ink in ((255, 0, 0), (0, 0, 255))
    )
    assert np.abs(red.frames.astype(int) - blue.frames).max() > 100
    assert np.abs(red.reference.astype(int) - blue.reference).max() <= 3  # one step of a colour plane
    outside = red.mask == 0
    assert outside.mean() > 0.5 and np.array_equal(red.reference[outside], red.frames[outside])
    assert (red.reference[~outside].max() > 200) == reference and red.reference[~outside].min() == 128


def test_only_frames_that_show_the_line_whole_are_drawn():
    sample = sign_sample("OPEN", whole=[0, 1, 2, 6, 7, 8, 9, 10, 11], size=(64, 48))
    frames, line = np.array(list(sample.frames())), sample.labels.trajectories[0]
    starts = set()
    for seed in range(8):
        drawn = example(sample, seed)
        start = next(n for n in range(9) if np.abs(frames[n : n + 5].astype(int) - drawn.frames).max() <= 4)
        assert drawn.quads.reshape(5, 8) == pytest.approx(np.array(line.quads[start - 3 : start + 2]))
        starts.add(start)
    assert starts == {6, 7}


@pytest.mark.parametrize("size", [(128, 80), (320, 192)])
def test_training_reads_the_frames_that_editing_would(size):
    mp4 = sign_sample("OPEN", ink=(200, 30, 60), count=21).files["mp4"]
    expected = np.array([frame.pixels("rgb24", size) for frame in Clip(io.BytesIO(mp4)).frames()])
    for start in range(17):
        errors = read_frames(mp4, start, 5, size).astype(int) - expected[start : start + 5]
        assert np.abs(errors).max() <= 3 and abs(errors.mean()) < 0.5
    with pytest.raises(Rejected, match="lacks some"):
        read_frames(mp4, 17, 5, size)


@given(st.sets(st.integers(0, 20)), st.integers(1, 9))
def test_whole_starts_are_exactly_those_without_a_gap(frames, count):
    assert whole_starts(list(frames), count) == [n for n in range(21) if frames >= set(range(n, n + count))]


def test_a_sample_without_a_usable_line_is_rejected():
    subtitle = sign_sample("OPEN", overlay=True)
    line = subtitle.labels.trajectories[0].model_copy(update={"text": "مفتوح"})
    arabic = type(subtitle)(
        "a", "video", subtitle.labels.model_copy(update={"trajectories": [line]}), subtitle.files
    )
    assert example(subtitle).text == "OPEN"
    for sample, values in (subtitle, {"overlays": False}), (subtitle, {"frames": 17}), (arabic, {}):
        with pytest.raises(Rejected, match="no_usable_line"):
            example(sample, **values)


def test_portrait_clips_swap_the_sides():
    assert example(sign_sample("出口", size=(112, 192), vertical=True)).frames.shape == (5, 64, 48, 3)


def test_the_latent_mask_groups_frames_as_the_vae_does():
    mask = torch.zeros(1, 9, 32, 32, dtype=torch.uint8)
    mask[0, [0, 5], :16, :8] = 255
    assert latent_mask(mask)[0, 0, :, 0, 0].tolist() == [0.5, 0, 0.125]
    assert latent_mask(mask).sum() == 0.625 and latent_mask(mask[:, :1]).shape == (1, 1, 1, 2, 2)


@pytest.mark.parametrize(
    "values", [{"frames": 32}, {"width": 100}, {"height": 128}, {"recognition__depths": ""}]
)
def test_settings_that_the_model_cannot_take_are_refused(values):
    with pytest.raises(UsageError, match="Wrong setting"):
        small_settings(**values)
