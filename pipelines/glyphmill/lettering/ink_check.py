"""Whether the ink that is erased is exactly a line's text: no icon more, and no character less."""

import cv2
import numpy as np

from glyphmill.geometry import grow, rectify
from glyphmill.lettering.erasing import Erasure, Ink
from glyphmill.lettering.masks import Mask, in_colour, quantile, strongest_channel, widen
from glyphmill.lettering.second_reading import SecondReading, reading_quad
from glyphmill.ocr import Ocr
from glyphmill.records.base import Drop
from glyphmill.records.trajectories import Trajectory
from glyphmill.text import comparable

# Of the ink's height. The recognizer fires somewhere on each character, so ink further off is another thing.
MAX_UNNAMED = 0.8
MAX_UNINKED = 0.5
SPECK = 0.1  # unnamed ink of less than this squared is a bit of a busy ground; more lets a full stop by
SQUARE = (0.7, 1.2)  # the length of a lone character's ink
INKED = 90  # of 255: a hairline never covers a whole pixel of the network's


def confirm_reading(erasure: Erasure, line: Trajectory, ocr: Ocr) -> float:
    """The line's confidence, raised if its strokes alone read the same, black on white.

    That view lacks the ground and the effects that unsettle a reading, so the two doubts multiply.
    """
    ink = erasure.ink
    stands_out = strongest_channel(cv2.absdiff(ink.patch, erasure.filled)) * widen(ink.face > INKED, 1)
    sharp = cv2.convertScaleAbs(stands_out, alpha=255 / max(quantile(stands_out[ink.face > INKED], 0.7), 1))
    for strokes in (ink.face, sharp):
        reading = ocr.read(in_colour(255 - strokes), grow(ink.quad, *[0.1 * ink.height] * 2), line.vertical)
        if comparable(reading.text) == comparable(line.text):
            return round(1 - (1 - line.confidence) * (1 - reading.confidence), 4)
    return line.confidence


def check_ink(ink: Ink, text: str, vertical: bool, reading: SecondReading) -> Drop | None:
    """For a line that has passed `check_label`."""
    strokes = rectify(ink.face, reading_quad(ink.quad, vertical)) > INKED
    inked = np.flatnonzero(strokes.any(0))
    if not len(inked):
        return Drop(reason="leftover_text", detail="no ink was found under the text")
    height = float(np.ptp(np.flatnonzero(strokes.any(1))) + 1)
    if _has_small_print(strokes, len(text)):
        return Drop(reason="not_only_text", detail="it has a second row of ink")
    if text[-1].isalnum() and not vertical and _ends_in_superscript(strokes, height):
        return Drop(reason="not_only_text", detail="it ends in a small raised sign, such as ®")
    # One position cannot tell a logo's character from the seal and small print beside it.
    if len(text) == 1 and not SQUARE[0] < (inked[-1] - inked[0]) / height < SQUARE[1]:
        return Drop(reason="not_only_text", detail="its ink is not the square of one character")
    places = reading.positions * strokes.shape[1]
    apart = np.abs(inked[:, None] - places) / height
    pitch = np.median(np.diff(places)) / height if len(places) > 1 else 1
    unnamed = inked[apart.min(1) > MAX_UNNAMED * np.clip(pitch, 1, 1.3)]
    if strokes[:, unnamed].sum() > (SPECK * height) ** 2:
        return Drop(reason="not_only_text", detail="it has ink where no character was read")
    if apart.min(0).max() > MAX_UNINKED:
        return Drop(reason="leftover_text", detail="a character has no ink of its own")
    return None


def _has_small_print(strokes: Mask, characters: int) -> bool:
    """A row apart from the main one, in more pieces than the dots and accents of the text could make."""
    rows = np.split(strokes, np.flatnonzero(np.diff(strokes.any(1))) + 1)
    minor = sorted((row for row in rows if row.any()), key=len)[:-1]
    return any(np.count_nonzero(np.diff(row.any(0))) > 2 * max(characters, 4) + 2 for row in minor)


def _ends_in_superscript(strokes: Mask, height: float) -> bool:
    """Whether the last stretch of ink is all high up, and stands clear of what comes before it."""
    x, y, width, rows = cv2.connectedComponentsWithStats(strokes.view(np.uint8))[2][1:, :4].T
    is_raised = (y + rows - y.min() < 0.6 * height) & (np.maximum(width, rows) < 0.6 * height)
    ends = x + width
    return bool(is_raised.any() and ends[is_raised].max() > ends[~is_raised].max(initial=0) + 0.18 * height)
