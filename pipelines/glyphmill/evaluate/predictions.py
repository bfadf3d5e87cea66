"""A method's outputs: a folder with a file for each case, named by its id."""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Protocol

from glyphmill.errors import Rejected, UsageError
from glyphmill.evaluate.store import Benchmark
from glyphmill.records.benchmark import Case, VideoCase
from glyphmill.storage.folder import Folder

CLIP_ENDINGS = ("mp4", "mov", "mkv", "webm", "avi", "gif")
PICTURE_ENDINGS = ("png", "jpg", "jpeg", "webp", "bmp", "tif", "tiff", "avif", "heic")

Url = str | os.PathLike[str]


class Method(Protocol):
    def read(self, case: Case) -> bytes:
        """The prediction's file. Raises Rejected if there is not exactly one."""


class Predictions:
    def __init__(self, url: Url) -> None:
        self.folder = Folder(url)
        self._files = defaultdict(list)
        for name in self.folder.entries():
            stem, _, ending = name.rpartition(".")
            self._files[stem, ending.lower()].append(name)
        if not self._files or not self.folder.fs.isdir(self.folder.root):
            raise UsageError(f"{self.folder} is not a folder of predictions, each named by its case's id.")

    def read(self, case: Case) -> bytes:
        endings = CLIP_ENDINGS if isinstance(case, VideoCase) else PICTURE_ENDINGS
        names = [name for ending in endings for name in self._files.get((case.id, ending), [])]
        if len(names) > 1:
            raise Rejected("ambiguous", f"there is both {names[0]} and {names[1]}")
        if not names or (data := self.folder.get(names[0])) is None:
            raise Rejected("missing", f"there is no {case.id}.{endings[0]}")
        return data


class Baseline:
    """The benchmark's own files as predictions: its sources, or its targets and else its glyph references."""

    def __init__(self, benchmark: Benchmark, is_untouched: bool) -> None:
        self._benchmark, self._is_untouched = benchmark, is_untouched

    def read(self, case: Case) -> bytes:
        answer = case.target or (case.reference if isinstance(case, VideoCase) else None)
        if (path := case.source if self._is_untouched else answer) is None:
            raise Rejected("missing", "the case has no reference or target")
        return self._benchmark.read(path)


def open_methods(
    predictions: Url | Sequence[Url] | Mapping[str, Url], benchmark: Benchmark, baselines: bool
) -> dict[str, Method]:
    """By the names given, or else by as much of the end of each path as tells them apart."""
    if isinstance(predictions, Mapping):
        methods: dict[str, Method] = {name: Predictions(url) for name, url in predictions.items()}
    else:
        urls = [predictions] if isinstance(predictions, str | os.PathLike) else predictions
        folders = {str(each.folder): each for each in map(Predictions, urls)}
        methods = dict(zip(_short_names(list(folders)), folders.values(), strict=True))
    if baselines:
        methods |= {"(source)": Baseline(benchmark, True), "(reference)": Baseline(benchmark, False)}
    if not methods:
        raise UsageError("Name a folder of predictions, or pass --baselines.")
    return methods


def _short_names(paths: list[str]) -> list[str]:
    depth = 1
    while True:
        names = ["/".join(path.split("/")[-depth:]) for path in paths]
        if max(Counter(names).values(), default=1) == 1:
            return names
        depth += 1
