"""The labels of a `video` sample."""

from glyphmill.records.base import Record
from glyphmill.records.samples import Origin
from glyphmill.records.trajectories import FlatQuad


class WindowTrajectory(Record):
    """A trajectory in the frame numbers and pixels of the stored clip."""

    track_id: int
    """Its id in `annotations`."""
    text: str
    confidence: float
    """From 0 to 1: how far the text can be trusted to be exact."""
    vertical: bool
    """Upright characters that run from top to bottom."""
    overlay: bool
    """A subtitle or logo laid over the clip, not scene text."""
    frames: list[int]
    """The stored frames on which the whole text is visible, from 0."""
    quads: list[FlatQuad]
    """One for each of `frames`: four corners, clockwise from the text's own top left."""
    ocr_text: str | None = None
    """What OCR had read, if a reviewer has corrected `text`. Otherwise null: the text is model-labelled."""


class WindowLabels(Record):
    first_frame: int
    """The source's frame at which the window starts."""
    frame_count: int
    """33 to 49, and one more than a multiple of 4."""
    fps: float
    width: int
    height: int
    source_frames: list[int]
    """The source's number for each stored frame. They are consecutive unless the footage is fast."""
    crop: tuple[float, float, float, float]
    """The part of the source's picture that is stored, as x1, y1, x2, y2 in the source's pixels."""
    caption: str | None = None
    """What the clip shows, in a VLM's words."""


class VideoLabels(WindowLabels):
    trajectories: list[WindowTrajectory]
    """The lines that are whole, legible and read alike on every frame. Other text may be in the picture."""


class VideoSample(VideoLabels, Origin):
    """The JSON of a `video` sample."""
