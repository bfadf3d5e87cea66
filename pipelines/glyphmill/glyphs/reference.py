"""The glyph reference: the wanted text, white on grey, pasted along its trajectory."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import ArrayLike

from glyphmill.errors import UsageError
from glyphmill.geometry import Box, Image, Quad, as_quad, bounding_box, box_quad
from glyphmill.glyphs.faces import Face
from glyphmill.glyphs.fonts import load_fonts

GREY = 128
SUPERSAMPLING = 4
EM = 192  # pixels; so large that the warp onto the 4x canvas shrinks all text up to 48 px
LONGEST = 30_000  # OpenCV warps nothing over 32,767 px long
ROW_HEIGHT = 1.05  # in ems, from one character of a vertical line to the next
# Pixels of mask beyond the quad. Resizing and chroma smear ink this far; more would eat into the next line.
MARGIN = 2
SUBPIXEL_BITS = 4


def glyph_reference(
    frames: Sequence[Image] | Image,
    text: str,
    quads: Mapping[int, ArrayLike],
    vertical: bool = False,
    margin: int = MARGIN,
    *,
    in_place: bool = False,
) -> tuple[Image, Image]:
    """The reference video (frames, height, width, 3) and its mask (frames, height, width), 0 or 255.

    `quads` has the text's place by frame number; other frames stay as they are. Resize the frames first.
    With `in_place`, frames that are one contiguous array are drawn on, and not copied.
    """
    reference = np.array(frames, order="C", copy=None if in_place else True)
    if reference.shape[3:] != (3,) or reference.dtype != np.uint8:
        raise UsageError("The frames must be 8-bit RGB pictures of one size.")
    count, height, width = reference.shape[:3]
    masks = np.zeros((count, height, width), np.uint8)
    glyphs = draw_glyphs(text, vertical)
    for number, corners in quads.items():
        if not 0 <= number < count:
            raise UsageError(f"There is a quad for frame {number}, but only frames 0 to {count - 1}.")
        quad = as_quad(corners)
        x1, y1, x2, y2 = box = _cover(masks[number], quad, margin)
        if x1 < x2 and y1 < y2:
            window = (number, slice(y1, y2), slice(x1, x2))
            cv2.copyTo(cv2.merge([_warp(glyphs, quad, box)] * 3), masks[window], reference[window])
    return reference, masks


def quad_mask(quads: Sequence[ArrayLike], size: tuple[int, int], margin: int = MARGIN) -> Image:
    """One frame's mask, of `size` (width, height): 255 in the quads and `margin` pixels around them."""
    mask = np.zeros(size[::-1], np.uint8)
    for quad in quads:
        _cover(mask, as_quad(quad), margin)
    return mask


def reference_face() -> Face:
    """The one font of every reference: Noto Sans SC Regular."""
    return next(face for face in load_fonts("starter").faces if face.style == "hei")


@lru_cache(maxsize=32)
def draw_glyphs(text: str, vertical: bool) -> Image:
    """The paper's G: one grey channel, cropped to the ink, or plain for no text. Shared, so read-only."""
    if not text:
        return np.broadcast_to(np.uint8(GREY), (2, 2))
    face = reference_face()
    if lacking := "".join(dict.fromkeys(c for c in text if not c.isspace() and not face.file.maps(c))):
        raise UsageError(f"The reference font, {face.family}, cannot draw {lacking!r} in {text!r}.")
    em = min(EM, LONGEST / ROW_HEIGHT / max(len(text), 1))
    placed, pen = [], 0.0
    for character in text:
        glyph = face.file.render(" " if character.isspace() else character, em)
        x, y = (-glyph.advance / 2, pen) if vertical else (pen, 0)
        if glyph.coverage.any():
            placed.append((round(x) + glyph.left, round(y) - glyph.top, glyph.coverage))
        pen += ROW_HEIGHT * em if vertical and not character.isspace() else glyph.advance
    if not placed:
        raise UsageError(f"There is nothing to draw in {text!r}.")
    boxes = np.array([(x, y, x + ink.shape[1], y + ink.shape[0]) for x, y, ink in placed])
    boxes -= np.tile(boxes[:, :2].min(0), 2)
    coverage = np.zeros((boxes[:, 3].max(), boxes[:, 2].max()), np.uint8)
    for (x1, y1, x2, y2), (_, _, ink) in zip(boxes, placed, strict=True):
        np.maximum(coverage[y1:y2, x1:x2], ink, out=coverage[y1:y2, x1:x2])
    x, y, width, height = cv2.boundingRect(coverage)
    glyphs = cv2.convertScaleAbs(coverage[y : y + height, x : x + width], alpha=1 - GREY / 255, beta=GREY)
    glyphs.flags.writeable = False
    return glyphs


def _cover(mask: Image, quad: Quad, margin: int) -> Box:
    """Add the quad to `mask`, and return the box of the pixels that this may have set."""
    height, width = mask.shape
    reach = margin + 1
    around = box_quad((*(quad.min(0) - reach), *(quad.max(0) + reach)))
    # The patch runs past the picture's edge, so that a quad just outside still covers its margin.
    x1, y1, x2, y2 = box = bounding_box(around, width, height)
    patch = np.zeros((y2 - y1 + 2 * reach, x2 - x1 + 2 * reach), np.uint8)
    corners = np.round((quad - 0.5 - (x1 - reach, y1 - reach)) * 2**SUBPIXEL_BITS).astype(np.int32)
    cv2.fillPoly(patch, [corners], 255, cv2.LINE_4, SUBPIXEL_BITS)
    grown = cv2.dilate(patch, np.ones((2 * margin + 1,) * 2, np.uint8))
    mask[y1:y2, x1:x2] |= grown[reach:-reach, reach:-reach]
    return box


def _warp(glyphs: Image, quad: Quad, box: Box) -> Image:
    """The part of the paper's shrunken 4x canvas that lies in `box`."""
    x1, y1, x2, y2 = box
    on_canvas = as_quad((quad - (x1, y1)) * SUPERSAMPLING)
    own = box_quad((0, 0, glyphs.shape[1], glyphs.shape[0]))
    matrix = cv2.getPerspectiveTransform(own - 0.5, on_canvas - 0.5)
    size = ((x2 - x1) * SUPERSAMPLING, (y2 - y1) * SUPERSAMPLING)
    canvas = cv2.warpPerspective(glyphs, matrix, size, borderValue=GREY)
    return cv2.resize(canvas, (x2 - x1, y2 - y1), interpolation=cv2.INTER_AREA)
