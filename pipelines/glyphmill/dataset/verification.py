"""Checking that a dataset is what its manifest says."""

import hashlib
import os
import tarfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.compute as pc

from glyphmill.dataset.columns import arrow_schema
from glyphmill.dataset.digests import content_of
from glyphmill.dataset.near_duplicates import leaks
from glyphmill.dataset.reader import Dataset
from glyphmill.dataset.samples import END_OF_SHARD, Sample
from glyphmill.dataset.tables import ROW_TYPES, open_part, with_added_columns
from glyphmill.dataset.verdicts.files import read_files
from glyphmill.errors import Rejected, UsageError
from glyphmill.records.manifest import Shard, StoredFile
from glyphmill.storage.folder import checksum

THREADS = 8  # hashing and reading release the interpreter's lock
EXAMPLES = 3


def verify(url: str | os.PathLike[str]) -> list[str]:
    """A dataset's faults in checksums, schemas, the index, splits and review files. Empty if it is sound."""
    dataset = Dataset(url)
    tables = [file for part in dataset.manifest.parts for file in part.files.values()]
    with ThreadPoolExecutor(THREADS) as threads:
        faults = [fault for fault in threads.map(lambda file: _file_fault(dataset, file), tables) if fault]
        if faults := faults or list(_schema_faults(dataset)):
            return faults  # all else is checked against the tables
        shards = {shard.path: shard for shard in dataset.manifest.shards}
        indexed = dataset.index_by_shard(set(shards))
        faults = [
            f for f in threads.map(lambda item: _shard_fault(dataset, shards[item[0]], item[1]), indexed) if f
        ]
    checks = (_index_faults, _split_faults, _holdout_faults, _review_faults)
    return [*faults, *(fault for check in checks for fault in check(dataset))]


def _file_fault(dataset: Dataset, stored: StoredFile) -> str | None:
    if not dataset.folder.exists(stored.path):
        return f"{stored.path} is missing"
    with dataset.folder.open(stored.path) as file:
        return None if checksum(file) == stored.sha256 else f"{stored.path} does not match its checksum"


def _schema_faults(dataset: Dataset) -> Iterator[str]:
    for part in dataset.manifest.parts:
        for name, file in part.files.items():
            with open_part(dataset.folder, part, name) as table:
                schema = with_added_columns(table.schema_arrow.empty_table(), name).schema
            if schema != arrow_schema(ROW_TYPES[name]):
                yield f"{file.path} does not have the columns of `{name}`"


def _shard_fault(dataset: Dataset, shard: Shard, rows: pa.Table) -> str | None:
    """One pass over a shard, for its checksum and its samples."""
    if not dataset.folder.exists(shard.path):
        return f"{shard.path} is missing"
    digest, fault = hashlib.sha256(), None
    with dataset.folder.open(shard.path) as file:
        for row in rows.to_pylist():
            offset, packed = file.tell(), file.read(row["size"])
            digest.update(packed)
            if not fault and (
                found := _sample_fault(dataset, shard, packed, {**row, "offset": row["offset"] - offset})
            ):
                fault = f"{shard.path}: {row['key']} {found}"
        digest.update(end := file.read())
    if digest.hexdigest() != shard.sha256:
        return f"{shard.path} does not match its checksum"
    return fault or (None if end == END_OF_SHARD else f"{shard.path} holds samples that the index lacks")


def _sample_fault(dataset: Dataset, shard: Shard, packed: bytes, row: dict) -> str | None:
    try:
        sample = Sample.unpack(shard.subset, packed)
        if (
            row["offset"]
            or row["content"] != content_of(sample)
            or sample.labels.split != shard.split
            or any(row[k] != v for k, v in sample.index_fields().items())
        ):
            return "does not match its row in the index"
        if tuple(sample.files) != sample.definition.file_names(dataset.manifest):
            return f"has the files {', '.join(sample.files)}"
        return sample.definition.media_fault(sample.labels, sample.files)
    except (tarfile.TarError, ValueError, LookupError, OSError, SyntaxError, Rejected) as error:
        return f"cannot be read: {error}"


def _index_faults(dataset: Dataset) -> Iterator[str]:
    index = dataset.table("index", ["key", "shard"])
    yield from _repeats(index, "key", ("shard", "count"), "keys appear twice")
    indexed = Counter({row["values"]: row["counts"] for row in index["shard"].value_counts().to_pylist()})
    listed = Counter({shard.path: shard.samples for shard in dataset.manifest.shards})
    for path in sorted((indexed - listed) | (listed - indexed)):
        yield f"{path} has {listed[path]} samples in the manifest and {indexed[path]} in the index"


def _split_faults(dataset: Dataset) -> Iterator[str]:
    ledger = dataset.table("splits", ["source", "content", "group", "pinned_split", "status", "split"])
    yield from _repeats(ledger, "source", ("status", "count"), "sources appear twice in the ledger")
    placed = ledger.filter(pc.is_valid(ledger["split"]))
    for column in ("content", "group"):
        yield from _repeats(placed, column, ("split", "count_distinct"), f"{column}s leak between splits")
    used = placed.filter(pc.equal(placed["status"], "used"))
    yield from _repeats(used, "content", ("source", "count"), "contents are stored twice")
    moved = placed.filter(pc.not_equal(placed["pinned_split"], placed["split"]))
    yield from _some(moved["source"], "sources are not in the split that they were pinned to")
    samples = dataset.table("index", ["source", "split"])
    strays = samples.join(used.select(["source", "split"]), ["source", "split"], join_type="left anti")
    yield from _some(strays["source"].unique(), "sources have samples outside their split in the ledger")
    pairs = [
        f"{one.source} and {other.source}" for one, other in leaks(dataset.folder, dataset.manifest.parts)
    ]
    yield from _some(pa.array(pairs), "pairs of near-duplicates are in different splits")


def _holdout_faults(dataset: Dataset) -> Iterator[str]:
    train = dataset.table("index", ["split", "new", "font"]).filter(pc.field("split") == "train")
    for column, kind in (("new", "characters"), ("font", "fonts")):
        held = pa.array(list(getattr(dataset.manifest.held_out, kind)), pa.string())
        used = train[column].drop_null().unique()
        if column == "new":  # it may be a word
            used = pa.array(sorted(set("".join(used.to_pylist()))), pa.string())
        yield from _some(used.filter(pc.is_in(used, held)), f"held-out {kind} are used in train")


def _review_faults(dataset: Dataset) -> Iterator[str]:
    """Verdicts that the next build has yet to apply are no fault."""
    try:
        read_files(dataset.folder)
    except UsageError as error:
        yield str(error)


def _repeats(rows: pa.Table, by: str, count: tuple[str, str], fault: str) -> Iterator[str]:
    counts = rows.filter(pc.is_valid(rows[by])).group_by(by).aggregate([count])
    return _some(counts.filter(pc.greater(counts["_".join(count)], 1))[by], fault)


def _some(values: pa.Array, fault: str) -> Iterator[str]:
    if len(values):
        yield f"{len(values)} {fault}, such as {', '.join(values[:EXAMPLES].to_pylist())}"
