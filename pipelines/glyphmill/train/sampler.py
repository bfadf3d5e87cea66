"""The order in which samples are drawn: a function of the seed, so any place in it is found at once."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from glyphmill.seeds import seed_of

Numbers = NDArray[np.int64]


class BucketSampler:
    """Endless batches of item numbers. Each epoch is shuffled anew, and a batch holds one bucket's items.

    `pools` gives, for each bucket, groups of items and how many of each group an epoch draws. An item comes a
    second time in an epoch only when all its group have come once. A bucket's last batch may be short.
    """

    def __init__(self, pools: Sequence[Sequence[tuple[Numbers, int]]], batch_size: int, seed: int) -> None:
        self.pools, self.batch_size, self.seed = pools, batch_size, seed
        self.epoch_length = sum(-(-sum(count for _, count in groups) // batch_size) for groups in pools)
        self._epoch, self._batches = -1, np.empty((0, batch_size), np.int64)

    def __getitem__(self, number: int) -> list[int]:
        epoch, place = divmod(number, self.epoch_length)
        if epoch != self._epoch:
            self._epoch, self._batches = epoch, self._shuffled(epoch)
        return [item for item in self._batches[place].tolist() if item >= 0]

    def _shuffled(self, epoch: int) -> Numbers:
        random = np.random.default_rng(seed_of(self.seed, "epoch", epoch))
        batches = []
        for groups in self.pools:
            drawn = np.concatenate([np.resize(random.permutation(items), count) for items, count in groups])
            padding = 0, -len(drawn) % self.batch_size
            padded = np.pad(random.permutation(drawn), padding, constant_values=-1)
            batches.append(padded.reshape(-1, self.batch_size))
        return random.permutation(np.concatenate(batches))
