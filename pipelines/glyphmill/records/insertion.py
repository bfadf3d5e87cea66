"""The labels of an `insertion` sample."""

from typing import Any, Literal

from pydantic import Field

from glyphmill.geometry import Box, box_quad, flatten
from glyphmill.records.base import Record
from glyphmill.records.prompts import Wording
from glyphmill.records.samples import Origin
from glyphmill.records.trajectories import FlatQuad

# Closed lists keep a model from making things up, and can be put into a prompt in any language.
Colour = Literal[
    "black", "white", "grey", "red", "orange", "yellow", "gold", "green", "cyan", "blue", "purple", "pink",
    "brown", "multicolour",
]  # fmt: skip
Position = Literal[
    "top_left", "top", "top_right", "left", "centre", "right", "bottom_left", "bottom", "bottom_right"
]
Size = Literal["small", "medium", "large"]
Direction = Literal["horizontal", "vertical"]
EffectName = Literal["none", "outline", "shadow", "gradient", "glow", "3d"]
FontStyle = Literal["sans", "serif", "rounded", "brush", "handwriting", "decorative"]
Weight = Literal["light", "regular", "bold"]
PanelShape = Literal["none", "rectangle", "rounded", "circle", "ribbon", "irregular"]


class Attributes(Record):
    """How a span looks. Null means not known; prompts leave such things out."""

    position: Position
    """The ninth of the poster that holds the span's centre."""
    size: Size
    """Characters below 3.5% of the poster's shorter side are small, and those above 8% large."""
    direction: Direction
    tilt: int
    """Degrees by which the line is turned clockwise."""
    colour: Colour | None = None
    """Of the strokes, without any outline or shadow."""
    panel_colour: Colour | None = None
    """Of the band, button or badge behind the line, where one was found."""
    panel: PanelShape | None = None
    """That panel's shape."""
    effect: EffectName | None = None
    font_style: FontStyle | None = None
    weight: Weight | None = None


class Span(Record):
    """A line that is in the target and not in the source."""

    track_id: int
    """The line's id in `annotations`."""
    text: str
    confidence: float
    """The OCR's, from 0 to 1."""
    box: Box
    """Holds the quad and every pixel that was repainted for this line."""
    quad: FlatQuad
    attributes: Attributes
    ocr_text: str | None = None
    """What OCR had read, if a reviewer has corrected `text`. Otherwise null: the text is model-labelled."""


class InsertionPrompts(Record):
    simple: str
    """Names the spans."""
    descriptive: str
    """Has a clause for each span, and asks that all else stay."""


def quads_of_existing_boxes(fields: dict[str, Any]) -> list[FlatQuad]:
    """For a sample or a case that was stored with boxes alone."""
    return [flatten(box_quad(box)) for box in fields["existing_boxes"]]


class InsertionLabels(Record):
    width: int
    height: int
    spans: list[Span]
    """In reading order. Outside their boxes, the source and the target are identical."""
    existing_boxes: list[Box]
    """Upright boxes round `existing_quads`."""
    existing_quads: list[FlatQuad] = Field(default_factory=quads_of_existing_boxes)
    """Text that is left in the source image, whether or not it could be read. No span overlaps it by half."""
    prompts: InsertionPrompts
    wording: Wording = Field(default_factory=lambda labels: Wording.first_like(labels["prompts"].simple))
    eraser: str
    """`opencv` for the built-in eraser, or the name of the editing model."""
    judged_by: str
    """`measured`, or the name of the VLM that accepted the pair after the measured checks."""


class InsertionSample(InsertionLabels, Origin):
    """The JSON of an `insertion` sample."""
