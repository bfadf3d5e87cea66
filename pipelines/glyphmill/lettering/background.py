"""Erasing a line again once its paint is known, so that the background between its strokes is kept."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from glyphmill.lettering.effects import Effect
from glyphmill.lettering.erasing import Erasure, find_flaw
from glyphmill.lettering.erasing.fills import grainy_fill, smooth_fill
from glyphmill.lettering.masks import distance_to, hull, local_mean, quantile, roughness, strongest_channel
from glyphmill.lettering.matte import Coverage

FRINGE = 2.4  # pixels beyond the paint that hold its anti-aliasing and smeared colour
RINGING = 5  # pixels beyond the paint in which its JPEG noise is smoothed away
RINGING_LEVELS = 25  # summed over the channels; more also softens the background's edges
TEXTURED = 2.5  # levels of grain from which a smooth fill would show
VISIBLE = 0.02  # the coverage at which an effect ends
# Levels by which a wide fill may miss the background that it covers. More leaves smoothed patches; less
# leaves the old strokes' JPEG ringing on flat colours.
MAX_LOST = 3.0
MAX_LOST_TO_RINGING = 0.015  # and this share of the contrast


def tighten_erasure(erasure: Erasure, strokes: Coverage, effects: Sequence[Effect], blur: float) -> Erasure:
    """`erasure` if it is clean and lost nothing; else one that repaints only the paint."""
    ink = erasure.ink
    excess = cv2.subtract(ink.patch, erasure.filled, dtype=cv2.CV_32F)
    painted = (strokes > 0.2) | (ink.strokes & (strongest_channel(np.abs(excess)) > 0.5 * ink.contrast))
    for effect in effects:
        painted |= effect.coverage(strokes) > (0.2 if effect.softness < 0.5 else VISIBLE)
        if effect.spread:  # the outline of a hairline may show where the hairline does not
            painted |= ink.strokes
    distance = distance_to(painted)
    mask = ink.mask & (distance <= FRINGE + 2 * blur)
    lost, share = local_mean(excess, ink.mask & ~mask, 7)
    most_lost = quantile(strongest_channel(np.abs(lost))[share > 0.5], 0.98)
    if erasure.flaw is None and most_lost <= MAX_LOST + MAX_LOST_TO_RINGING * ink.contrast:
        return erasure

    solid = strokes > 0.35
    close = replace(ink, strokes=solid, body=hull(solid), mask=mask, distance=distance)
    if quantile(roughness(ink.patch)[ink.surface & (distance > RINGING)], 0.5) > TEXTURED:
        # Nothing smooths the ringing here, and the texture must be copied from beyond it.
        close = replace(close, mask=ink.mask & (distance <= FRINGE + 2 * blur + 1))
        known = ink.surface & ~close.mask
        fill = grainy_fill(ink.patch, known, close.mask, known)
    else:
        fill = close.painted(smooth_fill(ink.patch, ink.surface & ~mask))
        fill = cv2.bilateralFilter(fill, 5, RINGING_LEVELS, 2)
        close = replace(close, mask=ink.mask & (distance <= RINGING))
    filled = close.painted(fill)
    return Erasure(close, filled, find_flaw(close, filled))
