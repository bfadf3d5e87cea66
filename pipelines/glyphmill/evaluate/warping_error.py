"""The warping error of Lai et al. (2018): how far a video strays from its source's own motion."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphmill.geometry import Image

# (rows, columns, 2): how far each pixel moves, in the flow's own pixels. It may be coarser than the frames.
Flow = NDArray[np.float32]
FlowEstimator = Callable[[Image, Image], Flow]
SCALE = 1000  # errors on values from 0 to 1 are printed in thousandths
REDUCTION = 4  # at which DIS's fast preset works, so that nothing is gained by enlarging its flow early


def opencv_flow(first: Image, second: Image) -> Flow:
    """Dense inverse search, which needs no weights."""
    size = (first.shape[1] // REDUCTION, first.shape[0] // REDUCTION)
    greys = (cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in (first, second))
    return _dis().calc(*(cv2.resize(grey, size, interpolation=cv2.INTER_AREA) for grey in greys), None)


@dataclass(frozen=True)
class Motion:
    """The step from one frame of the source to the next."""

    places: Flow
    """Where each pixel of the first frame is in the second."""
    visible: Image
    """Not 0 where that can be trusted."""

    @classmethod
    def between(cls, first: Image, second: Image, estimate: FlowEstimator) -> "Motion":
        forward, backward = estimate(first, second), estimate(second, first)
        height, width = first.shape[:2]
        zoom = width / forward.shape[1]
        back = _warp(backward, forward + _grid(*forward.shape[:2]))
        trusted = _is_trusted(forward * zoom, back * zoom, zoom).view(np.uint8)
        places = cv2.resize(forward * zoom, (width, height))
        places += _grid(height, width)
        inside = cv2.inRange(places, (-0.5, -0.5), (width - 0.5, height - 0.5))
        return cls(places, inside * cv2.resize(trusted, (width, height), interpolation=cv2.INTER_NEAREST))

    def error(self, first: Image, second: Image) -> float | None:
        """The mean squared difference of `first` and `second` warped onto it. None if nothing is visible."""
        if not (pixels := cv2.countNonZero(self.visible)):
            return None
        total = cv2.norm(first, _warp(second, self.places), cv2.NORM_L2SQR, self.visible)
        return SCALE * total / (3 * pixels * 255**2)


def _is_trusted(forward: Flow, back: Flow, spacing: float) -> NDArray[np.bool_]:
    """Not occluded, and not on a boundary of motion: the tests and constants of Lai et al.'s own code."""
    (x, y), (back_x, back_y) = cv2.split(forward), cv2.split(back)
    speed = x**2 + y**2
    returns = (x + back_x) ** 2 + (y + back_y) ** 2 <= 0.01 * (speed + back_x**2 + back_y**2) + 0.5
    change = np.zeros_like(speed)
    change[:, :-1] = np.diff(x) ** 2 + np.diff(y) ** 2
    change[:-1] += np.diff(x, axis=0) ** 2 + np.diff(y, axis=0) ** 2
    return returns & (change / spacing**2 <= 0.01 * speed + 0.002)


def _warp(image: np.ndarray, places: Flow) -> np.ndarray:
    return cv2.remap(image, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


@cache
def _grid(height: int, width: int) -> Flow:
    return np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)


@cache
def _dis() -> "cv2.DISOpticalFlow":
    search = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    search.setFinestScale(0)
    return search
