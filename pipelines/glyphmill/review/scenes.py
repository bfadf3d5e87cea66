"""A sample as `static/viewer.js` takes it: the stored media as they are, and the places to look at."""

from pathlib import PurePosixPath

from glyphmill.dataset.samples import Sample
from glyphmill.report.web_font import embeddable_font
from glyphmill.subsets.base import Json


def sample_scene(sample: Sample) -> Json:
    labels, subset = sample.labels, sample.definition
    scene = subset.scene(labels, sample.files)
    scene |= {
        "key": sample.key,
        "width": labels.width,
        "height": labels.height,
        "badges": [sample.subset, labels.split, PurePosixPath(labels.source).name],
        "least_sure": _least_sure(sample, scene["marks"]),
        "facts": [*scene["facts"], ("Source", labels.source), ("Size", f"{labels.width}×{labels.height}")],
        "reasons": list(subset.reject_reasons.items()),
    }
    return with_font(scene, labels.model_dump_json())


def with_font(scene: Json, text: str) -> Json:
    """With the Chinese characters of `text`, for a browser whose machine has no font for them."""
    return scene | {"font": embeddable_font(text)}


def _least_sure(sample: Sample, marks: list[Json]) -> int:
    """The mark that put the sample where it is in the least confident order."""
    confidences = {line.track_id: line.confidence for line in sample.lines}
    named = {at: confidences[mark["track_id"]] for at, mark in enumerate(marks) if "track_id" in mark}
    return min(named, key=named.__getitem__, default=0)
