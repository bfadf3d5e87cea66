"""The labels of a `replacement` sample."""

from typing import Literal

from pydantic import Field

from glyphmill.geometry import Box
from glyphmill.records.base import Record
from glyphmill.records.prompts import Wording
from glyphmill.records.samples import Origin
from glyphmill.records.trajectories import FlatQuad

ReplacementStyle = Literal["in_place", "reset", "word", "price"]
WORD_STYLES = ("word", "price")


class ReplacementLabels(Record):
    width: int
    height: int
    track_id: int
    """The line's id in `annotations`."""
    line: str
    """The line's text in the source image."""
    confidence: float
    """How surely the line was read on the poster."""
    line_quad: FlatQuad
    vertical: bool = False
    """The line's characters stand upright and run from top to bottom."""
    position: int
    """The index of `old` in `line`, in code points."""
    old: str
    """The character in the source image; with the styles `word` and `price`, that text."""
    new: str
    """What the target image has in its place."""
    box: Box
    """Holds both characters with their outline and shadow. Outside it the two images are identical."""
    quad: FlatQuad
    """Around the character, tilted and slanted with its line. For a word or price, around the whole line."""
    font: str
    """The id of the face that `new` is drawn in, and with `reset` the whole line."""
    style: ReplacementStyle
    """`in_place`: the source is the untouched poster. `reset`: the line is set again in both images.
    `word` and `price`: the source is untouched; the rest of the line is set again if it must move."""
    strokes: int
    """Of `new`, or of its densest Chinese character; 0 if it has none."""
    level: int | None = None
    """Of `new`, in the Table of General Standard Chinese Characters; null if it is not there."""
    look_alike: bool = False
    """`new` is among the look-alikes of `old`."""
    glyph_score: float | None
    """The recognizer's highest posterior for `new` in `quad` of the target; null if it lacks that class,
    and for a word or price."""
    prompts: tuple[str, str]
    """A short and a full prompt for the same edit."""
    wording: Wording = Field(default_factory=lambda labels: Wording.first_like(labels["prompts"][0]))
    ocr_text: str | None = None
    """What OCR had read, if a reviewer has corrected `line`. Otherwise null: the text is model-labelled."""


class ReplacementSample(ReplacementLabels, Origin):
    """The JSON of a `replacement` sample."""
