"""What can be measured of a span's looks. What the pixels do not settle is left unknown."""

import colorsys
from typing import get_args

import cv2
import numpy as np
from numpy.typing import ArrayLike

from glyphmill.geometry import Image, rectify
from glyphmill.lettering.erasing import Erasure
from glyphmill.lettering.masks import (
    median_colour,
    pixels_in,
    quantile,
    stretch_of,
    strongest_channel,
)
from glyphmill.posters.insertion.line_erasing import ErasedLine
from glyphmill.posters.insertion.panels import find_panel
from glyphmill.records.insertion import Attributes, Colour, Position

SMALL, LARGE = 0.035, 0.08  # characters' size, as a share of the poster's shorter side
HUES: tuple[tuple[int, Colour], ...] = (
    (14, "red"), (40, "orange"), (68, "yellow"), (165, "green"), (192, "cyan"), (255, "blue"),
    (305, "purple"), (342, "pink"), (361, "red"),
)  # fmt: skip
ONE_COLOUR = 0.8  # share of the line's length that must have the colour; less names mixed lines by one part


def measure_attributes(erased: ErasedLine, source: Image) -> Attributes:
    """`source` is the poster without its erased lines."""
    height, width = source.shape[:2]
    quad, vertical, ink = erased.quad, erased.line.vertical, erased.erasure.ink
    column, row = np.clip(3 * quad.mean(0) // (width, height), 0, 2).astype(int)
    strokes = rectify(ink.face, ink.quad) > 80
    size = strokes.any(0 if vertical else 1).sum() / min(width, height)
    run, fall = quad[1] - quad[0] + quad[2] - quad[3]
    panel = find_panel(source, quad[[1, 2, 3, 0]] if vertical else quad)
    return Attributes(
        position=get_args(Position)[3 * row + column],
        size="small" if size < SMALL else "large" if size > LARGE else "medium",
        direction="vertical" if vertical else "horizontal",
        tilt=round(float(np.degrees(np.arctan2(fall, run)))),
        colour=_stroke_colour(erased.erasure),
        panel_colour=None if panel.colour is None else colour_name(panel.colour),
        panel=panel.shape,
        effect=ink.style.effect,
        font_style=ink.style.font_style,
        weight=ink.style.weight,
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
    # Only the middle of a stroke has the ink's own colour: the rest is mixed with what lies around it.
    depth = cv2.blur(ink.face, (3, 3))
    middle = depth >= max(quantile(depth[ink.strokes], 0.7), 1)
    if ink.style.effect != "outline":
        strength = strongest_channel(cv2.absdiff(ink.patch, erasure.filled))
        middle &= cv2.dilate(strength, np.ones((3, 3), np.uint8)) - strength <= 12
    if not len(face := np.flatnonzero(middle)):
        return None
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
