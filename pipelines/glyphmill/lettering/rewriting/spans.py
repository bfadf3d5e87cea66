"""Which part of a line is set again when its text changes."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rapidfuzz.distance import Postfix, Prefix

# Letters and digits are kerned and sized together, so a word or a number changes as a whole.
TOKEN = re.compile(r"[A-Za-z'’]+|\d+(?:[.,:]\d+)*|.", re.DOTALL)


class ChangedSpan(NamedTuple):
    start: int
    stop: int
    """In the old text."""
    text: str
    """What goes there."""


def changed_spans(old: str, new: str) -> Iterator[ChangedSpan]:
    """The least that must be set again; then that with the rest of the line, which may move; then all.

    >>> [each.text for each in changed_spans("仅售99元", "仅售1299元")]
    ['1299', '1299元', '仅售1299元']
    >>> [each.text for each in changed_spans("TEA HOUSE", "TOY HOUSE")]
    ['TOY', 'TOY HOUSE']
    """
    before, after = TOKEN.findall(old), TOKEN.findall(new)
    first = Prefix.similarity(before, after)
    last = Postfix.similarity(before[first:], after[first:])
    head, tail = len("".join(before[:first])), len("".join(before[len(before) - last :]))
    for kept_head, kept_tail in dict.fromkeys(((head, tail), (head, 0), (0, 0))):
        span = ChangedSpan(kept_head, len(old) - kept_tail, new[kept_head : len(new) - kept_tail])
        if span.text.strip() not in ("", span.text) and (kept_head or kept_tail):
            continue  # a new space beside what stays would be lost
        if old[span.start : span.stop].strip() and (span.text.strip() or not (kept_head and kept_tail)):
            yield span
