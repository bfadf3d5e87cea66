"""Each subset's labels, and its whole `KEY.json`."""

from glyphmill.records.insertion import InsertionLabels
from glyphmill.records.manifest import Recipe
from glyphmill.records.replacement import ReplacementLabels
from glyphmill.records.samples import Origin, SubsetName
from glyphmill.records.video import VideoLabels


class VideoSample(VideoLabels, Origin):
    """The JSON of a `video` sample."""


class InsertionSample(InsertionLabels, Origin):
    """The JSON of an `insertion` sample."""


class ReplacementSample(ReplacementLabels, Origin):
    """The JSON of a `replacement` sample."""


SampleLabels = VideoSample | InsertionSample | ReplacementSample
SAMPLE_TYPES: dict[SubsetName, type[SampleLabels]] = {
    "video": VideoSample,
    "insertion": InsertionSample,
    "replacement": ReplacementSample,
}


def media_files(subset: SubsetName, recipe: Recipe) -> tuple[str, ...]:
    """What follows the key in the names of a sample's files, `json` aside."""
    if subset == "video":
        return ("mp4",)
    has_mask = subset == "insertion" and recipe.settings.get("insertion.product_masks")
    return ("mask.png", "source.png", "target.png") if has_mask else ("source.png", "target.png")
