"""Asking file systems about files, in as few requests as will do."""

import errno
import os
import posixpath
import stat
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

from fsspec import AbstractFileSystem
from fsspec.implementations.local import LocalFileSystem

from glyphmill.errors import UsageError
from glyphmill.records.sources import MISSING, UNKNOWN, Given
from glyphmill.storage.folder import locate
from glyphmill.storage.secrets import describe

STAMP_FIELDS = (
    "ETag",
    "etag",
    "mtime",
    "LastModified",
    "last_modified",
    "Last-Modified",
    "updated",
    "created",
)
FEW_FILES = 3  # so few in one folder are asked about singly, as the folder could be huge
MANY_FOLDERS = 1000  # so many small folders side by side are listed together, a page for a thousand files
THREADS = 32
QUEUED = 4096

Info = dict[str, Any]


Row = tuple[str, Given]


def stamp_of(info: Info) -> str:
    for field in STAMP_FIELDS:
        if value := info.get(field):
            return str(value).strip('"')
    return ""


def is_web(url: str) -> bool:
    return url.startswith(("http://", "https://"))


def info_of(fs: AbstractFileSystem, path: str) -> Info | None:
    try:
        return fs.info(path)
    except (FileNotFoundError, NotADirectoryError) as error:
        # The HTTP back end reports every failure so, but a server that is down says nothing of the file.
        if error.__cause__ and is_web(path) and getattr(error.__cause__, "status", None) not in (404, 410):
            raise ConnectionError(describe(error.__cause__)) from None
        return None


def walk(fs: AbstractFileSystem, top: str) -> Iterator[tuple[str, Info]]:
    if not isinstance(fs, LocalFileSystem):
        yield from fs.find(top, detail=True).items()  # a flat listing: one request for each page
        return
    seen = {str(parent) for parent in Path(top).resolve().parents}  # links may lead round in a circle
    for folder, folders, files in os.walk(top, followlinks=True, onerror=_raise):
        seen.add(os.path.realpath(folder))
        folders[:] = [name for name in sorted(folders) if os.path.realpath(f"{folder}/{name}") not in seen]
        for name in files:
            path = posixpath.join(folder, name)
            yield path, _local_info(path)


def _raise(error: OSError) -> None:
    raise error


def _local_info(path: str) -> Info:
    try:
        status = os.stat(path)  # noqa: PTH116  (three times as fast as pathlib or fsspec, over millions)
    except OSError as error:
        is_absent = error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG, errno.ELOOP)
        return {"type": "file", "size": MISSING if is_absent else UNKNOWN}
    kind = {stat.S_IFDIR: "directory", stat.S_IFREG: "file"}.get(stat.S_IFMT(status.st_mode))
    if kind is None:  # a pipe, which a worker would wait on
        return {"type": "file", "size": MISSING}
    return {"type": kind, "size": status.st_size, "mtime": status.st_mtime}


def look_up(rows: Iterable[Row]) -> Iterator[tuple[str, Info, Given]]:
    """What is at each URL of a manifest. Its size is MISSING if nothing is, and UNKNOWN if asking failed."""
    folders = defaultdict(list)
    for url, given in rows:
        if "://" in (url := url.removeprefix("file://")):
            folders[url if is_web(url) else posixpath.dirname(url)].append((url, given))
        else:
            yield url, _ask(url), given
    small = Counter(posixpath.dirname(name) for name, each in folders.items() if len(each) <= FEW_FILES)
    groups: defaultdict[tuple[str, bool], list[Row]] = defaultdict(list)
    for name, each in folders.items():
        is_deep = small[parent := posixpath.dirname(name)] >= MANY_FOLDERS and not is_web(name)
        groups[parent if is_deep else name, is_deep] += each
    queue = list(groups.items())
    with ThreadPoolExecutor(THREADS) as threads:
        for start in range(0, len(queue), QUEUED):
            found = threads.map(_ask_together, queue[start : start + QUEUED])
            yield from chain.from_iterable(found)


def _ask_together(group: tuple[tuple[str, bool], list[Row]]) -> list[tuple[str, Info, Given]]:
    (folder, is_deep), rows = group
    listed: dict[str, Info] = {}
    if len(rows) > FEW_FILES and not is_web(folder):
        fs, path = locate(folder)
        with suppress(Exception):  # a bucket may allow reading but not listing
            infos = fs.find(path, detail=True).values() if is_deep else fs.ls(path, detail=True)
            listed = {folder + info["name"].removeprefix(path): info for info in infos}
    return [(url, listed.get(url) or _ask(url), given) for url, given in rows]


def _ask(url: str) -> Info:
    try:
        info = info_of(*locate(url)) if "://" in url else _local_info(url)
    except UsageError:
        raise
    except Exception:  # a worker asks again, and records the cause
        return {"type": "file", "size": UNKNOWN}
    return info or {"type": "file", "size": MISSING}
