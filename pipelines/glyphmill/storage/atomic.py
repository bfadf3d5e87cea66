"""Local files and folders that get their final name only when they are whole and on the disk."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def atomic_file(path: Path, scratch: Path | None = None) -> Iterator[BinaryIO]:
    """A file to write, which replaces `path` in one step if the block ends without an error.

    Until then it lies beside `path`, or in the folder `scratch`, which must be on the same file system.
    """
    unfinished = (scratch or path.parent) / f".glyphmill-{uuid.uuid4().hex}.part"
    unfinished.parent.mkdir(parents=True, exist_ok=True)
    try:
        with unfinished.open("w+b") as file:
            yield file
        publish_path(unfinished, path)
    finally:
        with suppress(OSError):
            unfinished.unlink()


def write_atomically(path: Path, data: bytes, scratch: Path | None = None) -> None:
    with atomic_file(path, scratch) as file:
        file.write(data)


def publish_path(draft: Path, final: Path) -> None:
    """Rename a finished file or folder. Without the flush, a power cut could leave it named but empty."""
    for path in filter(Path.is_file, (draft, *draft.rglob("*"))):
        with path.open("r+b") as file:
            os.fsync(file.fileno())
    final.parent.mkdir(parents=True, exist_ok=True)
    draft.replace(final)
