"""Reading a line where its pixels alone cannot tell whether it still says the same."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import groupby

from rapidfuzz.distance import Levenshtein

from glyphmill.geometry import quad_size
from glyphmill.ocr import Ocr
from glyphmill.ocr.engine import LINE_HEIGHT
from glyphmill.text import comparable
from glyphmill.video.frames import TrackerFrame
from glyphmill.video.text_voting import FrameReading, TextVote, crop_line, read_crop
from glyphmill.video.track import PATIENCE, Track
from glyphmill.video.visibility import Visibility

SURE = 0.8  # from this confidence on, a different reading means another text rather than a poor frame
ALIKE = 0.7  # the similarity that an unsure reading must have
UNDISTURBED = 0.015  # a level of mismatch so low that whatever spoils a cell is not blur or background
MOMENT = 2  # frames; so short a doubt is settled by its neighbours, without reading


def verify_text(line: Track, pictures: Sequence[TrackerFrame], ocr: Ocr) -> None:
    """Settle the line's doubtful frames among `pictures`, and put its best and oddest up for the vote."""
    seen = {each.number: each for each in pictures if each.number in line.observations}
    doubtful = [number for number in seen if line.observations[number].view is Visibility.DOUBTFUL]
    for _, group in groupby(enumerate(doubtful), lambda pair: pair[1] - pair[0]):
        run = [number for _, number in group]
        if (
            _settle(line, run, seen, ocr)
            and run[-1] == pictures[-1].number
            and not line.observations[run[-1]].by_stroke_mask
        ):
            line.renew(pictures[-1], line.observations[run[-1]].quad)
    whole = {number: line.observations[number] for number in seen if line.is_whole(number)}
    sharpness = {
        n: match.sharpness * min(quad_size(match.quad)[1], LINE_HEIGHT) for n, match in whole.items()
    }
    for number in sorted(whole, key=lambda n: -sharpness[n]):
        line.text_vote.offer(number, sharpness[number], seen[number].luma, whole[number].quad)
    if unread := whole.keys() - set(doubtful):
        oddest = max(sorted(unread), key=lambda n: whole[n].oddness)
        line.text_vote.suspect(whole[oddest].oddness, seen[oddest].luma, whole[oddest].quad)


def _settle(line: Track, run: list[int], pictures: dict[int, TrackerFrame], ocr: Ocr) -> bool:
    """Mark each frame of `run` as whole or covered. True if a reading vouched for them."""
    matches = {number: line.observations[number] for number in run}
    before, after = line.view(run[0] - 1), line.view(run[-1] + 1)
    by_stroke_mask = all(match.by_stroke_mask for match in matches.values())
    if Visibility.COVERED in (before, after) and not (by_stroke_mask and line.motion_model.pinned):
        # The edge of something that passes in front, though the text may still be read past it.
        undisturbed = max(match.level for match in matches.values()) < UNDISTURBED
        if len(run) <= MOMENT or (undisturbed and (len(run) <= 3 * MOMENT or not by_stroke_mask)):
            line.mark(run, Visibility.COVERED)
            return False
    if before is after is Visibility.WHOLE and (by_stroke_mask or len(run) <= MOMENT):
        line.mark(run, Visibility.WHOLE)
        return False
    from_sure = run if before is Visibility.WHOLE else run[::-1]
    # Matched by its stroke mask, a line's cells show its background: read the frame furthest from a sure one.
    number = from_sure[-1] if by_stroke_mask else max(run, key=lambda each: matches[each].oddness)
    vote = read_crop(ocr, crop_line(pictures[number].luma, matches[number].quad))
    if _agrees(vote, line.text_vote):
        line.mark(run, Visibility.WHOLE)
        line.text_vote.add(vote, number)
        return True
    line.mark(run, Visibility.COVERED)
    if vote.confidence < SURE:
        # Blur spoils all cells alike; a changed or hidden character spoils only its own.
        line.mark([each for each in run if matches[each].evenly_worse], Visibility.WHOLE)
    elif Visibility.WHOLE in (before, after) and len(vote.probabilities) == len(
        comparable(line.text_vote.text)
    ):
        # The text has changed in place, somewhere between the sure frame and the one that was read.
        def differs(each: int) -> bool:
            return not _agrees(
                read_crop(ocr, crop_line(pictures[each].luma, matches[each].quad)), line.text_vote
            )

        unchanged = bisect_left(from_sure, True, hi=from_sure.index(number), key=differs)
        line.mark(from_sure[:unchanged], Visibility.WHOLE)
        if run[-1] == line.last_seen:
            line.motion_model.hidden = PATIENCE + 1
    return False


def _agrees(vote: FrameReading, text_vote: TextVote) -> bool:
    ours, theirs = comparable(text_vote.text), comparable(vote.text)
    unsure = min(vote.confidence, text_vote.confidence) < SURE
    return ours == theirs or (unsure and Levenshtein.normalized_similarity(ours, theirs) >= ALIKE)
