"""Poster cases, from insertion and replacement samples."""

from collections.abc import Iterable

import numpy as np

from glyphmill.dataset.samples import Sample
from glyphmill.evaluate.cases.selection import CaseKind
from glyphmill.evaluate.texts import language_of, line_tags
from glyphmill.geometry import Box
from glyphmill.media.images import encode_png
from glyphmill.records.benchmark import BenchmarkTask, Case, InsertionCase, ReplacementCase
from glyphmill.records.insertion import InsertionSample
from glyphmill.records.replacement import ReplacementSample

# The bounds of TextRefine's hard samples.
MANY_SPANS = 3
MANY_STROKES = 20


def poster_text(labels: InsertionSample | ReplacementSample) -> tuple[str, bool]:
    """All that is to be written, and whether any of it is vertical."""
    if isinstance(labels, ReplacementSample):
        return labels.new, labels.vertical
    vertical = any(span.attributes.direction == "vertical" for span in labels.spans)
    return "".join(span.text for span in labels.spans), vertical


def poster_kind(labels: InsertionSample | ReplacementSample) -> CaseKind:
    text, vertical = poster_text(labels)
    return CaseKind(language_of(text) == "Chinese", vertical)


def poster_case(sample: Sample, task: BenchmarkTask) -> tuple[Case, dict[str, bytes]]:
    """The case, and its files by path."""
    labels = sample.labels
    assert isinstance(labels, InsertionSample | ReplacementSample)
    paths = {name: f"{sample.subset}/{sample.key}.{name}.png" for name in ("source", "target", "mask")}
    common = {"origin": labels.source, "licence": labels.licence, "task": task, **paths}
    tags = line_tags(*poster_text(labels))
    case: Case
    if isinstance(labels, InsertionSample):
        wording = task.removeprefix("insertion_")
        boxes = [span.box for span in labels.spans]
        case = InsertionCase.model_validate(
            common
            | {
                "id": f"{sample.key}-{wording}",
                "prompt": getattr(labels.prompts, wording),
                "spans": [span.text for span in labels.spans],
                "existing_boxes": labels.existing_boxes,
                "existing_quads": labels.existing_quads,
                "tags": tags | {"spans": _band(len(boxes), MANY_SPANS)},
            }
        )
    else:
        boxes = [labels.box]
        case = ReplacementCase.model_validate(
            common
            | labels.model_dump(include={"new", "old", "line", "box", "quad"})
            | {
                "id": sample.key,
                "prompt": labels.prompts[0],
                "tags": tags | {"strokes": _band(labels.strokes, MANY_STROKES), "style": labels.style},
            }
        )
    files = {paths[name]: sample.files[f"{name}.png"] for name in ("source", "target")}
    return case, files | {paths["mask"]: _mask(boxes, labels.width, labels.height)}


def _band(count: int, bound: int) -> str:
    return f"over {bound}" if count > bound else f"up to {bound}"


def _mask(boxes: Iterable[Box], width: int, height: int) -> bytes:
    mask = np.zeros((height, width), np.uint8)
    for x1, y1, x2, y2 in boxes:
        mask[y1:y2, x1:x2] = 255
    return encode_png(mask)
