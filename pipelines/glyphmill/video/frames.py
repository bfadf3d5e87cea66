"""A clip as a stream of pictures that know the camera's motion and where shots begin."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

import numpy as np

from glyphmill.geometry import Image
from glyphmill.media.clips import Clip, Frame
from glyphmill.records.clips import ClipInfo
from glyphmill.video.camera_motion import CameraStep, Matrix, Thumbnail, measure_step

WORKING_SIDE = 2048  # larger footage is tracked at a whole fraction of its size, which bounds time and memory
CUT_DROP = 0.5  # a cut's likeness is under this share of both its neighbours'; fast motion lowers them all
SURE_CUT_DROP = 0.2  # ...or under this share of either, as where a shot ends in a whip pan
# Each kind of work is done for a burst of frames at once, while its code is in the processor's caches.
BURST_FRAMES, BURST_PIXELS = 12, 25_000_000

Item = TypeVar("Item")


@dataclass
class TrackerFrame:
    number: int
    luma: Image
    motion: Matrix
    """The camera's, from the previous picture to this one."""
    starts_shot: bool
    frame: Frame | None
    """For its colours. Let go once the picture has been passed, to save memory."""
    thumbnail: Thumbnail

    @property
    def size(self) -> tuple[int, int]:
        return self.luma.shape[1], self.luma.shape[0]


def working_size(info: ClipInfo) -> tuple[int, int]:
    reduction = -(-max(info.width, info.height) // WORKING_SIDE)
    return max(info.width // reduction, 1), max(info.height // reduction, 1)


def read_tracker_frames(clip: Clip, start: int, stop: int | None) -> Iterator[TrackerFrame]:
    """Frames `start` to `stop`."""
    count = min(max(BURST_PIXELS // (clip.info.width * clip.info.height), 1), BURST_FRAMES)
    frames = _in_bursts(clip.frames(start, stop), count)
    return _in_bursts(_pictures(frames, working_size(clip.info)), count)


def _in_bursts(items: Iterator[Item], count: int) -> Iterator[Item]:
    while burst := list(islice(items, count)):
        yield from burst


def _pictures(frames: Iterator[Frame], size: tuple[int, int]) -> Iterator[TrackerFrame]:
    """Each is held back by one, as a cut is judged against the steps around it."""
    waiting: TrackerFrame | None = None
    thumbnail: Thumbnail | None = None
    step, likenesses = CameraStep(np.eye(3), 1.0), (1.0, 1.0)
    for frame in frames:
        luma = frame.luma(size)
        previous, thumbnail = thumbnail, Thumbnail.of(luma)
        if previous:
            step = measure_step(previous, thumbnail, step.motion)
        if waiting:
            waiting.starts_shot = _is_cut(*likenesses, step.likeness)
            yield waiting
        waiting = TrackerFrame(frame.number, luma, step.motion, False, frame, thumbnail)
        likenesses = likenesses[1], step.likeness
    if waiting:
        waiting.starts_shot = _is_cut(*likenesses, likenesses[0])
        yield waiting


def _is_cut(before: float, likeness: float, after: float) -> bool:
    return likeness < max(CUT_DROP * min(before, after), SURE_CUT_DROP * max(before, after))
