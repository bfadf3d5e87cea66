"""What is known of a line: its characters' places, its paint, and the faces that look like it."""

import math
from dataclasses import dataclass

import numpy as np

from glyphmill.geometry import Box
from glyphmill.lettering.char_segmentation import Cell, Segmentation
from glyphmill.lettering.colours import Colours
from glyphmill.lettering.effects import Effect, apply_effects
from glyphmill.lettering.erasing import Erasure
from glyphmill.lettering.font_matching import FontMatch
from glyphmill.lettering.line_frame import LineFrame, Rect
from glyphmill.lettering.masks import Levels, Mask, Window, in_colour
from glyphmill.lettering.matte import Coverage
from glyphmill.records.trajectories import Trajectory


@dataclass(frozen=True)
class AnalysedLine:
    """Arrays and boxes are in the erasure's patch."""

    trajectory: Trajectory
    erasure: Erasure
    coverage: Coverage
    frame: LineFrame
    segmentation: Segmentation
    bodies: list[Rect]
    resemblances: list[float]
    """How well each cell's ink correlates with its text in the likest faces."""
    matches: list[FontMatch]
    colours: Colours
    effects: tuple[Effect, ...]
    blur: float

    @property
    def cells(self) -> tuple[Cell, ...]:
        return self.segmentation.cells

    @property
    def reach(self) -> float:
        """How far from a stroke its paint shows, in pixels."""
        return 1 + 2 * self.blur + max((effect.reach for effect in self.effects), default=0)

    def size(self, index: int) -> float:
        return math.sqrt(math.prod(self.bodies[index][1] - self.bodies[index][0]))

    def box_around(self, rect: Rect, margin: float) -> Box:
        return self.frame.box(rect, margin, self.coverage.shape)

    def within(self, window: Window, low: float, high: float) -> Mask:
        """The pixels of `window` that lie between two places along the line."""
        rows, columns = np.ogrid[window]
        x, y, offset = self.frame.from_patch[self.frame.along]
        along = x * (columns + 0.5) + y * (rows + 0.5) + offset
        return (along > low) & (along < high)

    def paint(self, under: Levels, strokes: Coverage, window: Window) -> Levels:
        """`strokes` in the line's colours and with its effects, on the part `window` of the patch."""
        under = apply_effects(self.effects, under, strokes)
        return under + in_colour(strokes) * (self.colours.field[window] - under)
