"""Reading a detected line whose direction is not known."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from glyphmill.geometry import Image, Quad, quad_size, rectify
from glyphmill.ocr.engine import Ocr, line_size
from glyphmill.ocr.readings import Reading
from glyphmill.ocr.shapes import likeness

TALL = 1.25  # height over width from which a quad is first read from top to bottom
STUBBY = 2.6  # up to this ratio of its sides, a quad may hold text that runs across it, such as one character
TILT_COST = 0.12  # of merit, for each quarter turn from upright: most text stands the right way up
CHARACTER_WORTH = 0.15  # for each of the first few sure characters, as the wrong way round loses some
DOUBT = 0.15  # by which another direction's likeness must lead to be worth a second reading
SURE_PROBABILITY = 0.8  # a reading whose characters average less is held against the other directions


@dataclass(frozen=True)
class OrientedLine:
    quad: Quad
    """Clockwise from the text's own top left."""
    vertical: bool
    reading: Reading


@dataclass(frozen=True)
class _Guess:
    line: OrientedLine
    likeness: float
    is_likest: bool
    """Whether the characters fit about as well this way as upside down or on their side."""

    @property
    def probability(self) -> float:
        return float(np.mean([each.probability for each in self.line.reading.characters] or 0))

    @property
    def merit(self) -> float:
        x, y = self.line.quad[1] - self.line.quad[0]
        quarter_turns = float(abs(np.arctan2(y, x))) / (np.pi / 2)
        sure = sum(each.probability >= SURE_PROBABILITY for each in self.line.reading.characters)
        return self.probability + self.likeness + CHARACTER_WORTH * min(sure, 3) - TILT_COST * quarter_turns


def read_any_way(ocr: Ocr, image: Image, quad: Quad) -> OrientedLine:
    """The line in a detection's quad, be it horizontal, vertical, turned on its side or upside down."""
    width, height = quad_size(quad)
    turns = [1, 3] if height > TALL * width else [0, 2]
    if is_stubby := max(width, height) < STUBBY * min(width, height):
        turns.insert(1, 1 - turns[0])
    guesses: list[_Guess] = []
    for turn in turns:
        guesses += _guesses(ocr, image, np.roll(quad, -turn, axis=0))
        best = max(guesses, key=lambda guess: guess.merit)
        may_stand_upright = is_stubby and turn == turns[0] == 1
        if best.probability >= SURE_PROBABILITY and best.is_likest and not may_stand_upright:
            break
    return best.line


def _guesses(ocr: Ocr, image: Image, quad: Quad) -> Iterator[_Guess]:
    """What a reading along the quad's first edge could be: a horizontal line, or a vertical one laid flat."""
    flat = rectify(image, quad, line_size(quad))
    reading = ocr.recognize(flat)
    upright, sideways = likeness(flat, reading)
    # Only letters and digits are ever read from upside down.
    upside_down = likeness(cv2.flip(flat, -1), reading)[0] if reading.text.isascii() else -1.0
    yield _Guess(OrientedLine(quad, False, reading), upright, upright + DOUBT >= max(sideways, upside_down))
    across, down = quad[1] - quad[0]
    if len(reading.characters) > 1 and down > 1.5 * abs(across):
        yield _Guess(
            OrientedLine(np.roll(quad, 1, axis=0), True, reading), sideways, sideways + DOUBT >= upside_down
        )
