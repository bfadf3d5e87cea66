"""`video`: windows of a clip, with the trajectories of their text."""

import io
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from glyphmill.geometry import Image, as_quad, flatten
from glyphmill.media.clips import Clip
from glyphmill.records.base import Drop
from glyphmill.records.manifest import Recipe
from glyphmill.records.samples import Draft
from glyphmill.records.sources import Job
from glyphmill.records.trajectories import FlatQuad, Trajectory
from glyphmill.records.video import VideoLabels, VideoSample
from glyphmill.subsets.base import Files, Json, LabelledLine, SampleSummary, Subset, with_correction
from glyphmill.subsets.context import Resources, SourceMedia
from glyphmill.subsets.video_previews import frame_views, window_scene
from glyphmill.video.windows import cut_windows
from glyphmill.vlm.captions import caption_clip, gives_away

REJECT_REASONS = {
    "quad_off_text": "Quad is off",
    "illegible": "Illegible",
    "text_hidden": "Covered or cut",
    "scene_cut": "Scene cut",
    "not_text": "Not text",
}


class VideoSubset(Subset[VideoLabels]):
    name = "video"
    key_prefix = "v"
    source_kind = "clip"
    labels_type = VideoLabels
    sample_type = VideoSample
    depends_on = ("windows.",)
    uses_vlm = True
    stage_title = "Cutting video windows"
    colour = "#8a63d2"
    gallery_size = 2
    reject_reasons = REJECT_REASONS

    def make(self, run: Resources, source: SourceMedia) -> Iterator[Draft[VideoLabels] | Drop]:
        if source.annotation.trajectories:
            with source.open_clip() as clip:
                yield from cut_windows(clip, source.annotation, run.ocr(), run.settings.windows)

    def needs_judging(self, run: Resources, job: Job) -> bool:
        return super().needs_judging(run, job) or bool(job.source.given.caption)

    def judge(self, run: Resources, job: Job, draft: Draft[VideoLabels]) -> Draft[VideoLabels]:
        return Draft(self.recaption(run, job, draft.labels, draft.files, may_ask=True), draft.files)

    def file_names(self, recipe: Recipe) -> tuple[str, ...]:
        return ("mp4",)

    def lines(self, labels: VideoLabels) -> list[LabelledLine]:
        return [LabelledLine(e.track_id, e.text, e.confidence, e.ocr_text) for e in labels.trajectories]

    def media_fault(self, labels: VideoLabels, files: Files) -> str | None:
        info = Clip(io.BytesIO(files["mp4"])).info
        if info.frame_count != labels.frame_count:
            return f"has {info.frame_count} frames, not {labels.frame_count}"
        if (info.width, info.height) != (labels.width, labels.height):
            return "is not of the size that its labels give"
        return None

    def identity(self, labels: VideoLabels, files: Files) -> Sequence[object]:
        return labels.source_frames, labels.crop, labels.width, labels.height

    def places(self, labels: VideoLabels, track_id: int) -> dict[int, FlatQuad]:
        line = next(each for each in labels.trajectories if each.track_id == track_id)
        corner, far_corner = np.reshape(labels.crop, (2, 2))
        scale = (far_corner - corner) / (labels.width, labels.height)
        return {
            labels.source_frames[line.frames[at]]: flatten(as_quad(line.quads[at]) * scale + corner)
            for at in (0, len(line.frames) // 2, -1)
        }

    def relabel(self, labels: VideoLabels, texts: Mapping[int, str], lines: list[Trajectory]) -> VideoLabels:
        trajectories = [with_correction(each, texts) for each in labels.trajectories]
        return labels.model_copy(update={"trajectories": trajectories})

    def recaption(
        self, run: Resources, job: Job, labels: VideoLabels, files: Files, may_ask: bool
    ) -> VideoLabels:
        """The input manifest's caption comes first, then the clip's own, unless they give its text away."""
        texts = [each.text for each in labels.trajectories]
        known = (job.source.given.caption, labels.caption)
        caption = next((each for each in known if each and not gives_away(each, texts)), None)
        if caption is None and may_ask and run.settings.vlm.url:
            caption = caption_clip(run.vlm(), files["mp4"], texts)
        return labels.model_copy(update={"caption": caption})

    def views(self, labels: VideoLabels, files: Files, side: int) -> dict[str, Image]:
        return frame_views(labels, files["mp4"], (side, side))

    def summary(self, labels: VideoLabels) -> SampleSummary:
        return SampleSummary(labels.caption)

    def scene(self, labels: VideoLabels, files: Files) -> Json:
        return window_scene(labels, files["mp4"])
