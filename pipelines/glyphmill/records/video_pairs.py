"""The labels of a `video_pairs` sample."""

from typing import Literal

from glyphmill.records.prompts import Wording
from glyphmill.records.samples import Origin
from glyphmill.records.trajectories import FlatQuad
from glyphmill.records.video import WindowLabels

PairTask = Literal["replace", "remove", "add"]


class VideoPairLabels(WindowLabels):
    task: PairTask
    old: str | None
    """The text in the source clip; null for `add`."""
    new: str | None
    """The text in the target clip; null for `remove`."""
    real: Literal["source", "target"]
    """The clip that is the untouched footage. It is `source` as stored, and `target` once reversed."""
    vertical: bool
    """Upright characters that run from top to bottom."""
    frames: list[int]
    """The stored frames on which the whole text is visible, from 0."""
    quads: list[FlatQuad]
    """One for each of `frames`, around both texts: four corners, clockwise from the text's own top left."""
    margin: int
    """Pixels of mask around the quads. Outside the mask, the clips were equal before encoding."""
    font: str | None
    """The id of the face of the text that was set; null if none was."""
    prompts: tuple[str, str]
    """A short and a full prompt for the same edit."""
    wording: Wording
    track_id: int | None
    """The real line's id in `annotations`; null on a blank surface."""
    confidence: float | None
    """How surely the real line was read."""
    ocr_text: str | None = None
    """What OCR had read, if a reviewer has corrected the real line. Otherwise null: it is model-labelled."""
    judged_by: str = "measured"
    """Or the VLM that has also accepted a removal."""

    @property
    def real_text(self) -> str | None:
        return self.old if self.real == "source" else self.new


class VideoPairSample(VideoPairLabels, Origin):
    """The JSON of a `video_pairs` sample."""
