"""Choosing the few samples, lines and rejects that stand for all."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from heapq import nsmallest
from itertools import product
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glyphmill.dataset.reader import Dataset
from glyphmill.dataset.samples import Sample
from glyphmill.dataset.shards import LOCATION_COLUMNS, location_of, read_sample
from glyphmill.records.manifest import Part, Table
from glyphmill.records.samples import SubsetName
from glyphmill.records.sources import Reject
from glyphmill.report.reject_thumbnails import RejectThumbnail, read_thumbnails
from glyphmill.report.statistics import pieces
from glyphmill.subsets import subset_named, subset_names

RANDOM, LEAST_SURE = "random", "least sure"
CANDIDATES = 40  # from which those of different sources are preferred
SUBSET_BYTES = 60_000_000  # read for one gallery, so that huge posters give fewer pictures and no long wait
REJECTS_SHOWN = 4  # for each reason
INDEX_COLUMNS = [*LOCATION_COLUMNS, "source", "confidence"]
LEDGER_COLUMNS = ["source", "content", "status"]

Row = dict[str, Any]
Ranked = defaultdict[tuple[SubsetName, str], list[Row]]  # by subset, and why they would be shown


@dataclass(frozen=True)
class Pick:
    """A sample that was chosen and is not yet read."""

    row: Row
    why: str

    def read(self, dataset: Dataset) -> Sample:
        return read_sample(dataset.folder, location_of(self.row))


@dataclass(frozen=True)
class RejectExample:
    reject: Reject
    thumbnail: RejectThumbnail | None = field(default=None, repr=False)


def pick_samples(dataset: Dataset) -> list[Pick]:
    """The same dataset always gives the same picks."""
    best: Ranked = defaultdict(list)
    for found in dataset.folder.read_each(
        lambda each: _candidates(dataset, *each), enumerate(dataset.manifest.parts)
    ):
        for kind, rows in found.items():
            best[kind] = _first(best[kind] + rows)
    return [pick for name in subset_names() for pick in _varied(best, name)]


def _candidates(dataset: Dataset, number: int, part: Part) -> Ranked:
    rng = np.random.default_rng(number)
    best: Ranked = defaultdict(list)
    for piece in pieces(dataset, part, "index", INDEX_COLUMNS):
        ranks = {RANDOM: rng.random(len(piece)), LEAST_SURE: piece["confidence"].to_numpy()}
        for subset, why in product(subset_names(), ranks):
            rank, rows = ranks[why], np.flatnonzero(pc.equal(piece["subset"], subset))
            first = rows[np.argsort(rank[rows], kind="stable")[:CANDIDATES]]
            found = piece.take(first).append_column("rank", pa.array(rank[first])).to_pylist()
            best[subset, why] = _first(best[subset, why] + found)
    return best


def _first(rows: list[Row]) -> list[Row]:
    return nsmallest(CANDIDATES, rows, itemgetter("rank"))


def _varied(best: Ranked, subset: SubsetName) -> list[Pick]:
    picks: list[Pick] = []
    room = SUBSET_BYTES
    # In this order, so that no random draw takes the least sure sample.
    for why, count in ((LEAST_SURE, 1), (RANDOM, subset_named(subset).gallery_size)):
        for _ in range(count):
            keys, sources = ({pick.row[name] for pick in picks} for name in ("key", "source"))
            left = [row for row in best[subset, why] if row["key"] not in keys and row["size"] <= room]
            if left:
                row = min(left, key=lambda row: row["source"] in sources)
                picks.append(Pick(row, why))
                room -= row["size"]
    return picks


def reject_examples(dataset: Dataset) -> dict[tuple[str, str], list[RejectExample]]:
    """By stage and reason: every reject with a thumbnail, or if there is none, a few without."""
    thumbnails = list(read_thumbnails(dataset.folder))
    found: defaultdict[tuple[str, str], list[RejectExample]] = defaultdict(list)
    for pictured in dataset.folder.read_each(
        lambda part: [*_pictured(dataset, part, thumbnails)], dataset.manifest.parts
    ):
        for example in pictured:
            found[example.reject.stage, example.reject.reason].append(example)
    for part in dataset.manifest.parts:
        lacking = [name for name in part.rejects if tuple(name.split("/", 1)) not in found]
        for piece in pieces(dataset, part, "rejects") if lacking else ():
            names = pc.binary_join_element_wise(piece["stage"], piece["reason"], "/")
            for name in list(lacking):
                for row in piece.take(np.flatnonzero(pc.equal(names, name))[:REJECTS_SHOWN]).to_pylist():
                    found[row["stage"], row["reason"]].append(RejectExample(Reject(**row)))
                    lacking = [each for each in lacking if each != name]
            if not lacking:
                break
    return dict(found)


def _pictured(dataset: Dataset, part: Part, thumbnails: list[RejectThumbnail]) -> Iterator[RejectExample]:
    contents = sources_of(dataset, part, thumbnails)
    waiting = {(each.content, each.stage, each.reason, str(each.quad)): each for each in thumbnails}
    for row in rows_with(dataset, part, "rejects", "source", list(contents)):
        if thumbnail := waiting.pop(
            (contents[row["source"]], row["stage"], row["reason"], str(row["quad"])), None
        ):
            yield RejectExample(Reject(**row), thumbnail)


def sources_of(dataset: Dataset, part: Part, thumbnails: list[RejectThumbnail]) -> dict[str, str]:
    """The checksums, by name, of the part's sources that `thumbnails` show. A moved one is still found."""
    rows = rows_with(
        dataset, part, "splits", "content", [each.content for each in thumbnails], LEDGER_COLUMNS
    )
    return {row["source"]: row["content"] for row in rows if row["status"] == "used"}


def rows_with(
    dataset: Dataset,
    part: Part,
    name: Table,
    column: str,
    values: list[str],
    columns: list[str] | None = None,
) -> Iterator[Row]:
    for piece in pieces(dataset, part, name, columns) if values else ():
        yield from piece.filter(pc.is_in(piece[column], pa.array(values))).to_pylist()
