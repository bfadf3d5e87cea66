"""A sample as `static/viewer.js` takes it: the stored media as they are, and the places to look at."""

from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any

import cv2
import numpy as np

from glyphmill.dataset.samples import Sample
from glyphmill.errors import UsageError
from glyphmill.geometry import as_quad, box_quad, flatten, quad_size
from glyphmill.glyphs.reference import GREY, MARGIN, draw_glyphs
from glyphmill.media.images import encode_png
from glyphmill.records.samples import SubsetName
from glyphmill.records.subsets import InsertionSample, ReplacementSample, SampleLabels, VideoSample
from glyphmill.records.video import WindowTrajectory
from glyphmill.report.web_font import embeddable_font

Json = dict[str, Any]
GLYPH_DETAIL = 2  # pixels of G for each of the clip. More is sharper in the zoom, and shimmers in the whole.
# A wrong text is corrected, not rejected.
REASONS: dict[SubsetName, dict[str, str]] = {
    "video": {
        "quad_off_text": "Quad is off",
        "illegible": "Illegible",
        "text_hidden": "Covered or cut",
        "scene_cut": "Scene cut",
        "not_text": "Not text",
    },
    "insertion": {
        "leftover_text": "Text remains",
        "bad_fill": "Smeared fill",
        "erased_too_much": "More was erased",
        "wrong_prompt": "Wrong prompt",
        "not_text": "Not text",
    },
    "replacement": {
        "old_character_remains": "Old one remains",
        "wrong_glyph": "Wrong glyph",
        "bad_fill": "Smeared fill",
        "neighbour_damaged": "Neighbour hurt",
        "style_mismatch": "Does not blend",
    },
}


def sample_scene(sample: Sample) -> Json:
    labels = sample.labels
    if isinstance(labels, VideoSample):
        scene = _clip(labels, sample.files["mp4"])
    else:
        scene = _insertion(labels) if isinstance(labels, InsertionSample) else _replacement(labels)
        names = ("source", "target")
        scene["media"] = [{"type": "image/png", "data": sample.files[f"{name}.png"]} for name in names]
        scene["panes"] = [{"title": n.title(), "medium": i, "outlines": True} for i, n in enumerate(names)]
    scene |= {
        "key": sample.key,
        "width": labels.width,
        "height": labels.height,
        "badges": [sample.subset, labels.split, PurePosixPath(labels.source).name],
        "least_sure": _least_sure(labels),
        "facts": [*scene["facts"], ("Source", labels.source), ("Size", f"{labels.width}×{labels.height}")],
        "reasons": list(REASONS[sample.subset].items()),
    }
    return with_font(scene, labels.model_dump_json())


def with_font(scene: Json, text: str) -> Json:
    """With the Chinese characters of `text`, for a browser whose machine has no font for them."""
    return scene | {"font": embeddable_font(text)}


def quads_by_frame(frames: Sequence[int], quads: Sequence[list[float]]) -> list[list[float] | None]:
    places = dict(zip(frames, quads, strict=True))
    return [places.get(frame) for frame in range(max(frames) + 1)]


def _least_sure(labels: SampleLabels) -> int:
    """The mark that put the sample where it is in the least confident order."""
    if isinstance(labels, ReplacementSample):
        return 1
    lines = labels.trajectories if isinstance(labels, VideoSample) else labels.spans
    return int(np.argmin([line.confidence for line in lines]))


def _clip(labels: VideoSample, data: bytes) -> Json:
    where = f"{labels.frame_count} at {labels.fps:.4g} fps, from frame {labels.first_frame} of the source"
    return {
        "fps": labels.fps,
        "frames": labels.frame_count,
        "media": [{"type": "video/mp4", "data": data}],
        "panes": [
            {"title": "Clip and quads", "medium": 0, "outlines": True},
            {"title": "Glyph reference", "medium": 0, "glyphs": True},
        ],
        "mask": {"colour": f"rgb({GREY} {GREY} {GREY})", "margin": MARGIN},
        "marks": [_trajectory(line) for line in labels.trajectories],
        "facts": [*([("Caption", labels.caption)] if labels.caption else []), ("Frames", where)],
    }


def _trajectory(line: WindowTrajectory) -> Json:
    quads = quads_by_frame(line.frames, line.quads)
    notes = [f"confidence {line.confidence:.3f}", *(["overlay"] if line.overlay else [])]
    try:
        glyphs = _glyphs(line, quads)
    except UsageError:
        glyphs = None
        notes.append("the reference font cannot draw it")
    mark = {"track_id": line.track_id, "text": line.text, "quads": quads, "about": " · ".join(notes)}
    return mark | {"glyphs": glyphs, "strip": 0, "vertical": line.vertical}


def _glyphs(line: WindowTrajectory, quads: Sequence[list[float] | None]) -> Json:
    """The reference's G, and its warp onto each quad. The browser pastes it, so no frame is decoded here."""
    size = np.ceil(GLYPH_DETAIL * np.array(quad_size(as_quad(line.quads[0])))).astype(int).clip(1).tolist()
    picture = cv2.resize(draw_glyphs(line.text, line.vertical), size, interpolation=cv2.INTER_AREA)
    matrices = [quad and _css_matrix(box_quad((0, 0, size[0], size[1])), quad) for quad in quads]
    return {"data": encode_png(picture), "matrices": matrices}


def _css_matrix(corners: np.ndarray, quad: list[float]) -> list[float]:
    matrix = np.eye(4)
    matrix[np.ix_([0, 1, 3], [0, 1, 3])] = cv2.getPerspectiveTransform(corners, as_quad(quad))
    return matrix.T.ravel().tolist()


def _insertion(labels: InsertionSample) -> Json:
    marks = [
        {
            "track_id": span.track_id,
            "text": span.text,
            "quads": [span.quad],
            "about": f"confidence {span.confidence:.3f}",
            "strip": 1,
            "vertical": span.attributes.direction == "vertical",
        }
        for span in labels.spans
    ]
    prompts = [("Simple prompt", labels.prompts.simple), ("Descriptive prompt", labels.prompts.descriptive)]
    return {"marks": marks, "facts": [*prompts, ("Eraser, judge", f"{labels.eraser}, {labels.judged_by}")]}


def _replacement(labels: ReplacementSample) -> Json:
    score = "" if labels.glyph_score is None else f" · glyph score {labels.glyph_score:.2f}"
    edit = {
        "text": f"{labels.old} → {labels.new}",
        "quads": [flatten(box_quad(labels.box))],
        "about": f"{labels.strokes} strokes{score}",
    }
    line = {
        "track_id": labels.track_id,
        "text": labels.line,
        "quads": [labels.line_quad],
        "about": f"in the source · confidence {labels.confidence:.3f}",
        "strip": 0,
        "vertical": labels.vertical,
    }
    style = "the line set again" if labels.style == "reset" else "in place"
    facts = [("Prompts", "\n".join(labels.prompts)), ("Font", f"{labels.font}, {style}")]
    return {"marks": [edit, line], "facts": facts}
