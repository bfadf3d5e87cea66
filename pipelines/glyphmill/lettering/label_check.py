"""Whether the ink that was erased is exactly the text of its label: no icon more, and no character less."""

import re
import unicodedata
from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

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
WORD_GAP = 0.3  # wider than the usual gap between letters; less takes loose letters for words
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


def check_label(ink: Ink, text: str, vertical: bool, read_again: Callable[[], SecondReading]) -> Drop | None:
    strokes = rectify(ink.face, reading_quad(ink.quad, vertical)) > INKED
    inked = np.flatnonzero(strokes.any(0))
    if not len(inked):
        return Drop(reason="leftover_text", detail="no ink was found under the text")
    height = float(np.ptp(np.flatnonzero(strokes.any(1))) + 1)
    if _has_small_print(strokes, len(text)):
        return Drop(reason="not_only_text", detail="it has a second row of ink")
    if text[-1].isalnum() and not vertical and _ends_in_superscript(strokes, height):
        return Drop(reason="not_only_text", detail="it ends in a small raised sign, such as ®")
    if _is_one_character_a_cell(strokes.sum(0)[inked[0] : inked[-1] + 1], comparable(text), height):
        return None
    if len(text) == 1:  # one position cannot tell a logo's character from the seal and small print beside it
        return Drop(reason="not_only_text", detail="its ink is not the square of one character")
    if text.isascii() and text.replace(" ", "").isalpha() and _word_gaps(strokes, height) > text.count(" "):
        return Drop(reason="unsure_reading", detail="it has more gaps than the text has spaces")

    reading = read_again()
    if comparable(reading.text) != comparable(text) or _word_breaks(reading.text) > _word_breaks(text):
        return Drop(reason="unsure_reading", detail=f"a second reading gave {reading.text!r}")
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


def _is_one_character_a_cell(columns: NDArray[np.intp], text: str, height: float) -> bool:
    """Chinese is set on a grid, so ink that fills one square for each character needs no second reading."""
    if not all(unicodedata.category(each) == "Lo" for each in text) or len(columns) < 4 * len(text):
        return False
    width = min(height, len(columns) / len(text))
    starts = np.round(np.linspace(0, len(columns) - width, len(text))).astype(int)
    slack = max(round(0.12 * width), 1)
    unclaimed = columns > 0
    for start in starts:
        unclaimed[max(start - slack, 0) : start + round(width) + slack] = False
    thinnest = cv2.erode(columns[None].astype(np.float32), np.ones((1, 2 * slack + 1), np.uint8))[0]
    in_gaps = (thinnest[(starts[:-1] + round(width) + starts[1:]) // 2] <= 0.05 * height).all()
    are_full = all((columns[start : start + round(width)] > 0).mean() > 0.6 for start in starts)
    return bool(in_gaps and are_full and width > 0.7 * height and not unclaimed.any())


def _word_breaks(text: str) -> int:
    return len(re.findall(r"(?<=[A-Za-z]) +(?=[A-Za-z])", text))


def _word_gaps(strokes: Mask, height: float) -> int:
    y, x = np.nonzero(strokes)
    counts = [0]
    for slant in (0, 0.2, 0.35):  # the gaps of italics lean
        gaps = np.diff(np.flatnonzero(np.bincount((x + slant * y).astype(int)))) - 1
        if gaps.any():
            counts.append(int((gaps > np.median(gaps[gaps > 0]) + WORD_GAP * height).sum()))
    return max(counts)
