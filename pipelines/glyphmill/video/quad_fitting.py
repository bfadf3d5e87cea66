"""Fitting a detector's quad to the ink of its line."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphmill.geometry import Image, Quad, box_quad, grow, quad_size, rectify, transform

Edges = NDArray[np.float64]  # left, top, right and bottom

HEIGHT = 48  # at which the quad is examined
SURROUND = 22  # pixels around it, at that height, into which ink may stick out
OUTWARDS = np.array([-1, -1, 1, 1])
# In heights of the quad: the detector's usual margin, and the widest that is believed without clean ground.
USUAL_MARGIN, WIDEST_MARGIN = 0.16, 0.3
# In heights of the ink: the margin that is kept for soft strokes, and the one that a loose quad is cut to.
LEAST_MARGIN, AMPLE_MARGIN = 0.12, 0.27
MOST_RISE = 14  # pixels at that height, from end to end, by which a quad is straightened
WIDE_GAP = 0.85  # ink heights; such a space parts two phrases, however the detector boxes them
MOST_TRIMMED = 0.5  # too little to hold a character of another colour that was overlooked
CLEAN = 0.36  # of the ink's contrast; what is nearer than this to the ground's level is ground
ISLAND_SHARE = 0.6  # of the ink's tone, along the line's middle, that must be separate strokes


@dataclass(frozen=True)
class InkFit:
    quad: Quad
    """Holds all the ink, with a margin."""
    ink: Quad
    """Tight on the ink."""
    gaps: list[float]
    """The wide spaces in the line, as shares of the given quad's length."""
    clear: list[bool]
    """Left, top, right and bottom: whether only plain ground lies between the ink and the given edge."""


def straighten(luma: Image, quad: Quad) -> Quad:
    """`quad`, turned to its baseline. Detectors tilt a word that begins tall and ends low."""
    length, height = quad_size(quad)
    if length < 2 * height:
        return quad
    size = (round(HEIGHT * length / height), HEIGHT)
    edges = cv2.Sobel(rectify(luma, quad, size), cv2.CV_32F, 0, 1)
    columns = cv2.resize(edges, (16, HEIGHT), interpolation=cv2.INTER_AREA)

    def alignment(rise: float) -> float:
        shear = np.array([[1, 0, 0], [rise / 16, 1, -rise * 7.5 / 16]])
        return float((cv2.warpAffine(columns, shear, (16, HEIGHT)).sum(1) ** 2).sum())

    rise = max(np.arange(-MOST_RISE, MOST_RISE + 1, 1.0), key=alignment)
    if alignment(rise) < 1.25 * alignment(0):
        return quad
    turn = cv2.getRotationMatrix2D(quad.mean(0).tolist(), float(np.degrees(rise / size[0])), 1)
    return cv2.transform(quad[None], turn)[0]


def fit_box(luma: Image, quad: Quad) -> Quad:
    """A quad that a user drew around a row or a column of text, fitted to its ink."""
    turn = int(np.subtract(*quad_size(quad)) < 0)
    return np.roll(fit_ink(luma, straighten(luma, np.roll(quad, -turn, 0))).quad, turn, 0)


def fit_ink(luma: Image, quad: Quad) -> InkFit:
    """Grow `quad`, whose text runs along its first edge, where ink sticks out; trim it if surely loose."""
    length, height = quad_size(quad)
    width = max(round(HEIGHT * length / height), 8)
    around = SURROUND * height / HEIGHT
    patch = rectify(luma, grow(quad, around, around), (width + 2 * SURROUND, HEIGHT + 2 * SURROUND))
    given = np.array([0, 0, width, HEIGHT], float) + SURROUND
    unit = min(width, HEIGHT)
    margins, outer, clear = np.full(4, USUAL_MARGIN * unit), given, np.zeros(4, bool)
    gaps = []
    if found := _strokes(patch):
        ink, ground, contrast = found
        size = max(ink[3] - ink[1], 0.4 * HEIGHT)
        margins = (given - ink) * OUTWARDS
        clean, clear = (
            _is_ground(patch, ink, reach, ground, contrast)
            for reach in (2 + 0.16 * size, np.maximum(margins, 0.3 * size))
        )
        gaps = [(x - SURROUND) / width for x in _wide_gaps(patch, ink, ground, contrast)]
        trusted = clean & (margins < (AMPLE_MARGIN + MOST_TRIMMED) * size)
        wanted = np.where(trusted, np.minimum(margins, AMPLE_MARGIN * size), margins)
        outer = ink + np.maximum(wanted, LEAST_MARGIN * size) * OUTWARDS
        margins = np.where(trusted, margins, np.minimum(margins, WIDEST_MARGIN * unit))
    to_picture = cv2.getPerspectiveTransform(box_quad(tuple(given)), quad)
    fitted, tight = (
        transform(box_quad(tuple(box)), to_picture) for box in (outer, given - margins * OUTWARDS)
    )
    return InkFit(fitted, tight, gaps, clear.tolist())


def _strokes(patch: Image) -> tuple[Edges, float, float] | None:
    """The box around the strokes, the ground's level and the signed contrast, if strokes stand out."""
    inside = np.s_[SURROUND:-SURROUND, SURROUND:-SURROUND]
    band = HEIGHT // 4
    middle = patch[inside][band:-band]
    level = cv2.threshold(middle, 0, 1, cv2.THRESH_OTSU)[0]
    if middle.max() <= level or middle.min() > level:
        return None
    candidates = []
    # Ink is whichever of light and dark forms islands, as the ground runs on past the line.
    dark, light = float(middle[middle <= level].mean()), float(middle[middle > level].mean())
    for strokes, ground in ((patch > level, dark), (patch <= level, light)):
        count, labels, stats, _ = cv2.connectedComponentsWithStats(strokes.astype(np.uint8))
        held, crossed = (
            np.bincount(part.ravel(), minlength=count)
            for part in (labels[inside], labels[inside][band:-band])
        )
        x1, y1, width, height, area = stats.T
        x2, y2 = x1 + width, y1 + height
        enclosed = (x1 > 0) & (y1 > 0) & (x2 < patch.shape[1]) & (y2 < patch.shape[0])
        is_neighbour = ((y1 < SURROUND - band) | (y2 > SURROUND + HEIGHT + band)) & (held < 0.75 * area)
        is_plate = (width > 0.9 * middle.shape[1]) & (height > 0.75 * HEIGHT) & (area > 0.5 * width * height)
        island = (
            enclosed & ~is_plate & (held >= 0.4 * area) & ~is_neighbour & (area >= 5) & (np.arange(count) > 0)
        )
        if not (body := island & (crossed > 0)).any():
            continue
        # Dots and accents lie off the middle, but near the rest.
        kept = body | (island & (y2 > y1[body].min() - 4) & (y1 < y2[body].max() + 4) & (width < HEIGHT))
        box = np.array([x1[kept].min(), y1[kept].min(), x2[kept].max(), y2[kept].max()], float)
        candidates.append((crossed[kept].sum() / crossed[1:].sum(), box, ground))
    share, box, ground = max(candidates, key=lambda each: each[0], default=(0, np.zeros(4), 0))
    return (box, ground, light + dark - 2 * ground) if share >= ISLAND_SHARE else None


def _wide_gaps(patch: Image, ink: Edges, ground: float, contrast: float) -> list[float]:
    """The middles of spaces that are wide, unless all are, as between spread characters."""
    x1, y1, x2, y2 = ink.astype(int)
    strokes = (patch[y1:y2, x1:x2] - ground) / contrast > 0.5
    inked, height = np.flatnonzero(strokes.any(0)), y2 - y1
    wide = np.flatnonzero(np.diff(inked) > WIDE_GAP * height)
    phrases = inked[[*wide, -1]] - inked[[0, *(wide + 1)]] if len(wide) else np.zeros(1)
    return (x1 + (inked[wide] + inked[wide + 1]) / 2).tolist() if phrases.min() > 1.6 * height else []


def _is_ground(
    patch: Image, ink: Edges, reach: Edges | float, ground: float, contrast: float
) -> NDArray[np.bool_]:
    """For each side of the ink, whether there is nothing but ground for `reach` pixels beyond it."""
    x1, y1, x2, y2 = ink.astype(int)
    near, far = (np.maximum(ink + OUTWARDS * gap, 0).astype(int) for gap in (2, reach))
    strips = [
        patch[y1:y2, far[0] : near[0]],
        patch[far[1] : near[1], x1:x2],
        patch[y1:y2, near[2] : far[2]],
        patch[near[3] : far[3], x1:x2],
    ]
    return np.array(
        [each.size > 0 and (np.abs(each - ground) > CLEAN * abs(contrast)).mean() < 0.02 for each in strips]
    )
