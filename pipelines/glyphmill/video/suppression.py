"""Suppressing duplicates and fragments: lines that claim the same place on the same frames."""

from collections.abc import Iterator

import cv2
import numpy as np
from rapidfuzz import fuzz

from glyphmill.geometry import Quad, area, box_quad, grow, quad_size, shared_area, transform
from glyphmill.text import comparable
from glyphmill.video.track import Track
from glyphmill.video.visibility import Visibility

SAME_PLACE = 0.6  # of the smaller quad
PART_OF = 60  # out of 100: how well a fragment's text must be found in the line's, given a halved character
OVERHANG = 0.05  # heights by which a line's ink must stick out of its fragment
# Something that passes the end of a line can read as one more character, but not for long, nor surely.
PROVEN_FRAMES, PROVEN_CONFIDENCE = 6, 0.4
SURE = 0.8
SAMPLES = 12  # frames on which two lines are first compared


def _sticks_out(ink: Quad, quad: Quad) -> bool:
    """Whether `ink` runs on past either end of `quad`."""
    length, height = quad_size(quad)
    along = transform(ink, cv2.getPerspectiveTransform(quad, box_quad((0, 0, length, height))))[:, 0]
    return bool(max(-along[[0, 3]].mean(), along[[1, 2]].mean() - length) > OVERHANG * height)


def is_part_of(quad: Quad, text: str, whole_ink: Quad, whole_text: str) -> bool:
    part, whole = comparable(text), comparable(whole_text)
    margin = 0.3 * quad_size(whole_ink)[1]
    if len(whole) <= len(part) or not _meet(quad, grow(whole_ink, margin, margin)):
        return False
    if len(part) > 2 and part in whole and whole.replace(part, "", 1).isalnum():
        return True
    return _sticks_out(whole_ink, quad) and (len(part) == 1 or fuzz.partial_ratio(part, whole) >= PART_OF)


def find_fragments(lines: list[Track], number: int) -> Iterator[Track]:
    """The lines that on this frame are plainly part of another, and so need not be followed further."""
    seen = [line for line in lines if line.is_whole(number)]
    centres = np.array([line.motion_model.quad.mean(0) for line in seen]).reshape(-1, 2)
    for long in seen:
        inside = ((centres > long.motion_model.quad.min(0)) & (centres < long.motion_model.quad.max(0))).all(
            1
        )
        for short in (seen[index] for index in np.flatnonzero(inside)):
            if short is not long and long.text_vote.confidence > SURE and _is_fragment(short, long, [number]):
                contested = _contested(short, long)
                if not _changes_in_place(short, long, contested):
                    yield short


def suppress_overlaps(lines: list[Track]) -> None:
    """Take frames from the weaker of two lines in one place, and give a flaw to any left with none."""
    lines = sorted((line for line in lines if not line.flaw), key=lambda line: min(line.observations))
    current: list[tuple[int, np.ndarray, np.ndarray, Track]] = []
    for first, last, line in [(min(line.observations), max(line.observations), line) for line in lines]:
        corners = np.concatenate([match.quad for match in line.observations.values()])
        low, high = corners.min(0), corners.max(0)
        current = [each for each in current if each[0] >= first]
        for _, other_low, other_high, other in current:
            if not (line.flaw or other.flaw) and (low < other_high).all() and (other_low < high).all():
                _settle(other, line)
        current.append((last, low, high, line))


def _settle(first: Track, second: Track) -> None:
    contested = _contested(first, second)
    if not contested:
        return
    for short, long in ((first, second), (second, first)):
        if _is_fragment(short, long, contested):
            if not _changes_in_place(short, long, contested):
                short.flaw = "fragment"
                return
            _share_out(short, long, contested)
            return
    weak, strong = sorted(
        (first, second), key=lambda line: line.text_vote.confidence * len(line.whole_frames())
    )
    if _is_clipped(strong, weak, contested):
        strong.flaw = "fragment"
    elif comparable(weak.text_vote.text) == comparable(strong.text_vote.text):
        strong.absorb(weak, contested)
        weak.flaw = "duplicate"
    elif _lives_in_gap(weak, strong):
        weak.flaw = "fragment"
    else:
        _share_out(weak, strong, contested)


def _share_out(weak: Track, strong: Track, contested: list[int]) -> None:
    """A frame goes to the line that is whole on it, and to the stronger if both are."""
    for number in contested:
        if strong.is_whole(number):
            del weak.observations[number]
        elif weak.is_whole(number):
            del strong.observations[number]
    if not weak.whole_frames():
        weak.flaw = "duplicate"


def _contested(first: Track, second: Track) -> list[int]:
    def meet(number: int) -> bool:
        return _meet(first.observations[number].quad, second.observations[number].quad)

    common = sorted(first.observations.keys() & second.observations.keys())
    samples = common[:: max(len(common) // SAMPLES, 1)] + common[-1:]
    return list(filter(meet, common)) if any(map(meet, samples)) else []


def _meet(first: Quad, second: Quad) -> bool:
    return shared_area(first, second) > SAME_PLACE * min(area(first), area(second))


def _is_fragment(short: Track, long: Track, contested: list[int]) -> bool:
    number = contested[len(contested) // 2]
    return (
        is_part_of(
            short.observations[number].quad, short.text_vote.text, long.ink(number), long.text_vote.text
        )
        and long.text_vote.confidence >= PROVEN_CONFIDENCE
        and len(long.whole_frames()) >= min(PROVEN_FRAMES, len(short.whole_frames()))
    )


def _is_clipped(line: Track, other: Track, contested: list[int]) -> bool:
    """Whether `line` is `other` less the outer strokes of a character, which reads as another."""
    both = [number for number in contested if line.is_whole(number) and other.is_whole(number)]
    return (
        len(both) >= PROVEN_FRAMES
        and other.text_vote.confidence >= min(line.text_vote.confidence, SURE)
        and PART_OF <= fuzz.ratio(comparable(line.text_vote.text), comparable(other.text_vote.text)) < 100
        and _sticks_out(other.ink(both[0]), line.observations[both[0]].quad)
        and not _sticks_out(line.ink(both[0]), other.observations[both[0]].quad)
    )


def _changes_in_place(short: Track, long: Track, contested: list[int]) -> bool:
    """Whether the longer text came or went at a stroke, as in a caption. Uncovering is gradual."""
    apart = [number for number in contested if short.is_whole(number) and not long.is_whole(number)]
    if len(apart) < PROVEN_FRAMES or any(long.view(number) is Visibility.CUT_OFF for number in apart):
        return False
    return long.is_unchanging(apart)


def _lives_in_gap(weak: Track, strong: Track) -> bool:
    """Whether `weak` is only a misreading of `strong`, made while something passed in front of that."""
    ours, theirs = weak.whole_frames(), strong.whole_frames()
    return bool(
        ours and theirs and theirs[0] < ours[0] and ours[-1] < theirs[-1] and len(ours) < 2 * PROVEN_FRAMES
    )
