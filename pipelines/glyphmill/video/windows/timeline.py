"""Which of a clip's frames may be stored, and reading them in as few passes as can be."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from glyphmill.errors import Rejected
from glyphmill.media.clips import Clip, Frame
from glyphmill.records.clips import ClipInfo

RATE_REACH = 12  # frames to each side over which a variable rate is measured; fewer would follow its jitter
RATE_TOLERANCE = 1.03  # so that footage at nominally the highest rate is not halved
SEEK_GAP = 100  # frames; a shorter gap is decoded through, as a seek falls back to a keyframe anyway


class Timeline:
    """The clip at no more than `max_fps`. A *step* is a position among the frames that are kept."""

    def __init__(self, info: ClipInfo, max_fps: float) -> None:
        numbers = np.arange(info.frame_count)
        self._fps = info.fps
        self._seconds = (
            np.array(info.timestamps) * info.seconds_per_tick if info.timestamps else numbers / info.fps
        )
        before, after = np.maximum(numbers - RATE_REACH, 0), np.minimum(numbers + RATE_REACH, numbers[-1])
        rates = (after - before) / np.maximum(self._seconds[after] - self._seconds[before], 1e-9)
        # Whole strides keep motion even, where the nearest frames to a fixed rate would make it judder.
        strides = np.maximum(np.ceil(rates / max_fps / RATE_TOLERANCE), 1).astype(int).tolist()
        kept = [0]
        while (following := kept[-1] + strides[kept[-1]]) < info.frame_count:
            kept.append(following)
        self.frames: NDArray[np.int64] = np.array(kept)
        """The source's frame at each step."""

    def fps(self, steps: range) -> float:
        """The rate at which these steps play at their true speed."""
        first, last = self.frames[[steps[0], steps[-1]]]
        measured = (len(steps) - 1) / (self._seconds[last] - self._seconds[first])
        nominal = self._fps * (len(steps) - 1) / (last - first)
        return round(float(nominal if abs(measured / nominal - 1) < 0.01 else measured), 3)


class FrameReader:
    """Gives chosen frames of a clip, and goes on from the last one where that is cheaper than seeking."""

    def __init__(self, clip: Clip) -> None:
        self._clip = clip
        self._stream: Iterator[Frame] = clip.frames()
        self._next = 0

    def read(self, numbers: list[int]) -> Iterator[Frame]:
        """`numbers` must rise."""
        gap = numbers[0] - self._next
        if gap < 0 or (gap > SEEK_GAP and self._clip.info.timestamps):
            self._stream = self._clip.frames(numbers[0])
        for number in numbers:
            self._next = number + 1
            frame = next((each for each in self._stream if each.number >= number), None)
            if frame is None or frame.number > number:
                self._stream, self._next = self._clip.frames(), 0
                raise Rejected("unreadable", f"damaged clip: frame {number} cannot be decoded")
            yield frame
