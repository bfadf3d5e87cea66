"""Batches from a dataset's shards: shuffled, dealt to ranks and workers, and resumable at any batch."""

import hashlib
import itertools
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import cv2
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
import webdataset

from glyphmill.dataset.reader import Dataset
from glyphmill.dataset.samples import Sample
from glyphmill.dataset.shards import LOCATION_COLUMNS, location_of, read_labels, read_sample
from glyphmill.errors import GlyphmillError, Rejected, UsageError
from glyphmill.records.samples import SampleLabels, SampleLocation, Split, SubsetName
from glyphmill.seeds import seed_of
from glyphmill.storage.folder import Folder
from glyphmill.train.sampler import BucketSampler

COLUMNS = [*LOCATION_COLUMNS, "width", "height"]
# Stand-ins tried for an unusable sample. More forgives worse data, and is slower to say that none is usable.
STAND_INS = 100


@dataclass(frozen=True)
class DrawnSample:
    sample: Sample
    variant: int
    """Which of the sample's `variants` this is, as for its two prompts."""
    random: np.random.Generator
    """For this draw's random choices. It is the same whichever rank or worker prepares it."""


@dataclass(frozen=True)
class Batch:
    data: Any
    """What `collate` made."""
    keys: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()
    """The reason for each sample that another stood in for."""


class Stream:
    """An endless, numbered sequence of batches from one split.

    `prepare` turns a `DrawnSample` into an example. If it raises `Rejected`, another sample of the bucket
    stands in, so no rank runs short. `collate` joins examples. Both run in workers, so they must pickle.
    `subsets` may give weights: how often an epoch draws each of a subset's samples. `bucket` maps a width and
    height to a value that a batch's samples share. With `keys`, only those samples are drawn.
    """

    def __init__(
        self,
        dataset: Dataset,
        subsets: Sequence[SubsetName] | Mapping[SubsetName, float],
        split: Split,
        prepare: Callable[[DrawnSample], Any],
        *,
        collate: Callable[[list[Any]], Any] = torch.utils.data.default_collate,
        batch_size: int = 1,
        seed: int = 0,
        variants: int = 1,
        bucket: Callable[[int, int], Hashable] | None = None,
        keys: Collection[str] | None = None,
    ) -> None:
        weights = dict(subsets) if isinstance(subsets, Mapping) else dict.fromkeys(subsets, 1.0)
        self.weights = {subset: weight for subset, weight in weights.items() if weight > 0}
        self.url, self.split, self.prepare, self.collate = dataset.folder.url, split, prepare, collate
        self.seed, self.variants = seed, variants
        wanted = pc.field("subset").isin(_strings(self.weights)) & (pc.field("split") == split)
        index = dataset.index.filter(wanted)
        self.available = len(index)
        """How many samples there were before `keys` chose among them."""
        index = index if keys is None else index.filter(pc.field("key").isin(_strings(keys)))
        self.rows = index.select(COLUMNS).sort_by("key").combine_chunks()
        self._checksums = {shard.path: shard.sha256 for shard in dataset.manifest.shards}
        self._order = BucketSampler(self._pools(bucket), batch_size, seed)

    def __len__(self) -> int:
        """The batches in one epoch."""
        return self._order.epoch_length

    def require_samples(self) -> None:
        if not len(self):
            names = " or ".join(self.weights) or "chosen"
            raise UsageError(
                f"None of the {self.available} {names} samples in the {self.split} split of "
                f"{Folder(self.url)} is among those chosen for this run. Check the list of keys."
                if self.available
                else f"{Folder(self.url)} has no {names} samples in its {self.split} split. Build it with "
                "more inputs, or with other --subsets or --splits."
            )

    @cached_property
    def fingerprint(self) -> str:
        """Changes with the samples, and not with where the dataset is kept or with its other splits."""
        shards = sorted(self._checksums[path] for path in self.rows["shard"].unique().to_pylist())
        return hashlib.sha256("\n".join(self.rows["key"].to_pylist() + shards).encode()).hexdigest()

    def sample(self, row: int) -> Sample:
        """The sample in this row of `rows`, by one ranged read."""
        return read_sample(_folder(self.url, os.getpid()), self._location(row))

    def labels(self, row: int) -> SampleLabels:
        """That sample's JSON, without reading its media."""
        return read_labels(_folder(self.url, os.getpid()), self._location(row))

    def batch(self, number: int) -> Batch:
        """The batch at this place in the sequence, prepared here and now."""
        examples, keys, skipped = list[Any](), [], []
        items = self._order[number]
        for slot, item in enumerate(items):
            random = np.random.default_rng(seed_of(self.seed, "draw", number, slot))
            # A rare shape may have no usable sample at all. The batch is then one sample of any other.
            is_last_chance = not examples and slot == len(items) - 1
            for candidate in self._with_stand_ins(item, random, is_last_chance):
                row, variant = divmod(candidate, self.variants)
                sample = self.sample(row)
                try:
                    examples.append(self.prepare(DrawnSample(sample, variant, random)))
                except Rejected as rejection:
                    skipped.append(rejection.reason)
                    last = f"{sample.key}: {rejection}"
                else:
                    keys.append(sample.key)
                    break
        if not examples:
            way_on = " --set validation.every=0 does without that split." * (self.split == "validation")
            raise UsageError(
                f"No sample tried in the {self.split} split can be used. The last was {last}.{way_on}"
            )
        return Batch(self.collate(examples), tuple(keys), tuple(skipped))

    def batches(self, first: int = 0, stride: int = 1, workers: int = 0) -> Iterator[Batch]:
        """Batches `first`, `first + stride` and so on for ever, prepared ahead by `workers` processes."""
        self.require_samples()
        pipeline = webdataset.DataPipeline(
            _Numbers(first, stride), webdataset.split_by_worker, self._batches_or_errors
        )
        loader = webdataset.WebLoader(
            pipeline,
            batch_size=None,
            collate_fn=_unchanged,
            num_workers=workers,
            worker_init_fn=_use_one_thread,
            generator=torch.Generator(),  # or starting it would draw from torch's own
        )
        for batch in loader:
            if isinstance(batch, GlyphmillError):
                raise batch
            yield batch

    def _batches_or_errors(self, numbers: Iterable[int]) -> Iterator[Batch | GlyphmillError]:
        for number in numbers:
            try:
                yield self.batch(number)
            except GlyphmillError as error:  # raised in a worker, its message would gain a traceback
                yield error

    def _pools(self, bucket: Callable[[int, int], Hashable] | None) -> list[list[tuple[Any, int]]]:
        bucket_of = cache(bucket or (lambda width, height: None))
        rows: dict[Hashable, dict[SubsetName, list[int]]] = defaultdict(lambda: defaultdict(list))
        columns = (self.rows[name].to_pylist() for name in ("subset", "width", "height"))
        for row, (subset, width, height) in enumerate(zip(*columns, strict=True)):
            rows[bucket_of(width, height)][subset].append(row)

        def group(subset: SubsetName, members: list[int]) -> tuple[Any, int]:
            items = np.add.outer(np.array(members) * self.variants, np.arange(self.variants)).ravel()
            return items, max(1, round(len(items) * self.weights[subset]))

        return [[group(*each) for each in subsets.items()] for subsets in rows.values()]

    def _with_stand_ins(self, item: int, random: np.random.Generator, of_any_shape: bool) -> Iterator[int]:
        def some(items: Any) -> list[int]:
            return random.choice(items, min(STAND_INS, len(items)), replace=False).tolist()

        yield item
        buckets = [np.concatenate([items for items, _ in groups]) for groups in self._order.pools]
        fellows = next(items for items in buckets if item in items)
        yield from some(fellows)
        if of_any_shape:
            yield from some(np.setdiff1d(np.concatenate(buckets), fellows))

    def _location(self, row: int) -> SampleLocation:
        return location_of(self.rows.slice(row, 1).to_pylist()[0])


@dataclass(frozen=True)
class _Numbers:
    first: int
    stride: int

    def __call__(self) -> Iterator[int]:
        return itertools.count(self.first, self.stride)


@cache
def _folder(url: str, process: int) -> Folder:
    """One for each process: a connection does not survive a fork."""
    return Folder(url)


def _strings(values: Iterable[str]) -> pa.Array:
    return pa.array(list(values), pa.string())


def _unchanged(batch: Any) -> Any:
    return batch


def _use_one_thread(worker: int) -> None:
    cv2.setNumThreads(0)
