"""The `splits` table: every source that a dataset has seen."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from glyphmill.dataset.tables import open_part, read_part, read_parts, to_table, with_added_columns
from glyphmill.records.fingerprints import Fingerprint
from glyphmill.records.manifest import Part, Table
from glyphmill.records.samples import Split
from glyphmill.records.sources import Job, Status
from glyphmill.records.tables import LedgerRow
from glyphmill.storage.folder import Folder

PIECE_BYTES = 8_000_000  # of fingerprints in a row group, which is read whole to compare one of them
LAYOUT = ("cuts", "unread")  # with `annotations`, all that samples are made from, so that OCR need not rerun


class Relative(NamedTuple):
    """What a stored source tells about the split of a new one."""

    source: str
    content: str
    group: str | None
    status: Status
    split: Split


def ledger_pieces(
    jobs: Iterable[Job], fingerprints: Iterable[Fingerprint], layouts: Mapping[str, dict] | None = None
) -> Iterator[pa.Table]:
    """The jobs' rows, in tables of bounded size. `layouts` has the LAYOUT columns by source."""
    rows, size = [], 0
    for job, fingerprint in zip(jobs, fingerprints, strict=True):
        is_kept = job.split and job.status != "duplicate" and fingerprint.views
        layout = layouts.get(job.source.name, {}) if layouts else {}
        rows.append(_row(job) | layout | (dict(fingerprint) if is_kept else {}))
        if (size := size + len(fingerprint.views)) > PIECE_BYTES:
            yield to_table("splits", rows)
            rows, size = [], 0
    yield to_table("splits", rows)


def _row(job: Job) -> dict[str, Any]:
    source = job.source
    return {
        "source": source.name,
        "size": source.size,
        "stamp": source.stamp,
        "archive": source.archive,
        "offset": source.offset,
        "length": source.length,
        "group": source.given.group,
        "pinned_split": source.given.split,
        "caption": source.given.caption,
        "licence": source.given.licence,
        "kind": job.kind,
        "content": job.content,
        **dict(zip(("width", "height", "frame_count"), job.shape or (None,) * 3, strict=True)),
        "status": job.status,
        "split": job.split,
        "resembles": list(job.resembles),
    }


def read_listing(folder: Folder, part: Part) -> pa.Table:
    """The columns that planning needs, which are a small part of the file."""
    bulky = (*Fingerprint.model_fields, *LAYOUT, "reviewed")
    columns = [name for name in LedgerRow.model_fields if name not in bulky]
    return read_part(folder, part, "splits", columns)


def read_pieces(folder: Folder, part: Part, name: Table = "splits") -> Iterator[pa.Table]:
    with open_part(folder, part, name) as file:
        for number in range(file.num_row_groups):
            yield with_added_columns(file.read_row_group(number, use_threads=False), name)


def sources_in(folder: Folder, part: Part, names: Collection[str], status: Status | None = None) -> list[str]:
    """Those of `names` that `part` has, with `status` if one is given."""
    rows = read_part(folder, part, "splits", ["source", "status"])
    rows = rows.filter(pc.is_in(rows["source"], pa.array(names, pa.string())))
    return [row["source"] for row in rows.to_pylist() if status in (None, row["status"])]


def failed_sources(folder: Folder, parts: Iterable[Part]) -> list[str]:
    tables = read_parts(folder, (p for p in parts if "error" in p.sources), "splits", ["source", "status"])
    return [row["source"] for rows in tables for row in rows.to_pylist() if row["status"] == "error"]


def relatives_of(jobs: Sequence[Job], folder: Folder, parts: Iterable[Part]) -> Iterator[Relative]:
    """The sources that have a split, and the content or group of one of `jobs`."""
    contents = pa.array({job.content for job in jobs}, pa.string())
    groups = pa.array({job.source.given.group for job in jobs} - {None}, pa.string())
    for rows in read_parts(folder, parts, "splits", list(Relative._fields)):
        is_related = pc.or_(pc.is_in(rows["content"], contents), pc.is_in(rows["group"], groups))
        related = rows.filter(pc.and_(is_related, pc.is_valid(rows["split"])))
        yield from (Relative(**row) for row in related.to_pylist())


def stored_fingerprints(
    folder: Folder, part: Part, numbers: Collection[int]
) -> Iterator[tuple[int, Relative, Fingerprint]]:
    """The rows of `part` with these numbers, if they have a fingerprint. Only their row groups are read."""
    if not numbers:
        return
    with open_part(folder, part, "splits") as file:
        stop = 0
        for group in range(file.num_row_groups):
            start, stop = stop, stop + file.metadata.row_group(group).num_rows
            if not (wanted := [number for number in range(start, stop) if number in numbers]):
                continue
            rows = file.read_row_group(
                group, [*Relative._fields, *Fingerprint.model_fields], use_threads=False
            )
            for number, row in zip(wanted, rows.take([n - start for n in wanted]).to_pylist(), strict=True):
                fingerprint = {name: row.pop(name) for name in Fingerprint.model_fields}
                if fingerprint["views"]:
                    yield number, Relative(**row), Fingerprint(**fingerprint)
