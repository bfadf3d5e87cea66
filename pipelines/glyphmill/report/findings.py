"""What a reader should know first: the things that look wrong, worst first."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, cast

from glyphmill.records.samples import SPLITS
from glyphmill.report.review_status import ReviewStatus
from glyphmill.report.statistics import DatasetStatistics, reject_counts
from glyphmill.subsets import subset_named, subset_names

# Shares under which a figure is pointed out. Higher ones would point out ordinary datasets.
MIN_USABLE = 0.9
MIN_WITH_TEXT = 0.75
MIN_FRUITFUL = 0.3
# Pairs for each font or target, from which one that is never drawn is not down to chance.
ENOUGH_PAIRS = 20
MAX_FLAW_RATE = 0.02  # a rate whose whole interval lies above this is pointed out


@dataclass(frozen=True)
class Finding:
    level: Literal["fault", "warning"]
    text: str
    section: str
    """The id of the part of the report that says more."""


def counted(count: int, noun: str) -> str:
    plural = noun[:-1] + "ies" if noun.endswith("y") else noun + "s"
    return f"{count:,} {noun if count == 1 else plural}"


def find(stats: DatasetStatistics, targets: str, review: ReviewStatus) -> list[Finding]:
    """`targets` are the characters that replacement pairs may put in."""
    found = [*_inputs(stats), *_subsets(stats), *_coverage(stats, targets), *_flaws(review)]
    return sorted(found, key=lambda finding: finding.level)


def _inputs(stats: DatasetStatistics) -> Iterator[Finding]:
    sources, funnel = stats.manifest.source_counts, stats.funnel
    if sources["error"]:
        text = f"{counted(sources['error'], 'input')} failed. Run the same command again to retry."
        yield Finding("fault", text, "rejects")
    if left := stats.manifest.inputs_left:
        text = f"The build is not finished: it has {counted(left, 'input')} to go."
        yield Finding("warning", text, "funnel")
    if not sources["used"]:
        yield Finding("fault", "No input was usable.", "rejects")
    elif sources["used"] < MIN_USABLE * (sources["used"] + sources["rejected"]):
        text = f"{sources['rejected']:,} of {counted(sources.total(), 'input')} could not be used."
        yield Finding("warning", text, "rejects")
    if funnel["With text"] < MIN_WITH_TEXT * funnel["Usable"]:
        lacking = funnel["Usable"] - funnel["With text"]
        text = f"No text was read in {lacking:,} of {counted(funnel['Usable'], 'usable input')}."
        yield Finding("warning" if funnel["With text"] else "fault", text, "rejects")


def _subsets(stats: DatasetStatistics) -> Iterator[Finding]:
    counts, rejects = stats.manifest.sample_counts, reject_counts(stats.manifest)
    shares = cast(list[float], stats.manifest.settings.get("splits"))
    for subset in stats.manifest.subsets:
        kind = subset_named(subset).source_kind
        offered, fruitful = stats.usable(kind), stats.fruitful[subset]
        if fruitful < MIN_FRUITFUL * offered:
            text = f"{fruitful:,} of {counted(offered, kind)} gave {subset} samples."
            if commonest := next((each for each in rejects if each.stage == subset), None):
                text += f" The commonest reject is {commonest.reason}."
            yield Finding("warning" if fruitful else "fault", text, "rejects")
        empty = [
            split for split, share in zip(SPLITS, shares, strict=True) if share and not counts[subset, split]
        ]
        if fruitful and empty:
            yield Finding("warning", f"The {subset} subset has no {' or '.join(empty)} samples.", "splits")


def _coverage(stats: DatasetStatistics, targets: str) -> Iterator[Finding]:
    for noun, offered, used in (
        ("font", stats.manifest.fonts, stats.fonts),
        ("target character", targets, stats.targets),
    ):
        unused = sum(each not in used for each in offered)
        if unused and used.total() >= ENOUGH_PAIRS * len(offered):
            yield Finding(
                "warning", f"No pair uses {unused:,} of the {counted(len(offered), noun)}.", "coverage"
            )


def _flaws(review: ReviewStatus) -> Iterator[Finding]:
    for subset in subset_names():
        rate = review.rates[subset]
        if rate.interval and rate.interval[0] > MAX_FLAW_RATE:
            when = "" if review.is_current else " before the last rebuild"
            yield Finding("warning", f"Reviewers found flaws in {rate} of {subset} samples{when}.", "review")
