"""The VLM's part: verdicts on removals and captions for clips. It mostly waits, so it runs in threads."""

from dataclasses import replace
from functools import partial

from glyphmill.records.base import Drop
from glyphmill.records.samples import Draft
from glyphmill.records.sources import Bundle, Job
from glyphmill.stages.annotate import poster_of
from glyphmill.stages.drafts import Drafts
from glyphmill.stages.failures import attempt
from glyphmill.stages.run import Run
from glyphmill.stages.thumbnails import keep_thumbnails
from glyphmill.subsets import subset_named

STAGE = "judge"


def judge(run: Run, job: Job) -> Job:
    if not any(_needs_judging(run, job, bundle) for bundle in job.bundles):
        return job
    return attempt(STAGE, job, lambda: replace(job, bundles=tuple(_judged(run, job, b) for b in job.bundles)))


def _needs_judging(run: Run, job: Job, bundle: Bundle) -> bool:
    return bool(bundle.samples) and subset_named(bundle.subset).needs_judging(run, job)


def _judged(run: Run, job: Job, bundle: Bundle) -> Bundle:
    if not _needs_judging(run, job, bundle):
        return bundle
    name = run.result_name(STAGE, bundle.record, job.source.given.caption)
    return run.work.result(name, Drafts, partial(_judge_drafts, run, job, bundle)).bundle(bundle.subset, name)


def _judge_drafts(run: Run, job: Job, bundle: Bundle) -> Drafts:
    subset, made = subset_named(bundle.subset), run.work.read(bundle.record, Drafts)
    kept, drops = [], []
    for stored, files in made.with_files(run.folder):
        result = subset.judge(run, job, Draft(subset.labels_type.model_validate(stored.labels), files))
        if isinstance(result, Drop):
            drops.append(result)
            keep_thumbnails(run, job, {STAGE: [result]}, partial(poster_of, run, job))
        else:
            kept.append(stored.model_copy(update={"labels": result.labels.model_dump(mode="json")}))
    return Drafts(media=made.media, drafts=kept, drops={**made.drops, STAGE: drops})
