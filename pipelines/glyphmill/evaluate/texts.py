"""Comparing what was read with what was asked for. Always by code point, never by the recognizer's ids."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from glyphmill.errors import UsageError
from glyphmill.glyphs.characters import is_han
from glyphmill.ocr import Ocr
from glyphmill.text import caseless, similarity

MATCHED = 0.5  # the reward's least similarity for a target to count as written
PARTIAL, PARTIAL_WORTH = 0.7, 0.5  # the metric's similarity for a partial match, and its α


def language_of(text: str) -> str:
    """`Chinese` with any Han character, `English` with Latin letters alone, and else `other`."""
    letters = [each for each in text if each.isalpha()]
    if any("\u3040" <= each <= "\u30ff" for each in letters):  # kana: its Han characters are Japanese
        return "other"
    if any(map(is_han, letters)):
        return "Chinese"
    return "English" if letters and "".join(letters).isascii() else "other"


def line_tags(text: str, vertical: bool) -> dict[str, str]:
    return {"language": language_of(text), "direction": "vertical" if vertical else "horizontal"}


def unknown_characters(texts: Iterable[str], ocr: Ocr) -> str:
    """Those that the recognizer has no class for, and so can never read."""
    lacking = {each for text in texts for each in text if not each.isspace() and each not in ocr.alphabet}
    return "".join(sorted(lacking))


@dataclass(frozen=True)
class SpanMatch:
    similarities: list[float]
    """One for each target, in no set order: 1 if it lies inside a reading, and 0 if it is unmatched."""
    extra: int
    """Readings that are no matched target's best match."""


def match_spans(targets: Sequence[str], readings: Sequence[str], least: float) -> SpanMatch:
    """Give each target its best reading, if their similarity is at least `least`.

    Different targets may share a reading, as a detector may join two spans. A repeated one may not reuse it.
    """
    wanted = Counter(map(caseless, targets))
    if not wanted or "" in wanted:
        raise UsageError("A poster needs at least one target span, and none may be blank.")
    seen = sorted(map(caseless, readings))
    similarities: list[float] = []
    used: set[int] = set()
    for target, copies in sorted(wanted.items()):
        offers = []
        for index, reading in enumerate(seen):
            alike, occurrences = similarity(target, reading), reading.count(target)
            if occurrences or alike >= least:
                offer = (1.0 if occurrences else alike, alike, index not in used, index)
                offers += [offer] * max(occurrences, 1)
        best = sorted(offers, reverse=True)[:copies]
        similarities += [offer[0] for offer in best] + [0.0] * (copies - len(best))
        used.update(offer[-1] for offer in best)
    return SpanMatch(similarities, len(seen) - len(used))


def span_score(targets: Sequence[str], readings: Sequence[str]) -> float:
    """R_span, from the readings of the detections that were kept.

    >>> span_score(["新品上市"], ["新品上市", "包邮"])
    0.5
    """
    match = match_spans(targets, readings, MATCHED)
    unmatched = match.similarities.count(0) + match.extra
    return sum(match.similarities) / len(targets) * max(0, 1 - unmatched / max(len(targets), len(readings)))


def insertion_scores(targets: Sequence[str], readings: Sequence[str]) -> tuple[float, float]:
    """The match rate and the insertion score of one poster, from its newly appeared text.

    >>> insertion_scores(["SALE", "全场八折"], ["sale", "全场九折"])
    (0.5, 0.75)
    """
    match = match_spans(targets, readings, PARTIAL + 1e-9)  # above it, not at it
    matched = match.similarities.count(1)
    partial = len(targets) - matched - match.similarities.count(0)
    return matched / len(targets), max(0, (matched + PARTIAL_WORTH * partial - match.extra) / len(targets))
