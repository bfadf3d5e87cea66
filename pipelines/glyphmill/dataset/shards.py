"""Shards: dealing samples into them, writing them, and reading samples back."""

import tarfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import groupby
from typing import Any, BinaryIO, TypeVar

import pyarrow as pa

from glyphmill.dataset.digests import content_of
from glyphmill.dataset.samples import END_OF_SHARD, Sample
from glyphmill.dataset.store import add_file
from glyphmill.dataset.tables import to_table
from glyphmill.errors import GlyphmillError
from glyphmill.records.manifest import Shard
from glyphmill.records.samples import SampleLabels, SampleLocation
from glyphmill.storage.folder import Folder
from glyphmill.subsets import subset_named

LOCATION_COLUMNS = ["key", "subset", "shard", "offset", "size", "content"]
NOT_AS_INDEXED = "it is not what the index lists, unless the dataset was replaced meanwhile"

Item = TypeVar("Item")


def deal_into_shards(
    bundles: Iterable[tuple[str, int, Item]], shard_bytes: float
) -> list[tuple[str, list[Item]]]:
    """From each bundle's series and size to each shard's series and bundles. No bundle is split.

    >>> deal_into_shards([("b", 6, "w"), ("a", 12, "x"), ("b", 4, "y"), ("b", 1, "z")], 10)
    [('a', ['x']), ('b', ['w', 'y']), ('b', ['z'])]
    """
    shards: defaultdict[str, list[list[Item]]] = defaultdict(list)
    room: dict[str, float] = {}
    for series, size, bundle in bundles:
        if series not in room or size > room[series]:
            shards[series].append([])
            room[series] = shard_bytes
        shards[series][-1].append(bundle)
        room[series] -= size
    return [(series, shard) for series in sorted(shards) for shard in shards[series]]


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


def location_of(row: Mapping[str, Any]) -> SampleLocation:
    """Of the sample in a row of the index."""
    return SampleLocation(*(row[name] for name in LOCATION_COLUMNS))


def read_sample(folder: Folder, location: SampleLocation) -> Sample:
    """By one ranged read of its shard."""
    return _checked_sample(folder, location, _read_range(folder, location, 0, location.size))


def read_samples(folder: Folder, locations: Iterable[SampleLocation]) -> Iterator[Sample]:
    """Neighbours in a shard are read through one open file, which reads ahead."""
    for path, neighbours in groupby(locations, lambda location: location.path):
        with folder.open(path) as file:
            for location in neighbours:
                file.seek(location.offset)
                yield _checked_sample(folder, location, file.read(location.size))


def read_labels(folder: Folder, location: SampleLocation) -> SampleLabels:
    """A sample's JSON, without the media that come after it."""
    start = 0
    with _reporting_damage(folder, location):
        while start < location.size:
            block = _read_range(folder, location, start, tarfile.BLOCKSIZE)
            member = tarfile.TarInfo.frombuf(block, "utf-8", "strict")
            start += tarfile.BLOCKSIZE
            if member.name == f"{location.key}.json":
                text = _read_range(folder, location, start, member.size)
                return subset_named(location.subset).sample_type.model_validate_json(text)
            start += member.size + -member.size % tarfile.BLOCKSIZE
    raise _damaged(folder, location, NOT_AS_INDEXED)


def _read_range(folder: Folder, location: SampleLocation, start: int, size: int) -> bytes:
    start += location.offset
    return folder.read(location.path, start, start + size)


def _checked_sample(folder: Folder, location: SampleLocation, packed: bytes) -> Sample:
    # A server that ignores the range sends the whole shard, which would unpack as its first sample.
    if len(packed) != location.size:
        raise _damaged(folder, location, "the shard is cut short, or its server ignores ranges")
    with _reporting_damage(folder, location):
        sample = Sample.unpack(location.subset, packed)
    # Unnoticed, damage would be trained on, or copied into a new shard under a sound checksum.
    if (sample.key, content_of(sample)) != (location.key, location.content):
        raise _damaged(folder, location, NOT_AS_INDEXED)
    return sample


@contextmanager
def _reporting_damage(folder: Folder, location: SampleLocation) -> Iterator[None]:
    try:
        yield
    except (tarfile.TarError, ValueError, LookupError):
        raise _damaged(folder, location, "it cannot be unpacked") from None


def _damaged(folder: Folder, location: SampleLocation, fault: str) -> GlyphmillError:
    return GlyphmillError(
        f"Sample {location.key} in {folder}/{location.path} is damaged: {fault}. "
        "`glyphmill verify` lists damaged shards; restore or rebuild them."
    )
