"""From each case's scores to means, intervals and breakdowns."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from glyphmill.evaluate.poster_scores import MATCH_RATE
from glyphmill.records.benchmark import Case, VideoCase
from glyphmill.records.results import CaseResult, Estimate, Row

RESAMPLES = 2000
CONFIDENCE = 0.95
ALL = "all"


class Observation(NamedTuple):
    value: float
    weight: float
    origin: str


def table_of(case: Case) -> str:
    return "video" if case.task in ("video_replacement", "video_addition") else case.task


def summarize(cases: Mapping[str, Case], results: Sequence[CaseResult]) -> list[Row]:
    """A row for each table, group of cases and method."""
    observed: dict[tuple[str, str, str], dict[str, list[Observation]]] = defaultdict(
        lambda: defaultdict(list)
    )
    failed: dict[tuple[str, str, str], dict[str, bool]] = defaultdict(dict)
    for result in results:
        case = cases[result.case]
        for tags, scores, weights in _parts(case, result):
            for group in (ALL, *(f"{name}={value}" for name, value in tags.items())):
                row = (table_of(case), group, result.method)
                failed[row][case.id] = result.failure is not None
                for metric, value in scores.items():
                    origin = case.origin or case.source
                    observed[row][metric].append(Observation(value, weights.get(metric, 1), origin))
    tables = list(dict.fromkeys(table for table, _, _ in failed))
    return [
        Row(
            table=row[0],
            group=row[1],
            method=row[2],
            cases=len(failed[row]),
            failures=sum(failed[row].values()),
            scores={metric: estimate(values) for metric, values in observed[row].items()},
        )
        for row in sorted(failed, key=lambda row: (tables.index(row[0]), row[1] != ALL, row[1]))
    ]


def estimate(observations: Sequence[Observation]) -> Estimate:
    """The weighted mean. Its interval resamples whole origins, as cases from one clip or poster are alike."""
    values, weights, origins = map(np.array, zip(*observations, strict=True))
    which = np.unique(origins, return_inverse=True)[1]
    sums, totals = np.bincount(which, values * weights), np.bincount(which, weights)
    mean = float(sums.sum() / totals.sum())
    if len(sums) == 1:
        return Estimate(value=mean)
    rng = np.random.default_rng(0)
    draws = (rng.integers(len(sums), size=len(sums)) for _ in range(RESAMPLES))
    means = [sums[draw].sum() / totals[draw].sum() for draw in draws]
    low, high = np.quantile(means, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]).tolist()
    return Estimate(value=mean, interval=(low, high))


def _parts(
    case: Case, result: CaseResult
) -> Iterator[tuple[dict[str, str], dict[str, float], dict[str, int]]]:
    """Tags, scores and their weights. Video text counts by the frame, and the match rate by the span."""
    if not isinstance(case, VideoCase):
        yield case.tags, result.scores, {MATCH_RATE: len(case.texts)}
        return
    tags = case.tags | {"task": case.task.removeprefix("video_")}
    for line in result.lines:
        yield tags | line.tags, line.scores, dict.fromkeys(line.scores, line.frames)
    by_line = {metric for line in result.lines for metric in line.scores}
    yield tags, {metric: value for metric, value in result.scores.items() if metric not in by_line}, {}
