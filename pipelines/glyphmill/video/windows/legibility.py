"""Whether a line is sharp, and reads as labelled, in the pixels that training will see."""

from itertools import combinations

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphmill.config.windows import WindowSettings
from glyphmill.geometry import Image, extent, flatten, grow, quad_size, rectify
from glyphmill.lettering.label_check import check_label
from glyphmill.lettering.second_reading import read_again
from glyphmill.ocr import Ocr
from glyphmill.ocr.engine import line_size
from glyphmill.records.base import Drop
from glyphmill.records.trajectories import Trajectory
from glyphmill.text import comparable, unspaced
from glyphmill.video.windows.framing import Quads
from glyphmill.video.windows.planning import failed

# Added round a quad, as shares of its thickness. The recognizer needs some room, and quads differ in theirs.
READING_MARGINS = (0.0, 0.15)
# A character beyond the quad continues the line if it is this sure and this many pitches away at most.
NEIGHBOUR_PROBABILITY, NEIGHBOUR_PITCHES = 0.9, 1.4
# In heights of a quad: how far from its middle a row is still inside, and how far apart two rows lie.
ROW_REACH, ROW_PITCH = 0.5, 0.3


class LegibilityCheck:
    """One line through the frames of a window, which are at the training size."""

    def __init__(self, trajectory: Trajectory, quads: Quads, pictures: list[Image], ocr: Ocr) -> None:
        self._trajectory, self._quads, self._pictures, self._ocr = trajectory, quads, pictures, ocr
        self._misreadings: dict[int, str | None] = {}
        width, height = np.maximum(np.median([quad_size(quad) for quad in quads], 0).round(), 3).astype(int)
        patches = [
            cv2.cvtColor(rectify(picture, quad, (int(width), int(height))), cv2.COLOR_RGB2GRAY)
            for picture, quad in zip(pictures, quads, strict=True)
        ]
        self._blur = np.array([edge_width(patch) for patch in patches])
        self._oddness = _local_oddness(np.array(patches, np.float32), min(width, height))

    def fault(self, part: slice, settings: WindowSettings) -> tuple[Drop, int] | None:
        """What is wrong on this part of the frames, if anything, and the index of the frame that shows it."""
        indices, blur = range(len(self._quads))[part], self._blur[part]
        if blur.max() > settings.max_blur:
            detail = f"edges {blur.max():.1f} px wide at the training size"
            return failed("blurred", detail, blur.max(), settings, "max_blur"), indices[blur.argmax()]
        # Reading is the costly part, so it is done where a change, a cover or a slipped quad would show.
        suspects = (indices[self._oddness[part].argmax()], indices[blur.argmax()], indices[0], indices[-1])
        for index in suspects:
            if index not in self._misreadings:
                self._misreadings[index] = self._misreading(index)
            if (text := self._misreadings[index]) is not None:
                detail = f"{text!r} on one frame at the training size"
                return Drop(reason="reads_differently", detail=detail), index
        for index in (indices[0], indices[-1]):
            if longer := self._longer_line(index):
                return Drop(reason="fragment", detail=f"it is part of {longer!r}"), index
        if self._holds_two_rows(sharpest := indices[blur.argmin()]):
            return Drop(reason="reads_differently", detail="its quad holds a second row of text"), sharpest
        if fault := self._label_fault(sharpest):
            return fault, sharpest
        return None

    def _label_fault(self, index: int) -> Drop | None:
        picture, quad, text = self._pictures[index], self._quads[index], self._trajectory.text
        line = self._trajectory.model_copy(update={"quads": [flatten(quad)]})
        return check_label(picture, quad, text, line.vertical, read_again(picture, line, self._ocr))

    def _holds_two_rows(self, index: int) -> bool:
        """Close rows of small text can be boxed as one, which reads as the larger. Enlarged, they part."""
        quad = self._quads[index][[1, 2, 3, 0]] if self._trajectory.vertical else self._quads[index]
        (width, height), margin = line_size(quad), quad_size(quad)[1] / 2
        around = rectify(self._pictures[index], grow(quad, margin, margin), (width + height, 2 * height))
        boxes = [extent(each.quad / height - 0.5) for each in self._ocr.detect(around)]
        rows = [(x1, x2, (y1 + y2) / 2) for x1, y1, x2, y2 in boxes if abs(y1 + y2 - 1) < 2 * ROW_REACH]
        return any(
            abs(y - other_y) > ROW_PITCH and min(x2, other_x2, width / height) - max(x1, other_x1, 0) > 1
            for (x1, x2, y), (other_x1, other_x2, other_y) in combinations(rows, 2)
        )

    def _longer_line(self, index: int) -> str | None:
        """The text with its neighbour, if the line goes on past an end of the quad with no gap."""
        quad, vertical = self._quads[index], self._trajectory.vertical
        reach = quad_size(quad)[0 if vertical else 1]
        wider = grow(quad, 0, reach) if vertical else grow(quad, reach, 0)
        reading = self._ocr.read(self._pictures[index], wider, vertical)
        inked = [each for each in reading.characters if not each.text.isspace()]
        label = unspaced(self._trajectory.text)
        start = "".join(each.text for each in inked).find(label)
        if start < 0 or len(label) < 2:
            return None
        last = start + len(label) - 1
        pitch = (inked[last].position - inked[start].position) / (last - start)
        for end, beyond in ((start, start - 1), (last, last + 1)):
            if 0 <= beyond < len(inked):
                neighbour, own = inked[beyond], inked[end]
                is_joined = abs(reading.characters.index(neighbour) - reading.characters.index(own)) == 1
                is_near = abs(neighbour.position - own.position) <= NEIGHBOUR_PITCHES * pitch
                if (
                    is_joined
                    and is_near
                    and neighbour.text.isalnum()
                    and neighbour.probability >= NEIGHBOUR_PROBABILITY
                ):
                    return reading.text
        return None

    def _misreading(self, index: int) -> str | None:
        quad = self._quads[index]
        for share in READING_MARGINS:
            margin = share * min(quad_size(quad))
            text = self._ocr.read(
                self._pictures[index], grow(quad, margin, margin), self._trajectory.vertical
            ).text
            if comparable(text) == comparable(self._trajectory.text):
                return None
        return text


def _local_oddness(patches: NDArray[np.float32], thickness: int) -> NDArray[np.float32]:
    """How far each patch's worst spot is from the usual look, beyond the rest of it. One stroke is enough."""
    patches = patches - patches.mean((1, 2), keepdims=True)
    patches /= patches.std((1, 2), keepdims=True) + 1
    side = (max(thickness // 6, 2),) * 2
    errors = np.array([cv2.blur(each, side) for each in np.square(patches - np.median(patches, 0))])
    return errors.max((1, 2)) - 4 * errors.mean((1, 2))


def edge_width(patch: Image) -> float:
    """The pixels that the steepest edges take to cross the patch's contrast, in its more blurred direction.

    About 2 for crisp text, and 2.5 sigma for a wide Gaussian blur.
    """
    dark, light = np.percentile(patch, (2, 98))
    slopes = (np.abs(cv2.Sobel(patch, cv2.CV_32F, dx, 1 - dx, scale=1 / 8)) for dx in (0, 1))
    steepest = min(np.percentile(each, 99.5) for each in slopes)
    return float((light - dark) / steepest) if steepest else np.inf
