"""What reviewers said of samples, as it is kept under `reviews/`."""

from typing import Literal, Self

from pydantic import AwareDatetime, Field, model_validator

from glyphmill.records.base import Record
from glyphmill.records.samples import SubsetName
from glyphmill.records.trajectories import FlatQuad

REVIEW_FORMAT_VERSION = 1
Decision = Literal["accept", "reject", "correct"]


class Draw(Record):
    """How a sample came before the reviewer. Only random draws tell how common flaws are."""

    method: Literal["random", "least_confident", "chosen"] = "chosen"
    seed: int | None = None
    filter: dict[str, str] = Field(default_factory=dict)
    """What the draw was limited to, such as `subset`, `font` or `source`. Empty for the whole dataset."""


class Correction(Record):
    """The true text of a line. It names the line by its place, as track ids change with the settings."""

    track_id: int
    """The line's id when it was seen."""
    ocr_text: str
    """What OCR had read."""
    text: str = Field(min_length=1)
    places: dict[int, FlatQuad] = Field(min_length=1)
    """The line's quad on a few frames, in the source's own frame numbers and pixels."""


class Verdict(Record):
    id: str
    reviewer: str
    time: AwareDatetime
    decision: Decision
    draw: Draw
    recipe: str
    """A digest of the settings, models and fonts that the dataset then had."""
    build: str
    """A digest of the shards that it then had."""
    key: str
    """The sample's key then. Only its start, which is the source's checksum, lasts through rebuilds."""
    subset: SubsetName
    source: str
    font: str | None = None
    content: str
    """A digest of the sample's media files, as in the index."""
    texts: list[str]
    """The texts that its labels gave."""
    pictures: str | None = None
    """With `reject`: a digest of what the media show, however they are encoded."""
    reason: str = ""
    """With `reject`. A snake_case name is counted under that name in summaries."""
    note: str = ""
    corrections: list[Correction] = Field(default_factory=list)

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if (self.decision == "reject") != bool(self.pictures and self.reason):
            raise ValueError("a reject, and no other verdict, has `pictures` and a `reason`")
        if (self.decision == "correct") != bool(self.corrections):
            raise ValueError("a correction, and no other verdict, has `corrections`")
        return self


class ReviewFile(Record):
    """A file under `reviews/`. Only the one who began it adds to it, and nothing is ever taken out."""

    format_version: int = REVIEW_FORMAT_VERSION
    verdicts: list[Verdict] = Field(default_factory=list)
    undone: list[str] = Field(default_factory=list)
    """The ids of verdicts, in any file, that their reviewer took back."""
