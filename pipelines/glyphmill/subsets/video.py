"""`video`: windows of a clip, with the trajectories of their text."""

from collections.abc import Iterator, Mapping

from glyphmill.geometry import Image
from glyphmill.records.base import Drop
from glyphmill.records.manifest import Recipe
from glyphmill.records.samples import Draft
from glyphmill.records.trajectories import FlatQuad, Trajectory
from glyphmill.records.video import VideoLabels, VideoSample
from glyphmill.subsets.base import Files, Json, LabelledLine, SampleSummary, with_correction
from glyphmill.subsets.clip_samples import ClipSubset
from glyphmill.subsets.context import Resources, SourceMedia
from glyphmill.subsets.video_previews import frame_views, window_scene

REJECT_REASONS = {
    "quad_off_text": "Quad is off",
    "illegible": "Illegible",
    "text_hidden": "Covered or cut",
    "scene_cut": "Scene cut",
    "not_text": "Not text",
}


class VideoSubset(ClipSubset[VideoLabels]):
    name = "video"
    key_prefix = "v"
    labels_type = VideoLabels
    sample_type = VideoSample
    depends_on = ("windows.",)
    stage_title = "Cutting video windows"
    colour = "#8a63d2"
    reject_reasons = REJECT_REASONS

    def make(self, run: Resources, source: SourceMedia) -> Iterator[Draft[VideoLabels] | Drop]:
        return iter(source.windows)

    def file_names(self, recipe: Recipe) -> tuple[str, ...]:
        return ("mp4",)

    def lines(self, labels: VideoLabels) -> list[LabelledLine]:
        return [LabelledLine(e.track_id, e.text, e.confidence, e.ocr_text) for e in labels.trajectories]

    def footage(self, labels: VideoLabels, files: Files) -> bytes:
        return files["mp4"]

    def places(self, labels: VideoLabels, track_id: int) -> dict[int, FlatQuad]:
        line = next(each for each in labels.trajectories if each.track_id == track_id)
        return self.in_source(labels, line.frames, line.quads)

    def relabel(self, labels: VideoLabels, texts: Mapping[int, str], lines: list[Trajectory]) -> VideoLabels:
        trajectories = [with_correction(each, texts) for each in labels.trajectories]
        return labels.model_copy(update={"trajectories": trajectories})

    def views(self, labels: VideoLabels, files: Files, side: int) -> dict[str, Image]:
        return frame_views(labels, files["mp4"], (side, side))

    def summary(self, labels: VideoLabels) -> SampleSummary:
        return SampleSummary(labels.caption)

    def scene(self, labels: VideoLabels, files: Files) -> Json:
        return window_scene(labels, files["mp4"])
