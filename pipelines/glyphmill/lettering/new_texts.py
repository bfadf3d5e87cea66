"""What a pair writes in a line's place: a sign word, rare characters, or another price."""

import re
from dataclasses import dataclass

import numpy as np

from glyphmill.glyphs.sign_words import words_near
from glyphmill.lettering.target_characters import Targets
from glyphmill.text import caseless, in_case_of, length_of, similarity

MAX_SIMILARITY = 0.34  # to the old text; more would teach edits that change little
MAX_RARE = 6  # characters in one text


@dataclass(frozen=True)
class NewTexts:
    """Each method gives "" if it has nothing that fits."""

    rare: Targets
    rng: np.random.Generator
    barred: str = ""
    """Characters that no word may hold."""

    def word(self, old: str | None, length: int, chinese: bool) -> str:
        """Of about `length`, as `length_of` counts."""
        offered = words_near((length + 1) // 2, True, 0) if chinese else words_near(length, False)
        words = [
            word
            for word in offered
            if similarity(caseless(word), caseless(old or "")) <= MAX_SIMILARITY
            and not any(each in self.barred for each in word)
        ]
        return in_case_of(old, words[self.rng.integers(len(words))]) if words else ""

    def characters(self, old: str | None, length: int, size: float) -> str:
        """Rare ones that stay clear at `size` pixels."""
        fitting = [each for each in self.rare.fitting(size) if each not in (old or "")]
        return "".join(self.rng.choice(fitting, min((length + 1) // 2, MAX_RARE))) if fitting else ""

    def number(self, old: str) -> str:
        """With the marks of `old` in their places, and no zero in front."""
        digits = re.sub(r"\d", lambda _: str(self.rng.integers(10)), old[1:])
        return str(self.rng.choice([each for each in "123456789" if each != old[0]])) + digits


def aspect_of(text: str) -> float:
    """About how many times as long as thick a place for `text` must be."""
    return 0.45 * length_of(text) + 0.3
