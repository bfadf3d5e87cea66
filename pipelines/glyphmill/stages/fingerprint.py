"""Taking a source's fingerprint, one segment at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from glyphmill.dataset.fingerprints import fingerprint_clip, fingerprint_poster, join_fingerprints
from glyphmill.inputs.opening import open_source
from glyphmill.media.clips import Clip
from glyphmill.records.fingerprints import Fingerprint
from glyphmill.records.sources import Job
from glyphmill.stages.annotate import annotation_of, poster_of
from glyphmill.stages.failures import attempt
from glyphmill.stages.identify import clip_info
from glyphmill.stages.run import Run

STAGE = "fingerprint"


def fingerprint_segment(run: Run, job: Job) -> Job:
    def fingerprint() -> Job:
        run.work.result(_name(run, job, job.segment), Fingerprint, lambda: _fingerprint(run, job))
        return replace(job, has_fingerprint=True)

    return attempt(STAGE, job, fingerprint)


def fingerprint_of(run: Run, job: Job) -> Fingerprint:
    """Empty unless the job has passed the TakeFingerprints stage."""
    segments = job.segments if job.has_fingerprint else ()
    return join_fingerprints(run.work.read(_name(run, job, each), Fingerprint) for each in segments)


def fingerprints_of(run: Run, jobs: Sequence[Job]) -> Iterator[Fingerprint]:
    return run.folder.read_each(partial(fingerprint_of, run), jobs)


def _name(run: Run, job: Job, segment: tuple[int, int]) -> str:
    return run.result_name(STAGE, job.content, _own_frames(job, segment))


def _own_frames(job: Job, segment: tuple[int, int]) -> tuple[int, int]:
    """Segments overlap for the tracker's sake, and no frame should count twice here."""
    return segment[0], min((start for start, _ in job.segments if start > segment[0]), default=segment[1])


def _fingerprint(run: Run, job: Job) -> Fingerprint:
    if job.kind == "poster":
        lines = annotation_of(run, job).trajectories
        quads = [quad for line in lines for quad in (*line.quads, *line.partial_quads)]
        return fingerprint_poster(poster_of(run, job), quads)
    with open_source(job.source) as file:
        return fingerprint_clip(
            Clip(file, clip_info(run, job), skips_damage=True), *_own_frames(job, job.segment)
        )
