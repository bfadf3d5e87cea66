"""A folder on any fsspec file system, in which a file has its final name only when it is whole."""

import hashlib
import io
import os
import re
import tempfile
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeVar, cast

import fsspec
from fsspec.implementations.local import LocalFileSystem

from glyphmill.errors import GlyphmillError, RetryableError, UsageError
from glyphmill.storage.atomic import atomic_file
from glyphmill.storage.secrets import describe, public_url

PRIVATE = ".glyphmill"  # the lock, unfinished files and other things that are no part of the dataset
UNFINISHED = f"{PRIVATE}/unfinished"
_EXTRAS = {"s3": "s3", "s3a": "s3", "gs": "gcs", "gcs": "gcs"}
READS_AT_ONCE = 16  # more hides more of an object store's latency, and holds more results in memory

Item = TypeVar("Item")
Result = TypeVar("Result")


class StorageError(RetryableError):
    """The dataset's own storage failed, so no source can be finished."""


def locate(url: str) -> tuple[fsspec.AbstractFileSystem, str]:
    """The file system of `url`, and the absolute path on it."""
    if "://" not in url:
        return LocalFileSystem(), os.path.abspath(Path(url).expanduser())  # noqa: PTH100  (keeps links)
    if re.search(r"\b(s3a?|gc?s)://[^/]*[:@]", url):
        raise UsageError(f"Give the keys for {public_url(url)} in the environment, not in the URL.")
    try:
        # A cached listing would hide what other processes write.
        return fsspec.url_to_fs(url, use_listings_cache=False)
    except (ImportError, ValueError) as error:
        extra = _EXTRAS.get(url.partition(":")[0])
        fix = f" Install the {extra} extra: pip install '.[{extra}]' in a clone." if extra else ""
        raise UsageError(f"Cannot open {public_url(url)}: {describe(error)}.{fix}") from None
    except Exception as error:
        raise RetryableError(f"Cannot reach {public_url(url)}: {describe(error)}") from None


def checksum(file: BinaryIO) -> str:
    """SHA-256 of a whole seekable file."""
    file.seek(0)
    return hashlib.file_digest(cast(io.BufferedIOBase, file), "sha256").hexdigest()


class Folder:
    def __init__(self, url: str | os.PathLike[str]) -> None:
        self.fs, root = locate(str(url))
        self.root = root.rstrip("/")
        self.is_local = isinstance(self.fs, LocalFileSystem)
        self.url = self.root if self.is_local else str(url).rstrip("/")

    def __reduce__(self) -> tuple[type["Folder"], tuple[str]]:
        return Folder, (self.url,)

    def __str__(self) -> str:
        return public_url(self.url)

    def path(self, name: str) -> str:
        return f"{self.root}/{name}"

    def exists(self, name: str) -> bool:
        with self._reporting("read", name):
            return self.fs.exists(self.path(name))

    def list(self, name: str) -> list[str]:
        """The names of all files below `name`, relative to it."""
        with self._reporting("list", name):
            return [path.removeprefix(self.path(name) + "/") for path in self.fs.find(self.path(name))]

    def entries(self) -> Sequence[str]:
        """The sorted names of the files and folders directly in it; none if it does not exist."""
        with self._reporting("list", ""), suppress(FileNotFoundError):
            return sorted(path.rstrip("/").rpartition("/")[2] for path in self.fs.ls(self.root, detail=False))
        return []

    def get(self, name: str) -> bytes | None:
        with self._reporting("read", name), suppress(FileNotFoundError):
            return self.fs.cat_file(self.path(name))
        return None

    def read(self, name: str, start: int | None = None, stop: int | None = None) -> bytes:
        with self._reporting("read", name):
            return self.fs.cat_file(self.path(name), start=start, end=stop)

    def read_each(self, read: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """`map`, for a function that reads from this folder. Unless that is local, it runs a few ahead."""
        if self.is_local:
            yield from map(read, items)
            return
        running: deque[Future[Result]] = deque()
        with ThreadPoolExecutor(READS_AT_ONCE) as threads:
            for item in items:
                running.append(threads.submit(read, item))
                if len(running) == READS_AT_ONCE:
                    yield running.popleft().result()
            yield from (each.result() for each in running)

    @contextmanager
    def open(self, name: str, **options: str) -> Iterator[BinaryIO]:
        with self._reporting("read", name), self.fs.open(self.path(name), "rb", **options) as file:
            yield file

    def write(self, name: str, data: bytes) -> None:
        with self.create(name) as file:
            file.write(data)

    @contextmanager
    def create(self, name: str) -> Iterator[BinaryIO]:
        """A file to write, which appears under `name` in one step if the block ends without an error."""
        with self._reporting("write", name, OSError):
            if self.is_local:
                with atomic_file(Path(self.path(name)), Path(self.path(UNFINISHED))) as file:
                    yield file
                return
            with tempfile.NamedTemporaryFile(prefix="glyphmill-") as spool:
                yield cast(BinaryIO, spool.file)
                spool.flush()
                with self._reporting("write", name):
                    self._upload(spool.name, self.path(name))

    def remove(self, names: Iterable[str]) -> None:
        for name in names:
            with self._reporting("remove", name), suppress(FileNotFoundError):
                self.fs.rm_file(self.path(name))

    def remove_tree(self, name: str) -> None:
        with self._reporting("remove", name), suppress(FileNotFoundError):
            self.fs.rm(self.path(name), recursive=True)

    def _upload(self, spool: str, final: str) -> None:
        if self.fs.async_impl:  # an object store, where an upload is one step
            self.fs.put_file(spool, final)
            return
        unfinished = self.path(f"{UNFINISHED}/{uuid.uuid4().hex}")
        for path in (unfinished, final):
            self.fs.makedirs(path.rpartition("/")[0], exist_ok=True)
        self.fs.put_file(spool, unfinished)
        self.fs.mv(unfinished, final)

    @contextmanager
    def _reporting(self, verb: str, name: str, kind: type[Exception] = Exception) -> Iterator[None]:
        # Each back end has exceptions of its own.
        try:
            yield
        except GlyphmillError:
            raise
        except kind as error:
            raise StorageError(
                f"Could not {verb} {self}/{name}: {describe(error)}. "
                "Finished work is kept: mend the storage and run the same command again."
            ) from None
