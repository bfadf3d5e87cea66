"""Making samples again from the dataset's own annotations: those that come back, and corrected pairs."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from rapidfuzz.distance import Levenshtein

from glyphmill.dataset.digests import digest
from glyphmill.inputs.opening import InputError
from glyphmill.lettering.second_reading import SecondReading
from glyphmill.posters.poster import Poster
from glyphmill.records.samples import SubsetName
from glyphmill.records.sources import REVIEW, Job
from glyphmill.records.trajectories import Annotation, Trajectory
from glyphmill.stages.annotate import poster_of
from glyphmill.stages.drafts import Drafts
from glyphmill.stages.failures import attempt
from glyphmill.stages.identify import identify
from glyphmill.stages.judge import judge
from glyphmill.stages.make import Maker
from glyphmill.stages.run import Run
from glyphmill.text import unspaced


def make_again(run: Run, job: Job, annotation: Annotation, subset: SubsetName) -> Job:
    """`job` with one bundle: the samples that it had before any verdict."""
    return judge(run, _made(_Remaker(run, job, annotation), run, job, subset))


def draw_again(run: Run, job: Job, annotation: Annotation, line: Trajectory, text: str, count: int) -> Job:
    """`job` with one bundle: up to `count` replacement pairs on `line`, whose true text is `text`."""
    return _made(_Redrawer(run, job, annotation, line, text, count), run, job, "replacement")


def _made(maker: Maker, run: Run, job: Job, subset: SubsetName) -> Job:
    found = identify(run, replace(job, bundles=()))

    def make() -> Job:
        if found.content != job.content:
            raise InputError("its content has changed, though its size and time have not")
        return maker.add_bundle(found, subset)

    return attempt(REVIEW, found, make)


class _Remaker(Maker):
    def __init__(self, run: Run, job: Job, annotation: Annotation) -> None:
        # The tables may be an earlier release's, so the results must not pass for this one's.
        super().__init__(run, job, digest(annotation.model_dump(mode="json")))
        self._annotation = annotation

    def _keep_thumbnails(self, subset: SubsetName, drafts: Drafts) -> None:
        """These drops do not become rows of `rejects`."""


class _Redrawer(_Remaker):
    """Sees one line, and the others only as places to keep clear of."""

    def __init__(
        self, run: Run, job: Job, annotation: Annotation, line: Trajectory, text: str, count: int
    ) -> None:
        others = [each.quads[0] for each in annotation.trajectories if each.track_id != line.track_id]
        corrected = line.model_copy(update={"text": text})
        super().__init__(run, job, Annotation(trajectories=[corrected], unread=[*others, *annotation.unread]))
        self._inputs += (count,)
        self._seed += [1, line.track_id]
        self._pairs = run.settings.replacement.model_copy(update={"pairs_per_poster": count})

    @cached_property
    def _poster(self) -> Poster:
        return CorrectedPoster(poster_of(self._run, self._job), self._annotation, self._run.ocr())


class CorrectedPoster(Poster):
    """Pairs are made only from lines that OCR reads as they are labelled, but here a reviewer's word counts.

    The ink of each character is still held to its text.
    """

    def second_reading(self, index: int) -> SecondReading:
        reading, text = super().second_reading(index), unspaced(self.lines[index].text)
        # Characters that OCR missed are spread evenly between those that it saw.
        known = {-1: 0.0, len(text): 1.0}
        for edit in Levenshtein.opcodes(unspaced(reading.text), text):
            if edit.tag in ("equal", "replace"):
                known.update(enumerate(reading.positions[edit.src_start : edit.src_end], edit.dest_start))
        places, positions = zip(*sorted(known.items()), strict=True)
        return SecondReading(text, np.interp(range(len(text)), places, positions))
