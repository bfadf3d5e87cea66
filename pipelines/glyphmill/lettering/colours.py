"""The colour of each character's strokes, with the gradient that runs across the line."""

from dataclasses import dataclass

import cv2
import numpy as np

from glyphmill.geometry import Image
from glyphmill.lettering.char_segmentation import Segmentation
from glyphmill.lettering.line_frame import LineFrame, pixel_centres
from glyphmill.lettering.masks import Levels, median_colour, pixels_in, quantile
from glyphmill.lettering.matte import Coverage, length, opponent

STOPS = np.linspace(0, 1, 7)  # from a character's top to its foot
# As shares of the contrast: smaller differences come from stroke widths and noise, and are not copied.
MIN_GRADIENT = 0.06
MIN_DIFFERENCE = 0.06
CORE_SHARE = 0.3  # of a character's ink, the most covered; more takes in edges, which are paler


@dataclass(frozen=True)
class Colours:
    field: Levels
    """For each pixel of the patch, the colour that a stroke would have there."""
    contrasts: list[float]
    """Of each cell with its background, in levels."""
    mottling: list[float]
    """How far each cell's strokes are from `field`, as a share of its contrast."""


def fit_colours(
    patch: Image, underlay: Levels, coverage: Coverage, frame: LineFrame, segmentation: Segmentation
) -> Colours:
    """`underlay` is the background with the effects on it."""
    owned = segmentation.owners >= 0
    # Colour is truest in the middle of thick strokes, where compression mixes nothing in.
    owners, covered = segmentation.owners[owned], np.minimum(coverage, cv2.blur(coverage, (3, 3)))[owned]
    cells = range(len(segmentation.cells))
    floors = np.array([quantile(covered[owners == index], 1 - CORE_SHARE) for index in cells])
    core = np.zeros_like(owned)
    core[owned] = covered >= np.minimum(floors, 0.95)[owners]
    owners, under = segmentation.owners[core], pixels_in(underlay, core)
    seen = under + (pixels_in(patch, core) - under) / coverage[core][:, None]

    tops, feet = _extents(segmentation, frame)
    heights = (frame.locate(pixel_centres(core))[:, 1] - tops[owners]) / (feet - tops)[owners]
    strengths, members = _distance(seen - under), [owners == index for index in cells]
    contrast = quantile(strengths, 0.5)
    means = np.array([median_colour(pixels_in(seen, each)) for each in members])
    gradient = _gradient(seen - means.take(owners, 0), heights, contrast)
    level = seen - _at(gradient, heights)
    means = np.array([median_colour(pixels_in(level, each)) for each in members])
    usual = median_colour(level)
    means[_distance(means - usual) < MIN_DIFFERENCE * contrast] = usual

    contrasts = [quantile(strengths[each], 0.5) for each in members]
    errors = _distance(level - means.take(owners, 0))
    mottling = [quantile(errors[members[index]], 0.9) / max(contrasts[index], 1) for index in cells]
    return Colours(_field(coverage.shape, frame, segmentation, means, gradient), contrasts, mottling)


def _extents(segmentation: Segmentation, frame: LineFrame) -> tuple[np.ndarray, np.ndarray]:
    """Between which heights the gradient runs in each cell: the line's, or in a column the character's."""
    tops, feet = np.array([cell.rect[:, 1] for cell in segmentation.cells]).T
    if frame.along == 0:
        return np.full_like(tops, np.median(tops)), np.full_like(
            feet, max(np.median(feet), np.median(tops) + 1)
        )
    return tops, feet


def _gradient(deviations: Levels, heights: np.ndarray, contrast: float) -> np.ndarray:
    stops = np.clip(np.round(heights * (len(STOPS) - 1)), 0, len(STOPS) - 1).astype(int)
    used = np.flatnonzero(np.bincount(stops))
    medians = np.array([median_colour(pixels_in(deviations, stops == stop)) for stop in used])
    gradient = np.column_stack([np.interp(STOPS, STOPS[used], channel) for channel in medians.T])
    return gradient if _distance(np.ptp(gradient, axis=0)) > MIN_GRADIENT * contrast else 0 * gradient


def _at(gradient: Levels, heights: np.ndarray) -> np.ndarray:
    return np.stack([np.interp(heights, STOPS, channel) for channel in gradient.T], axis=-1)


def _field(
    shape: tuple[int, ...], frame: LineFrame, segmentation: Segmentation, means: Levels, gradient: Levels
) -> Levels:
    if not gradient.any() and (means == means[0]).all():
        return np.broadcast_to(np.tile(means[0].astype(np.float32), (shape[1], 1)), (*shape, 3))
    points = frame.locate(pixel_centres(np.ones(shape, bool)))
    edges = np.array([cell.rect[:, frame.along] for cell in segmentation.cells])
    nearest = np.searchsorted(np.sort(edges[1:, 0] + edges[:-1, 1]) / 2, points[:, frame.along])
    field = means.take(nearest, 0)
    if gradient.any():
        tops, feet = _extents(segmentation, frame)
        field = field + _at(gradient, (points[:, 1] - tops[nearest]) / (feet - tops)[nearest])
    return cv2.blur(field.reshape(*shape, 3).astype(np.float32), (3, 3))


def _distance(differences: Levels) -> Levels:
    return length(opponent(differences.astype(np.float32).reshape(1, -1, 3))).reshape(differences.shape[:-1])
