"""Reading a line a second time, to confirm its text and to learn where its characters are."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from glyphmill.geometry import Image, Quad, as_quad, grow, quad_size, rectify
from glyphmill.ocr import Ocr
from glyphmill.ocr.engine import LINE_HEIGHT, MAX_LINE_WIDTH
from glyphmill.records.trajectories import Trajectory
from glyphmill.text import unspaced

MARGIN = 0.1  # of the height, at both ends: quads hug the ink, and the recognizer likes a little air
SQUEEZE = 0.7  # of a line's natural width; less is quicker, and misreads more
CHARACTER_WIDTH = 18  # pixels: each needs two time steps of 8


@dataclass(frozen=True)
class SecondReading:
    text: str
    positions: NDArray[np.float64]
    """Of all characters but spaces, as shares of the length of the line's `reading_quad`."""


def read_again(image: Image, line: Trajectory, ocr: Ocr) -> SecondReading:
    """Squeezed, which is quick and gives the recognizer another view; if that differs, at its own width."""
    quad = reading_quad(as_quad(line.quads[0]), line.vertical)
    length, height = quad_size(quad)
    natural = LINE_HEIGHT * length / height
    width = np.clip(max(SQUEEZE * natural, min(natural, CHARACTER_WIDTH * len(line.text))), 8, MAX_LINE_WIDTH)
    reading = ocr.recognize(rectify(image, quad, (round(width), LINE_HEIGHT)))
    if unspaced(reading.text) != unspaced(line.text):
        reading = ocr.read(image, quad)
    positions = [each.position for each in reading.characters if not each.text.isspace()]
    return SecondReading(reading.text, np.array(positions))


def reading_quad(quad: Quad, vertical: bool) -> Quad:
    """Its first edge runs along the line."""
    return grow(quad[[1, 2, 3, 0]] if vertical else quad, MARGIN * min(quad_size(quad)), 0)
