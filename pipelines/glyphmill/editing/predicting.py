"""Where editors put their results: one file, or a folder of predictions for `glyphmill eval`."""

import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from pydantic import JsonValue

from glyphmill.console_log import ConsoleLog
from glyphmill.errors import Rejected, UsageError
from glyphmill.evaluate.store import MANIFEST, Benchmark
from glyphmill.records.benchmark import BaseCase, VideoCase
from glyphmill.seeds import seed_of
from glyphmill.storage.atomic import atomic_file
from glyphmill.storage.folder import PRIVATE, Folder, locate

Url = str | os.PathLike[str]
Case = TypeVar("Case", bound=BaseCase)
Result = TypeVar("Result")


class OneProcess:
    """Those who share a benchmark's cases. `train.ranks.Ranks` makes them several."""

    rank, count = 0, 1

    @property
    def is_main(self) -> bool:
        return self.rank == 0

    def together(self, work: Callable[[], Result]) -> list[Result]:
        return [work()]

    def on_main(self, work: Callable[[], Result]) -> Result:
        return work()


@dataclass(frozen=True)
class Predicted:
    folder: str
    made: int
    kept: int
    """Cases that an earlier run had finished."""
    failed: dict[str, str]
    """Why, by the case's id."""
    is_main: bool = True
    """Whether this is the rank that reports."""


def is_benchmark(url: Url) -> bool:
    """Whether an editor's input is to be taken for a benchmark, and not for one clip or picture."""
    fs, path = locate(str(url))
    if fs.isfile(path):
        return False
    if Folder(url).exists(MANIFEST):
        return True
    raise UsageError(
        f"{Folder(url)} is a folder without {MANIFEST}. After the checkpoint, name one file, or a benchmark "
        "that `glyphmill benchmark` made."
        if fs.exists(path)
        else f"There is no file or benchmark {Folder(url)}."
    )


def cases_of(benchmark: Benchmark, videos: bool) -> list[Any]:
    """Its video cases, or its poster cases."""
    if not (cases := [case for case in benchmark.cases if isinstance(case, VideoCase) == videos]):
        lacking, rest, command = ("video", "posters", "poster") if videos else ("poster", "clips", "video")
        raise UsageError(f"{benchmark.folder} has no {lacking} cases. For its {rest}, use `edit {command}`.")
    return cases


def predict(
    benchmark: Benchmark,
    cases: Sequence[Case],
    out: Url,
    ending: str,
    make: Callable[[Case, int], bytes],
    *,
    made_with: Mapping[str, JsonValue],
    seed: int,
    overwrite: bool,
    ranks: OneProcess,
    log: ConsoleLog,
    prepare: Callable[[Sequence[Case]], None] = lambda cases: None,
) -> Predicted:
    """Write `make(case, its seed)` as ID.`ending` for each case that has no such file yet.

    `made_with` holds all else that decides the results, so that two models' never mix in one folder.
    `prepare` is given the cases left to do, on every rank. If `make` raises Rejected, the case is skipped.
    """
    folder = Folder(out)
    names = {case.id: f"{case.id}.{ending}" for case in cases}
    record = json.dumps({"benchmark": benchmark.sha256, "seed": seed, **made_with}, sort_keys=True).encode()

    def claim() -> set[str]:
        if folder.exists(MANIFEST):
            raise UsageError(f"{folder} is a benchmark. Give the predictions a folder of their own.")
        found = set(names.values()) & set(folder.entries())
        if found and not overwrite and folder.get(f"{PRIVATE}/{ending}.json") != record:
            raise UsageError(
                f"{folder} has {min(found)}, made with another checkpoint, benchmark or settings. "
                "Choose another --out, or pass --overwrite to replace those predictions."
            )
        folder.remove(found if overwrite else ())
        folder.write(f"{PRIVATE}/{ending}.json", record)
        return set() if overwrite else found

    def work() -> dict[str, str]:
        failed = {}
        for case in log.track(left[ranks.rank :: ranks.count], "Editing"):
            try:
                folder.write(names[case.id], make(case, seed_of(seed, case.id)))
            except Rejected as rejection:
                failed[case.id] = str(rejection)
        return failed

    finished = ranks.on_main(claim)
    left = [case for case in cases if names[case.id] not in finished]
    if left:
        prepare(left)
    failed = {name: reason for each in ranks.together(work) for name, reason in each.items()}
    return Predicted(str(folder), len(left) - len(failed), len(finished), failed, ranks.is_main)


@contextmanager
def new_file(out: Url, overwrite: bool) -> Iterator[BinaryIO]:
    """A local file that appears in one step, if the block ends well. Enter it before the costly work."""
    path = Path(out).expanduser()
    if "://" in str(out) or path.is_dir():
        raise UsageError("For one clip or picture, --out must name a local file.")
    if path.exists() and not overwrite:
        raise UsageError(f"{path} exists. Choose another --out, or pass --overwrite.")
    with atomic_file(path) as file:
        yield file
