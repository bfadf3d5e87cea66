"""What can be measured of a span's looks. What the pixels do not settle is left unknown."""

import colorsys
from typing import get_args

import cv2
import numpy as np
from numpy.typing import ArrayLike

from glyphmill.geometry import Image, Quad, bounding_box, grow, quad_size, rectify
from glyphmill.lettering.erasing import Erasure
from glyphmill.lettering.masks import (
    distance_to,
    hull,
    median_colour,
    outlines,
    pixels_in,
    quantile,
    stretch_of,
    strongest_channel,
    widen,
)
from glyphmill.posters.insertion.line_erasing import ErasedLine
from glyphmill.records.insertion import Attributes, Colour, Position

SMALL, LARGE = 0.035, 0.08  # characters' size, as a share of the poster's shorter side
HUES: tuple[tuple[int, Colour], ...] = (
    (14, "red"), (40, "orange"), (68, "yellow"), (165, "green"), (192, "cyan"), (255, "blue"),
    (305, "purple"), (342, "pink"), (361, "red"),
)  # fmt: skip
ONE_COLOUR = 0.8  # share of the line's length that must have the colour; less names mixed lines by one part
PANEL_HEIGHT = (
    3.3  # in line heights; more finds the panels of whole paragraphs, and takes backgrounds for panels
)
PANEL_STEP = 3  # levels between neighbouring pixels at which a panel ends


def measure_attributes(erased: ErasedLine, source: Image) -> Attributes:
    """`source` is the poster without its erased lines."""
    height, width = source.shape[:2]
    quad, vertical, ink = erased.quad, erased.line.vertical, erased.erasure.ink
    column, row = np.clip(3 * quad.mean(0) // (width, height), 0, 2).astype(int)
    strokes = rectify(ink.strokes.view(np.uint8) * 255, ink.quad) > 127
    size = strokes.any(0 if vertical else 1).sum() / min(width, height)
    run, fall = quad[1] - quad[0] + quad[2] - quad[3]
    return Attributes(
        position=get_args(Position)[3 * row + column],
        size="small" if size < SMALL else "large" if size > LARGE else "medium",
        direction="vertical" if vertical else "horizontal",
        tilt=round(float(np.degrees(np.arctan2(fall, run)))),
        colour=_stroke_colour(erased.erasure),
        panel_colour=_panel_colour(source, quad[[1, 2, 3, 0]] if vertical else quad),
    )


def colour_name(rgb: ArrayLike) -> Colour:
    hue, saturation, value = colorsys.rgb_to_hsv(*(np.asarray(rgb, float) / 255))
    if value < 0.25 or saturation * value < 0.13 or (saturation < 0.2 and value > 0.85):
        return "black" if value < 0.27 else "white" if value > 0.85 else "grey"
    name = next(name for end, name in HUES if 360 * hue < end)
    if (name in ("orange", "yellow") and value < 0.62) or (name in ("red", "pink") and value < 0.42):
        return "brown"
    if name in ("orange", "yellow") and 30 < 360 * hue < 55 and (saturation < 0.45 or value < 0.85):
        return "gold"
    return "pink" if name == "red" and saturation < 0.5 and value > 0.75 else name


def _stroke_colour(erasure: Erasure) -> Colour | None:
    ink = erasure.ink
    strength = strongest_channel(cv2.absdiff(ink.patch, erasure.filled))
    # Only ridges and plateaus have the ink's own colour: the rest is mixed with the background.
    pure = np.flatnonzero(ink.strokes & (cv2.dilate(strength, np.ones((3, 3), np.uint8)) - strength <= 12))
    if not len(pure):
        return None
    least = 0.75 * quantile(strength.take(pure), 0.9)
    strong, bold = strength.take(pure) >= least, ink.strokes & (strength >= least)
    # Where the strongest ink is a thin rim around thicker ink of another colour, it is only an outline.
    rims = cv2.dilate(strength, np.ones((5, 5), np.uint8))[ink.strokes & widen(~ink.strokes, 1)]
    if (~strong).mean() > 0.25 and quantile(rims, 0.2) >= least:
        outer, inner = (quantile(distance_to(~each)[each], 0.9) for each in (bold, ink.strokes & ~bold))
        strong = ~strong if inner > 1.2 * outer else strong
    face = pure[strong]
    colours, stretches = (
        ink.patch.reshape(-1, 3).take(face, 0),
        stretch_of(face, ink.strokes.shape, ink.height),
    )
    usual = median_colour(colours)
    name = colour_name(usual)
    parts = [pixels_in(colours, stretches == each) for each in np.flatnonzero(np.bincount(stretches))]
    agreeing = sum(len(part) for part in parts if colour_name(median_colour(part)) == name)
    is_mixed = np.median(strongest_channel(np.abs(colours - usual)[None])) > 40
    return name if agreeing >= ONE_COLOUR * len(face) and not is_mixed else None


def _panel_colour(source: Image, quad: Quad) -> Colour | None:
    """The colour of the plain area under the line, if an edge ends it not far above and below."""
    length, height = quad_size(quad)
    reach = PANEL_HEIGHT * height
    scale = min(24 / height, 1.0)
    around = grow(quad, reach, reach)
    x1, y1, x2, y2 = bounding_box(around, source.shape[1], source.shape[0])
    size = (max(round((x2 - x1) * scale), 1), max(round((y2 - y1) * scale), 1))
    window = cv2.blur(cv2.resize(source[y1:y2, x1:x2], size), (3, 3))
    to_window = np.array(size) / (x2 - x1, y2 - y1)
    centre = np.clip((quad.mean(0) - (x1, y1)) * to_window, 0, np.array(size) - 1).astype(int)
    area = np.zeros((size[1] + 2, size[0] + 2), np.uint8)
    steps = (PANEL_STEP,) * 3
    cv2.floodFill(window, area, centre.tolist(), 0, steps, steps, 4 | cv2.FLOODFILL_MASK_ONLY)
    panel = area[1:-1, 1:-1] > 0
    down = (quad[3] - quad[0]) / np.linalg.norm(quad[3] - quad[0])
    across = np.concatenate(outlines(panel))[:, 0] / to_window @ down
    pixels = np.count_nonzero(panel)
    if pixels < 0.6 * length * height * scale**2 or np.ptp(across) > PANEL_HEIGHT * height:
        return None
    if pixels < 0.9 * np.count_nonzero(hull(panel)):
        return None  # a gap between other things
    return colour_name(median_colour(pixels_in(window, panel)))
