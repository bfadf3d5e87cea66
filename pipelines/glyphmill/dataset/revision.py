"""Taking sources out of a dataset, and amending others. Files never change, so they are written anew."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc

from glyphmill.dataset.ledger import read_listing, read_pieces
from glyphmill.dataset.shards import (
    LOCATION_COLUMNS,
    deal_into_shards,
    location_of,
    read_samples,
    write_shard,
)
from glyphmill.dataset.store import next_path
from glyphmill.dataset.tables import next_part_paths, read_part, to_table, write_part
from glyphmill.records.amendments import Amendment
from glyphmill.records.base import Record
from glyphmill.records.manifest import Manifest, Part, Shard, Table
from glyphmill.records.samples import SampleLocation
from glyphmill.records.sources import REVIEW, Source
from glyphmill.storage.folder import Folder


@dataclass(frozen=True)
class Change:
    """What is to change in one part of the tables."""

    part: Part
    removed: Sequence[str] = ()
    restamped: Sequence[Source] = ()
    amendments: Sequence[Amendment] = ()


@dataclass(frozen=True)
class Revision:
    """A change as it is sent to a worker, with the names of the files that will replace the part's own."""

    part: Part
    removed: list[str]
    restamped: dict[str, tuple[int, str]]
    """New sizes and stamps of listed files whose content is what it was."""
    amended: dict[str, Amendment]
    table_paths: dict[Table, str]
    old_shards: list[str]
    new_shards: dict[str, list[SampleLocation]]


class Revised(Record):
    replaced: list[str]
    part: Part | None
    shards: list[Shard]


def plan_revision(folder: Folder, change: Change, numbers: dict[str, int], shard_bytes: float) -> Revision:
    """Takes the new files' numbers from `numbers`."""
    part, gone, amendments = change.part, set(change.removed), change.amendments
    changes = {(a.source, subset): samples for a in amendments for subset, samples in a.samples.items()}
    index = read_part(folder, part, "index", ["source", *LOCATION_COLUMNS])
    touched = index.filter(_is_from(index, [*gone, *(source for source, _ in changes)])).to_pylist()
    old = [r["shard"] for r in touched if r["source"] in gone or (r["source"], r["subset"]) in changes]
    kept: dict[str, list[SampleLocation]] = {path: [] for path in old}
    unplaced = dict(changes)
    for row in index.filter(pc.is_in(index["shard"], pa.array(kept, pa.string()))).to_pylist():
        if (bundle := (row["source"], row["subset"])) in changes:
            kept[row["shard"]] += unplaced.pop(bundle, [])
        elif row["source"] not in gone:
            kept[row["shard"]].append(location_of(row))
    planned = [(path.rpartition("-")[0], samples) for path, samples in kept.items() if samples]
    splits = {each.source: each.split for each in amendments}
    # Samples that come back when their source has no others of their subset to lie beside.
    returning = [
        (f"{subset}/{splits[name]}", sum(each.size for each in found), found)
        for (name, subset), found in unplaced.items()
    ]
    planned += [(series, [*chain(*found)]) for series, found in deal_into_shards(returning, shard_bytes)]
    return Revision(
        part,
        list(change.removed),
        {source.name: (source.size, source.stamp) for source in change.restamped},
        {each.source: each for each in amendments},
        next_part_paths(numbers),
        list(kept),
        {next_path(numbers, series, ".tar"): samples for series, samples in planned},
    )


def revise(folder: Folder, revision: Revision, threads: int = 1) -> Revised:
    def kept(rows: pa.Table) -> pa.Table:
        return rows.filter(pc.invert(_is_from(rows, revision.removed)))

    def write(path: str) -> tuple[Shard, pa.Table]:
        return write_shard(folder, path, read_samples(folder, revision.new_shards[path]))

    part = revision.part
    replaced = [*revision.old_shards, *(file.path for file in part.files.values())]
    if not len(kept(read_listing(folder, part))):
        return Revised(replaced=replaced, part=None, shards=[])
    with ThreadPoolExecutor(threads) as pool:
        written = list(pool.map(write, revision.new_shards))
    index = read_part(folder, part, "index")
    index = index.filter(pc.invert(pc.is_in(index["shard"], pa.array(revision.old_shards, pa.string()))))
    pieces: dict[Table, Iterable[pa.Table]] = {
        "annotations": (
            _corrected(kept(r), revision.amended) for r in read_pieces(folder, part, "annotations")
        ),
        "index": [index, *(rows for _, rows in written)],
        "rejects": _rejects(kept(read_part(folder, part, "rejects")), revision.amended),
        "splits": (_ledger(kept(rows), revision) for rows in read_pieces(folder, part)),
    }
    shards = [shard for shard, _ in written]
    return Revised(replaced=replaced, part=write_part(folder, revision.table_paths, pieces), shards=shards)


def apply_revisions(manifest: Manifest, revisions: list[Revised]) -> Manifest:
    replaced = {path for each in revisions for path in each.replaced}
    revisions = sorted(revisions, key=lambda each: each.replaced)
    parts = [part for part in manifest.parts if part.files["splits"].path not in replaced]
    shards = [shard for shard in manifest.shards if shard.path not in replaced]
    parts += [each.part for each in revisions if each.part]
    shards += [shard for each in revisions for shard in each.shards]
    return manifest.model_copy(update={"parts": parts, "shards": shards})


def _is_from(rows: pa.Table, sources: Iterable[str]) -> pa.ChunkedArray:
    return pc.is_in(rows["source"], pa.array(list(sources), pa.string()))


def _corrected(annotations: pa.Table, amended: dict[str, Amendment]) -> pa.Table:
    if not pc.any(_is_from(annotations, amended)).as_py():
        return annotations
    rows = annotations.select(["source", "track_id", "text", "ocr_text", "disputed"]).to_pylist()
    for row in rows:
        if amendment := amended.get(row["source"]):
            read, text = row["ocr_text"] or row["text"], amendment.texts.get(row["track_id"])
            row |= {"text": text or read, "ocr_text": read if text else None}
            row["disputed"] = row["track_id"] in amendment.disputed
    return _with_columns(annotations, rows, ["text", "ocr_text", "disputed"])


def _rejects(rows: pa.Table, amended: dict[str, Amendment]) -> Iterator[pa.Table]:
    yield rows.filter(pc.invert(pc.and_(_is_from(rows, amended), pc.equal(rows["stage"], REVIEW))))
    yield to_table("rejects", [reject.model_dump() for each in amended.values() for reject in each.rejects])


def _ledger(ledger: pa.Table, revision: Revision) -> pa.Table:
    rows = ledger.select(["source", "archive", "size", "stamp", "reviewed"]).to_pylist()
    for row in rows:
        if stamp := revision.restamped.get(row["archive"] or row["source"]):
            row["size"], row["stamp"] = stamp
        if amendment := revision.amended.get(row["source"]):
            row["reviewed"] = amendment.reviewed and amendment.reviewed.model_dump()
    return _with_columns(ledger, rows, ["size", "stamp", "reviewed"])


def _with_columns(table: pa.Table, rows: list[dict], names: list[str]) -> pa.Table:
    for name in names:
        column = pa.array([row[name] for row in rows], table[name].type)
        table = table.set_column(table.column_names.index(name), name, column)
    return table
