"""The Parquet tables, each stored as one file for every batch of sources."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel

from glyphmill.dataset.columns import arrow_schema
from glyphmill.dataset.store import add_file, next_path
from glyphmill.errors import GlyphmillError
from glyphmill.records.manifest import TABLES, Part, Table
from glyphmill.records.sources import Reject
from glyphmill.records.tables import AnnotationRow, IndexRow, LedgerRow
from glyphmill.storage.folder import Folder

ROW_TYPES: dict[Table, type[BaseModel]] = {
    "annotations": AnnotationRow,
    "index": IndexRow,
    "rejects": Reject,
    "splits": LedgerRow,
}
# Columns that the first release did not write. Files never change, so they are read as null where missing.
ADDED_COLUMNS: dict[Table, tuple[str, ...]] = {"annotations": ("role",)}


def to_table(name: Table, rows: Sequence[Mapping[str, Any]]) -> pa.Table:
    return pa.Table.from_pylist(rows, arrow_schema(ROW_TYPES[name]))


def read_part(folder: Folder, part: Part, name: Table, columns: list[str] | None = None) -> pa.Table:
    with open_part(folder, part, name) as file:
        return with_added_columns(file.read(columns, use_threads=False), name, columns)


def with_added_columns(rows: pa.Table, name: Table, columns: list[str] | None = None) -> pa.Table:
    """Rows as they were stored, with all of `columns`; by default with all that the table has today."""
    schema = arrow_schema(ROW_TYPES[name])
    wanted = schema.names if columns is None else columns
    missing = [
        each for each in ADDED_COLUMNS.get(name, ()) if each in wanted and each not in rows.column_names
    ]
    for column in missing:
        rows = rows.append_column(schema.field(column), pa.nulls(len(rows), schema.field(column).type))
    places = {column: place for place, column in enumerate(wanted)}
    return rows.select(sorted(rows.column_names, key=lambda each: places.get(each, -1))) if missing else rows


@contextmanager
def open_part(folder: Folder, part: Part, name: Table) -> Iterator[pq.ParquetFile]:
    path = part.files[name].path
    # Without read-ahead, columns that are not asked for are never fetched.
    with folder.open(path, cache_type="none") as file:
        try:
            yield pq.ParquetFile(file, pre_buffer=not folder.is_local)
        except pa.ArrowException as error:
            raise GlyphmillError(f"{folder}/{path} is damaged ({error}). Restore it from a copy.") from None


def read_parts(
    folder: Folder, parts: Iterable[Part], name: Table, columns: list[str] | None = None
) -> Iterator[pa.Table]:
    return folder.read_each(lambda part: read_part(folder, part, name, columns), parts)


def read_table(
    folder: Folder, parts: Iterable[Part], name: Table, columns: list[str] | None = None
) -> pa.Table:
    tables = list(read_parts(folder, parts, name, columns))
    empty = to_table(name, [])
    return pa.concat_tables(tables) if tables else empty.select(columns or empty.column_names)


def write_part(
    folder: Folder, paths: Mapping[Table, str], pieces: Mapping[Table, Iterable[pa.Table]]
) -> Part:
    """Each table from its pieces, which are written one by one, in the order of TABLES."""
    sources: Counter[str] = Counter()
    rejects: Counter[str] = Counter()
    applied: list[int] = []
    files, rows = {}, Counter[str]()
    for name in TABLES:

        def write(file: BinaryIO, name: Table = name) -> None:
            with pq.ParquetWriter(file, arrow_schema(ROW_TYPES[name]), compression="zstd") as writer:
                for piece in filter(len, pieces[name]):
                    writer.write_table(piece)
                    rows[name] += len(piece)
                    if name == "rejects":
                        found = piece.select(["stage", "reason"]).to_pylist()
                        rejects.update(f"{row['stage']}/{row['reason']}" for row in found)
                    elif name == "splits":
                        found = piece.select(["kind", "status"]).to_pylist()
                        sources.update(
                            r["status"] for r in found if (r["kind"], r["status"]) != ("archive", "used")
                        )
                        applied.extend(len(r["applied"]) for r in piece["reviewed"].drop_null().to_pylist())

        files[name], _ = add_file(folder, paths[name], write)
    return Part(
        files=files,
        sources=dict(sorted(sources.items())),
        trajectories=rows["annotations"],
        rejects=dict(sorted(rejects.items())),
        reviewed=len(applied),
        verdicts=sum(applied),
    )


def next_part_paths(numbers: dict[str, int]) -> dict[Table, str]:
    return {name: next_path(numbers, f"{name}/part", ".parquet") for name in TABLES}
