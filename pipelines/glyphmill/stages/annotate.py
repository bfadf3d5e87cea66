"""Finding and reading a source's text, one segment at a time."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from glyphmill.geometry import Image
from glyphmill.inputs.opening import open_source
from glyphmill.media.clips import Clip
from glyphmill.media.images import decode_image
from glyphmill.posters.reading import read_poster
from glyphmill.records.base import Drop, Record
from glyphmill.records.sources import Job
from glyphmill.records.trajectories import Annotation
from glyphmill.report.reject_thumbnails import FOUND
from glyphmill.stages.failures import attempt
from glyphmill.stages.identify import clip_info
from glyphmill.stages.run import Run
from glyphmill.stages.thumbnails import keep_thumbnails
from glyphmill.video.segments import join_segments
from glyphmill.video.tracking import track_text

STAGE = "annotate"
NO_TEXT = Drop(reason="no_text", detail="no text was found and read")


class _Seen(Record):
    shape: tuple[int, int, int]
    annotation: Annotation


def load_models(run: Run) -> None:
    run.ocr().detect(np.zeros((1, 1, 3), np.uint8))


def split_segments(job: Job) -> list[Job]:
    return [replace(job, segment=each) for each in job.segments] if job.is_active else [job]


def segments_by_work(jobs: Iterable[Job]) -> list[Job]:
    """Those with the most pixels go first, so that the workers finish together."""
    parts = (part for job in jobs for part in split_segments(job))
    return sorted(parts, key=lambda part: -part.frame_pixels * (part.segment[1] - part.segment[0]))


def segment_key(job: Job) -> str:
    """Copies of one file share it, so that they are annotated once."""
    return f"{job.content}/{job.segment}" if job.is_active else job.source.name


def annotate_segment(run: Run, job: Job) -> Job:
    def annotate() -> Job:
        seen = run.work.result(_name(run, job, job.segment), _Seen, lambda: _annotate(run, job))
        return replace(job, shape=seen.shape)

    return attempt(STAGE, job, annotate)


def merge_segments(parts: Iterable[Job], stage: str = STAGE) -> Job:
    """One job again, which has failed if any segment has."""
    first, *others = sorted(parts, key=lambda part: (part.is_active, part.segment))
    return first.timed(stage, sum(part.seconds.get(stage, 0) for part in others)) if others else first


def annotation_of(run: Run, job: Job) -> Annotation:
    """The text of a job that has passed the Annotate stage."""
    parts = [(each, run.work.read(_name(run, job, each), _Seen).annotation) for each in job.segments]
    return join_segments(parts) if job.kind == "clip" else parts[0][1]


def drops_of(annotation: Annotation) -> list[Drop]:
    return annotation.drops if annotation.trajectories else [NO_TEXT, *annotation.drops]


def poster_of(run: Run, job: Job) -> Image:
    with open_source(job.source) as file:
        return decode_image(file.read(), run.settings.limits.poster_pixels)


def _name(run: Run, job: Job, segment: tuple[int, int]) -> str:
    return run.result_name(str(job.kind), job.content, segment)


def _annotate(run: Run, job: Job) -> _Seen:
    settings, max_lines = run.settings, run.settings.limits.text_lines
    if job.kind == "poster":
        image = poster_of(run, job)
        annotation = read_poster(image, run.ocr(), settings.reading, max_lines)
        # With no samples to show, the report shows lines.
        middle = annotation.trajectories[len(annotation.trajectories) // 2 :][:1]
        found = [Drop(reason=FOUND).about(line) for line in middle if not settings.subsets]
        keep_thumbnails(run, job, {STAGE: drops_of(annotation) + found}, lambda: image)
        return _Seen(shape=(image.shape[1], image.shape[0], 1), annotation=annotation)
    info = clip_info(run, job)
    with open_source(job.source) as file:
        annotation = track_text(
            Clip(file, info, skips_damage=True), run.ocr(), settings.tracking, *job.segment, max_lines
        )
    return _Seen(shape=(info.width, info.height, info.frame_count), annotation=annotation)
