"""Whether text that was just written reads as it should."""

from enum import IntEnum
from functools import lru_cache

import cv2

from glyphmill.geometry import Image, Quad, box_quad
from glyphmill.glyphs.reference import draw_glyphs, reference_face
from glyphmill.ocr import Ocr
from glyphmill.text import caseless, comparable

# What the recognizer tells apart only by the word around it.
HOMOGLYPHS = str.maketrans("0i1|", "olll")


class Legibility(IntEnum):
    MISREAD = 0
    UNKNOWN = 1
    """The recognizer misreads this text even in plain print."""
    ALIKE = 2
    """But for spaces, case and such pairs as O and 0."""
    EXACT = 3


def read_back(picture: Image, quad: Quad, vertical: bool, text: str, ocr: Ocr) -> Legibility:
    read = ocr.read(picture, quad, vertical).text
    if read == text:
        return Legibility.EXACT
    if _folded(read) == _folded(text):
        return Legibility.ALIKE
    return Legibility.MISREAD if _is_readable(text, vertical, ocr) else Legibility.UNKNOWN


def _folded(text: str) -> str:
    return caseless(comparable(text)).translate(HOMOGLYPHS)


@lru_cache(maxsize=64)
def _is_readable(text: str, vertical: bool, ocr: Ocr) -> bool:
    if not reference_face().draws(text):
        return False
    plain = draw_glyphs(text, vertical)
    read = ocr.read(
        cv2.cvtColor(plain, cv2.COLOR_GRAY2RGB), box_quad((0, 0, plain.shape[1], len(plain))), vertical
    )
    return _folded(read.text) == _folded(text)
