"""Progress, passed from workers to the driver through the dataset's storage, which every runner has."""

import json
import threading
import time
import uuid
from collections import defaultdict
from contextlib import suppress

from glyphmill.dataset.store import RUNS
from glyphmill.stages.run import Run
from glyphmill.storage.folder import StorageError

_PROCESS = uuid.uuid4().hex


def interval(run: Run) -> float:
    return 0.5 if run.folder.is_local else 5.0


class _ProgressCounter:
    """This process's counts of finished sources by stage, written out now and then."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._counts: defaultdict[str, float] = defaultdict(float)
        self._lock = threading.Lock()
        self._written = 0.0

    def add(self, stage: str, sources: float) -> None:
        with self._lock:
            self._counts[stage] += sources
        if time.monotonic() - self._written > interval(self._run):
            self.flush()

    def flush(self) -> None:
        with self._lock, suppress(StorageError):
            self._written = time.monotonic()
            name = f"{RUNS}/{self._run.id}.{_PROCESS}"
            self._run.folder.write(name, json.dumps(self._counts).encode())


_counters: dict[str, _ProgressCounter] = {}


def progress_counter(run: Run) -> _ProgressCounter:
    return _counters.setdefault(run.id, _ProgressCounter(run))


def read_progress(run: Run) -> dict[str, float]:
    """Finished sources by stage, over all workers."""
    total: defaultdict[str, float] = defaultdict(float)
    for name in run.folder.list(RUNS):
        if name.startswith(run.id):
            for stage, count in json.loads(run.folder.get(f"{RUNS}/{name}") or "{}").items():
                total[stage] += count
    return total
