"""Input manifests: CSV, JSON Lines or Parquet, with a `path` column."""

import csv
import difflib
import io
import json
import posixpath
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, islice
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from glyphmill.errors import UsageError
from glyphmill.records.samples import SPLITS, Split
from glyphmill.records.sources import Given
from glyphmill.storage.folder import locate
from glyphmill.storage.secrets import public_url

SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".parquet")
COLUMNS = ("path", *Given._fields)
SPLIT_NAMES: dict[str, Split] = {
    **{split: split for split in SPLITS},
    **dict.fromkeys(("val", "valid", "dev"), "validation"),
}
TITLE_LINES = 20  # how far down a CSV file's header is looked for
INVISIBLE = re.compile(
    "[\x00-\x1f\x7f\u00ad\u200b\u200e\u200f\u2060\ufeff]"
)  # pasted or exported with a name

Rows = Iterator[tuple[int, dict[str, Any]]]  # by line or row number, with columns under their right names


def read_manifest(url: str) -> Iterator[tuple[str, Given]]:
    """Each row's absolute path or URL, and what is said of it. Relative paths start at the manifest."""
    fs, path = locate(url)
    base = posixpath.dirname(url.partition("?")[0] if "://" in url else path)
    suffix = suffix_of(url)
    read = _parquet_rows if suffix == ".parquet" else _csv_rows if suffix.endswith("sv") else _json_rows
    nothing = Given()
    try:
        with fs.open(path, "rb") as file:
            for number, row in read(file):
                cells = {name: text for name, value in row.items() if (text := _text(value))}
                if not cells:
                    continue
                if "path" not in cells:
                    raise ValueError(f"row {number} has no path")
                location = _resolve(cells.pop("path"), base)
                yield location, _given(cells, number) if cells else nothing
    except UnicodeDecodeError:
        raise UsageError(f"{public_url(url)} is not UTF-8 text. Save it as UTF-8 ('CSV UTF-8').") from None
    except (ValueError, csv.Error, pa.ArrowInvalid) as error:
        raise UsageError(f"Cannot use the manifest {public_url(url)}: {error}.") from None


def suffix_of(url: str) -> str:
    return posixpath.splitext(url.partition("?")[0] if url.startswith("http") else url)[1].lower()


def _csv_rows(file: BinaryIO) -> Rows:
    lines = io.TextIOWrapper(file, "utf-8-sig", newline="")
    start = list(islice(lines, TITLE_LINES))
    skipped, delimiter, header = _find_header(start)
    columns = _columns(tuple(header))
    rows = csv.reader(chain(start[skipped:], lines), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in rows:
            number = skipped + rows.line_num
            if any(cell.strip() for cell in cells[len(header) :]):
                raise ValueError(
                    f"line {number} has more cells than the header; quote any {delimiter!r} in a cell"
                )
            if cells != header:  # files joined end to end repeat it
                yield (
                    number,
                    {columns[n]: cell for n, cell in zip(header, cells, strict=False) if n in columns},
                )
    except csv.Error as error:
        raise ValueError(f"line {skipped + rows.line_num} has a stray or unclosed quote ({error})") from None


def _find_header(lines: Sequence[str]) -> tuple[int, str, list[str]]:
    """The number of lines up to and with the header, its delimiter, and its cells."""
    for number, line in enumerate(lines, 1):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            if "path" in map(_plain, cells):
                return number, delimiter, cells
    raise ValueError("it needs a header with a `path` column")


def _json_rows(file: BinaryIO) -> Rows:
    for number, line in enumerate(io.TextIOWrapper(file, "utf-8-sig"), 1):
        if line.strip():
            try:
                row = json.loads(line)
                columns = _columns(tuple(row.keys()))
            except (json.JSONDecodeError, AttributeError):
                raise ValueError(f"line {number} is not one JSON object") from None
            yield number, {column: row[name] for name, column in columns.items()}


def _parquet_rows(file: BinaryIO) -> Rows:
    table = pq.ParquetFile(file)
    columns = _columns(tuple(table.schema_arrow.names))
    batches = (batch.rename_columns(columns) for batch in table.iter_batches(columns=list(columns)))
    return enumerate(chain.from_iterable(batch.to_pylist() for batch in batches), 1)


@cache
def _columns(names: Iterable[str]) -> dict[str, str]:
    """The columns that we know, by the names they were given."""
    columns = {name: _plain(name) for name in names if _plain(name) in COLUMNS}
    if len(set(columns.values())) < sum(_plain(name) in COLUMNS for name in names):
        raise ValueError("a column appears twice")
    absent = [column for column in COLUMNS if column not in columns.values()]
    for name in names:
        # Passing over a misspelled `group` or `split` would leak between splits.
        if name not in columns and (near := difflib.get_close_matches(_plain(name), absent, 1, 0.8)):
            raise ValueError(f"the column {name!r} is unknown. Did you mean {near[0]!r}? If not, rename it")
    if "path" in absent:
        raise ValueError("it needs a `path` column")
    return columns


def _plain(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold().replace("license", "licence")


def _text(value: Any) -> str:
    if value is None or value != value:  # pandas writes NaN for no value
        return ""
    return str(value).strip().encode("utf-8", "replace").decode()  # JSON can hold half an emoji


def _given(cells: dict[str, str], number: int) -> Given:
    split = cells.get("split")
    if split and _plain(split) not in SPLIT_NAMES:
        raise ValueError(f"row {number} has the split {split!r}; use train, validation or test")
    pinned = SPLIT_NAMES[_plain(split)] if split else None
    return Given(_group(cells.get("group", "")) or None, pinned, cells.get("caption"), cells.get("licence"))


def _group(typed: str) -> str:
    """Two spellings of one group would leak between splits."""
    words = unicodedata.normalize("NFKC", typed).split()
    return re.sub(r"^(\d+)\.0+$", r"\1", INVISIBLE.sub("", " ".join(words)).strip())


def _resolve(path: str, base: str) -> str:
    if "://" in path:
        return path
    path = posixpath.expanduser(path.replace("\\", "/"))
    if path.startswith("/") or re.match(r"[A-Za-z]:/", path):
        return posixpath.normpath(path)
    scheme, separator, folder = base.rpartition("://")
    return scheme + separator + posixpath.normpath(posixpath.join(folder, path))
