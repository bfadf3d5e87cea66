"""The exact fill of a line that stands on one smooth surface, such as a panel, however near its edges are."""

from typing import NamedTuple

import cv2
import numpy as np

from glyphmill.geometry import Image
from glyphmill.lettering.erasing.fills import match_rim, ruled_fill, smooth_fill
from glyphmill.lettering.erasing.ink import Ink
from glyphmill.lettering.erasing.texture import grain_of
from glyphmill.lettering.masks import (
    Mask,
    distance_to,
    hull,
    local_differences,
    parts_with,
    pixels_in,
    quantile,
    strongest_channel,
    widen,
)

# Levels from the surface's colour at which another thing begins. Less takes JPEG ringing for one.
OTHER_THING = 20
MAX_CROSSING = 0.03  # the share of the ground between the strokes that may be another thing's
MAX_MISFIT = 4.0  # levels, beside the ringing's share; more smooths over folds and soft shadows
CLOSE_FIT = 1.5  # levels of misfit under which straight lines are not tried; less costs time
ROUGH = 5  # levels by which most of a plain surface may differ from its smooth colours
GRADED = 8  # levels from end to end, from which a surface is filled as a gradient
GRAINY = 1.2  # levels from which a surface has a grain to put back; less copies JPEG noise
RINGING_SHARE = 0.03  # of the ink's contrast
RINGING = 8  # pixels from the ink in which JPEG noise is repainted too, unless a grain hides it


class PlainFill(NamedTuple):
    fill: Image
    mask: Mask
    """What it repaints."""
    surface: Mask
    """The ground that the line stands on, as far as the nearest edges."""
    grain: float = 0
    """That surface's, in levels."""


def plain_fill(ink: Ink) -> PlainFill | None:
    """None if the ground is not plain."""
    near = widen(ink.tinted, ink.fringe)
    free = ~near & ~widen(ink.neighbours, ink.fringe)
    beside = widen(near, 2 + ink.fringe) & free
    if np.count_nonzero(beside) < 30:
        return None
    colours = _surface_colours(ink, beside)
    apart = strongest_channel(cv2.absdiff(cv2.blur(ink.patch, (2, 2)), colours))
    ringing = RINGING_SHARE * quantile(apart[ink.strokes], 0.8)
    if quantile(apart[beside], 0.5) > ROUGH + ringing:
        return _across_an_edge(ink, near, ringing)
    things = _other_things(ink, near, apart, ringing)
    between = hull(ink.strokes) & free
    if np.count_nonzero(things & between) > MAX_CROSSING * np.count_nonzero(between) + 4:
        return _across_an_edge(ink, near, ringing)

    surface = free & ~widen(things, 2 + ink.fringe // 2)
    clear = surface & ~widen(near | things | ink.neighbours, RINGING - 2)
    grain = grain_of(ink.patch, clear) if np.count_nonzero(clear) > np.count_nonzero(near) / 4 else 0
    grain *= grain > GRAINY
    wide = widen(ink.mask, 1) if grain else widen(ink.mask, 2) | widen(ink.tinted, RINGING - 1)
    edges = widen(things, 1 + ink.fringe // 2) & ~ink.tinted
    bitten = (
        edges & (apart > OTHER_THING) & ~widen(ink.strokes, 1)
    )  # what the fringe would cut out of a thing
    mask = (near & ~bitten | wide & ~edges) & ~ink.neighbours
    shown = mask & surface & ~widen(near, 1)
    rim = surface & ~mask & widen(mask, 4)
    # Where an edge is close, the ground between the strokes is all that there is to fill from.
    if (starved := mask & (distance_to(rim) > 0.6 * ink.height)).any():
        rim |= shown & widen(starved, round(0.3 * ink.height)) & (apart < OTHER_THING / 2)
    if not rim.any():
        return None

    fill = smooth_fill(ink.patch, rim)
    misfit = _misfit(ink, fill, shown)
    if np.ptp(pixels_in(colours, near, 16), axis=0).max() > GRADED:  # a membrane sags over a wide hole
        shaded = match_rim(ink.patch, rim, colours)
        if (less := _misfit(ink, shaded, shown)) < misfit + 0.3:
            fill, misfit = shaded, less
    ruled = ruled_fill(ink.patch, surface & ~mask, mask, fill) if misfit > CLOSE_FIT else None
    if ruled is not None and (less := _misfit(ink, ruled, shown)) < 0.8 * misfit:
        fill, misfit = ruled, less
    if misfit > MAX_MISFIT + ringing:
        return None
    differs = strongest_channel(cv2.absdiff(fill, ink.patch)) > 1
    return PlainFill(fill, mask & (near | widen(differs, 2)), surface, grain)


def _across_an_edge(ink: Ink, near: Mask, ringing: float) -> PlainFill | None:
    """Two surfaces are plain too, if straight lines carry the edge between them through the line."""
    mask, free = widen(ink.mask, 2) & ~ink.neighbours, ~near & ~widen(ink.neighbours, ink.fringe)
    if not (known := free & ~mask).any():
        return None
    ruled = ruled_fill(ink.patch, known, mask, smooth_fill(ink.patch, known))
    if ruled is None or _misfit(ink, ruled, mask & free) > MAX_MISFIT + ringing:
        return None
    return PlainFill(ruled, mask, free)


def _other_things(ink: Ink, near: Mask, apart: Image, ringing: float) -> Mask:
    """Ringing is faint and stays near the strokes. What is strong, or reaches further, is another thing."""
    is_no_ringing = ~widen(near, 3 + ink.fringe) | (apart > OTHER_THING + 10 * ringing) & ~widen(near, 2)
    return parts_with((apart > OTHER_THING + ringing) & ~near, is_no_ringing | ink.neighbours)


def _misfit(ink: Ink, fill: Image, shown: Mask) -> float:
    """In levels, against the ground that still shows in the outer part of the mask."""
    return quantile(local_differences(fill, ink.patch, shown), 0.95)


def _surface_colours(ink: Ink, beside: Mask) -> Image:
    """A quadratic surface through most of the pixels `beside` the ink, whatever the rest of them show."""
    rows, columns = beside.shape
    every = int(np.count_nonzero(beside)) // 1000 + 1
    y, x = np.divmod(np.flatnonzero(beside)[::every], columns)
    seen, terms = (
        pixels_in(ink.patch, beside, every).astype(float),
        _terms((x + 0.5) / columns, (y + 0.5) / rows),
    )
    fit = np.zeros((terms.shape[1], 3))
    fit[0] = np.median(seen, 0)
    stiffness = np.diag([1e-6, *[1e-4 * len(seen)] * (terms.shape[1] - 1)])
    for tolerance in (30, 15, 8, 8):
        weights = 1 / (1 + np.square(terms @ fit - seen).sum(1) / tolerance**2) ** 2
        fit = np.linalg.solve(terms.T * weights @ terms + stiffness, terms.T * weights @ seen)
    grid = np.meshgrid(*[(np.arange(16) + 0.5) / 16] * 2)
    return cv2.resize((_terms(*grid) @ fit).clip(0, 255).astype(np.uint8), (columns, rows))


def _terms(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    x, y = x - 0.5, y - 0.5
    return np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], -1)
