"""Settling what a line says, character by character, from its sharpest frames."""

from dataclasses import dataclass, field

import cv2
import numpy as np
from rapidfuzz.distance import Levenshtein

from glyphmill.geometry import Image, Quad, rectify
from glyphmill.ocr import Ocr, Reading
from glyphmill.ocr.engine import line_size
from glyphmill.text import comparable

KEPT_CROPS = 4  # the most further readings that a hard line gets
KEPT_VOTES = 12  # a logo is read again and again; more votes add time and no knowledge
MIN_SPACING = 4  # frames between crops; neighbours share their flaws
SURE = 0.95  # a confidence that ends the vote, once two frames have been read
HOPELESS = 0.2  # one that ends it after three
ODD = 0.09  # how much worse than the rest one cell must match for its frame to be read as well


def crop_line(luma: Image, quad: Quad) -> Image:
    return rectify(luma, quad, line_size(quad))


def read_crop(ocr: Ocr, crop: Image) -> "FrameReading":
    stretched = cv2.normalize(crop, None, 0, 255, cv2.NORM_MINMAX)
    return FrameReading.of(ocr.recognize(cv2.cvtColor(stretched, cv2.COLOR_GRAY2RGB)))


@dataclass(frozen=True)
class FrameReading:
    text: str
    probabilities: tuple[float, ...]
    """One for each character of `plain(text)`."""

    @classmethod
    def of(cls, reading: Reading) -> "FrameReading":
        return cls(
            reading.text,
            tuple(each.probability for each in reading.characters for _ in comparable(each.text)),
        )

    @property
    def characters(self) -> str:
        return "".join(map(comparable, self.text))

    @property
    def confidence(self) -> float:
        return min(self.probabilities, default=0.0)

    @property
    def mean_probability(self) -> float:
        return sum(self.probabilities) / max(len(self.probabilities), 1)


def tally(candidate: FrameReading, votes: list[FrameReading]) -> float:
    """How far `votes` bear out the weakest character of `candidate`, or the weakest gap between two.

    A vote weighs by its surprise at being wrong, so one sharp frame outweighs several unsure ones.
    """
    length = len(candidate.probabilities)
    if length == 0:
        return 0.0
    agreeing = np.zeros((len(votes), length))
    against, inserted = np.zeros(length), np.zeros(length + 1)
    for row, vote in zip(agreeing, votes, strict=True):
        theirs = np.array(vote.probabilities)
        for kind, first, stop, start, end in Levenshtein.opcodes(
            candidate.characters, vote.characters
        ).as_list():
            if kind == "equal":
                row[first:stop] = theirs[start:end]
            elif kind == "replace":
                against[first:stop] += _weight(theirs[start:end])
            elif kind == "insert":
                inserted[first] += _weight(theirs[start:end].max())
            else:  # the recognizer states no probability for what it leaves out
                against[first:stop] += _weight(min(vote.confidence, 0.9))
    support = _weight(agreeing).sum(0)
    best = np.sort(agreeing, 0)[-2:]
    sureness = best.sum(0) / np.maximum((best > 0).sum(0), 1)
    characters = sureness * support / (support + against + 1e-9)
    return float(min(characters.min(), support.mean() / (support.mean() + inserted.max() + 1e-9)))


def _weight(probability: np.ndarray | float) -> np.ndarray:
    return np.log(1 - np.minimum(probability, 0.99)) ** 2


@dataclass
class TextVote:
    """A line's readings so far, and the crops that are worth reading next."""

    votes: list[FrameReading] = field(default_factory=list)
    text: str = ""
    confidence: float = 0.0
    _sharpest: dict[int, tuple[float, Image]] = field(default_factory=dict)
    _oddest: tuple[float, Image] | None = None
    _read_frames: list[int] = field(default_factory=list)

    def add(self, vote: FrameReading, number: int | None = None) -> None:
        if number is not None:
            self._read_frames = [*self._read_frames[-KEPT_VOTES:], number]
        self.votes = sorted([*self.votes, vote], key=lambda each: -each.confidence)[:KEPT_VOTES]
        scores = {each.characters: (tally(each, self.votes), each.text) for each in reversed(self.votes)}
        self.confidence, self.text = max(scores.values())

    def offer(self, number: int, sharpness: float, luma: Image, quad: Quad) -> None:
        """Keep this frame's crop if it is among the best."""
        if any(abs(number - other) < MIN_SPACING for other in (*self._sharpest, *self._read_frames)):
            return
        if len(self._sharpest) == KEPT_CROPS:
            poorest = min(self._sharpest, key=lambda other: self._sharpest[other][0])
            if sharpness < 1.03 * self._sharpest[poorest][0]:
                return
            del self._sharpest[poorest]
        self._sharpest[number] = sharpness, crop_line(luma, quad)

    def suspect(self, oddness: float, luma: Image, quad: Quad) -> None:
        """Keep this frame's crop if it is the likeliest so far to say something else."""
        if oddness > (self._oddest[0] if self._oddest else ODD):
            self._oddest = oddness, crop_line(luma, quad)

    def close(self, ocr: Ocr) -> None:
        """Read the oddest crop, then the sharpest until the text is beyond doubt or beyond hope."""
        if self._oddest:
            self.add(read_crop(ocr, self._oddest[1]))
        for number in sorted(self._sharpest, key=lambda other: -self._sharpest[other][0]):
            count = len(self.votes)
            if (count >= 2 and self.confidence >= SURE) or (count >= 3 and self.confidence < HOPELESS):
                break
            self.add(read_crop(ocr, self._sharpest[number][1]), number)
        self._sharpest.clear()
        self._oddest = None
