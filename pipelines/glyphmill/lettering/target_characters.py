"""Which characters are put in."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from glyphmill.config.replacement import ReplacementSettings
from glyphmill.errors import UsageError
from glyphmill.glyphs.characters import is_han, look_alikes, rare_characters, strokes
from glyphmill.glyphs.fonts import FontSet
from glyphmill.ocr.readings import Alphabet

# The pixels that a character's side needs. Less uses smaller text, where dense characters become a smudge.
MIN_SIZE = 18
SIZE_PER_STROKE = 1.7
LISTED = 20  # characters that a notice spells out


@dataclass(frozen=True)
class Targets:
    characters: str
    """From the fewest strokes to the most."""
    sizes: NDArray[np.float64]
    """What each needs."""

    def fitting(self, size: float) -> str:
        return self.characters[: np.searchsorted(self.sizes, size, side="right")]

    def like(self, old: str, size: float) -> str:
        fitting = self.fitting(size)
        return "".join(each for each in look_alikes(old) if each in fitting)


@lru_cache(maxsize=8)
def find_targets(settings: ReplacementSettings) -> Targets:
    wanted = dict.fromkeys(settings.characters or rare_characters())
    counts = {each: count for each in wanted if (count := strokes(each) or 0) >= settings.min_strokes}
    characters = sorted(counts, key=counts.__getitem__)
    sizes = np.array([max(MIN_SIZE, SIZE_PER_STROKE * counts[each]) for each in characters], np.float64)
    return Targets("".join(characters), sizes)


def check_targets(settings: ReplacementSettings, alphabet: Alphabet, fonts: FontSet) -> list[str]:
    """Notices about targets that cannot be drawn or scored. Raises UsageError if none can be drawn."""
    targets = find_targets(settings).characters
    if not targets:
        raise UsageError(
            f"No target is left: none is a Chinese character of {settings.min_strokes} or more strokes. "
            "Change replacement.characters or lower replacement.min_strokes."
        )
    undrawn = [each for each in targets if not any(face.draws(each) for face in fonts.faces)]
    if len(undrawn) == len(targets):
        raise UsageError(
            f"No font draws any of the target characters ({_listed(undrawn)}). "
            "Choose other --fonts or replacement.characters."
        )
    own = [each for each in dict.fromkeys(settings.characters or "") if not each.isspace()]
    findings = {
        "Not Chinese characters, so never targets": [each for each in own if not is_han(each)],
        "Under replacement.min_strokes, so never targets": [
            each for each in own if is_han(each) and each not in targets
        ],
        "No font draws these targets, so they are not used": undrawn,
        "The recognizer lacks these targets, so their glyph_score is null": [
            each for each in targets if each not in alphabet and each not in undrawn
        ],
    }
    return [f"{finding}: {_listed(characters)}" for finding, characters in findings.items() if characters]


def _listed(characters: list[str]) -> str:
    rest = len(characters) - LISTED
    return " ".join(characters[:LISTED]) + (f" and {rest} more" if rest > 0 else "")
