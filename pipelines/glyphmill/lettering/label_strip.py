"""A line laid flat, and its label drawn where it was read, for the label network to compare."""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from glyphmill.geometry import Image, Quad, grow, quad_size, rectify
from glyphmill.glyphs.reference import reference_face
from glyphmill.lettering.second_reading import reading_quad

ROWS, LINE_ROWS = 40, 32  # of the strip, and of the line's quad in it
STEP = 4  # columns of the strip to one of the network's answers
MAX_LENGTH = 4096  # a longer line is squeezed, which bounds the network's memory
EM, BASELINE = 28, 30


def line_strip(image: Image, quad: Quad, vertical: bool) -> Image:
    """As long as the line's `reading_quad`."""
    quad = reading_quad(quad, vertical)
    length, height = quad_size(quad)
    columns = int(np.clip(STEP * round(LINE_ROWS * length / height / STEP), 4 * STEP, MAX_LENGTH))
    return rectify(image, grow(quad, 0, height * (ROWS / LINE_ROWS - 1) / 2), (columns, ROWS))


def label_planes(text: str, places: Sequence[float], vertical: bool, columns: int) -> Image:
    """(ROWS, columns, 2): the characters, and marks for them and for spaces. Spaces have no `places`."""
    glyphs, marks = np.zeros((2, ROWS, columns + 4 * EM), np.uint8)
    inked = [(at, each) for at, each in enumerate(text) if not each.isspace()]
    widths = [_glyph(each, vertical, 1).shape[1] + 2 for _, each in inked]
    natural = sum(widths) - (widths[0] + widths[-1]) / 2
    stretch = round(float(np.clip((places[-1] - places[0]) / natural, 0.4, 1.3)), 1) if natural else 1
    middles = [int(np.clip(place, 0, columns)) + 2 * EM for place in places]
    for index, ((at, character), middle) in enumerate(zip(inked, middles, strict=True)):
        glyph = _glyph(character, vertical, stretch)
        place = glyphs[:, middle - glyph.shape[1] // 2 :][:, : glyph.shape[1]]
        np.maximum(place, glyph, out=place)
        marks[: ROWS // 2, middle - 1 : middle + 1] = 255
        if index and text[at - 1].isspace():
            marks[ROWS // 2 :, middles[index - 1] : middle] = 255
    return cv2.merge([glyphs, marks])[:, 2 * EM : -2 * EM]


@lru_cache(maxsize=20_000)
def _glyph(character: str, vertical: bool, stretch: float) -> Image:
    """ROWS high, with the character at its height on the line."""
    if stretch != 1:
        glyph = _glyph(character, vertical, 1)
        return cv2.resize(
            glyph, (max(round(glyph.shape[1] * stretch), 1), ROWS), interpolation=cv2.INTER_AREA
        )
    file = reference_face().file
    base, *accents = list(character if file.maps(character) else unicodedata.normalize("NFD", character))
    drawn = file.render(base, EM)
    ink, top = drawn.coverage[:ROWS, : 2 * EM], int(np.clip(BASELINE - drawn.top, 0, ROWS - 1))
    if vertical:
        ink = np.rot90(ink)[:ROWS]
        top = (ROWS - len(ink)) // 2
    glyph = np.zeros((ROWS, max(ink.shape[1], 1)), np.uint8)
    glyph[top : top + len(ink), : ink.shape[1]] = ink[: ROWS - top]
    for accent in accents:  # the font lacks this letter, so a bar stands for each of its marks
        row = max(top - 6, 0) if unicodedata.combining(accent) == 230 else BASELINE + 2
        glyph[row : row + 3, glyph.shape[1] // 4 : 3 * glyph.shape[1] // 4 + 1] = 255
    return glyph
