"""Dealing a batch's samples into shards, and writing those."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pyarrow as pa

from glyphmill.dataset.digests import KEY_DIGITS
from glyphmill.dataset.samples import Sample
from glyphmill.dataset.shards import deal_into_shards, write_shard
from glyphmill.dataset.store import next_path
from glyphmill.records.manifest import Shard
from glyphmill.records.samples import SubsetName
from glyphmill.records.sources import Bundle, Job
from glyphmill.stages.drafts import Drafts, StoredDraft
from glyphmill.stages.run import Run
from glyphmill.subsets import subset_named


@dataclass(frozen=True)
class ShardPlan:
    path: str
    bundles: list[tuple[Job, Bundle]]


@dataclass(frozen=True)
class WrittenShard:
    shard: Shard
    index: pa.Table
    seconds: float


@dataclass(frozen=True)
class BatchJobs:
    """The jobs, passing beside the shards to the step that writes the tables."""

    jobs: list[Job]
    numbers: dict[str, int]


def plan_shards(
    run: Run, next_numbers: dict[str, int], jobs: Iterable[Job]
) -> Iterator[ShardPlan | BatchJobs]:
    """Sources go in the order of their checksums, which is both repeatable and shuffled."""
    jobs = sorted(jobs, key=lambda job: job.source.name)
    numbers = dict(next_numbers)
    bundles = [
        (f"{bundle.subset}/{job.split}", bundle.size, (job, bundle))
        for job in sorted(jobs, key=lambda job: job.content)
        for bundle in job.bundles
        if bundle.samples
    ]
    for series, shard in deal_into_shards(bundles, run.settings.shard_megabytes * 1e6):
        yield ShardPlan(next_path(numbers, series, ".tar"), shard)
    yield BatchJobs(jobs, numbers)


def fill_shard(run: Run, plan: ShardPlan | BatchJobs) -> list[WrittenShard | BatchJobs]:
    if isinstance(plan, BatchJobs):
        return [plan]
    started = time.perf_counter()
    samples = (sample for job, bundle in plan.bundles for sample in _samples(run, job, bundle))
    return [WrittenShard(*write_shard(run.folder, plan.path, samples), time.perf_counter() - started)]


def _samples(run: Run, job: Job, bundle: Bundle) -> Iterator[Sample]:
    for draft, files in run.work.read(bundle.record, Drafts).with_files(run.folder):
        yield sample_of(job, bundle.subset, draft, files)


def sample_of(job: Job, subset: SubsetName, draft: StoredDraft, files: dict[str, bytes]) -> Sample:
    origin = {"source": job.source.name, "split": job.split, "licence": job.source.given.licence}
    key = f"{job.content[:KEY_DIGITS]}-{subset_named(subset).key_prefix}{draft.number:03d}"
    return Sample(key, subset, subset_named(subset).sample_type.model_validate(draft.labels | origin), files)
