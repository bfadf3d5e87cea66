"""Making a source's samples: windows from a clip, pairs from a poster."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from glyphmill.dataset.holdout import HoldoutChoice
from glyphmill.inputs.opening import open_source
from glyphmill.lettering.erasers import open_eraser
from glyphmill.media.clips import Clip
from glyphmill.posters.insertion import make_insertion
from glyphmill.posters.insertion.product_masks import BIREFNET, product_mask
from glyphmill.posters.poster import Poster
from glyphmill.posters.replacement import make_replacements
from glyphmill.records.base import Drop
from glyphmill.records.samples import Draft, SubsetName
from glyphmill.records.sources import Job
from glyphmill.records.trajectories import Annotation
from glyphmill.stages.annotate import STAGE as ANNOTATE
from glyphmill.stages.annotate import annotation_of, drops_of, poster_of
from glyphmill.stages.drafts import Drafts, store_drafts
from glyphmill.stages.failures import attempt
from glyphmill.stages.identify import clip_info
from glyphmill.stages.run import Run
from glyphmill.stages.thumbnails import keep_clip_thumbnails, keep_poster_thumbnails
from glyphmill.video.windows import cut_windows

STAGE = "make"
Results = Iterator[Draft | Drop]


def make_samples(run: Run, job: Job) -> Job:
    maker = Maker(run, job)
    for subset in run.settings.subsets:
        if (subset == "video") == (job.kind == "clip"):
            job = attempt(subset, job, partial(maker.add_bundle, job, subset))
    return job


class Maker:
    """Reads the source only if a result is missing, and then once for all subsets."""

    def __init__(self, run: Run, job: Job, *inputs: object) -> None:
        """`inputs` are what the results depend on, beside the source and the settings."""
        self._run, self._job, self._inputs = run, job, inputs
        self._pairs = run.settings.replacement
        self._seed = [run.settings.seed, int(job.content[:16] or "0", 16)]

    def add_bundle(self, job: Job, subset: SubsetName) -> Job:
        makers = {"video": self._windows, "insertion": self._insertion, "replacement": self._replacements}
        choice = self._choice if subset == "replacement" else ()
        name = self._run.result_name(subset, job.content, *choice, *self._inputs)

        def compute() -> Drafts:
            results = makers[subset]() if self._annotation.trajectories else iter(())
            drafts = store_drafts(self._run.folder, name, subset, results)
            self._keep_thumbnails(subset, drafts)
            return drafts

        drafts = self._run.work.result(name, Drafts, compute)
        return replace(job, bundles=(*job.bundles, drafts.bundle(subset, name)))

    def _keep_thumbnails(self, subset: SubsetName, drafts: Drafts) -> None:
        if subset == "video":  # annotating does not stop to decode a clip again, so its drops wait for this
            keep_clip_thumbnails(self._run, self._job, {ANNOTATE: drops_of(self._annotation), **drafts.drops})
        else:
            keep_poster_thumbnails(self._run, self._job, drafts.drops, lambda: self._poster.image)

    @cached_property
    def _annotation(self) -> Annotation:
        return annotation_of(self._run, self._job)

    @property
    def _choice(self) -> HoldoutChoice:
        return HoldoutChoice.of(self._run.recipe.held_out, self._job.split, self._job.content)

    @cached_property
    def _poster(self) -> Poster:
        return Poster(poster_of(self._run, self._job), self._annotation, self._run.ocr())

    def _windows(self) -> Results:
        with open_source(self._job.source) as file:
            clip = Clip(file, clip_info(self._run, self._job))
            yield from cut_windows(clip, self._annotation, self._run.ocr(), self._run.settings.windows)

    def _insertion(self) -> Results:
        run, settings, mask = self._run, self._run.settings, None
        if settings.insertion.product_masks:
            run.check_model(BIREFNET)
            mask = product_mask(self._poster.image, run.models_folder())
        eraser = open_eraser(
            settings.insertion.eraser, run.editor() if settings.editor.url else None, settings.seed
        )
        return make_insertion(self._poster, eraser, settings.insertion, settings.language, mask)

    def _replacements(self) -> Results:
        run, settings = self._run, self._run.settings
        rng = np.random.default_rng(self._seed)
        replacement, fonts = self._choice.narrow(run.recipe.held_out, self._pairs, run.fonts())
        return make_replacements(
            self._poster,
            run.ocr(exact=True),
            fonts,
            replacement,
            settings.language,
            rng,
        )
