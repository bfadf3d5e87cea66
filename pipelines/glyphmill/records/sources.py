"""Inputs, and what becomes of each on its way through the stages."""

from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Self

from glyphmill.records.base import Drop
from glyphmill.records.samples import Split, SubsetName

Kind = Literal["poster", "clip", "archive"]
Status = Literal["used", "duplicate", "rejected", "error"]
REVIEW = "review"  # the stage of rejects that come of verdicts
MISSING = -1  # the size of a file that a manifest names but that does not exist
UNKNOWN = -2  # the size of a file that could not be asked about


class Given(NamedTuple):
    """What an input manifest says of a file."""

    group: str | None = None
    split: Split | None = None
    caption: str | None = None
    licence: str | None = None


class Source(NamedTuple):
    """A listed file, or a member of a listed tar file. A tuple, as a plan holds millions."""

    name: str
    """The path or URL without credentials: what datasets and messages call it."""
    url: str
    """What is opened. Never stored."""
    size: int
    stamp: str
    """The listing's ETag or time. With `size`, it tells a changed file without a read."""
    given: Given = Given()
    archive: str | None = None
    """For a member, the name of the tar file, which `url`, `size` and `stamp` then describe."""
    offset: int = 0
    length: int | None = None

    @property
    def cost(self) -> int:
        """Its bytes: a guess at its work, so that the largest can start first."""
        return self.size if self.length is None else self.length


class Reject(Drop):
    """A row of `rejects`: a source, or something in one, that gave no sample."""

    source: str
    stage: str
    retryable: bool
    """True for an error, which the next run tries again."""


class Bundle(NamedTuple):
    """Where one source's samples of one subset lie in `work/`."""

    subset: SubsetName
    record: str
    samples: int
    size: int


@dataclass(frozen=True)
class Job:
    """The element that passes between stages. Failure travels in it, as some runners have one output only."""

    source: Source
    status: Status = "used"
    reject: Reject | None = None
    kind: Kind | None = None
    content: str = ""
    """SHA-256 of the file."""
    segments: tuple[tuple[int, int], ...] = ()
    """The stretches of frames that are annotated apart."""
    segment: tuple[int, int] = (0, 1)
    """The one in hand."""
    frame_pixels: int = 0
    """Of a clip: a guess at the work that each frame takes."""
    shape: tuple[int, int, int] | None = None
    """Width, height and frame count, once annotated."""
    has_fingerprint: bool = False
    split: Split | None = None
    resembles: tuple[str, ...] = ()
    """The near-duplicates that tied it to its split."""
    bundles: tuple[Bundle, ...] = ()
    seconds: dict[str, float] = field(default_factory=dict)
    """Worker time by stage."""

    @property
    def is_active(self) -> bool:
        return self.status == "used" and self.kind != "archive"

    def stopped(self, status: Status, stage: str, reason: str, detail: str) -> Self:
        reject = Reject(
            source=self.source.name, stage=stage, reason=reason, detail=detail, retryable=status == "error"
        )
        return replace(self, status=status, reject=reject, bundles=())

    def timed(self, stage: str, seconds: float) -> Self:
        return replace(self, seconds={**self.seconds, stage: self.seconds.get(stage, 0) + seconds})
