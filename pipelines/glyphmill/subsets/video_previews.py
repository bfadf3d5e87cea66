"""A window as the report shows it, and as the spot check plays it."""

import io
from collections.abc import Sequence

import cv2
import numpy as np

from glyphmill.errors import UsageError
from glyphmill.geometry import Image, as_quad, box_quad, quad_size
from glyphmill.glyphs.reference import GREY, MARGIN, draw_glyphs
from glyphmill.media.containers import decode, open_container, picture_stream
from glyphmill.media.images import encode_png
from glyphmill.media.previews import Size, view
from glyphmill.records.video import VideoLabels, WindowLabels, WindowTrajectory
from glyphmill.subsets.base import Json

GLYPH_DETAIL = 2  # pixels of G for each of the clip. More is sharper in the zoom, and shimmers in the whole.


def frame_views(labels: VideoLabels, mp4: bytes, size: Size) -> dict[str, Image]:
    """The first frame, the last and one midway."""
    with open_container(io.BytesIO(mp4)) as container:
        # Leaving out B-frames more than halves the time, and the first and the last frame never are such.
        picture_stream(container).codec_context.skip_frame = "BIDIR"
        frames = {round(frame.time * labels.fps): frame for frame in decode(container)}
    views = {}
    for wanted in (0, labels.frame_count // 2, labels.frame_count - 1):
        number = min(frames, key=lambda each: abs(each - wanted))
        lines = (line for line in labels.trajectories if number in line.frames)
        quads = [as_quad(line.quads[line.frames.index(number)]) for line in lines]
        picture = np.asarray(frames[number].to_ndarray(format="rgb24"), np.uint8)
        views[f"frame {number}"] = view(picture, size, quads=quads)
    return views


def window_scene(labels: VideoLabels, data: bytes) -> Json:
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
        "facts": window_facts(labels),
    }


def window_facts(labels: WindowLabels) -> list[tuple[str, str]]:
    where = f"{labels.frame_count} at {labels.fps:.4g} fps, from frame {labels.first_frame} of the source"
    return [*([("Caption", labels.caption)] if labels.caption else []), ("Frames", where)]


def quads_by_frame(frames: Sequence[int], quads: Sequence[list[float]]) -> list[list[float] | None]:
    places = dict(zip(frames, quads, strict=True))
    return [places.get(frame) for frame in range(max(frames) + 1)]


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
