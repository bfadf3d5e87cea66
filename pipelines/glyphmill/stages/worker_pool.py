"""Worker processes that can die, or hang, at the cost of one task.

Beam's own multi-process mode opens ports on every interface and hangs when a worker is killed. A shared pool
would fail every running task with the one that crashed, so each process here is a pool of one.
"""

import gc
import multiprocessing
import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from loky import ProcessPoolExecutor
from loky.process_executor import TerminatedWorkerError

from glyphmill.errors import RetryableError

IDLE_SECONDS = 120  # a cluster's workers outlive the build, and should get their memory back
# A worker that has grown by this many bytes is replaced, which is what we want after a huge source.
# Ordinary ones reach loky's own limit of half as much, and each new worker costs a second.
MOST_GROWTH = 600_000_000
_ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    "LOKY_MAX_MEMORY_LEAK_SIZE": str(MOST_GROWTH),
}

warnings.filterwarnings("ignore", "A worker was restarted", module="loky")

Result = TypeVar("Result")


class WorkerLost(Exception):
    def __init__(self, reason: str, detail: str, retryable: bool) -> None:
        self.reason, self.detail, self.retryable = reason, detail, retryable


class WorkerPool:
    """As many processes as there are calls at once."""

    def __init__(self) -> None:
        self._idle: list[ProcessPoolExecutor] = []
        self._all: set[ProcessPoolExecutor] = set()
        self._closed = False

    def start(self, count: int, prepare: Callable[..., Any], *arguments: Any) -> None:
        """Start processes ahead of need, to load their models while the caller does other things."""
        for _ in range(count - len(self._all)):
            self._idle.append(process := self._new_process())
            process.submit(prepare, *arguments)

    def call(self, function: Callable[..., Result], *arguments: Any, timeout: float) -> Result:
        """A task whose process dies is tried once more, as the cause may lie outside it."""
        for _ in range(2):
            if self._closed:
                raise RetryableError("The build was stopped.")
            try:
                process = self._idle.pop()
            except IndexError:
                process = self._new_process()
            try:
                result = process.submit(function, *arguments).result(timeout)
            except TerminatedWorkerError as error:
                self._discard(process)
                death = str(error)
            except TimeoutError:
                self._discard(process)
                raise WorkerLost("timed_out", f"over limits.task_seconds ({timeout:g})", True) from None
            else:
                self._idle.append(process)
                return result
        if "SIGKILL" in death:
            raise WorkerLost("killed", "the worker was killed twice, most likely for want of memory", True)
        raise WorkerLost("crashed", "the worker crashed twice in native code", False)

    def close(self) -> None:
        self._closed = True
        for process in list(self._all):
            self._discard(process)

    def _new_process(self) -> ProcessPoolExecutor:
        process = _early.pop() if _early else _pool_of_one()
        self._all.add(process)
        return process

    def _discard(self, process: ProcessPoolExecutor) -> None:
        self._all.discard(process)
        process.shutdown(kill_workers=True)


_by_run: dict[str, WorkerPool] = {}
_early: list[ProcessPoolExecutor] = []


def worker_pool_of(run_id: str) -> WorkerPool:
    """The processes that this process keeps for a build, across bundles and stages."""
    return _by_run.setdefault(run_id, WorkerPool())


@contextmanager
def early_worker() -> Iterator[None]:
    """Start a build's first worker now, on a core that would idle while this process loads its modules."""
    _early.append(_pool_of_one())
    try:
        _early[0].submit(_load_stages)
        yield
    finally:
        while _early:
            _early.pop().shutdown(kill_workers=True)


def _load_stages() -> None:
    import onnxruntime  # noqa: F401

    import glyphmill.stages.annotate  # noqa: F401


def _pool_of_one() -> ProcessPoolExecutor:
    # Dask's workers are daemons, which Python forbids to have children lest they be orphaned.
    multiprocessing.current_process().daemon = False
    return ProcessPoolExecutor(
        1, timeout=IDLE_SECONDS, initializer=_set_up, initargs=(os.getpid(),), env=_ENVIRONMENT
    )


def _set_up(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    threading.Thread(target=_follow, args=(parent,), daemon=True).start()
    gc.set_threshold(10_000)  # spares most collections while modules load
    # Imported here, so that the parent can start a worker before loading them.
    import cv2

    from glyphmill.media.ipp import switch_ipp_off
    from glyphmill.media.pillow_limit import lift_pillow_limit

    cv2.setNumThreads(1)
    switch_ipp_off()
    lift_pillow_limit()


def _follow(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.1)
    os._exit(1)
