"""Dissolves, wipes and fades: the scene is replaced, though no frame differs much from the last."""

from collections import deque
from itertools import groupby

import cv2
import numpy as np

from glyphmill.video.camera_motion import Matrix, Thumbnail

SPAN = 16  # frames between two pictures that are compared; more finds slower dissolves, in fewer shots
STEP = 4  # frames between comparisons
MAX_TRAVEL = 0.3  # of the picture, at its corners; a camera that moves further replaces the scene by itself
# Correlations of the two pictures' detail. Where a shot never keeps STEADY, nothing can be told.
STEADY, REPLACED = 0.5, 0.25  # the second is relative to the steady stretches around


class TransitionFinder:
    """Takes a shot's pictures in order."""

    def __init__(self) -> None:
        self._past: deque[tuple[Thumbnail, Matrix]] = deque(maxlen=SPAN // STEP + 1)
        self._likenesses: dict[int, float] = {}

    def add(self, number: int, thumbnail: Thumbnail, camera: Matrix) -> None:
        """`camera` is the motion from the shot's first picture to this one."""
        if number % STEP:
            return
        self._past.append((thumbnail, camera))
        if len(self._past) == self._past.maxlen:
            earlier, then = self._past[0]
            motion, size = (
                camera @ np.linalg.inv(then),
                np.array(earlier.detail.shape[::-1]) * earlier.reduction,
            )
            corners = np.array([(0, 0, 1), (*size, 1)])
            if (np.abs((corners @ motion.T - corners)[:, :2]) < MAX_TRAVEL * size).all():
                self._likenesses[number] = _correlation(earlier, thumbnail, motion)

    def cuts(self) -> list[int]:
        """Frames from before each transition to after it, so close together that no window fits between."""
        found: list[int] = []
        for is_replaced, group in groupby(self._likenesses, self._is_replaced):
            if is_replaced and (numbers := list(group)):
                found += [*range(numbers[0] - SPAN, numbers[-1], SPAN), numbers[-1]]
        return found

    def _is_replaced(self, number: int) -> bool:
        reach = range(STEP, 2 * SPAN + 1, STEP)
        sides = ([self._likenesses.get(number + sign * each, 0) for each in reach] for sign in (-1, 1))
        steady = min(map(max, sides))
        return steady > STEADY and self._likenesses[number] < REPLACED * steady


def _correlation(earlier: Thumbnail, later: Thumbnail, motion: Matrix) -> float:
    old, new = (each.detail.astype(np.float32) - 128 for each in (earlier, later))
    old = cv2.warpAffine(old, motion[:2] / (1, 1, earlier.reduction), old.shape[::-1])
    # A sign or a logo that outlasts the scene must not outweigh it.
    old, new = (np.tanh(each / 3) for each in (old, new))
    return float(np.vdot(old, new) / (cv2.norm(old) * cv2.norm(new) + 1))
