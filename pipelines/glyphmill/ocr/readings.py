"""The recognizer's CTC posterior, and the text and character positions that it holds."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

BLANK = 0
# Between the letters of a word a space's posterior is next to nothing, so a faint one is a word break.
# Higher runs more words together; lower splits words in small print.
FAINT_SPACE = 0.1


class Alphabet:
    """The recognizer's classes: the CTC blank, its characters, then a space."""

    def __init__(self, characters: list[str]) -> None:
        self.classes = ["", *characters, " "]
        self._ids = {character: index for index, character in enumerate(self.classes) if character}

    def __contains__(self, character: str) -> bool:
        return character in self._ids

    def id_of(self, character: str) -> int:
        """Raises KeyError for a character that the recognizer lacks: it has no score, not a score of 0."""
        return self._ids[character]


@dataclass(frozen=True)
class Character:
    text: str
    probability: float
    position: float
    """Where the recognizer fired, as a share of the line's length: on the character, not at its centre."""


@dataclass(frozen=True)
class Reading:
    characters: tuple[Character, ...]
    posterior: NDArray[np.float32]
    """(time steps, classes)."""

    @property
    def text(self) -> str:
        return "".join(character.text for character in self.characters)

    @property
    def confidence(self) -> float:
        """The probability of the least sure character, as one wrong character makes a wrong label."""
        return min((each.probability for each in self.characters if each.text != " "), default=0.0)


def decode(posterior: NDArray[np.float32], alphabet: Alphabet, filled: float = 1.0) -> Reading:
    """The best path. `filled` is the share of the time steps that the line covers, the rest being padding."""
    best = _with_faint_spaces(posterior.argmax(1), posterior[:, -1], alphabet)
    starts = np.flatnonzero(np.diff(best, prepend=-1))
    characters = []
    for start, stop in zip(starts, [*starts[1:], len(best)], strict=True):
        if best[start] != BLANK:
            position = min((start + stop) / 2 / (len(best) * filled), 1.0)
            probability = posterior[start:stop, best[start]].max()
            characters.append(Character(alphabet.classes[best[start]], float(probability), float(position)))
    inked = [index for index, character in enumerate(characters) if not character.text.isspace()]
    return Reading(tuple(characters[inked[0] : inked[-1] + 1]) if inked else (), posterior)


def _with_faint_spaces(
    best: NDArray[np.intp], space: NDArray[np.float32], alphabet: Alphabet
) -> NDArray[np.intp]:
    """A narrow space loses to the blank, which makes BUYONE of BUY ONE. Its gap is still wide."""
    fired = np.flatnonzero(best)
    gaps = np.diff(fired)
    for before, after in pairwise(fired):
        pair, between = (
            alphabet.classes[best[before]] + alphabet.classes[best[after]],
            space[before + 1 : after],
        )
        is_faint = pair.isascii() and pair.isalpha() and between.max(initial=0) > FAINT_SPACE
        if is_faint and after - before > np.median(gaps[gaps > 1]):
            best[before + 1 + between.argmax()] = len(alphabet.classes) - 1
    return best
