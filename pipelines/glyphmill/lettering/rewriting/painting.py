"""Drawing a laid-out text with a line's weight, softness, colours and effects."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from glyphmill.glyphs.faces import Face
from glyphmill.lettering.colours import STOPS
from glyphmill.lettering.effects import apply_effects
from glyphmill.lettering.masks import Levels, in_colour, window_of
from glyphmill.lettering.matte import Coverage
from glyphmill.lettering.rewriting.layout import Layout
from glyphmill.lettering.rewriting.style import LineStyle
from glyphmill.lettering.typesetting import MAX_GAIN, RenderedText, render_text
from glyphmill.text import unspaced

WEIGHED_CELLS = 4
# Of the line's thickness. Thinner loses hairlines, and bolder closes the counters of letters.
TRIED_WEIGHTS = (-0.02, 0, 0.035, 0.09)
GAINS = (0.9, MAX_GAIN)


@dataclass(frozen=True)
class Lettered:
    glyphs: list[RenderedText]
    layout: Layout

    @property
    def openness(self) -> float:
        return min(each.openness for each in self.glyphs)


class StrokeWeight(NamedTuple):
    bolder: float = 0
    """Pixels by which the face's strokes are thickened."""
    gain: float | None = None
    """On their coverage. Soft, thin strokes never show their paint's full colour."""


def match_weight(style: LineStyle, face: Face, cells: range, shape: tuple[int, ...]) -> StrokeWeight:
    """With which `face` would draw these cells as wide and as dark as they are."""
    chosen = [at for at in cells if style.cells[at].text.isalnum() and face.draws(style.cells[at].text)]
    chosen = sorted(chosen, key=lambda at: -style.inks[at][0])[:WEIGHED_CELLS]
    if not chosen:
        return StrokeWeight()

    def sums(bolder: float) -> tuple[float, float]:
        cells = (style.cells[at] for at in chosen)
        drawn = [render_text(face, e.text, e.rect, style.frame, shape, style.blur, bolder, 1) for e in cells]
        return sum(e.coverage.sum() for e in drawn), sum(np.square(e.coverage).sum() for e in drawn)

    trials = np.multiply(TRIED_WEIGHTS, np.ptp(style.extent[:, style.frame.across]))
    totals, squares = np.transpose([sums(each) for each in trials]) + 1e-6
    total, square = np.sum([style.inks[at] for at in chosen], 0)
    # This ratio is the area that the strokes cover, however dark they are.
    bolder = float(np.interp(total**2 / square, totals**2 / squares, trials))
    return StrokeWeight(bolder, float(np.clip(total / np.interp(bolder, trials, totals), *GAINS)))


def letter(
    style: LineStyle, face: Face, text: str, layout: Layout, weight: StrokeWeight, shape: tuple[int, ...]
) -> Lettered:
    places = zip(unspaced(text), layout.rects, strict=True)
    glyphs = [render_text(face, each, rect, style.frame, shape, style.blur, *weight) for each, rect in places]
    return Lettered(glyphs, layout)


def paint(style: LineStyle, lettered: Lettered, colours: Sequence[Levels], ground: Levels) -> Levels:
    """`colours` has each glyph's, at each of `STOPS`."""
    strokes: Coverage = np.zeros(ground.shape[:2], np.float32)
    for glyph in lettered.glyphs:
        glyph.add_to(strokes)
    picture = apply_effects(style.effects, ground, np.minimum(strokes, 1)).copy()
    x, y, offset = style.frame.from_patch[1]
    for glyph, rect, stops in zip(lettered.glyphs, lettered.layout.rects, colours, strict=True):
        window = window_of(glyph.box)
        rows, columns = np.ogrid[window]
        top, foot = (rect if style.frame.along else lettered.layout.extent)[:, 1]
        heights = (x * (columns + 0.5) + y * (rows + 0.5) + offset - top) / (foot - top)
        colour = np.stack([np.interp(heights, STOPS, channel) for channel in stops.T], -1)
        picture[window] += in_colour(glyph.coverage) * (colour - picture[window])
    return picture
