"""The characters of a line that can be replaced."""

from collections.abc import Generator
from dataclasses import dataclass, field

import numpy as np

from glyphmill.geometry import Quad, grow
from glyphmill.lettering.analysed_line import AnalysedLine
from glyphmill.lettering.char_segmentation import STRAY
from glyphmill.lettering.font_matching import MIN_REST_RESEMBLANCE
from glyphmill.ocr import Ocr
from glyphmill.posters.replacement.checks import (
    character_drop,
    check_cuts,
    check_erasure,
    check_ghost,
    check_paint,
    check_shape,
)
from glyphmill.posters.replacement.in_place import (
    ErasedCharacter,
    erase_character,
    erased_patch,
    matching_faces,
)
from glyphmill.records.base import Drop
from glyphmill.records.replacement import ReplacementStyle

READING_MARGIN = 0.12  # of the size, around a character that is given to the recognizer
MAX_STRAY_INK = 0.01  # the share of a line's ink that may belong to no character, and is lost with `reset`


@dataclass
class Replaceable:
    line: AnalysedLine
    index: int
    uses: int = 0
    site: ErasedCharacter | None = None
    """Set once the character is known to be gone from the erased picture."""
    done: set[tuple[str, str]] = field(default_factory=set)

    @property
    def old(self) -> str:
        return self.line.cells[self.index].text

    @property
    def size(self) -> float:
        """Its shorter side, in pixels."""
        return float(np.diff(self.line.bodies[self.index], axis=0).min())

    @property
    def quad(self) -> Quad:
        """In the line's patch."""
        margin = READING_MARGIN * self.size
        return grow(self.line.frame.quad(self.line.bodies[self.index]), margin, margin)

    def erase(self, ocr: Ocr) -> Drop | None:
        if self.site is None:
            site = erase_character(self.line, self.index)
            if ghost := check_ghost(self.line, self.index, erased_patch(self.line, site), self.quad, ocr):
                return ghost
            self.site = site
        return None


ReplaceableByStyle = dict[ReplacementStyle, list[Replaceable]]


def find_replaceable(line: AnalysedLine, min_size: float) -> Generator[Drop, None, ReplaceableByStyle]:
    """Yields why characters are refused, and returns the others by the styles that they allow."""
    candidates: ReplaceableByStyle = {"in_place": [], "reset": []}
    paint_failures = [check_paint(line, index) for index in range(len(line.cells))]
    can_reset = not any(paint_failures) and _is_all_accounted_for(line)
    for index in (at for at, cell in enumerate(line.cells) if cell.is_han):
        candidate = Replaceable(line, index)
        failure = check_shape(line, index) or paint_failures[index]
        if not failure and candidate.size < min_size:
            failure = character_drop(
                "too_small", line, index, f"{candidate.size:.0f} pixels", candidate.size, min_size
            )
        if failure:
            yield failure
            continue
        if can_reset:
            candidates["reset"].append(candidate)
        failure = check_cuts(line, index) or check_erasure(line, index)
        if not failure and not matching_faces(line, index):
            failure = character_drop("no_like_font", line, index, "none has its weight")
        if not failure:
            candidates["in_place"].append(candidate)
        elif not can_reset:
            yield failure
    return candidates


def _is_all_accounted_for(line: AnalysedLine) -> bool:
    """Whether the whole line erases cleanly, and setting its text again would lose nothing."""
    owners = line.segmentation.owners
    return bool(
        line.erasure.flaw is None
        and min(line.resemblances) >= MIN_REST_RESEMBLANCE
        and np.count_nonzero(owners == STRAY) <= MAX_STRAY_INK * np.count_nonzero(owners >= 0)
    )
