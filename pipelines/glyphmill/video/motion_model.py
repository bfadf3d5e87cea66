"""Forecasting where a line will be on the next picture."""

import math
from dataclasses import dataclass, field

import numpy as np

from glyphmill.geometry import Image, Quad, area, box_quad, is_within, shared_area
from glyphmill.video.visibility import Cells, TemplateMatch

STILL = 0.25  # pixels a frame; less is taken for rest
CAMERA_MOVES = 0.8  # pixels a frame; a line at rest against this much is not part of the scene
INERTIA = 0.3  # the share of its old speed that a line keeps; more is steadier, and slower to turn
DRIFT_GAIN = np.full(4, (1 - INERTIA) / 4, np.float32)  # of each corner's move
COASTING_FRAMES = 14  # after so many unseen, its own speed dies away and the camera alone carries it


@dataclass
class MotionModel:
    """Where a line is and how it moves, in one direction of time."""

    quad: Quad
    drift: Quad = field(default_factory=lambda: np.zeros(2, np.float32))
    """Its own speed, beyond the camera's."""
    still: bool = False
    pinned: bool = False
    """It has stayed still while the camera moved."""
    by_stroke_mask: bool = False
    cells: Cells | None = None
    """Those last found, while the line is not all there."""
    hidden: int = 0
    coasted: float = 0.0
    """How far it has been carried unseen, in pixels; a forecast is worse the further it goes."""

    def forecast(self, carried: Quad) -> Quad:
        """`carried` is where the camera's motion alone would put it."""
        return self.quad if self.pinned else carried + self.drift

    def is_leaving(self, luma: Image) -> bool:
        """Whether a sliver of it, too thin to match, should still lie inside the picture's edge."""
        if self.still or self.hidden > COASTING_FRAMES or is_within(self.quad, luma):
            return False
        return (
            0
            < shared_area(self.quad, box_quad((0, 0, luma.shape[1], luma.shape[0])))
            < 0.85 * area(self.quad)
        )

    def advance(self, match: TemplateMatch | None, carried: Quad) -> None:
        if match is None:
            forecast = self.forecast(carried)
            # Its own speed is less sure than the camera's.
            self.coasted += _distance(forecast, self.quad) + 3 * math.hypot(*self.drift.tolist()) * (
                not self.pinned
            )
            self.quad, self.cells, self.hidden = forecast, None, self.hidden + 1
            if self.hidden > COASTING_FRAMES:
                self.drift = self.drift * 0.9
            return
        if match.share > 0.5 and not self.hidden:
            self.still = match.by_stroke_mask or _distance(match.quad, self.quad) < STILL
            self.pinned = self.still and (self.pinned or _distance(carried, self.quad) > CAMERA_MOVES)
            self.drift = INERTIA * self.drift + DRIFT_GAIN.dot(match.quad - carried)
        self.quad, self.hidden, self.coasted = match.quad, 0, 0.0
        self.cells, self.by_stroke_mask = None if match.complete else match.cells, match.by_stroke_mask


def _distance(first: Quad, second: Quad) -> float:
    return math.hypot(*map(sum, (first - second).T.tolist())) / 4
