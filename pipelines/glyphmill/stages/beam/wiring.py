"""Building blocks that behave alike on every runner."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any

import apache_beam as beam
from apache_beam.transforms.window import GlobalWindows

from glyphmill.stages.progress import progress_counter
from glyphmill.stages.run import Run


class InThreads(beam.DoFn):
    """Calls `task(run, element)` for up to `width` elements at once, and yields results as they come."""

    def __init__(self, task: Callable[[Run, Any], list[Any]], run: Run, width: int) -> None:
        self._task, self._run, self._width = task, run, width

    def start_bundle(self) -> None:
        self._threads = ThreadPoolExecutor(self._width)
        self._running: set[Future[list[Any]]] = set()
        self._used = False

    def process(self, element: Any) -> Iterator[Any]:
        is_full = len(self._running) >= self._width
        finished = self._collect(None if is_full else 0)
        self._running.add(self._threads.submit(self._task, self._run, element))
        self._used = True
        yield from finished

    def finish_bundle(self) -> Iterator[Any]:
        while self._running:
            yield from map(GlobalWindows.windowed_value, self._collect(None))
        self._threads.shutdown()
        if self._used:
            progress_counter(self._run).flush()

    def _collect(self, timeout: float | None) -> list[Any]:
        done, self._running = wait(self._running, timeout, FIRST_COMPLETED)
        return [result for future in done for result in future.result()]


class GroupBy(beam.PTransform):
    """Lists of the elements that share a key, shared out anew among the workers."""

    def __init__(self, key: Callable[[Any], str]) -> None:
        super().__init__()
        self._key = key

    def expand(self, elements: beam.PCollection) -> beam.PCollection:
        key = self._key
        keyed = elements | "Key" >> beam.Map(lambda element: (_number(key(element)), element))
        return keyed | beam.GroupByKey() | "Drop keys" >> beam.FlatMap(self._without_key)

    @staticmethod
    def _without_key(group: tuple[int, Iterable[Any]]) -> Iterable[Any]:
        return [list(group[1])]


class Spread(GroupBy):
    """The same elements, shared out anew among the workers. The Dask runner ignores Beam's Reshuffle."""

    @staticmethod
    def _without_key(group: tuple[int, Iterable[Any]]) -> Iterable[Any]:
        return group[1]


def gather() -> beam.PTransform:
    """One list of all elements. They are small records, and a batch bounds their number."""
    return GroupBy(lambda _: "all")


def _number(key: str) -> int:
    # Dask places a key by hash(), which for a string may differ between workers.
    return int.from_bytes(hashlib.sha256(key.encode()).digest()[:16])
