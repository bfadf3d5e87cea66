"""A benchmark: `benchmark.json`, and the lines of `cases.jsonl`."""

from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, Field, JsonValue, NonNegativeInt, PositiveInt, model_validator

from glyphmill.geometry import Box
from glyphmill.records.base import Record
from glyphmill.records.insertion import quads_of_existing_boxes
from glyphmill.records.trajectories import FlatQuad

BENCHMARK_FORMAT = 2
BenchmarkTask = Literal[
    "video_replacement",
    "video_addition",
    "video_removal",
    "insertion_simple",
    "insertion_descriptive",
    "replacement",
]
TASKS: tuple[BenchmarkTask, ...] = get_args(BenchmarkTask)


def _inside(path: str) -> str:
    if any(part in ("", ".", "..") for part in path.split("/")) or "\\" in path or ":" in path:
        raise ValueError("must be a path inside the benchmark, such as video/a.mp4")
    return path


FilePath = Annotated[str, AfterValidator(_inside)]
Text = Annotated[str, Field(pattern=r"\S")]


class BaseCase(Record):
    id: str = Field(pattern=r"^[A-Za-z0-9_-]+$")
    """Unique. A prediction is a file of this name, with its format's extension."""
    source: FilePath
    """The clip or poster to edit. Quads and boxes are in its pixels."""
    prompt: str | None = None
    """The edit as an instruction."""
    origin: str | None = None
    """The footage or poster that it came from. Cases of one origin are resampled together."""
    licence: str | None = None
    tags: dict[str, str] = Field(default_factory=dict)
    """Results are broken down by each of these."""

    @property
    def files(self) -> list[str]:
        names = (getattr(self, name, None) for name in ("source", "target", "mask", "reference"))
        return [name for name in names if name]


class Edit(Record):
    """One line that is to be written or removed along a trajectory."""

    text: Annotated[str, Field(pattern=r"^$|\S")]
    """Empty to remove `old`."""
    old: str | None = None
    """What stands there now; null for an addition."""
    vertical: bool = False
    frames: list[NonNegativeInt] = Field(min_length=1)
    quads: list[FlatQuad]
    """One for each of `frames`: four corners, clockwise from the text's own top left."""

    @model_validator(mode="after")
    def _one_quad_a_frame(self) -> Self:
        if not len(self.quads) == len(self.frames) == len(set(self.frames)):
            raise ValueError("needs one quad for each of its frames, and no frame twice")
        if not (self.text or self.old):
            raise ValueError("needs a `text` to write, or an `old` to remove")
        return self

    @property
    def places(self) -> dict[int, FlatQuad]:
        return dict(zip(self.frames, self.quads, strict=True))


def quads_on(edits: list[Edit], frame: int) -> list[list[float]]:
    return [edit.quads[edit.frames.index(frame)] for edit in edits if frame in edit.frames]


class VideoCase(BaseCase):
    task: Literal["video_replacement", "video_addition", "video_removal"]
    edits: list[Edit] = Field(min_length=1)
    margin: NonNegativeInt = 0
    """Pixels around the quads that a model may also change. The background is all the rest."""
    caption: str | None = None
    """What the clip shows."""
    mask: FilePath | None = None
    """A video that is white in the quads and their margin."""
    reference: FilePath | None = None
    """The source with the glyph reference of every edit."""
    target: FilePath | None = None
    """For a removal: the real footage without the text, where that is known."""

    @model_validator(mode="after")
    def _edits_suit_the_task(self) -> Self:
        if any(bool(edit.text) == (self.task == "video_removal") for edit in self.edits):
            raise ValueError("an edit's `text` must be empty for video_removal, and only then")
        return self

    @property
    def texts(self) -> list[str]:
        """Those to write, or to remove."""
        return [edit.text or str(edit.old) for edit in self.edits]


class InsertionCase(BaseCase):
    task: Literal["insertion_simple", "insertion_descriptive"]
    spans: list[Text] = Field(min_length=1)
    """The lines to add."""
    existing_boxes: list[Box] = Field(default_factory=list)
    """Text that is in the source already."""
    existing_quads: list[FlatQuad] = Field(default_factory=quads_of_existing_boxes)
    """The same text, more closely. Scoring uses these, which are the boxes if the field is left out."""
    target: FilePath | None = None
    """The real poster. FID needs it."""
    mask: FilePath | None = None
    """A picture that is white where the real poster has the spans."""

    @property
    def texts(self) -> list[str]:
        return self.spans


class ReplacementCase(BaseCase):
    task: Literal["replacement"]
    new: str = Field(pattern=r"^\S$")
    """The character to write."""
    box: Box
    """Where to write it."""
    quad: FlatQuad | None = None
    """Around the character, tilted with its line. It is read in place of `box` if given."""
    old: str | None = None
    line: str | None = None
    """The whole line, as it is in the source."""
    target: FilePath | None = None
    """A right answer. FID needs it."""
    mask: FilePath | None = None
    """A picture that is white in `box`."""

    @property
    def texts(self) -> list[str]:
        return [self.new]


Case = VideoCase | InsertionCase | ReplacementCase
TaggedCase = Annotated[Case, Field(discriminator="task")]


class BenchmarkManifest(Record):
    """`benchmark.json`. Its own SHA-256 identifies the benchmark, as it holds that of every other file."""

    format_version: PositiveInt = BENCHMARK_FORMAT
    name: str
    version: str = "1"
    """The maker's own numbering."""
    checksums: dict[FilePath, Annotated[str, Field(pattern="^[0-9a-f]{64}$")]]
    """The SHA-256 of `cases.jsonl` and of each file that a case names."""
    made_with: dict[str, JsonValue] = Field(default_factory=dict)
    """How it was made. Nothing reads this."""
    notices: list[str] = Field(default_factory=list)
    """Where it falls short of what was asked for."""
