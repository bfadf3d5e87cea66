"""One window's frames, from which a pair is rendered, checked and encoded."""

import io
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import av
import numpy as np

from glyphmill.errors import Rejected
from glyphmill.geometry import Quad, as_quad, flatten
from glyphmill.glyphs.reference import MARGIN, quad_mask
from glyphmill.lettering import masks
from glyphmill.lettering.rewriting import Rewrite
from glyphmill.media.clips import Clip, encode_clip, encode_masks
from glyphmill.media.pasting import stored_frames
from glyphmill.media.regions import copy_of, write_region
from glyphmill.ocr import Ocr
from glyphmill.records.samples import Draft
from glyphmill.records.trajectories import FlatQuad, Trajectory
from glyphmill.records.video import VideoLabels
from glyphmill.video.editing.strip import LineStrip
from glyphmill.video.editing.track_edit import EditedRegion, TrackEdit
from glyphmill.video.pairs.checks import check_pair

MAX_COVERED = 0.03  # the share of the text's ink that may be behind something on a frame that counts as whole


class RenderedPair(NamedTuple):
    quads: list[FlatQuad]
    margin: int
    files: dict[str, bytes]


class Window:
    """`lines` are all the text of its source."""

    def __init__(self, draft: Draft[VideoLabels], lines: Sequence[Trajectory]) -> None:
        self.labels, self._mp4, self._lines = draft.labels, draft.files["mp4"], lines

    @property
    def clip(self) -> Clip:
        return Clip(io.BytesIO(self._mp4))

    @cached_property
    def places(self) -> list[tuple[Trajectory, dict[int, Quad]]]:
        """Each line of the source that shows here, and its quads by stored frame."""
        labels, found = self.labels, []
        corner, far_corner = np.reshape(labels.crop, (2, 2)).astype(np.float32)
        scale = np.array([labels.width, labels.height], np.float32) / (far_corner - corner)
        for line in self._lines:
            places = line.places
            shown = (
                (at, places[number]) for at, number in enumerate(labels.source_frames) if number in places
            )
            if quads := {at: (as_quad(quad) - corner) * scale for at, quad in shown}:
                found.append((line, quads))
        return found

    def strip(self, quads: Sequence[Quad], vertical: bool, spare: float) -> LineStrip:
        """Of the place that has these quads, one on every frame."""
        strip = LineStrip(dict(enumerate(quads)), vertical, spare)
        for number, frame in enumerate(self._frames):
            strip.look(number, frame)
        return strip

    def render(
        self, strip: LineStrip, rewrite: Rewrite, old: str | None, new: str | None, ocr: Ocr
    ) -> RenderedPair:
        """Raises Rejected if the pair fails a check."""
        edit, labels = TrackEdit(strip, rewrite), self.labels
        quads = [as_quad(flatten(edit.quad(number))) for number in range(labels.frame_count)]
        size, margin, edited = (labels.width, labels.height), MARGIN, []
        if not ((np.array(quads) > -MARGIN) & (np.array(quads) - MARGIN < size)).all():
            raise Rejected("not_whole", f"{new or old!r} would reach past the edge of the picture")
        for number, frame in enumerate(self._frames):
            region = edit.on(number, frame)
            if region is None or region.covered > MAX_COVERED:
                raise Rejected("not_whole", f"something is in front of {new or old!r} on frame {number}")
            edited.append(copy_of(frame))
            write_region(edited[-1], region.box, region.colours, region.changed)
            margin = max(margin, _reach(region, quads[number]))
        target = encode_clip(edited, labels.fps)
        stored = list(stored_frames(Clip(io.BytesIO(target))))
        check_pair(rewrite, quads, self._frames, stored, old, new, strip.vertical, ocr)
        mask = encode_masks((quad_mask([quad], size, margin) for quad in quads), labels.fps)
        files = {"source.mp4": self._source, "target.mp4": target, "mask.mp4": mask}
        return RenderedPair(list(map(flatten, quads)), margin, files)

    @cached_property
    def _frames(self) -> list[av.VideoFrame]:
        return list(stored_frames(self.clip))

    @cached_property
    def _source(self) -> bytes:
        """Encoded once more, as a target is, so that no model can tell the two by their compression."""
        return encode_clip(map(copy_of, self._frames), self.labels.fps)


def _reach(region: EditedRegion, quad: Quad) -> int:
    """How far from `quad` the picture changes. A colour sample is shared with the next pixels."""
    inside = masks.quad_mask(region.changed.shape, quad - np.array(region.box[:2], np.float32))
    return int(np.ceil(masks.distance_to(inside)[region.changed].max(initial=0))) + 2
