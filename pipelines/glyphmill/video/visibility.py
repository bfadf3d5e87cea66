"""How much of a line was seen on a picture, judged cell by cell."""

from bisect import bisect
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
from numpy.typing import NDArray

from glyphmill.geometry import Quad

Cells = NDArray[np.bool_]

# A cell's mismatch is 1 minus its correlation. `level` is that of the better cells, which blur raises too.
FOUND, COVERED, LOST_LEVEL, DOUBTFUL_LEVEL = 0.25, 0.5, 0.45, 0.2
FAINT = 0.25  # of the remembered contrast: fading text is no longer whole


class Visibility(Enum):
    WHOLE = auto()
    DOUBTFUL = auto()
    """All there, but changed enough that only reading it tells whether it says the same."""
    COVERED = auto()
    CUT_OFF = auto()


@dataclass(frozen=True)
class TemplateMatch:
    quad: Quad
    view: Visibility | None
    """None where the line is not there."""
    level: float
    worst: float
    share: float
    """Of the cells that were found."""
    cells: Cells
    sharpness: float
    searched: bool = False
    """It was found away from its forecast."""
    by_stroke_mask: bool = False
    """Its strokes were found unmoved, whatever lies behind them."""

    @property
    def complete(self) -> bool:
        return self.view in (Visibility.WHOLE, Visibility.DOUBTFUL)

    @property
    def oddness(self) -> float:
        """How much worse than the rest its worst cell matches."""
        return self.worst - 2 * self.level

    @property
    def evenly_worse(self) -> bool:
        return self.level < 0.35 and self.worst < 0.07 + 2.5 * self.level

    @property
    def merit(self) -> float:
        return (
            (self.view is not None)
            + self.complete
            + (self.view is Visibility.WHOLE)
            + self.share
            - self.level
        )


def classify_visibility(
    ranked: list[float], level: float, gain: float, cut_off: bool, cells: int
) -> Visibility | None:
    """What the sorted mismatches of the cells inside the picture amount to."""
    worst = ranked[-1]
    if not cut_off and level < LOST_LEVEL and worst < max(COVERED, level + 0.45) and gain > FAINT:
        # Where the rest matches all but perfectly, one changed stroke stands out, and must be read.
        is_same = level < DOUBTFUL_LEVEL and worst < min(0.07 + 3.5 * level, 0.02 + 7 * level)
        return Visibility.WHOLE if is_same else Visibility.DOUBTFUL
    if bisect(ranked, FOUND) < max(0.2 * len(ranked), min(3, cells / 2)):
        return None
    return Visibility.CUT_OFF if cut_off else Visibility.COVERED
