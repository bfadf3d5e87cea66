"""Going through things in a set order, with the next one fetched while a person looks at this one."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

Item = TypeVar("Item")
Flags = NDArray[np.bool_]


class ItemQueue(Generic[Item]):
    """`position` runs to `size`, which is the end. `find_open` flags the positions that want an answer."""

    def __init__(self, load: Callable[[int], Item], find_open: Callable[[], Flags]) -> None:
        self._load, self.find_open = load, find_open
        self._thread = ThreadPoolExecutor(1)
        self._loads: dict[int, Future[Item]] = {}
        self.size = len(find_open())
        self.position = self._first_open(0)

    @property
    def is_over(self) -> bool:
        return self.position == self.size

    def current(self) -> Item:
        """Raises what `load` raised. The next call then tries again."""
        wanted = [each for each in (self.position, self._first_open(self.position + 1)) if each < self.size]
        kept = {p: load for p, load in self._loads.items() if not (load.done() and load.exception())}
        self._loads = {each: kept.get(each) or self._thread.submit(self._load, each) for each in wanted}
        return self._loads[self.position].result()

    def advance(self) -> None:
        self.position = self._first_open(self.position + 1)

    def skip(self) -> None:
        """One step, or from the end to the first that was skipped."""
        self.position = self._first_open(0) if self.is_over else self.position + 1

    def back(self) -> None:
        self.position = max(self.position - 1, 0)

    def count_skipped(self) -> int:
        return int(self.find_open()[: self.position].sum())

    def _first_open(self, start: int) -> int:
        return min(start + int(np.append(self.find_open()[start:], True).argmax()), self.size)
