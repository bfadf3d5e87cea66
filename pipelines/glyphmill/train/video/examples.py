"""From a stored clip to what the model is shown and is to make."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike

from glyphmill.errors import Rejected, UsageError
from glyphmill.geometry import Image, as_quad
from glyphmill.glyphs.reference import GREY, MARGIN, draw_glyphs, glyph_reference
from glyphmill.records.video import VideoSample, WindowTrajectory
from glyphmill.records.video_pairs import VideoPairSample
from glyphmill.train.stream import DrawnSample
from glyphmill.train.video.settings import VideoSettings
from glyphmill.train.video.stored_clips import read_frames

# Source pixels over which stored colour smears past the ink. More would eat into the next line.
INK_SPREAD = 3


class Example(NamedTuple):
    """In a batch, each field has one more axis in front, and arrays are tensors."""

    frames: Any
    """V: (frames, height, width, 3), 8-bit RGB."""
    reference: Any
    """R, likewise."""
    mask: Any
    """M: (frames, height, width), 0 or 255."""
    quads: Any
    """(frames, 4, 2), in the pixels of `frames`."""
    vertical: Any
    text: Any
    caption: Any


def prepare_example(settings: VideoSettings, draw: DrawnSample) -> Example:
    """One of the sample's lines, on frames that all show it whole: on others, ink may escape the mask."""
    labels = draw.sample.labels
    assert isinstance(labels, VideoSample | VideoPairSample)
    choices = [
        (line, starts)
        for line in written_lines(labels)
        if (settings.overlays or not line.overlay)
        and _can_draw(line)
        and (starts := whole_starts(line.frames, settings.frames))
    ]
    if not choices:
        wanted = "line" if settings.overlays else "line of scene text"
        detail = f"no {wanted} is whole on {settings.frames} frames in a row and can be drawn"
        raise Rejected("no_usable_line", detail)
    line, starts = choices[draw.random.integers(len(choices))]
    start = starts[draw.random.integers(len(starts))]
    own = (labels.width, labels.height)
    size = settings.size_for(*own)
    # Beyond its mask a pair's source is its target, so the reference is made of the target alone.
    name, spread = (
        ("target.mp4", labels.margin) if isinstance(labels, VideoPairSample) else ("mp4", INK_SPREAD)
    )
    frames = read_frames(draw.sample.files[name], start, settings.frames, size)
    places = dict(zip(line.frames, line.quads, strict=True))
    quads = {n: places[start + n] for n in range(settings.frames)}
    reference, mask = condition(frames, own, line.text, quads, line.vertical, settings.reference, spread)
    resized = np.stack([as_quad(quad) for quad in quads.values()]) * np.divide(size, own, dtype=np.float32)
    return Example(frames, reference, mask, resized, line.vertical, line.text, labels.caption or "")


def written_lines(labels: VideoSample | VideoPairSample) -> list[WindowTrajectory]:
    """Those that the model may be asked to write. A removal's has no text."""
    if isinstance(labels, VideoSample):
        return labels.trajectories
    place = labels.model_dump(include={"vertical", "frames", "quads"})
    return [WindowTrajectory(track_id=0, text=labels.new or "", confidence=1, overlay=False, **place)]


def collate(examples: list[Example]) -> Example:
    """As torch's own, but the usual batch of one clip is not copied, which would take a sixth of the time."""

    def join(values: tuple[Any, ...]) -> Any:
        if len(values) == 1 and isinstance(values[0], np.ndarray):
            return torch.from_numpy(values[0])[None]
        return torch.utils.data.default_collate(list(values))

    return Example(*map(join, zip(*examples, strict=True)))


def condition(
    frames: Image,
    source_size: tuple[int, int],
    text: str,
    quads: Mapping[int, ArrayLike],
    vertical: bool,
    has_glyphs: bool,
    spread: int = INK_SPREAD,
) -> tuple[Image, Image]:
    """R and M for resized `frames`. `quads`, by frame, are in the pixels of the source."""
    scale = np.divide(frames.shape[2:0:-1], source_size, dtype=np.float32)
    resized = {number: as_quad(quad) * scale for number, quad in quads.items()}
    margin = max(MARGIN, math.ceil(spread * scale.max()))
    reference, mask = glyph_reference(frames, text, resized, vertical, margin)
    if not has_glyphs:
        reference[mask > 0] = GREY
    return reference, mask


def whole_starts(frames: list[int], count: int) -> list[int]:
    """The first frames of all stretches of `count` in a row.

    >>> whole_starts([0, 1, 2, 3, 7, 8, 9], 3)
    [0, 1, 7]
    """
    frames = sorted(frames)
    return [
        first for first, last in zip(frames, frames[count - 1 :], strict=False) if last - first == count - 1
    ]


def _can_draw(line: WindowTrajectory) -> bool:
    try:
        draw_glyphs(line.text, line.vertical)
    except UsageError:
        return False
    return True
