"""A poster whose text a reviewer has corrected."""

import numpy as np
from rapidfuzz.distance import Levenshtein

from glyphmill.lettering.second_reading import SecondReading
from glyphmill.posters.poster import Poster
from glyphmill.text import unspaced


class CorrectedPoster(Poster):
    """Pairs are made only from lines that OCR reads as they are labelled, but here a reviewer's word counts.

    The ink of each character is still held to its text.
    """

    def label_fault(self, index: int) -> None:
        return None

    def second_reading(self, index: int) -> SecondReading:
        reading, text = super().second_reading(index), unspaced(self.lines[index].text)
        # Characters that OCR missed are spread evenly between those that it saw.
        known = {-1: 0.0, len(text): 1.0}
        for edit in Levenshtein.opcodes(unspaced(reading.text), text):
            if edit.tag in ("equal", "replace"):
                known.update(enumerate(reading.positions[edit.src_start : edit.src_end], edit.dest_start))
        places, positions = zip(*sorted(known.items()), strict=True)
        return SecondReading(text, np.interp(range(len(text)), places, positions))
