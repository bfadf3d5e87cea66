"""Carrying a line from picture to picture, forwards and backwards."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from glyphmill.geometry import Image, Quad, extent, iou, quad_size, transform
from glyphmill.video.camera_motion import Matrix
from glyphmill.video.frames import TrackerFrame
from glyphmill.video.motion_model import MotionModel
from glyphmill.video.text_voting import TextVote
from glyphmill.video.track import PATIENCE, Track
from glyphmill.video.visibility import TemplateMatch, Visibility

# In ink heights, to which its speed is added. Under the spacing of rows, so a look-alike is out of reach.
SEARCH_REACH = 0.7
SAME_PLACE = 0.6  # IoU
MOST_SURPRISE = 0.3  # heights from its forecast; a few cells that match further off do so by chance


def follow(line: Track, picture: TrackerFrame, others: Sequence[Track]) -> None:
    """Step forwards onto `picture`."""
    if match := _step(line, line.motion_model, picture, picture.motion, others):
        line.see(picture.number, match)


def follow_back(line: Track, pictures: Sequence[TrackerFrame], others: Sequence[Track]) -> None:
    """From the last of `pictures`, where it was found, to where it was last whole or is lost for good."""
    motion_model = MotionModel(line.motion_model.quad)
    for index in range(len(pictures) - 2, -1, -1):
        picture = pictures[index]
        if motion_model.hidden > PATIENCE or line.is_whole(picture.number):
            return
        match = _step(line, motion_model, picture, cv2.invert(pictures[index + 1].motion)[1], others)
        known = line.observations.get(picture.number)
        if match and (known is None or match.merit > known.merit):
            line.observations[picture.number] = match
        if index == len(pictures) - 2:
            line.motion_model = replace(
                motion_model, quad=line.motion_model.quad, drift=-motion_model.drift, hidden=0, coasted=0
            )


def resume(line: Track, picture: TrackerFrame, detected: Quad) -> bool:
    """Carry on from where its text was read again. False if that changes nothing."""
    if line.is_whole(picture.number):
        return False
    shifted = line.motion_model.quad + (detected - line.motion_model.quad).mean(0)
    matches = [
        template.align(picture.luma, template.search(picture.luma, start, 0.4))
        for template in line.templates
        for start in (shifted, detected)
    ]
    best = max(matches, key=lambda match: match.merit)
    if best.view is Visibility.COVERED and not line.motion_model.pinned:
        # Text can be read past a thin obstacle. If it is at the next look too, the text has changed.
        earlier, line.read_while_covered = line.read_while_covered, picture.number
        if earlier is None or any(map(line.is_whole, range(earlier, picture.number))):
            return False
    if best.view is Visibility.WHOLE:
        line.motion_model = MotionModel(best.quad)
        line.see(picture.number, best)
    else:
        line.renew(picture, best.quad if best.view and iou(best.quad, detected) > 0.5 else detected)
    return True


def across_cut(line: Track, picture: TrackerFrame) -> Track | None:
    """A new line for the shot that `picture` begins, if this one is still there and has not moved."""
    if not line.is_whole(picture.number - 1) or not line.motion_model.still:
        return None
    template = line.templates[0]
    match = _hold(line, line.motion_model, picture.luma) or template.align(
        picture.luma, line.motion_model.quad
    )
    if not match.complete or np.abs(match.quad - line.motion_model.quad).max() > 1.5:
        return None
    line.survives_cut = True
    motion_model = MotionModel(match.quad, still=True, pinned=True)
    text_vote = TextVote(line.text_vote.votes, line.text_vote.text, line.text_vote.confidence)
    successor = Track(
        template, motion_model, line.vertical, text_vote, templates=[template], survives_cut=True
    )
    successor.room = line.room
    successor.see(picture.number, match)
    return successor


def _step(
    line: Track, motion_model: MotionModel, picture: TrackerFrame, motion: Matrix, others: Sequence[Track]
) -> TemplateMatch | None:
    carried = transform(motion_model.quad, motion)
    if motion_model.hidden > PATIENCE:
        motion_model.advance(None, carried)
        return None
    forecast, match = motion_model.forecast(carried), None
    (x1, y1, x2, y2), (width, height) = extent(forecast), picture.size
    if x2 > 0 and y2 > 0 and x1 < width and y1 < height:
        match = _find(line, motion_model, picture, forecast, carried)
    # A line that has just been in plain view needs no check. Otherwise the place may belong to a
    # look-alike, or to the text that replaced this one.
    is_plain = match and match.view is Visibility.WHOLE and not motion_model.hidden and not match.searched
    was_obscured = motion_model.cells is not None or motion_model.hidden > 0
    if match and not is_plain and _is_taken(line, match, picture.number, others, was_obscured):
        match = None
    motion_model.advance(match, carried)
    if match is None and motion_model.is_leaving(picture.luma):
        return TemplateMatch(motion_model.quad, Visibility.CUT_OFF, 1, 1, 0, np.zeros(0, bool), 0)
    return match


def _find(
    line: Track, motion_model: MotionModel, picture: TrackerFrame, forecast: Quad, carried: Quad
) -> TemplateMatch | None:
    luma, template = picture.luma, line.templates[0]
    at_rest = motion_model.pinned or motion_model.by_stroke_mask
    if at_rest and (held := _hold(line, motion_model, luma)):
        return held
    best = template.align(luma, forecast, motion_model.cells)
    if best.view is not Visibility.WHOLE and not at_rest and (held := _hold(line, motion_model, luma)):
        return held
    if not best.complete and best.level > 0.1:
        speed = np.abs((carried + motion_model.drift - motion_model.quad).mean(0)).max() / min(
            quad_size(forecast)
        )
        start = template.search(luma, forecast, SEARCH_REACH + min(float(speed), 1.0))
        if np.abs(start - best.quad).max() > 1:
            match = template.align(luma, start)
            if (match.complete or match.share > 0.6) and match.merit > best.merit:
                best = replace(match, searched=True)
    if len(line.templates) > 1 and best.view not in (Visibility.WHOLE, Visibility.CUT_OFF):
        match = line.templates[1].align(luma, best.quad if best.view else forecast)
        if match.complete and match.merit > best.merit:
            line.templates.reverse()
            best = match
    if best.share < 0.5 and np.abs(best.quad - forecast).max() > MOST_SURPRISE * quad_size(forecast)[1]:
        return None
    return best if best.view else None


def _hold(line: Track, motion_model: MotionModel, luma: Image) -> TemplateMatch | None:
    if motion_model.hidden:
        return None
    near = (
        each
        for each in line.templates
        if np.abs(each.stroke_mask.quad - motion_model.quad).max() < 0.2 * each.ink_height
    )
    return next(filter(None, (template.hold(luma) for template in near)), None)


def _is_taken(
    line: Track, match: TemplateMatch, number: int, others: Sequence[Track], was_obscured: bool
) -> bool:
    claims = (Visibility.WHOLE, Visibility.DOUBTFUL) if was_obscured else (Visibility.WHOLE,)
    claimed = (
        other.observations[number].quad
        for other in others
        if other is not line and other.view(number) in claims
    )
    length, height = quad_size(match.quad)
    # A shorter line may be only the part of this one that shows.
    return any(
        iou(match.quad, quad) > SAME_PLACE and quad_size(quad)[0] > length - 0.3 * height for quad in claimed
    )
