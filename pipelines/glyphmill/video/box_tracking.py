"""Following a place that the user names, forwards and backwards through its shot."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, takewhile

import cv2
import numpy as np

from glyphmill.errors import Rejected
from glyphmill.geometry import Quad, as_quad, grow, quad_size
from glyphmill.media.clips import Clip
from glyphmill.video.frames import TrackerFrame, read_tracker_frames, working_size
from glyphmill.video.motion_model import MotionModel
from glyphmill.video.propagation import follow
from glyphmill.video.quad_fitting import fit_box
from glyphmill.video.smoothing import smooth_quads
from glyphmill.video.templates import Template
from glyphmill.video.track import MIN_FRAMES, PATIENCE, Track
from glyphmill.video.tracking import hidden_places

BLANK_RINGS = (
    0.6,
    1.3,
    2.5,
)  # thicknesses around a blank place in which marks are followed; the best is kept
BLOCK = 48  # frames that are held at once, to be gone through backwards


def track_box(clip: Clip, number: int, quad: Quad, has_text: bool) -> dict[int, Quad]:
    """The place of `quad`, which is on frame `number`, on each frame that shows any of it.

    A quad around text is fitted to its ink. Raises Rejected if it cannot be followed.
    """
    scale = np.divide(working_size(clip.info), (clip.info.width, clip.info.height), dtype=np.float32)
    first = next(read_tracker_frames(clip, number, number + 1))
    quad, rings = (fit_box(first.luma, quad * scale), (0.0,)) if has_text else (quad * scale, BLANK_RINGS)
    lines = [begin_track(first, quad, ring) for ring in rings]
    for pictures in (_backwards(clip, number), _forwards(clip, number)):
        followers = [begin_track(first, quad, ring) for ring in rings]
        for picture in takewhile(lambda each: not each.starts_shot, pictures):
            if not (alive := [each for each in followers if each.motion_model.hidden <= PATIENCE]):
                break
            for follower in alive:
                follow(follower, picture, [])
                if has_text:
                    follower.renew_if_worn(picture)
        for line, follower in zip(lines, followers, strict=True):
            line.observations |= follower.observations
    best = max(lines, key=lambda line: sum(match.merit for match in line.observations.values()))
    if sum(match.share > 0.5 for match in best.observations.values()) < min(
        MIN_FRAMES, clip.info.frame_count
    ):
        raise Rejected("not_followed", "there is nothing in or around the box that can be followed")
    return {frame: as_quad(place / scale) for frame, place in places_of(best).items()}


def begin_track(picture: TrackerFrame, quad: Quad, ring: float) -> Track:
    """It goes by what is in `quad`, and within `ring` thicknesses of it."""
    width, height = quad_size(quad)
    turn = int(height > width)  # the tracker wants the longer edge first
    lying, reach = np.roll(quad, -turn, axis=0), ring * min(width, height)
    template = Template(picture.luma, lying, grow(lying, reach, reach))
    line = Track(template, MotionModel(lying), bool(turn), templates=[template])
    line.see(picture.number, template.own_match(lying))
    return line


def places_of(line: Track) -> dict[int, Quad]:
    """In order, and with their corners as those of the quad that began it."""
    places, whole = {number: match.quad for number, match in line.observations.items()}, line.whole_frames()
    places |= hidden_places(line, places)
    places |= zip(whole, smooth_quads(whole, np.array([places[each] for each in whole], float)), strict=True)
    return {number: np.roll(as_quad(places[number]), int(line.vertical), 0) for number in sorted(places)}


def _forwards(clip: Clip, number: int) -> Iterator[TrackerFrame]:
    # A cut is judged against the steps before it.
    return (each for each in read_tracker_frames(clip, max(number - 2, 0), None) if each.number > number)


def _backwards(clip: Clip, number: int) -> Iterator[TrackerFrame]:
    """The frames before `number`, as if the clip were played in reverse."""

    def block(last: int) -> Iterator[TrackerFrame]:
        pictures = [
            replace(each, frame=None) for each in read_tracker_frames(clip, max(last - BLOCK, 0), last + 1)
        ]
        for later, earlier in zip(pictures[::-1], pictures[-2::-1], strict=False):
            yield replace(earlier, motion=cv2.invert(later.motion)[1], starts_shot=later.starts_shot)

    return chain.from_iterable(map(block, range(number, 0, -BLOCK)))
