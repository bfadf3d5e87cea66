"""Lines of text in the starter fonts, with the exact rectangle of their ink."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
import PIL.Image
import pylopdf_fonts_zh_cn
from PIL import ImageDraw, ImageFont

from glyphmill.geometry import Image, Quad, as_quad, box_quad
from glyphmill.synthetic.canvas import Canvas, Colour, Gradient, turned

OVERSAMPLING = 2  # text is drawn larger and reduced, so that turning it does not soften it
BOLD_STROKE = 0.022  # of the em; the starter fonts have one weight, and more would close dense characters
OUTLINE_STROKE = 0.07


@dataclass(frozen=True)
class TextSpec:
    """Lengths are in the canvas's units."""

    text: str
    centre: tuple[float, float]
    em: float
    paint: Colour | Gradient
    serif: bool = False
    bold: bool = False
    vertical: bool = False
    spacing: float = 0.04
    """Between characters, as a share of the em."""
    outline: Colour | None = None
    degrees: float = 0
    from_left: bool = False
    """Whether `centre` is the middle of the left edge instead."""
    max_length: float = np.inf
    """A longer line is set smaller."""


def write(canvas: Canvas, line: TextSpec) -> Quad:
    """Draw `line`, and give the rectangle of its ink in pixels."""
    masks = _masks(line, max(round(line.em * canvas.unit * OVERSAMPLING), 4))
    height, width = masks[0].shape
    scale = min(1 / OVERSAMPLING, line.max_length * canvas.unit / (height if line.vertical else width))
    centre = canvas.to_pixels(line.centre) + np.array([width * scale / 2 * line.from_left, 0])
    source = box_quad((0, 0, width, height))
    quad = as_quad(turned((source - source.mean(0)) * scale + centre, line.degrees, centre))
    corner = np.floor(quad.min(0)).astype(int)
    size = np.ceil(quad.max(0)).astype(int) - corner
    placed = as_quad((quad - corner) * OVERSAMPLING - 0.5)
    matrix = cv2.getAffineTransform(source[:3] - 0.5, placed[:3])
    for mask, paint in zip(masks, [line.outline, line.paint] if line.outline else [line.paint], strict=True):
        large = cv2.warpAffine(mask, matrix, (size * OVERSAMPLING).tolist())
        canvas.blend(cv2.resize(large, size.tolist(), interpolation=cv2.INTER_AREA), corner, paint)
    return quad


def _masks(line: TextSpec, em: int) -> list[Image]:
    """The outline's coverage, if there is one, then the face's, both cropped to all of the ink."""
    font = _font(line.serif, em)
    weight = BOLD_STROKE * line.bold
    advances = [(em if line.vertical else font.getlength(each)) + line.spacing * em for each in line.text]
    starts = np.cumsum([em / 2, *advances])
    size = (round(starts[-1]) + em, 2 * em)
    masks = []
    for stroke in [weight + OUTLINE_STROKE, weight] if line.outline else [weight]:
        picture = PIL.Image.new("L", size[::-1] if line.vertical else size)
        draw = ImageDraw.Draw(picture)
        for character, start in zip(line.text, starts, strict=False):
            place, anchor = ((em, start + em), "ms") if line.vertical else ((start, 1.4 * em), "ls")
            draw.text(place, character, 255, font, anchor, stroke_width=stroke * em)
        masks.append(np.asarray(picture))
    x, y, width, height = cv2.boundingRect(masks[0])
    return [mask[y : y + height, x : x + width] for mask in masks]


@lru_cache(maxsize=16)
def _font(serif: bool, em: int) -> ImageFont.FreeTypeFont:
    path = pylopdf_fonts_zh_cn.serif_path() if serif else pylopdf_fonts_zh_cn.sans_path()
    return ImageFont.truetype(path, em, layout_engine=ImageFont.Layout.BASIC)
