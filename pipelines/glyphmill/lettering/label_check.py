"""Whether a line's pixels say exactly its label. A reading's confidence says nothing of what it skipped."""

import re

import cv2
import numpy as np

from glyphmill.geometry import Image, Quad
from glyphmill.lettering.erasing.networks import probabilities, run_network
from glyphmill.lettering.label_strip import STEP, label_planes, line_strip
from glyphmill.lettering.second_reading import SecondReading
from glyphmill.records.base import Drop
from glyphmill.text import comparable, unspaced

# The network's three answers. A higher limit keeps more lines in unusual type, and more wrong labels.
FAULTS = (
    ("unread_ink", "a character, accent or mark that the text lacks", 0.97),
    ("raised_digits", "raised digits, which the text gives as plain ones", 0.8),
    ("missing_space", "a space that the text lacks", 0.9),
)
PADDING = 16  # columns after the line, as in training


def check_label(image: Image, quad: Quad, text: str, vertical: bool, reading: SecondReading) -> Drop | None:
    """The one check of every subset. `reading` is of the same line, and tells where its characters are."""
    is_same = comparable(reading.text) == comparable(text) and len(reading.positions) == len(unspaced(text))
    if not is_same or _word_breaks(reading.text) > _word_breaks(text):
        return Drop(reason="unsure_reading", detail=f"a second reading gave {reading.text!r}")
    strip = line_strip(image, quad, vertical)
    places = reading.positions * strip.shape[1]
    strip = cv2.copyMakeBorder(strip, 0, 0, 0, PADDING, cv2.BORDER_REPLICATE)
    (logits,) = run_network("label", strip, label_planes(text, places.tolist(), vertical, strip.shape[1]))
    answers, middles = probabilities(logits), STEP * (np.arange(logits.shape[1]) + 0.5)
    # Chinese has no word spaces, so only a gap between two letters or digits must be in the text.
    is_spelled = np.array([False, *(each.isalnum() and each < "\u2e80" for each in unspaced(text)), False])
    after = np.searchsorted(places, middles)
    answers[2] *= is_spelled[after] & is_spelled[after + 1]
    for (reason, words, limit), likelihoods in zip(FAULTS, answers, strict=True):
        if (likelihood := float(likelihoods.max())) > limit:
            near = unspaced(text)[np.abs(places - middles[likelihoods.argmax()]).argmin()]
            detail = f"near {near!r} it is {likelihood:.0%} likely to show {words}"
            return Drop(reason=reason, detail=detail, value=likelihood, limit=limit)
    return None


def _word_breaks(text: str) -> int:
    return len(re.findall(r"(?<=[A-Za-z]) +(?=[A-Za-z])", text))
