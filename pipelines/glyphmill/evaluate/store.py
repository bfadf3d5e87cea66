"""A benchmark's files: reading them against their checksums, and writing them once."""

import hashlib
import json
import os
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import TypeAdapter, ValidationError

from glyphmill.dataset.lock import writing
from glyphmill.errors import UsageError
from glyphmill.records.benchmark import BENCHMARK_FORMAT, BenchmarkManifest, Case, TaggedCase
from glyphmill.storage.folder import PRIVATE, Folder

MANIFEST = "benchmark.json"
CASES = "cases.jsonl"
BEGUN = f"{PRIVATE}/benchmark.txt"  # tells an interrupted benchmark from someone else's files


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


class Benchmark:
    def __init__(self, url: str | os.PathLike[str]) -> None:
        self.folder = Folder(url)
        if (data := self.folder.get(MANIFEST)) is None:
            raise UsageError(f"{self.folder} has no {MANIFEST}. `glyphmill benchmark` makes one.")
        self.sha256 = sha256(data)
        with self._parsing(MANIFEST):
            if (version := json.loads(data)["format_version"]) > BENCHMARK_FORMAT:
                raise UsageError(f"{self.folder} has format version {version}. Upgrade glyphmill to open it.")
            self.manifest = BenchmarkManifest.model_validate_json(data.removeprefix(BOM_UTF8))
        self.cases = self._read_cases()

    def read(self, path: str) -> bytes:
        """A file that a case names, if it is as it was when the benchmark was made."""
        return read_checked(self.folder, path, self.checksum_of(path))

    def checksum_of(self, path: str) -> str:
        if path not in self.manifest.checksums:
            raise UsageError(f"{self.folder}/{MANIFEST} has no checksum for {path}.")
        return self.manifest.checksums[path]

    def _read_cases(self) -> list[Case]:
        adapter: TypeAdapter[Case] = TypeAdapter(TaggedCase)
        cases = []
        for number, line in enumerate(self.read(CASES).removeprefix(BOM_UTF8).splitlines(), 1):
            if line.strip():
                with self._parsing(f"{CASES}, line {number},"):
                    cases.append(adapter.validate_json(line))
        # Predictions are named by id, and some file systems ignore case.
        for name, count in Counter(case.id.lower() for case in cases).items():
            if count > 1:
                raise UsageError(f"{self.folder}/{CASES} has {count} cases with the id {name}.")
        for path in (path for case in cases for path in case.files):
            self.checksum_of(path)
        return cases

    @contextmanager
    def _parsing(self, what: str) -> Iterator[None]:
        try:
            yield
        except ValidationError as error:
            faults = [f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()[:3]]
            raise UsageError(f"{self.folder}/{what} is wrong. {'; '.join(faults)}") from None
        except (ValueError, KeyError, TypeError):
            raise UsageError(f"{self.folder}/{what} is not JSON with a format_version.") from None


def open_benchmark(url: str | os.PathLike[str]) -> Benchmark:
    """Open the benchmark at a path or fsspec URL."""
    return Benchmark(url)


def read_checked(folder: Folder, path: str, checksum: str) -> bytes:
    data = folder.get(path)
    if data is None or sha256(data) != checksum:
        fault = "is missing" if data is None else "has changed since the benchmark was made"
        raise UsageError(f"{folder}/{path} {fault}. Restore it from a copy.")
    return data


class BenchmarkWriter:
    """The folder becomes a benchmark only when `finish` writes its manifest."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.checksums: dict[str, str] = {}

    @staticmethod
    def check_free(folder: Folder) -> None:
        if folder.exists(MANIFEST):
            raise UsageError(f"{folder} is a benchmark already, and those are frozen. Choose another --out.")
        if set(folder.entries()) - {PRIVATE} and not folder.exists(BEGUN):
            raise UsageError(f"{folder} is not empty. Choose another --out.")

    @classmethod
    @contextmanager
    def holding(cls, folder: Folder) -> Iterator["BenchmarkWriter"]:
        with writing(folder):
            cls.check_free(folder)
            folder.write(BEGUN, b"glyphmill began a benchmark here.\n")
            yield cls(folder)

    def add(self, files: dict[str, bytes]) -> None:
        for path, data in files.items():
            if path not in self.checksums:  # cases of one sample share its media
                self.folder.write(path, data)
                self.checksums[path] = sha256(data)

    def finish(self, cases: list[Case], manifest: BenchmarkManifest) -> None:
        self.add({CASES: "".join(f"{case.model_dump_json()}\n" for case in cases).encode()})
        manifest = manifest.model_copy(update={"checksums": dict(sorted(self.checksums.items()))})
        self.folder.write(MANIFEST, manifest.model_dump_json(indent=1).encode())
