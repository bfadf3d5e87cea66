"""All the edits of one clip: one pass fuses and rewrites their strips, and a second changes its frames."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial

import av
import numpy as np

from glyphmill.errors import Rejected
from glyphmill.geometry import Quad
from glyphmill.glyphs.fonts import FontSet
from glyphmill.lettering.rewriting import room_needed
from glyphmill.media.clips import Clip
from glyphmill.media.pasting import stored_frames
from glyphmill.media.regions import as_stored, copy_of, write_region
from glyphmill.ocr import Ocr
from glyphmill.records.benchmark import Edit
from glyphmill.records.trajectories import FlatQuad, Trajectory
from glyphmill.video.editing.strip import LineStrip
from glyphmill.video.editing.track_edit import TrackEdit

Places = Mapping[int, FlatQuad]  # by frame, in a player's pixels


def typeset_clip(
    clip: Clip,
    edits: Sequence[Edit],
    lines: Sequence[Trajectory],
    ocr: Ocr,
    fonts: FontSet,
    margin: int | None = None,
) -> Iterator[av.VideoFrame]:
    """The clip's frames, as it stores them, after the edits. Raises Rejected if one cannot be done well.

    `lines` are the clip's text, where it is known. With a `margin`, nothing changes further than that
    from the edits' quads. Otherwise a new text may take the room that its sign has.
    """
    check_frames(edits, clip)
    stored = partial(_stored_places, clip, next(stored_frames(clip)))
    strips = [
        LineStrip(
            stored(edit.places), edit.vertical, 0 if margin is not None else room_needed(edit.old, edit.text)
        )
        for edit in edits
    ]
    others = [*(stored(line.places) for line in lines), *(strip.quads for strip in strips)]
    planned: dict[int, TrackEdit] = {}
    for number, frame in enumerate(stored_frames(clip, max(max(edit.frames) for edit in edits) + 1)):
        for index, (edit, strip) in enumerate(zip(edits, strips, strict=True)):
            strip.look(number, frame)
            if number == max(strip.wanted):  # at once, so that its looks are let go
                with _naming(edit):
                    rewriter = strip.rewriter(edit.old, others, ocr, fonts, confined=margin is not None)
                    overlay = any(line.overlay and line.places == edit.places for line in lines)
                    rewrite = rewriter.rewrite(edit.text, strip.softness)
                    planned[index] = TrackEdit(strip, rewrite, margin, overlay)
    for number, frame in enumerate(stored_frames(clip)):
        edited = frame
        for index, edit in enumerate(edits):
            # Each is fitted to the untouched frame, as its strip shows the other lines as they were.
            with _naming(edit):
                region = planned[index].on(number, frame)
            if region:
                edited = copy_of(frame) if edited is frame else edited
                write_region(edited, region.box, region.colours, region.changed)
        yield edited


def check_frames(edits: Sequence[Edit], clip: Clip) -> None:
    for edit in edits:
        if max(edit.frames) > (last := clip.info.frame_count - 1):
            detail = (
                f"{edit.text or edit.old!r} has a quad on frame {max(edit.frames)}, but the last is {last}"
            )
            raise Rejected("beyond_the_clip", detail)


def _stored_places(clip: Clip, frame: av.VideoFrame, places: Places) -> dict[int, Quad]:
    quads = np.array(list(places.values()), np.float32).reshape(-1, 4, 2)
    return dict(zip(places, as_stored(quads, clip.info, frame), strict=True))


@contextmanager
def _naming(edit: Edit) -> Iterator[None]:
    try:
        yield
    except Rejected as refusal:
        where = f"{edit.old or edit.text!r} on frames {min(edit.frames)} to {max(edit.frames)}"
        raise Rejected(refusal.reason, f"{where}: {refusal.detail}") from None
