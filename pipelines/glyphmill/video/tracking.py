"""Finding, following and reading the text in a clip."""

from itertools import pairwise

import numpy as np

from glyphmill.config.tracking import TrackingSettings
from glyphmill.geometry import Quad, as_quad, flatten_all, grow, quad_size
from glyphmill.media.clips import Clip
from glyphmill.ocr import Ocr
from glyphmill.records.base import Drop
from glyphmill.records.trajectories import Annotation, Trajectory
from glyphmill.video.frames import read_tracker_frames, working_size
from glyphmill.video.overlays import is_overlay
from glyphmill.video.shot_tracker import ShotTracker
from glyphmill.video.smoothing import smooth_quads
from glyphmill.video.suppression import suppress_overlaps
from glyphmill.video.track import MIN_FRAMES, PATIENCE, Track
from glyphmill.video.visibility import Visibility

# The confidence asked of one character, and of two or three, since railings and windows read as such too.
LONE_CHARACTER, LONE_LETTER, SHORT_TEXT = 0.9, 0.98, 0.6
WORD_GAP = 0.7  # ink heights; the widest space that is expected within a line
NEIGHBOUR_ROOM = 1.2  # characters; what the next one of a line takes, with its gap
EMBLEM_HEIGHT = 24  # pixels; a smaller lone character is often a logo that reads as one
UNSEEN_DOUBT = 0.7  # scales the confidence of such a character, and of a line that may go on out of sight


def track_text(
    clip: Clip,
    ocr: Ocr,
    settings: TrackingSettings,
    start: int = 0,
    stop: int | None = None,
    max_lines: int = 1000,
) -> Annotation:
    """The text on frames `start` to `stop`, numbered as in the whole clip.

    Raises Rejected if a frame has more than `max_lines` lines, or cannot be decoded.
    """
    found = Annotation(trajectories=[])
    shot: ShotTracker | None = None
    for picture in read_tracker_frames(clip, start, stop):
        if shot is None or picture.starts_shot or picture.number - 1 not in shot.camera:  # damage is a cut
            previous, shot = shot, ShotTracker(picture, ocr, settings, max_lines)
            if previous:
                previous.close()
                shot.inherit(previous, picture)
                _record(previous, clip, settings, found)
                found.cuts.append(picture.number)
        shot.add(picture)
    if shot:
        shot.close()
        _record(shot, clip, settings, found)
    return found


def _record(shot: ShotTracker, clip: Clip, settings: TrackingSettings, found: Annotation) -> None:
    """Add each line of a finished shot to `found`, as a trajectory or as a drop, and its transitions."""
    found.cuts.extend(sorted({cut for cut in shot.transitions.cuts() if cut > min(shot.camera)}))
    places = [_place(line, clip) for line in shot.lines]  # suppression may take all of a line's frames
    for line in shot.lines:
        line.flaw = line.flaw or _text_flaw(line, settings.min_confidence)
    suppress_overlaps(shot.lines)
    for line, (span, frame, quad) in zip(shot.lines, places, strict=True):
        whole = line.whole_frames()
        reason = line.flaw or _text_flaw(line, settings.min_confidence)  # a merged twin brings votes
        if not reason and _is_end_of_unseen_line(line, whole, working_size(clip.info)):
            reason = "fragment"
        fewest = 1 if line.survives_cut else min(MIN_FRAMES, clip.info.frame_count)
        if not reason and len(whole) < fewest:
            reason = "too_brief"
        if reason:
            detail = f"{line.text_vote.text!r} on {span}, confidence {line.text_vote.confidence:.2f}"
            drop = Drop(reason=reason, detail=detail, text=line.text_vote.text, frame=frame, quad=quad)
            found.drops.append(drop.model_copy(update=_measure(line, reason, fewest, settings)))
        else:
            found.trajectories.append(_trajectory(line, whole, shot, clip, len(found.trajectories)))


def _place(line: Track, clip: Clip) -> tuple[str, int, list[float]]:
    """The line's frames in words, one that shows it, and its quad there."""
    shown = line.whole_frames() or sorted(line.observations)
    frame = shown[len(shown) // 2]
    span = f"frames {min(line.observations)} to {max(line.observations)}"
    return span, frame, _stored(line.outline(line.observations[frame].quad)[None], line, clip)[0]


def _measure(line: Track, reason: str, fewest_frames: int, settings: TrackingSettings) -> dict[str, object]:
    """The fields of a Drop that say by how much the line failed."""
    if reason == "too_brief":
        return {"value": len(line.whole_frames()), "limit": fewest_frames}
    if reason != "unsure_text":
        return {}
    limit = _confidence_asked(line.text_vote.text, settings.min_confidence)
    setting = "tracking.min_confidence" if limit == settings.min_confidence else None
    return {"value": line.text_vote.confidence, "limit": limit, "setting": setting}


def _text_flaw(line: Track, min_confidence: float) -> str | None:
    text, confidence = line.text_vote.text, line.text_vote.confidence
    if not any(character.isalnum() for character in text):
        return "not_text"
    return "unsure_text" if confidence < _confidence_asked(text, min_confidence) else None


def _confidence_asked(text: str, min_confidence: float) -> float:
    if len(text) == 1:
        return max(min_confidence, LONE_LETTER if text.isascii() else LONE_CHARACTER)
    return max(min_confidence, SHORT_TEXT) if len(text) <= 3 else min_confidence


def _confidence(line: Track, whole: list[int], size: tuple[int, int]) -> float:
    """The vote's, lowered for the doubts that reading cannot see."""
    confidence = line.text_vote.confidence
    if len(line.text_vote.text) == 1 and quad_size(line.ink(whole[0]))[1] < EMBLEM_HEIGHT:
        confidence *= UNSEEN_DOUBT
    return confidence * UNSEEN_DOUBT if _stays_at_edge(line, whole, size) else confidence


def _stays_at_edge(line: Track, whole: list[int], size: tuple[int, int]) -> bool:
    """Whether one end was never far enough from the picture's edge to show that no further word follows."""
    inks = [line.ink(number) for number in whole[:: max(len(whole) // 16, 1)] + whole[-1:]]
    reaches = np.array([grow(ink, WORD_GAP * quad_size(ink)[1], 0) for ink in inks])
    ends = (reaches[:, [0, 1]] + reaches[:, [3, 2]]) / 2
    return bool(((ends < 0) | (ends > size)).any(2).all(0).any())


def _is_end_of_unseen_line(line: Track, whole: list[int], size: tuple[int, int]) -> bool:
    """Whether a lone character dips out of the picture, and never comes in far enough to show a neighbour."""
    if (
        len(line.text_vote.text) > 1
        or not whole
        or Visibility.CUT_OFF not in map(line.view, line.observations)
    ):
        return False
    inks = np.array([line.ink(number) for number in whole])
    room = np.concatenate([inks.min(1), size - inks.max(1)], 1).max(0)
    return bool(room.min() < NEIGHBOUR_ROOM * max(quad_size(inks[0])))


def hidden_places(line: Track, places: dict[int, Quad]) -> dict[int, Quad]:
    """Its place in short gaps of an occlusion, where a sliver too thin to match may still show."""
    hidden = {}
    for early, late in pairwise(sorted(places)):
        if late - early <= PATIENCE and Visibility.COVERED in (line.view(early), line.view(late)):
            for number in range(early + 1, late):
                share = (number - early) / (late - early)
                hidden[number] = as_quad((1 - share) * places[early] + share * places[late])
    return hidden


def _trajectory(line: Track, whole: list[int], shot: ShotTracker, clip: Clip, track_id: int) -> Trajectory:
    size = working_size(clip.info)
    places = {number: line.outline(match.quad) for number, match in line.observations.items()}
    places |= hidden_places(line, places)
    partial = sorted(places.keys() - set(whole))
    quads = smooth_quads(whole, np.array([places[number] for number in whole], float))
    return Trajectory(
        track_id=track_id,
        text=line.text_vote.text,
        confidence=round(_confidence(line, whole, size), 4),
        vertical=line.vertical,
        overlay=is_overlay(line, whole, quads, shot.camera, size),
        frames=whole,
        quads=_stored(quads, line, clip),
        partial_frames=partial,
        partial_quads=_stored(np.array([places[number] for number in partial]), line, clip),
    )


def _stored(quads: np.ndarray, line: Track, clip: Clip) -> list[list[float]]:
    """In the clip's pixels, from the text's own top left."""
    to_clip = np.array([clip.info.width, clip.info.height]) / working_size(clip.info)
    return flatten_all(np.roll(quads.reshape(-1, 4, 2), int(line.vertical), 1) * to_clip)
