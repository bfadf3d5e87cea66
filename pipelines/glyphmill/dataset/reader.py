"""The one reader of datasets, for training, evaluation and notebooks."""

import os
from collections.abc import Iterator
from functools import cached_property
from typing import BinaryIO
from urllib.parse import urlsplit

import pyarrow as pa
import pyarrow.compute as pc

from glyphmill.dataset.samples import Sample
from glyphmill.dataset.shards import LOCATION_COLUMNS, location_of, read_sample, read_samples
from glyphmill.dataset.store import MANIFEST, read_manifest
from glyphmill.dataset.tables import read_table
from glyphmill.errors import UsageError, check_choice
from glyphmill.records.manifest import TABLES, Shard, Table
from glyphmill.records.samples import SPLITS, Split, SubsetName
from glyphmill.storage.folder import Folder, locate
from glyphmill.subsets import subset_names


class Dataset:
    """A dataset as its manifest listed it when it was opened."""

    def __init__(self, url: str | os.PathLike[str]) -> None:
        self.folder = Folder(url)
        manifest = read_manifest(self.folder)
        if manifest is None:
            raise UsageError(
                f"{self.folder} has no {MANIFEST}: it is not a dataset, or its build has not finished."
            )
        self.manifest = manifest

    def __len__(self) -> int:
        return self.manifest.sample_counts.total()

    def __iter__(self) -> Iterator[Sample]:
        return self.samples()

    def __getitem__(self, key: str) -> Sample:
        position = pc.index(self.index["key"], key).as_py()
        if position < 0:
            raise KeyError(key)
        return self.sample_at(position)

    def sample_at(self, position: int) -> Sample:
        """The sample in this row of the index, by a ranged read of its shard."""
        return read_sample(self.folder, location_of(self.index.slice(position, 1).to_pylist()[0]))

    def table(self, name: Table, columns: list[str] | None = None) -> pa.Table:
        """`annotations`, `index`, `rejects` or `splits`."""
        check_choice("table", name, TABLES)
        return read_table(self.folder, self.manifest.parts, name, columns)

    @cached_property
    def index(self) -> pa.Table:
        return self.table("index")

    def shards(self, subset: SubsetName | None = None, split: Split | None = None) -> list[Shard]:
        check_choice("subset", subset, subset_names())
        check_choice("split", split, SPLITS)
        return [s for s in self.manifest.shards if subset in (None, s.subset) and split in (None, s.split)]

    def shard_urls(self, subset: SubsetName, split: Split | None = None) -> list[str]:
        """For the `webdataset` library. Unlike a glob, this never names a file of an unfinished build."""
        if not self.folder.is_local:  # it cannot open s3:// itself, and needs another program for the rest
            from webdataset import gopen_schemes

            gopen_schemes[urlsplit(self.folder.url).scheme] = _open_shard
        return [f"{self.folder.url}/{shard.path}" for shard in self.shards(subset, split)]

    def samples(self, subset: SubsetName | None = None, split: Split | None = None) -> Iterator[Sample]:
        """Stream the samples, in stored order."""
        for _, rows in self.index_by_shard({shard.path for shard in self.shards(subset, split)}):
            yield from read_samples(self.folder, map(location_of, rows.select(LOCATION_COLUMNS).to_pylist()))

    def index_by_shard(self, paths: set[str]) -> Iterator[tuple[str, pa.Table]]:
        """These shards' rows of the index, holding one part of it at a time."""
        for part in self.manifest.parts:
            index = read_table(self.folder, [part], "index")
            for path in index["shard"].unique().to_pylist():
                if path in paths:
                    yield path, index.filter(pc.equal(index["shard"], path))


def open_dataset(url: str | os.PathLike[str]) -> Dataset:
    """Open the dataset at a path or fsspec URL."""
    return Dataset(url)


def _open_shard(url: str, mode: str, _buffer_size: int) -> BinaryIO:
    fs, path = locate(url)
    return fs.open(path, mode)
