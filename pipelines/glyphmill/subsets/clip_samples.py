"""What subsets share whose samples are windows of a clip."""

import io
from abc import abstractmethod
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from glyphmill.geometry import Image, as_quad, flatten
from glyphmill.media.clips import Clip
from glyphmill.records.base import Drop
from glyphmill.records.samples import Draft
from glyphmill.records.sources import Job
from glyphmill.records.trajectories import FlatQuad
from glyphmill.records.video import WindowLabels
from glyphmill.subsets.base import Files, Subset
from glyphmill.subsets.context import Resources
from glyphmill.vlm.captions import caption_clip, gives_away

Labels = TypeVar("Labels", bound=WindowLabels)


class ClipSubset(Subset[Labels]):
    source_kind = "clip"
    uses_vlm = True
    gallery_size = 2

    @abstractmethod
    def footage(self, labels: Labels, files: Files) -> bytes:
        """The untouched clip, which the caption describes."""

    def texts(self, labels: Labels) -> list[str]:
        """What a caption must not give away."""
        return [line.text for line in self.lines(labels)]

    def needs_judging(self, run: Resources, job: Job) -> bool:
        return super().needs_judging(run, job) or bool(job.source.given.caption)

    def judge(self, run: Resources, job: Job, draft: Draft[Labels]) -> Draft[Labels] | Drop:
        return Draft(self.recaption(run, job, draft.labels, draft.files, may_ask=True), draft.files)

    def recaption(self, run: Resources, job: Job, labels: Labels, files: Files, may_ask: bool) -> Labels:
        """The input manifest's caption comes first, then the clip's own, unless they give its text away."""
        texts, known = self.texts(labels), (job.source.given.caption, labels.caption)
        caption = next((each for each in known if each and not gives_away(each, texts)), None)
        if caption is None and may_ask and run.settings.vlm.url:
            caption = caption_clip(run.vlm(), self.footage(labels, files), texts)
        return labels.model_copy(update={"caption": caption})

    def media_fault(self, labels: Labels, files: Files) -> str | None:
        for info in (Clip(io.BytesIO(each)).info for each in files.values()):
            if info.frame_count != labels.frame_count:
                return f"has {info.frame_count} frames, not {labels.frame_count}"
            if (info.width, info.height) != (labels.width, labels.height):
                return "is not of the size that its labels give"
        return None

    def identity(self, labels: Labels, files: Files) -> Sequence[object]:
        return labels.source_frames, labels.crop, labels.width, labels.height

    def in_source(
        self, labels: Labels, frames: Sequence[int], quads: Sequence[FlatQuad]
    ) -> dict[int, FlatQuad]:
        """The first, the middle and the last of the quads, by the source's frames and in its pixels."""
        corner, far_corner = np.reshape(labels.crop, (2, 2))
        scale = (far_corner - corner) / (labels.width, labels.height)
        return {
            labels.source_frames[frames[at]]: flatten(as_quad(quads[at]) * scale + corner)
            for at in (0, len(frames) // 2, -1)
        }


def frame_of(mp4: bytes, number: int) -> Image:
    return next(Clip(io.BytesIO(mp4)).frames(number)).rgb
