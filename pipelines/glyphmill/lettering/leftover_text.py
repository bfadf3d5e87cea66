"""OCR on the places where text was erased."""

from collections.abc import Sequence

import cv2
import numpy as np

from glyphmill.geometry import Image, Quad, quad_size, rectify
from glyphmill.ocr import Ocr
from glyphmill.ocr.engine import STRIDE

PLACE_HEIGHT = 20  # pixels; the detector still finds a lone character, and more costs time by the square
SHEET_LINES = 32  # bounds the detector's memory
MIN_CONFIDENCE = 0.5  # lower takes texture for text
BARS = "1lI|一-—_/"  # what an edge is read as; a stroke of this shape that was left is found as a ghost


def read_leftover_text(erased: Image, quads: Sequence[Quad], ocr: Ocr) -> list[str]:
    """The text that is still in each of `quads`; "" where there is none.

    The places are laid out on a small sheet, so the detector sees a fraction of the poster's pixels.
    """
    found = [""] * len(quads)
    for first in range(0, len(quads), SHEET_LINES):
        strips = [_strip(erased, quad) for quad in quads[first : first + SHEET_LINES]]
        sheet, owners = _lay_out(strips)
        for detection in ocr.detect(sheet):
            x, y = np.clip(detection.quad.mean(0), 0, np.array(owners.shape[::-1]) - 1).astype(int)
            if (
                owners[y, x] >= 0
                and (reading := ocr.read(sheet, detection.quad)).confidence >= MIN_CONFIDENCE
            ):
                found[first + owners[y, x]] += reading.text.strip(BARS)
    return found


def _strip(image: Image, quad: Quad) -> Image:
    length, height = quad_size(quad)
    if height > 1.5 * length:
        quad, length, height = quad[[1, 2, 3, 0]], height, length
    strip = rectify(image, quad, (max(round(PLACE_HEIGHT * length / height), 4), PLACE_HEIGHT))
    margin = (STRIDE - PLACE_HEIGHT) // 2
    ground = np.median(strip.reshape(-1, 3), axis=0).tolist()
    return cv2.copyMakeBorder(
        strip, margin, margin, 2 * margin, 2 * margin, cv2.BORDER_CONSTANT, value=ground
    )


def _lay_out(strips: list[Image]) -> tuple[Image, np.ndarray]:
    """Rows of strips, and for each pixel the index of the strip that it is from, or -1."""
    width = -(-max(strip.shape[1] for strip in strips) // STRIDE) * STRIDE
    sheet = np.zeros((STRIDE * len(strips), width, 3), np.uint8)
    owners = np.full(sheet.shape[:2], -1)
    x = y = 0
    for index, strip in enumerate(strips):
        if x + strip.shape[1] > width:
            x, y = 0, y + STRIDE
        sheet[y : y + STRIDE, x:] = strip[0, 0]
        sheet[y : y + STRIDE, x : x + strip.shape[1]] = strip
        owners[y : y + STRIDE, x : x + strip.shape[1]] = index
        x += strip.shape[1]
    return sheet[: y + STRIDE], owners[: y + STRIDE]
