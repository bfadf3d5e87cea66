"""What a build did."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from glyphmill.records.manifest import Manifest
from glyphmill.stages.tables import NAMED_ERRORS


@dataclass(frozen=True)
class BuildEstimate:
    """The whole job, scaled up from a trial."""

    inputs: int
    worker_seconds: float
    dataset_bytes: float
    samples: float


@dataclass
class ReviewSummary:
    """Counts of rejects and corrections. An accept changes nothing, and is not counted."""

    standing: int = 0
    """All that are under `reviews/`."""
    applied: int = 0
    """Those that the dataset now reflects. The rest are on samples or lines that it does not have."""
    new: int = 0
    """Those that this run applied."""
    taken_back: int = 0
    """Those that were applied before this run, and no longer stand."""
    disputed_samples: int = 0
    """Samples that are left out, as reviewers gave different corrections of a line."""
    failed: int = 0
    """Sources whose samples could not be made or captioned again. The next run tries again."""

    def lines(self) -> list[str]:
        unmatched = self.standing - self.applied
        notes = {
            f"Verdicts applied: {self.applied:,}, of which {self.new:,} in this run.": self.standing,
            f"Verdicts taken back or replaced: {self.taken_back:,}.": self.taken_back,
            f"Verdicts on samples or lines that the dataset does not have: {unmatched:,}.": unmatched,
            f"Samples left out until their reviewers agree on the text: {self.disputed_samples:,}. "
            "See disputed_text in rejects/.": self.disputed_samples,
            f"Sources whose reviewed samples could not be made again: {self.failed:,}. "
            "The same command will try again; rejects/ gives the causes.": self.failed,
        }
        return [note for note, count in notes.items() if count]


@dataclass
class Summary:
    url: str
    manifest: Manifest
    """The dataset as it now stands, with its counts of samples, sources and rejects."""
    listed: int = 0
    processed: int = 0
    """Inputs that this run worked on."""
    skipped: int = 0
    """Files in folders that are not named like media."""
    stage_seconds: dict[str, float] = field(default_factory=dict)
    """Summed over the workers."""
    wall_seconds: float = 0.0
    workers: int = 1
    errors: list[str] = field(default_factory=list)
    """The first few failures that a rerun will try again."""
    estimate: BuildEstimate | None = None
    report: str | None = None
    """The path or URL of the QA report, unless writing it failed."""
    report_failure: str | None = None
    reviews: ReviewSummary = field(default_factory=ReviewSummary)

    @property
    def ok(self) -> bool:
        """False if something can be retried or no input was usable."""
        counts = self.manifest.source_counts
        return counts["used"] > 0 and not counts["error"] and not self.reviews.failed

    def add_work(self, seconds: Mapping[str, float], errors: list[str]) -> None:
        self.errors = [*self.errors, *errors][:NAMED_ERRORS]
        for stage, spent in seconds.items():
            self.stage_seconds[stage] = self.stage_seconds.get(stage, 0) + spent


def estimate(summary: Summary, before: Manifest, pending: int) -> BuildEstimate:
    scale, after = pending / summary.processed, summary.manifest
    added = sum(file.size for file in after.files) - sum(file.size for file in before.files)
    samples = after.sample_counts.total() - before.sample_counts.total()
    return BuildEstimate(pending, scale * sum(summary.stage_seconds.values()), scale * added, scale * samples)
