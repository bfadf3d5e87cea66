"""The stages. Each takes a `Run` from `glyphmill.prepare`, and passes on every `Job`, failed ones too."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import apache_beam as beam

from glyphmill.records.manifest import Manifest, Part
from glyphmill.records.sources import Job
from glyphmill.stages import annotate, assign_splits, fingerprint, packing, tables, tasks
from glyphmill.stages.beam.wiring import GroupBy, InThreads, Spread, gather
from glyphmill.stages.run import Run


class _Stage(beam.PTransform):
    def __init__(self, run: Run) -> None:
        super().__init__()
        self.run = run

    def in_workers(self, task: Callable[[Run, Any], list[Any]]) -> beam.PTransform:
        return beam.ParDo(InThreads(task, self.run, self.run.workers))

    def by_segment(
        self, jobs: beam.PCollection, stage: str, task: Callable[[Run, list[Job]], list[Job]]
    ) -> beam.PCollection:
        return (
            jobs
            | "Gather" >> gather()
            | beam.FlatMap(annotate.segments_by_work)
            | "Join copies" >> GroupBy(annotate.segment_key)
            | "Read" >> self.in_workers(task)
            | "Join segments" >> GroupBy(_source_name)
            | beam.Map(annotate.merge_segments, stage)
        )


class Identify(_Stage):
    """Sources in, jobs out: tar files are unpacked, and each source is hashed and held to the limits."""

    def expand(self, sources: beam.PCollection) -> beam.PCollection:
        return (
            sources
            | "Unpack" >> self.in_workers(tasks.discover)
            | Spread(_source_name)
            | "Examine" >> self.in_workers(tasks.identify_source)
        )


class Annotate(_Stage):
    """Finds, tracks and reads the text. A long clip is shared between workers."""

    def expand(self, jobs: beam.PCollection) -> beam.PCollection:
        return self.by_segment(jobs, annotate.STAGE, tasks.annotate_copies)


class ReadAnnotations(_Stage):
    """Annotated jobs in, rows of `annotations` out, as dicts."""

    def expand(self, jobs: beam.PCollection) -> beam.PCollection:
        return jobs | "Read" >> beam.FlatMap(partial(tables.annotation_rows, self.run))


class TakeFingerprints(_Stage):
    """Lets AssignSplits know annotated jobs' near-duplicates. Does nothing if no subset is built."""

    def expand(self, jobs: beam.PCollection) -> beam.PCollection:
        if not self.run.settings.subsets:
            return jobs
        return self.by_segment(jobs, fingerprint.STAGE, tasks.fingerprint_copies)


class AssignSplits(_Stage):
    """Gives each job a split that agrees with the sources in `dataset`, and stops duplicates."""

    def __init__(self, run: Run, dataset: Manifest | None = None, former: Sequence[Part] = ()) -> None:
        super().__init__(run)
        self._place = partial(assign_splits.place_in_splits, run, dataset.parts if dataset else [], former)

    def expand(self, jobs: beam.PCollection) -> beam.PCollection:
        return jobs | "Gather" >> gather() | "Place" >> beam.FlatMap(self._place)


class MakeSamples(_Stage):
    """Has each subset make its samples. The media wait in `work/`."""

    def expand(self, jobs: beam.PCollection) -> beam.PCollection:
        if not self.run.settings.subsets:
            return jobs
        return jobs | Spread(_source_name) | "Make" >> self.in_workers(tasks.make_samples)


class Judge(_Stage):
    """Has the VLM, if there is one, judge removals and caption clips, while the stage before goes on."""

    def expand(self, jobs: beam.PCollection) -> beam.PCollection:
        if not self.run.settings.subsets:
            return jobs
        return jobs | "Ask" >> beam.ParDo(
            InThreads(tasks.judge_samples, self.run, self.run.settings.vlm.concurrency)
        )


class WriteShards(_Stage):
    """Writes shards and tables under numbers that `dataset` has not used. Gives one `Receipt`."""

    def __init__(self, run: Run, dataset: Manifest | None = None) -> None:
        super().__init__(run)
        self._plan = partial(packing.plan_shards, run, dataset.next_numbers if dataset else {})

    def expand(self, jobs: beam.PCollection) -> beam.PCollection:
        return (
            jobs
            | "Gather jobs" >> gather()
            | "Plan" >> beam.FlatMap(self._plan)
            | Spread(lambda plan: getattr(plan, "path", ""))
            | "Write shards" >> self.in_workers(packing.fill_shard)
            | "Gather shards" >> gather()
            | "Write tables" >> beam.Map(partial(tables.write_tables, self.run))
        )


class Amend(_Stage):
    """Requests in, amendments out: works out what verdicts change about each source's samples."""

    def expand(self, requests: beam.PCollection) -> beam.PCollection:
        return (
            requests
            | Spread(lambda request: request.job.source.name)
            | "Apply" >> self.in_workers(tasks.amend_source)
        )


class Revise(_Stage):
    """Revisions in, their new files out: takes sources out of a dataset, and writes amendments into it."""

    def expand(self, revisions: beam.PCollection) -> beam.PCollection:
        return (
            revisions
            | Spread(lambda each: each.table_paths["splits"])
            | "Rewrite" >> self.in_workers(tasks.revise_part)
        )


def _source_name(job: Job) -> str:
    return job.source.name
