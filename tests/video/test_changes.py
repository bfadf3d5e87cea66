"""What ends a shot or a trajectory, though no frame differs much from the last."""

import io

import av
import cv2
import numpy as np
import pytest

import glyphmill
from glyphmill.errors import Rejected
from glyphmill.media.clips import Clip
from glyphmill.synthetic.text_lines import TextSpec
from support.builds import quick, without_workers
from support.footage import DARK, WIDTH, Footage, panning, spans
from support.twins import SIZE, shot


def dissolve(old, new, share):
    return cv2.addWeighted(old, 1 - share, new, share, 0)


def wipe(old, new, share):
    return np.hstack([new[:, : round(share * WIDTH)], old[:, round(share * WIDTH) :]])


@pytest.mark.parametrize("transition", [dissolve, wipe])
def test_no_window_fits_across_a_transition(transition, ocr):
    old, new = (panning(lambda number: number, seed=seed, contrast=150) for seed in (1, 2))
    footage = Footage(100, lambda _: [], lambda n: transition(old(n), new(n), np.clip((n - 50) / 12, 0, 1)))
    cuts = footage.track(ocr).cuts
    assert 33 <= cuts[0] <= 51 and 62 <= cuts[-1] <= 76 and np.diff(cuts).max() < 33
    assert Footage(60, lambda _: [], old).track(ocr).cuts == []


@pytest.mark.parametrize(
    "texts", [("列车未到站", "列车末到站"), ("GATE E12", "GATE F12"), ("1.5 km", "1,5 km")]
)
def test_a_stroke_that_changes_for_some_frames_parts_the_trajectory(texts, ocr):
    footage = Footage(
        40,
        lambda n: [TextSpec(texts[14 <= n < 26], (160 - n, 80), 30, DARK)],
        panning(lambda n: n, contrast=25),
    )
    found = footage.track(ocr)
    assert {each.text.replace(" ", "") for each in found.trajectories} >= {texts[0].replace(" ", "")}, spans(
        found
    )
    for line in found.trajectories:
        assert {texts[14 <= n < 26].replace(" ", "") for n in line.frames} == {line.text.replace(" ", "")}


def test_a_damaged_frame_costs_only_the_frames_up_to_the_next_keyframe(tmp_path):
    file, options = io.BytesIO(), {"x264-params": "keyint=12:scenecut=0:bframes=0", "crf": "12"}
    with av.open(file, "w", format="mp4") as container:
        stream = container.add_stream("libx264", 25, options, width=SIZE[0], height=SIZE[1])
        for image in shot("OPEN", count=84).frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
        container.mux(stream.encode())
    with av.open(io.BytesIO(data := bytearray(file.getvalue()))) as container:
        packet = list(container.demux(video=0))[36]
        data[packet.pos + packet.size // 2 : packet.pos + packet.size] = bytes(packet.size - packet.size // 2)
    with pytest.raises(Rejected, match="damaged"):
        list(Clip(io.BytesIO(data)).frames())
    (tmp_path / "street.mp4").write_bytes(data)
    with without_workers():
        glyphmill.build(tmp_path / "street.mp4", tmp_path / "data", quick(subsets="video"), workers=1)
    windows = [
        each.labels.source_frames for each in glyphmill.open_dataset(tmp_path / "data").samples("video")
    ]
    assert len(windows) == 2
    assert set(range(36, 48)).isdisjoint(windows[0] + windows[1])
