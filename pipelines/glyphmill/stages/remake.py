"""Making samples again from the dataset's own annotations: those that come back, and corrected ones."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from glyphmill.dataset.digests import digest
from glyphmill.inputs.opening import InputError
from glyphmill.records.base import Drop
from glyphmill.records.samples import Draft
from glyphmill.records.sources import REVIEW, Job
from glyphmill.records.trajectories import Annotation, Trajectory
from glyphmill.stages.drafts import Drafts, store_drafts
from glyphmill.stages.failures import attempt
from glyphmill.stages.identify import identify
from glyphmill.stages.judge import judge
from glyphmill.stages.make import SourceReader
from glyphmill.stages.run import Run
from glyphmill.subsets.base import Subset


def make_again(run: Run, job: Job, annotation: Annotation, subset: Subset[Any]) -> Job:
    """`job` with one bundle: the samples that it had before any verdict."""
    return _made(run, job, annotation, subset, partial(subset.make, run))


def draw_again(
    run: Run, job: Job, annotation: Annotation, subset: Subset[Any], line: Trajectory, text: str, count: int
) -> Job:
    """`job` with one bundle: up to `count` samples on `line`, whose true text is `text`."""
    redraw = partial(subset.redraw, run, line=line, text=text, count=count)
    return _made(run, job, annotation, subset, redraw, line.track_id, text, count)


def _made(
    run: Run,
    job: Job,
    annotation: Annotation,
    subset: Subset[Any],
    make: Callable[[SourceReader], Iterator[Draft | Drop]],
    *inputs: object,
) -> Job:
    found = identify(run, replace(job, bundles=()))

    def with_bundle() -> Job:
        if found.content != job.content:
            raise InputError("its content has changed, though its size and time have not")
        # The tables may be an earlier release's, so the results must not pass for this one's.
        stored = digest(annotation.model_dump(mode="json"))
        name = run.result_name(subset.name, job.content, *subset.cache_key(run, job), stored, *inputs)
        source = SourceReader(run, job, annotation)
        drafts = run.work.result(
            name, Drafts, lambda: store_drafts(run.folder, name, subset.name, make(source))
        )
        return replace(found, bundles=(drafts.bundle(subset.name, name),))

    return judge(run, attempt(REVIEW, found, with_bundle))
