"""What `glyphmill eval` writes."""

from pydantic import Field

from glyphmill.records.base import Record
from glyphmill.records.benchmark import BenchmarkTask


class LineResult(Record):
    """One edit of a video case."""

    text: str
    tags: dict[str, str]
    frames: int
    scores: dict[str, float]
    """Empty if the recognizer lacks one of its characters."""
    misreading: str | None = None
    """The commonest wrong reading."""


class CaseResult(Record):
    method: str
    case: str
    task: BenchmarkTask
    failure: str | None = None
    """Why the prediction could not be scored."""
    scores: dict[str, float]
    """By metric. One that cannot be measured on this case is left out."""
    lines: list[LineResult] = Field(default_factory=list)
    readings: list[str] = Field(default_factory=list)
    """On a poster: the newly appeared text, or what was read in the character's box."""


class Estimate(Record):
    value: float
    interval: tuple[float, float] | None = None
    """The 95% bootstrap interval. Null for FID, and where all cases have one origin."""


class Row(Record):
    """One method's means over some of a table's cases."""

    table: str
    """`video`, `video_removal`, or a poster task."""
    group: str
    """`all`, or a tag and its value, as in `language=Chinese`."""
    method: str
    cases: int
    failures: int
    scores: dict[str, Estimate]


class Results(Record):
    benchmark: str
    """Its name and version."""
    benchmark_sha256: str
    glyphmill_version: str
    models: dict[str, str]
    """Checksums of the weights that did the measuring."""
    notices: list[str]
    rows: list[Row]
    cases: list[CaseResult]
