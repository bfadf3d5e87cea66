"""Having each subset make its samples of a source."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from glyphmill.inputs.opening import open_source
from glyphmill.media.clips import Clip
from glyphmill.posters.poster import Poster
from glyphmill.posters.roles import with_roles
from glyphmill.records.base import Drop
from glyphmill.records.samples import Draft
from glyphmill.records.sources import Job
from glyphmill.records.trajectories import Annotation
from glyphmill.records.video import VideoLabels
from glyphmill.stages.annotate import STAGE as ANNOTATE
from glyphmill.stages.annotate import annotation_of, drops_of, poster_of
from glyphmill.stages.drafts import Drafts, store_drafts
from glyphmill.stages.failures import attempt
from glyphmill.stages.identify import clip_info
from glyphmill.stages.run import Run
from glyphmill.stages.thumbnails import keep_thumbnails
from glyphmill.subsets import subsets_named
from glyphmill.subsets.base import Subset
from glyphmill.video.windows import cut_windows

STAGE = "make"


class SourceReader:
    """Reads the source only if a subset asks for it, and a poster once for all subsets."""

    def __init__(self, run: Run, job: Job, annotation: Annotation | None = None) -> None:
        """`annotation` is by default the result of the Annotate stage."""
        self._run, self.job, self._annotation = run, job, annotation

    @cached_property
    def annotation(self) -> Annotation:
        return self._annotation or annotation_of(self._run, self.job)

    @cached_property
    def poster(self) -> Poster:
        """Its lines all have roles, which the first release did not store."""
        image = poster_of(self._run, self.job)
        return Poster(image, with_roles(image, self.annotation), self._run.ocr())

    @cached_property
    def windows(self) -> list[Draft[VideoLabels] | Drop]:
        if not self.annotation.trajectories:
            return []
        with self.open_clip() as clip:
            return list(cut_windows(clip, self.annotation, self._run.ocr(), self._run.settings.windows))

    @contextmanager
    def open_clip(self) -> Iterator[Clip]:
        with open_source(self.job.source) as file:
            yield Clip(file, clip_info(self._run, self.job), skips_damage=True)


def make_samples(run: Run, job: Job) -> Job:
    source = SourceReader(run, job)
    for subset in subsets_named(run.settings.subsets):
        if subset.source_kind == job.kind:
            job = attempt(subset.name, job, partial(add_bundle, run, job, source, subset))
    return job


def add_bundle(run: Run, job: Job, source: SourceReader, subset: Subset[Any]) -> Job:
    name = run.result_name(subset.name, job.content, *subset.cache_key(run, job))

    def compute() -> Drafts:
        drafts = store_drafts(run.folder, name, subset.name, subset.make(run, source))
        # Annotating does not stop to decode a clip again, so its drops wait for this.
        waiting = {ANNOTATE: drops_of(source.annotation)} if job.kind == "clip" else {}
        keep_thumbnails(run, job, waiting | drafts.drops, lambda: source.poster.image)
        return drafts

    return replace(
        job, bundles=(*job.bundles, run.work.result(name, Drafts, compute).bundle(subset.name, name))
    )
