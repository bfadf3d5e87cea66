"""What the checks of one erased line look at: the parts of its patch, and the slopes of its colours."""

from functools import cached_property, reduce

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphmill.geometry import Image
from glyphmill.lettering.erasing.halo import MIN_HALO
from glyphmill.lettering.erasing.ink import Ink
from glyphmill.lettering.masks import Levels, Mask, widen

SLOPE_GAIN = 4  # of Sobel's kernel

Slopes = tuple[NDArray[np.int16], NDArray[np.int16]]


class Zones:
    def __init__(self, ink: Ink, repainted: Mask) -> None:
        self.ink = ink
        self.seen = ~((widen(~ink.surface, 1) & widen(~ink.body, 2)) | widen(ink.foreign, 1))
        """All but other text and the edges of panels, which are strong enough to drown every measure."""
        self.site = self.seen & (widen(repainted, 2) | ink.body)
        """The line's place."""
        self.around = self.seen & ~self.site
        near_outside = widen(~repainted, 1)
        self.inside = self.seen & ~near_outside
        self.outside = self.seen & ~widen(repainted, 1)
        self.rim = repainted & near_outside & ~widen(ink.neighbours, 2)
        """The last repainted pixels."""
        self.clear_rim = self.rim & (ink.distance >= MIN_HALO - 0.1)
        """Those of them at which the original still shows the true background."""


class Relief:
    """A patch in YCrCb, and its slopes, which are worked out only when asked for."""

    def __init__(self, patch: Image) -> None:
        self.patch = patch
        self.colours = cv2.cvtColor(patch, cv2.COLOR_RGB2YCrCb)

    @cached_property
    def slopes(self) -> Slopes:
        return slopes_of(self.colours)

    @cached_property
    def steepness(self) -> Levels:
        return steepness_of(self.slopes)


def slopes_of(colours: Image) -> Slopes:
    """Across and down, each (channel, row, column). A sharp edge measures SLOPE_GAIN times its step."""
    framed = cv2.copyMakeBorder(colours, 1, 1, 0, 0, cv2.BORDER_REFLECT_101)
    planes = np.concatenate(cv2.split(framed))
    across, down = (each.reshape(3, *framed.shape[:2])[:, 1:-1] for each in cv2.spatialGradient(planes))
    return across, down


def steepness_of(slopes: Slopes) -> Levels:
    """In the steepest channel, scaled so that a sharp edge measures its step in levels."""
    lengths = (
        cv2.magnitude(x.astype(np.float32), y.astype(np.float32)) for x, y in zip(*slopes, strict=True)
    )
    return reduce(cv2.max, lengths) / np.float32(SLOPE_GAIN)


def slopes_at(slopes: NDArray[np.int16], places: NDArray[np.intp]) -> Levels:
    """(channel, place) for flat indexes, in levels."""
    return np.array([plane.take(places) for plane in slopes], np.float32) / np.float32(SLOPE_GAIN)
