"""Writing a batch's part of the tables, and its receipt."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from glyphmill.dataset.ledger import LAYOUT, ledger_pieces
from glyphmill.dataset.tables import next_part_paths, to_table, write_part
from glyphmill.records.base import Record
from glyphmill.records.manifest import Part, Shard
from glyphmill.records.sources import Job
from glyphmill.records.trajectories import Annotation
from glyphmill.stages import annotate
from glyphmill.stages.drafts import Drafts
from glyphmill.stages.fingerprint import fingerprints_of
from glyphmill.stages.packing import BatchJobs, WrittenShard
from glyphmill.stages.run import Run

SOURCES_PER_PIECE = 128  # a row group; bounds the memory that long clips' trajectories take
NAMED_ERRORS = 5

Rows = list[dict[str, Any]]


class Receipt(Record):
    """What a batch adds to the manifest and to the summary."""

    part: Part
    shards: list[Shard]
    next_numbers: dict[str, int]
    seconds: dict[str, float]
    errors: list[str]


def write_tables(run: Run, results: Iterable[WrittenShard | BatchJobs]) -> Receipt:
    started, results = time.perf_counter(), list(results)
    batch = next(each for each in results if isinstance(each, BatchJobs))
    written = sorted((each for each in results if isinstance(each, WrittenShard)), key=lambda w: w.shard.path)
    numbers = dict(batch.numbers)
    layouts: dict[str, dict[str, list]] = {}  # filled while the annotations are written, before the ledger

    def annotations(run: Run, job: Job) -> Rows:
        if not job.is_active:
            return []
        found = annotate.annotation_of(run, job)
        layouts[job.source.name] = {name: getattr(found, name) for name in LAYOUT}
        return _rows_of(job, found)

    part = write_part(
        run.folder,
        next_part_paths(numbers),
        {
            "annotations": (to_table("annotations", rows) for rows in _gather(run, batch, annotations)),
            "index": (each.index for each in written),
            "rejects": (to_table("rejects", rows) for rows in _gather(run, batch, _reject_rows)),
            "splits": ledger_pieces(batch.jobs, fingerprints_of(run, batch.jobs), layouts),
        },
    )
    seconds: defaultdict[str, float] = defaultdict(float)
    for job in batch.jobs:
        for stage, spent in job.seconds.items():
            seconds[stage] += spent
    seconds["write"] = sum(each.seconds for each in written) + time.perf_counter() - started
    errors = [f"{r.source}: {r.detail}" for job in batch.jobs if (r := job.reject) and r.retryable]
    shards = [each.shard for each in written]
    return Receipt(
        part=part, shards=shards, next_numbers=numbers, seconds=seconds, errors=errors[:NAMED_ERRORS]
    )


def _gather(run: Run, batch: BatchJobs, rows_of: Callable[[Run, Job], Rows]) -> Iterator[Rows]:
    for start in range(0, len(batch.jobs), SOURCES_PER_PIECE):
        jobs = batch.jobs[start : start + SOURCES_PER_PIECE]
        yield [row for rows in run.folder.read_each(lambda job: rows_of(run, job), jobs) for row in rows]


def annotation_rows(run: Run, job: Job) -> Rows:
    return _rows_of(job, annotate.annotation_of(run, job)) if job.is_active else []


def _rows_of(job: Job, annotation: Annotation) -> Rows:
    unreviewed = {"source": job.source.name, "ocr_text": None, "disputed": False}
    return [{**vars(each), **unreviewed} for each in annotation.trajectories]


def _reject_rows(run: Run, job: Job) -> Rows:
    if not job.is_active:
        return [job.reject.model_dump()] if job.reject else []
    drops = {annotate.STAGE: annotate.drops_of(annotate.annotation_of(run, job))}
    staged = [drops, *(run.work.read(bundle.record, Drafts).drops for bundle in job.bundles)]
    return [
        {"source": job.source.name, "stage": stage, "retryable": False, **vars(drop)}
        for by_stage in staged
        for stage, found in by_stage.items()
        for drop in found
    ]
