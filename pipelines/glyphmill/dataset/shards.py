"""Writing and streaming shards."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any, BinaryIO

import pyarrow as pa

from glyphmill.dataset.digests import content_of
from glyphmill.dataset.samples import END_OF_SHARD, Sample
from glyphmill.dataset.store import add_file
from glyphmill.dataset.tables import to_table
from glyphmill.errors import GlyphmillError
from glyphmill.records.amendments import SampleLocation
from glyphmill.records.manifest import Shard
from glyphmill.storage.folder import Folder

PLACE_COLUMNS = ["subset", "shard", "offset", "size", "content"]


def write_shard(folder: Folder, path: str, samples: Iterable[Sample]) -> tuple[Shard, pa.Table]:
    """A shard of samples that share a subset and split, and its rows of the index."""

    def write(file: BinaryIO) -> list[dict[str, Any]]:
        rows = []
        for sample in samples:
            place = {"shard": path, "offset": file.tell(), "size": file.write(sample.pack())}
            rows.append({**sample.index_fields(), **place, "content": content_of(sample)})
        file.write(END_OF_SHARD)
        return rows

    stored, rows = add_file(folder, path, write)
    shard = Shard(**stored.model_dump(), subset=rows[0]["subset"], split=rows[0]["split"], samples=len(rows))
    return shard, to_table("index", rows)


def place_of(row: Mapping[str, Any]) -> SampleLocation:
    """Of the sample in a row of the index."""
    return SampleLocation(*(row[name] for name in PLACE_COLUMNS))


def read_sample(folder: Folder, row: Mapping[str, Any]) -> Sample:
    """The sample in a row of the index, by a ranged read of its shard."""
    packed = folder.read(row["shard"], row["offset"], row["offset"] + row["size"])
    # A server that ignores the range sends the whole shard, which would unpack as its first sample.
    if len(packed) != row["size"]:
        raise GlyphmillError(
            f"Cannot read {row['key']}: {folder}/{row['shard']} is cut short, "
            "or its server ignores ranges. Run glyphmill verify."
        )
    return Sample.unpack(row["subset"], packed)


def read_shard(folder: Folder, path: str, rows: pa.Table) -> Iterator[Sample]:
    """The samples of one shard that these rows of the index name."""
    places = rows.select(["subset", "offset", "size"]).to_pylist()
    return read_packed(folder, (SampleLocation(path=path, **place) for place in places))


def read_packed(folder: Folder, places: Iterable[SampleLocation]) -> Iterator[Sample]:
    for path, neighbours in groupby(places, lambda place: place.path):
        with folder.open(path) as file:
            for place in neighbours:
                file.seek(place.offset)
                sample = Sample.unpack(place.subset, file.read(place.size))
                if place.content and place.content != content_of(sample):  # a copy would get a sound checksum
                    raise GlyphmillError(
                        f"{folder}/{path} is damaged at {sample.key}. Restore it from a copy."
                    )
                yield sample
