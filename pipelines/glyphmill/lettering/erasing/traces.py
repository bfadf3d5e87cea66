"""Measures of what erasing can leave behind, all in levels (0 to 255)."""

from functools import reduce

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphmill.lettering.erasing.zones import Relief, Zones, slopes_at, slopes_of, steepness_of
from glyphmill.lettering.masks import (
    Levels,
    Mask,
    local_mean,
    quantile,
    stretch_of,
    strongest_channel,
    widen,
)

SMEAR_PIXELS = 20  # so that one smeared edge counts however long the line is; fewer takes specks for smears
BEND = np.array([[-0.5, 0, 0, 0, 1, 0, 0, 0, -0.5]])


def new_edge(zones: Zones, before: Relief, after: Relief) -> float:
    """The sharpest edge at the rim that the original does not have."""
    return float(cv2.blur(after.steepness - before.steepness, (3, 3))[zones.rim].max(initial=0))


def notch(zones: Zones, after: Relief) -> float:
    """Strokes that reach onto another surface leave their shape in its edge."""
    pinched = np.sort(after.steepness[zones.rim & ~zones.clear_rim])
    length = round(0.5 * zones.ink.height)  # a shorter contact is a stroke that grazes its panel's edge
    return float(pinched[-length]) if len(pinched) > length else 0.0


def sliver(zones: Zones, after: Relief) -> float:
    """A thin line, of a stroke or of the fill, where an edge stops the mask short and little is seen."""
    ink = zones.ink
    beside = (ink.distance < 3) & widen(~ink.surface, 1) & ~widen(ink.foreign, 2)
    length = max(round(0.4 * ink.height), 5)
    if np.count_nonzero(beside) <= length:
        return 0.0
    luma = cv2.extractChannel(after.colours, 0)
    return float(np.sort(cv2.absdiff(luma, cv2.medianBlur(luma, 5))[beside])[-length])


def sharpness(zones: Zones, after: Relief) -> Levels:
    return cv2.blur(cv2.copyTo(after.steepness, zones.seen.view(np.uint8)), (3, 3))


def sharpest_corner(zones: Zones, after: Relief, sharp: Levels) -> float:
    """In the line's place. Next to what is not seen, corners cannot be told, and all that is sharp counts."""
    corners = reduce(cv2.max, (cv2.cornerMinEigenVal(each, 7) for each in cv2.split(after.colours)))
    clear = zones.site & ~widen(~zones.seen, 3)
    unclear = sharp[zones.site & ~clear].max(initial=0)
    return max(255 * float(corners[clear].max(initial=0)) ** 0.5, float(unclear))


def detail_lost(zones: Zones, after: Relief) -> float:
    """Edges and texture that run up to the repainted area and stop there."""
    outside, outer_share = local_mean(after.steepness, zones.outside, 9)
    inside, inner_share = local_mean(after.steepness, zones.inside, 9)
    border = (outer_share > 0.2) & (inner_share > 0.2)
    lost = outside[border] - 1.5 * inside[border]
    return quantile(lost, max(0.99, 1 - SMEAR_PIXELS / max(len(lost), 1)))


def grain_lost(zones: Zones, after: Relief) -> float:
    """A fill that is smoother all over than the ground around it."""
    luma = cv2.extractChannel(after.colours, 0)
    grain = cv2.min(cv2.absdiff(luma, cv2.blur(luma, (3, 3))), 4)  # capped, so that edges count little
    clear = ~widen(~zones.seen, 1)
    around, inside = (
        cv2.mean(grain, (each & clear).view(np.uint8))[0] for each in (zones.around, zones.inside)
    )
    return around - 1.5 * inside


def edge_lost(zones: Zones, after: Relief) -> float:
    """An edge, even a faint one between colours, that runs into the repainted area and melts there."""
    across, down = slopes = slopes_of(cv2.blur(after.patch, (5, 5)))
    deep = ~widen(~zones.inside, 3)
    inner = cv2.dilate(cv2.copyTo(steepness_of(slopes), deep.view(np.uint8)), np.ones((15, 15), np.uint8))
    places = np.flatnonzero(zones.outside & widen(zones.inside, 4) & widen(deep, 7) & ~widen(~zones.seen, 2))
    x, y = (cv2.Sobel(zones.ink.distance, cv2.CV_32F, *order).take(places) / 8 for order in ((1, 0), (0, 1)))
    along_rim = slopes_at(across, places) * y - slopes_at(down, places) * x
    lost = np.sort(np.abs(along_rim).max(0) - 1.5 * inner.take(places))
    return float(lost[-4]) if len(lost) >= 4 else 0.0


def ghosts(zones: Zones, before: Relief, after: Relief) -> tuple[NDArray, NDArray]:
    """For each stretch of the line, the step left across the strokes' edges, and its standard error."""
    near = (zones.ink.distance < 1.5) & zones.seen
    edges = np.flatnonzero(near & (before.steepness > 0.4 * quantile(before.steepness[near], 0.9)))
    if not len(edges):
        return np.zeros(1), np.zeros(1)
    old, new = (np.vstack([slopes_at(each, edges) for each in relief.slopes]) for relief in (before, after))
    steps = (old * new).sum(0) / np.sqrt((old * old).sum(0))
    stretch = stretch_of(edges, near.shape, zones.ink.height)
    count = np.maximum(np.bincount(stretch), 1)
    return np.abs(np.bincount(stretch, steps)) / count, steps.std() / np.sqrt(count)


def blotches(zones: Zones, after: Relief, soft: Mask) -> list[tuple[float, float]]:
    """Stains, such as a blurred character: curvature in the line's place and around it, across and down."""
    shrink = min(16 / zones.ink.height, 1.0)
    small, seen, site = (
        cv2.resize(each, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        for each in (after.colours, soft.view(np.uint8) * 255, zones.site.view(np.uint8) * 255)
    )
    values = local_mean(small.astype(np.float32), seen == 255, 3)[0]
    found = []
    for kernel in BEND, BEND.T:
        bend = strongest_channel(np.abs(cv2.filter2D(values, -1, kernel)))
        clear = cv2.erode(seen, np.ones(kernel.shape, np.uint8), borderValue=0) == 255
        found.append((quantile(bend[clear & (site > 0)], 0.98), quantile(bend[clear & (site == 0)], 0.95)))
    return found
