"""Video cases, with their masks and glyph references."""

import io
import math
from typing import Any

import numpy as np

from glyphmill.dataset.samples import Sample
from glyphmill.evaluate.texts import language_of
from glyphmill.geometry import Image, as_quad, flatten, grow, shared_area
from glyphmill.glyphs.reference import MARGIN, draw_glyphs, glyph_reference, quad_mask
from glyphmill.media.clips import Clip, encode_clip, encode_masks
from glyphmill.quoting import quote
from glyphmill.records.benchmark import Edit, VideoCase, quads_on
from glyphmill.records.video import VideoSample
from glyphmill.records.video_pairs import VideoPairSample
from glyphmill.video.surfaces import find_surface
from glyphmill.video.windows.framing import TRAINING_SIZE

REFERENCE_QUALITY = 10  # x264's CRF. Higher is smaller, and blurs the strokes that a model is to follow.
TASK_OF: dict[str, Any] = {"replace": "video_replacement", "add": "video_addition", "remove": "video_removal"}


def margin_for(width: int, height: int) -> int:
    """The margin that is still MARGIN pixels once the clip is resized for a model."""
    reduction = np.divide(sorted((width, height)), sorted(TRAINING_SIZE)).max()
    return max(math.ceil(MARGIN * reduction - 0.1), MARGIN)


def group_edits(edits: list[Edit], margin: int, most: int) -> list[list[Edit]]:
    """The edits of one clip, shared among cases so that no mask covers another edit's text."""
    groups: list[list[Edit]] = []
    for edit in edits:
        for group in groups:
            if len(group) < most and not any(_collide(edit, other, margin) for other in group):
                group.append(edit)
                break
        else:
            groups.append([edit])
    return groups


def video_cases(sample: Sample, groups: list[list[Edit]]) -> tuple[list[VideoCase], dict[str, bytes]]:
    """A case for each group of edits, and their files by path."""
    labels = sample.labels
    assert isinstance(labels, VideoSample | VideoPairSample)
    source, margin = f"video/{sample.key}.source.mp4", margin_for(labels.width, labels.height)
    if isinstance(labels, VideoPairSample):
        target, margin = f"video/{sample.key}.target.mp4", max(margin, labels.margin)
        files = {source: sample.files["source.mp4"], target: sample.files["target.mp4"]}
    else:
        target, files = None, {source: sample.files["mp4"]}
    frames, size = (
        [each.rgb for each in Clip(io.BytesIO(files[source])).frames()],
        (labels.width, labels.height),
    )
    cases = []
    for number, edits in enumerate(groups):
        verb = "add" if edits[0].old is None else "replace" if edits[0].text else "remove"
        name = f"{sample.key}-{verb}{number}"
        paths = {kind: f"video/{name}.{kind}.mp4" for kind in ("mask", "reference")}
        masks = (quad_mask(quads_on(edits, n), size, margin) for n in range(len(frames)))
        reference = (_with_glyphs(frame, n, edits, margin) for n, frame in enumerate(frames))
        files[paths["mask"]] = encode_masks(masks, labels.fps)
        files[paths["reference"]] = encode_clip(reference, labels.fps, REFERENCE_QUALITY, "superfast")
        case = VideoCase(
            id=name,
            task=TASK_OF[verb],
            source=source,
            prompt=" ".join([*map(_instruction, edits), "Keep everything else as it is."]),
            origin=labels.source,
            licence=labels.licence,
            edits=edits,
            margin=margin,
            caption=labels.caption,
            mask=paths["mask"],
            reference=paths["reference"],
            target=target,
        )
        cases.append(case)
    return cases, files


def addition_case(sample: Sample, offers: list[tuple[str, bool]]) -> tuple[list[VideoCase], dict[str, bytes]]:
    """The case of the first text, vertical or not, that the clip has a surface for. There may be none."""
    for text, vertical in offers:
        height, width = draw_glyphs(text, vertical).shape
        if (found := find_surface(Clip(io.BytesIO(sample.files["mp4"])), width / height)) is not None:
            quads = list(map(flatten, found))
            edit = Edit(text=text, vertical=vertical, frames=list(range(len(quads))), quads=quads)
            return video_cases(sample, [[edit]])
    return [], {}


def _with_glyphs(frame: Image, number: int, edits: list[Edit], margin: int) -> Image:
    frames = frame[None].copy()
    for edit in edits:
        for quad in quads_on([edit], number):
            glyph_reference(frames, edit.text, {0: quad}, edit.vertical, margin, in_place=True)
    return frames[0]


def _collide(first: Edit, second: Edit, margin: int) -> bool:
    return any(
        shared_area(grow(as_quad(quad), 2 * margin, 2 * margin), as_quad(other))
        for number, quad in zip(first.frames, first.quads, strict=True)
        for other in quads_on([second], number)
    )


def _instruction(edit: Edit) -> str:
    if edit.old and not edit.text:
        return f"Remove the text {quote(edit.old, 'en')}."
    if edit.old is not None:
        return f"Replace the text {quote(edit.old, 'en')} with {quote(edit.text, 'en')}."
    direction = "vertical " if edit.vertical else ""
    return f"Add the {direction}{language_of(edit.text)} text {quote(edit.text, 'en')} on a blank surface."
