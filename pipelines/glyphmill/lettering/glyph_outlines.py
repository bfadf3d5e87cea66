"""A character or a short run of them in one face, with its place in the em."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from glyphmill.geometry import Image
from glyphmill.glyphs.faces import Face
from glyphmill.lettering.line_frame import Rect

STUDY_SIZE = 64  # pixels to the em at which shapes are measured and compared
FULL_CHARACTERS = "落海鲜裹赛随"  # each fills the square that a face gives its characters


@dataclass(frozen=True)
class Outline:
    coverage: Image
    """Cropped to the ink."""
    rect: Rect
    """In ems from the pen, with y downwards."""

    @property
    def size(self) -> NDArray[np.float64]:
        return self.rect[1] - self.rect[0]


def draw(face: Face, text: str, em: float) -> Outline:
    placed, pen = [], 0.0
    for character in text:
        glyph = face.render(character, em)
        corner = np.array([round(pen) + glyph.left, -glyph.top])
        placed.append((glyph.coverage, np.array([corner, corner + glyph.coverage.shape[::-1]])))
        pen += glyph.advance
    if len(placed) == 1 and placed[0][0].size:
        return Outline(placed[0][0], placed[0][1] / em)
    corners = np.concatenate([rect for _, rect in placed])
    low = corners.min(0)
    high = np.maximum(corners.max(0), low + 1)
    canvas = np.zeros((high - low)[::-1], np.uint8)
    for coverage, rect in placed:
        (x1, y1), (x2, y2) = rect - low
        np.maximum(canvas[y1:y2, x1:x2], coverage, out=canvas[y1:y2, x1:x2])
    return Outline(canvas, np.array([low, high]) / em)


@lru_cache(maxsize=1024)
def outline(face: Face, text: str) -> Outline:
    """At the size for study."""
    return draw(face, text, STUDY_SIZE)


@lru_cache(maxsize=256)
def body_of(face: Face) -> Rect:
    """The rectangle that the face's full characters fill, in ems."""
    rects = [outline(face, each).rect for each in FULL_CHARACTERS if face.draws(each)]
    return np.median(rects, axis=0) if rects else np.array([[0.04, -0.84], [0.96, 0.08]])
