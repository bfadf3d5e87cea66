"""Finding what some sources resemble, among themselves and in a ledger, without comparing all pairs."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from glyphmill.dataset.fingerprints import are_alike
from glyphmill.dataset.fingerprints.buckets import CANDIDATE, Buckets, best_candidates
from glyphmill.dataset.ledger import Relative, stored_fingerprints
from glyphmill.dataset.tables import read_part
from glyphmill.records.fingerprints import Fingerprint
from glyphmill.records.manifest import Part
from glyphmill.records.samples import SPLITS, Split
from glyphmill.storage.folder import Folder

# Comparisons for each source. More finds a weak match among more look-alikes, and costs time in a crowd.
STORED_CANDIDATES = 4  # in each split of the ledger
BATCH_CANDIDATES = 16
BATCH_MISSES = 4
KEPT_BYTES = 32_000_000  # holds a batch of posters; of clips, the rest is read again when it is compared


class NearDuplicate(NamedTuple):
    content: str
    stored: Relative


class NearDuplicateSearch:
    """Sources by their checksums, each with its fingerprint. `load` gives one of those again."""

    def __init__(
        self, fingerprints: Iterable[tuple[str, Fingerprint]], load: Callable[[str], Fingerprint]
    ) -> None:
        self._contents: list[str] = []
        self._kept: dict[str, Fingerprint] = {}
        self._load = lru_cache(maxsize=4)(load)
        self._buckets = Buckets(self._keys_of(fingerprints))

    def in_ledger(
        self, folder: Folder, parts: Sequence[Part], splits: Sequence[Split] = SPLITS
    ) -> Iterator[NearDuplicate]:
        """For each newcomer and split, a stored source that it resembles, if there is one."""
        if not self._contents:
            return
        candidates, sizes = self._stored_candidates(folder, parts, splits)
        found = set()
        for part, first, size in zip(parts, np.cumsum(sizes) - sizes, sizes, strict=True):
            ours_by_row = defaultdict(list)
            here = candidates[(candidates["theirs"] >= first) & (candidates["theirs"] < first + size)]
            for ours, theirs, _ in here.tolist():
                ours_by_row[theirs - int(first)].append(self._contents[ours])
            for number, stored, fingerprint in stored_fingerprints(folder, part, ours_by_row):
                for content in ours_by_row[number]:
                    if (content, stored.split) not in found and are_alike(self._of(content), fingerprint):
                        found.add((content, stored.split))
                        yield NearDuplicate(content, stored)

    def among_themselves(self, content: str, is_wanted: Callable[[str], bool]) -> Iterator[str]:
        """The newcomers that one resembles. `is_wanted` is asked just before each is compared."""
        misses = 0
        for other in filter(is_wanted, self._neighbours.get(content, ())):
            if are_alike(self._of(content), self._of(other)):
                yield other
            elif (misses := misses + 1) == BATCH_MISSES:
                return

    def _keys_of(self, fingerprints: Iterable[tuple[str, Fingerprint]]) -> Iterator[bytes]:
        room = KEPT_BYTES
        for content, fingerprint in fingerprints:
            self._contents.append(content)
            if (size := len(fingerprint.views) + len(fingerprint.bucket_keys)) <= room:
                self._kept[content], room = fingerprint, room - size
            yield fingerprint.bucket_keys

    def _of(self, content: str) -> Fingerprint:
        return self._kept.get(content) or self._load(content)

    @cached_property
    def _neighbours(self) -> dict[str, list[str]]:
        """Both ways round, as whichever of two is placed later must see the other."""
        forth = self._buckets.candidates(self._buckets, BATCH_CANDIDATES)
        back = forth.copy()
        back["ours"], back["theirs"] = forth["theirs"], forth["ours"]
        pairs = best_candidates(np.concatenate([forth, back]), len(self._contents))
        neighbours = defaultdict(list)
        for ours, theirs in zip(pairs["ours"], pairs["theirs"], strict=True):
            neighbours[self._contents[ours]].append(self._contents[theirs])
        return neighbours

    def _stored_candidates(
        self, folder: Folder, parts: Sequence[Part], splits: Sequence[Split]
    ) -> tuple[NDArray, NDArray]:
        """Rows are numbered through all parts. Also gives the parts' sizes."""
        best, sizes = {split: np.zeros(0, CANDIDATE) for split in splits}, [0]
        for part in parts:
            rows = read_part(folder, part, "splits", ["split", "bucket_keys"])
            for split in splits:
                numbers = _rows_in(rows["split"], split)
                stored = Buckets(rows["bucket_keys"].take(numbers).to_pylist())
                found = self._buckets.candidates(stored, STORED_CANDIDATES)
                found["theirs"] = sum(sizes) + numbers[found["theirs"]]
                best[split] = best_candidates(np.concatenate([best[split], found]), STORED_CANDIDATES)
            sizes.append(len(rows))
        return np.concatenate(list(best.values())), np.array(sizes[1:], int)


def leaks(folder: Folder, parts: Sequence[Part]) -> Iterator[tuple[Relative, Relative]]:
    """Pairs of a ledger's sources that resemble each other across splits."""
    for position, split in enumerate(SPLITS[1:], 1):  # train, the largest, is only ever looked up
        for chunk in _chunks(folder, parts, split):
            prints = {content: fingerprint for content, (_, fingerprint) in chunk.items()}
            for match in NearDuplicateSearch(prints.items(), prints.__getitem__).in_ledger(
                folder, parts, SPLITS[:position]
            ):
                yield chunk[match.content][0], match.stored


def _rows_in(splits: pa.ChunkedArray, split: Split) -> NDArray:
    return np.flatnonzero(pc.equal(splits, split).fill_null(False).to_numpy())


def _chunks(
    folder: Folder, parts: Sequence[Part], split: Split
) -> Iterator[dict[str, tuple[Relative, Fingerprint]]]:
    chunk, size = {}, 0
    for part in parts:
        splits = read_part(folder, part, "splits", ["split"])["split"]
        numbers = set(_rows_in(splits, split).tolist())
        for _, stored, fingerprint in stored_fingerprints(folder, part, numbers):
            chunk[stored.content] = stored, fingerprint
            if (size := size + len(fingerprint.views)) > 2 * KEPT_BYTES:
                yield chunk
                chunk, size = {}, 0
    yield chunk
