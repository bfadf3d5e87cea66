"""Steps as the stages call them: one element in, a list out, with the heavy work in a worker process."""

from collections.abc import Callable
from dataclasses import replace

from glyphmill.dataset.revision import Revised, Revision, revise
from glyphmill.inputs.opening import is_archive
from glyphmill.records.amendments import Amendment, AmendRequest
from glyphmill.records.sources import REVIEW, Job, Source
from glyphmill.stages import amend, annotate, fingerprint, identify, judge, make
from glyphmill.stages.progress import progress_counter
from glyphmill.stages.run import Run
from glyphmill.stages.worker_pool import WorkerLost, worker_pool_of


def discover(run: Run, source: Source) -> list[Job]:
    if not is_archive(source):
        return [Job(source)]
    jobs = identify.unpack(Job(source))
    progress_counter(run).add("members", len(jobs) - 1)
    return jobs


def identify_source(run: Run, job: Job) -> list[Job]:
    job = _isolated(run, identify.STAGE, identify.identify, job)
    progress_counter(run).add(identify.STAGE, 1)
    return [job]


def annotate_copies(run: Run, copies: list[Job]) -> list[Job]:
    return _on_copies(run, annotate.STAGE, annotate.annotate_segment, copies)


def fingerprint_copies(run: Run, copies: list[Job]) -> list[Job]:
    return _on_copies(run, fingerprint.STAGE, fingerprint.fingerprint_segment, copies)


def make_samples(run: Run, job: Job) -> list[Job]:
    job = _isolated(run, make.STAGE, make.make_samples, job)
    progress_counter(run).add(make.STAGE, 1)
    return [job]


def judge_samples(run: Run, job: Job) -> list[Job]:
    job = judge.judge(run, job)
    progress_counter(run).add(judge.STAGE, 1)
    return [job]


def amend_source(run: Run, request: AmendRequest) -> list[Amendment]:
    try:
        return [
            worker_pool_of(run.id).call(amend.amend, run, request, timeout=run.settings.limits.task_seconds)
        ]
    except WorkerLost as loss:  # a stopped job makes nothing again, so the rest is safe in this process
        return [amend.amend(run, replace(request, job=_lost(request.job, REVIEW, loss)))]


def revise_part(run: Run, revision: Revision) -> list[Revised]:
    return [revise(run.folder, revision, run.workers)]


def _on_copies(run: Run, stage: str, step: Callable[[Run, Job], Job], copies: list[Job]) -> list[Job]:
    """One segment of files with the same bytes. All but the first find its result in `work/`."""
    done = [_isolated(run, stage, step, job) for job in copies]
    progress_counter(run).add(stage, len(done) / max(len(done[0].segments), 1))
    return done


def _isolated(run: Run, stage: str, step: Callable[[Run, Job], Job], job: Job) -> Job:
    if not job.is_active:
        return job
    try:
        return worker_pool_of(run.id).call(step, run, job, timeout=run.settings.limits.task_seconds)
    except WorkerLost as loss:
        return _lost(job, stage, loss)


def _lost(job: Job, stage: str, loss: WorkerLost) -> Job:
    return job.stopped("error" if loss.retryable else "rejected", stage, loss.reason, loss.detail)
