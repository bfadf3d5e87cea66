"""Cases, worked on by all cores."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any, TypeVar

from loky import cpu_count
from rich.console import Console
from rich.progress import track

from glyphmill.errors import RetryableError, UsageError
from glyphmill.media.ipp import without_ipp
from glyphmill.stages.worker_pool import WorkerLost, WorkerPool

CASE_SECONDS = 3 * 3600  # only a hang takes longer, even with RAFT on one core

Item = TypeVar("Item")
Result = TypeVar("Result")


class Pool:
    """Threads fetch and store, and hand the computing to processes. One worker is this process itself."""

    def __init__(self, workers: int | None, console: Console | None) -> None:
        if workers is not None and workers < 1:
            raise UsageError("--workers must be at least 1.")
        self._count = workers or cpu_count()
        self._console = console
        self._processes = WorkerPool()

    def map(self, title: str, work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        """`work` on each item in a thread. Results come in order."""
        threads = ThreadPoolExecutor(self._count)
        try:
            results = (threads.map if self._count > 1 else map)(work, items)
            is_live = bool(items and self._console and self._console.is_terminal)
            if self._console and items and not is_live:
                self._console.print(f"{title}: {len(items):,} to do", highlight=False)
            yield from track(results, title, len(items), console=self._console) if is_live else results
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def compute(self, about: str, function: Callable[..., Result], *arguments: Any) -> Result:
        if self._count == 1:
            with without_ipp():  # as in a worker, or the results would depend on their number
                return function(*arguments)
        try:
            return self._processes.call(function, *arguments, timeout=CASE_SECONDS)
        except WorkerLost as error:
            raise RetryableError(f"No result for {about} ({error.reason}). Try fewer --workers.") from None

    def close(self) -> None:
        self._processes.close()


def open_pool(workers: int | None, console: Console | None) -> closing[Pool]:
    return closing(Pool(workers, console))
