"""What passes between the stages that apply verdicts."""

from dataclasses import dataclass

from glyphmill.records.base import Record
from glyphmill.records.samples import SampleLocation, Split, SubsetName
from glyphmill.records.sources import Job, Reject
from glyphmill.records.tables import Reviewed
from glyphmill.records.trajectories import Annotation
from glyphmill.records.verdicts import Verdict


@dataclass(frozen=True)
class AmendRequest:
    """A source whose verdicts are not those that its samples were last made with."""

    job: Job
    verdicts: list[Verdict]
    annotation: Annotation
    """As OCR read it."""
    samples: list[SampleLocation]
    before: Reviewed | None


class Amendment(Record):
    """All that verdicts change about one source."""

    source: str
    split: Split | None
    texts: dict[int, str]
    """Corrected texts by track id."""
    disputed: list[int]
    samples: dict[SubsetName, list[SampleLocation]]
    """All its samples of each subset in which one has changed."""
    rejects: list[Reject]
    reviewed: Reviewed | None
    seconds: float
