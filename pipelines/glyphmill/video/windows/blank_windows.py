"""Windows of a clip that has no usable text, on which some may be written."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise

import numpy as np

from glyphmill.errors import Rejected
from glyphmill.media.clips import Clip, encode_clip
from glyphmill.records.samples import Draft
from glyphmill.records.video import VideoLabels
from glyphmill.video.windows.cutting import window_labels
from glyphmill.video.windows.framing import zoom_levels
from glyphmill.video.windows.planning import LENGTHS, Slot, spread
from glyphmill.video.windows.timeline import FrameReader, Timeline


def cut_blank_windows(
    clip: Clip, cuts: Sequence[int], count: int, max_fps: float
) -> Iterator[Draft[VideoLabels]]:
    """Up to `count`, of the whole picture, spread over the clip and each within one shot."""
    timeline, reader = Timeline(clip.info, max_fps), FrameReader(clip)
    framing, slots = next(zoom_levels((clip.info.width, clip.info.height))), []
    bounds = [0, *np.searchsorted(timeline.frames, sorted(cuts)).tolist(), len(timeline.frames)]
    for start, stop in pairwise(bounds):
        if length := next((each for each in LENGTHS if each <= stop - start), 0):
            slots += [Slot(range(at, at + length), length) for at in range(start, stop - length + 1, length)]
    for slot in spread(slots, count) if slots and count else ():
        labels = window_labels(timeline, slot.steps, framing, [])
        pictures = map(framing.picture, reader.read(labels.source_frames))
        with suppress(Rejected):  # a damaged stretch
            yield Draft(labels, {"mp4": encode_clip(pictures, labels.fps)})
