"""A poster with its text, and the work on it that insertion and replacement both need."""

from dataclasses import dataclass, field
from functools import cached_property

from glyphmill.geometry import Image, Quad, as_quad
from glyphmill.lettering.erasers import EraseLine
from glyphmill.lettering.erasing import Erasure, erase_text
from glyphmill.lettering.label_check import check_label
from glyphmill.lettering.second_reading import SecondReading, read_again
from glyphmill.ocr import Ocr
from glyphmill.posters.banded_png import BandedPng
from glyphmill.records.base import Drop
from glyphmill.records.trajectories import Annotation, Trajectory


@dataclass(frozen=True)
class Poster:
    """Each result is worked out once, from the untouched picture, so no subset depends on another."""

    image: Image
    annotation: Annotation
    ocr: Ocr
    _erasures: dict[tuple[int, EraseLine], Erasure | None] = field(default_factory=dict, init=False)
    _readings: dict[int, SecondReading] = field(default_factory=dict, init=False)
    _label_faults: dict[int, Drop | None] = field(default_factory=dict, init=False)

    @property
    def lines(self) -> list[Trajectory]:
        return self.annotation.trajectories

    @cached_property
    def quads(self) -> list[Quad]:
        """The lines' quads in their order, then those of the places that were not read."""
        return [as_quad(quad) for quad in [*(line.quads[0] for line in self.lines), *self.annotation.unread]]

    @cached_property
    def png(self) -> BandedPng:
        return BandedPng.of(self.image)

    def erasure(self, index: int, erase_line: EraseLine = erase_text) -> Erasure | None:
        """Of one line, with all other text left standing. None if it has no ink."""
        if (index, erase_line) not in self._erasures:
            others = {other: quad for other, quad in enumerate(self.quads) if other != index}
            self._erasures[index, erase_line] = erase_line(self.image, self.quads[index], others)
        return self._erasures[index, erase_line]

    def label_fault(self, index: int) -> Drop | None:
        """How the line's pixels differ from its text, if they do."""
        if index not in self._label_faults:
            line, reading = self.lines[index], self.second_reading(index)
            self._label_faults[index] = check_label(
                self.image, self.quads[index], line.text, line.vertical, reading
            )
        return self._label_faults[index]

    def second_reading(self, index: int) -> SecondReading:
        if index not in self._readings:
            self._readings[index] = read_again(self.image, self.lines[index], self.ocr)
        return self._readings[index]
