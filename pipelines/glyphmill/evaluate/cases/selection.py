"""Which candidates a benchmark takes: spread over the sources, and in the balance that was asked for."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


class CaseKind(NamedTuple):
    chinese: bool
    vertical: bool


@dataclass(frozen=True)
class Candidate:
    key: str
    """Its sample's."""
    source: str
    kind: CaseKind
    track_id: int = 0
    """Its trajectory, in a video sample."""
    text: str = ""


def seeded(*names: object) -> np.random.Generator:
    """The same for these names in any process, whatever else is chosen."""
    return np.random.default_rng(list(hashlib.sha256(repr(names).encode()).digest()[:16]))


def in_turns(candidates: Iterable[Candidate], seed: int, task: str) -> list[Candidate]:
    """Shuffled, but with one from every source before a second from any."""
    shuffled = sorted(candidates, key=lambda each: seeded(seed, task, each.key, each.track_id).random())
    taken: Counter[str] = Counter()
    turns = {}
    for each in shuffled:
        turns[each] = taken[each.source]
        taken[each.source] += 1
    return sorted(shuffled, key=turns.__getitem__)


def choose(
    ordered: list[Candidate], size: int, chinese: float | None, vertical: float | None
) -> list[Candidate]:
    """The first `size`, or as many as can be had without upsetting the shares that are not None."""

    def kind_of(each: Candidate) -> CaseKind:
        return CaseKind(
            each.kind.chinese and chinese is not None, each.kind.vertical and vertical is not None
        )

    room = quotas(Counter(map(kind_of, ordered)), size, chinese or 0, vertical or 0)
    chosen = []
    for each in ordered:
        if room[kind_of(each)]:
            room[kind_of(each)] -= 1
            chosen.append(each)
    return chosen


def quotas(supply: Mapping[CaseKind, int], size: int, chinese: float, vertical: float) -> dict[CaseKind, int]:
    """How many of each kind make the largest set of at most `size` that has these shares."""
    kinds = [CaseKind(True, True), CaseKind(True, False), CaseKind(False, True), CaseKind(False, False)]
    both, only_chinese, only_vertical, neither = (supply.get(kind, 0) for kind in kinds)
    for total in range(min(size, sum(supply.values())), 0, -1):
        in_chinese, in_columns = round(total * chinese), round(total * vertical)
        rest = total - in_chinese - in_columns
        shared = min(both, in_chinese, in_columns, neither - rest)
        if shared >= max(0, -rest, in_chinese - only_chinese, in_columns - only_vertical):
            counts = (shared, in_chinese - shared, in_columns - shared, rest + shared)
            return dict(zip(kinds, counts, strict=True))
    return dict.fromkeys(kinds, 0)


def interleaved(counts: Mapping[CaseKind, int]) -> list[CaseKind]:
    """Each kind `counts` times, so that every prefix has about the same shares as the whole."""
    places = [((index + 0.5) / count, kind) for kind, count in counts.items() for index in range(count)]
    return [kind for _, kind in sorted(places)]
