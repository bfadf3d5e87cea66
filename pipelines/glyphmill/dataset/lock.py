"""One writer at a time, without a killed one blocking the next."""

import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count

import filelock

from glyphmill.errors import RetryableError
from glyphmill.storage.folder import PRIVATE, Folder, StorageError

LOCK = f"{PRIVATE}/lock"
BEAT_SECONDS = 2.0
# A lease that stands still this long is a killed build's. Longer forgives slower storage, and delays a rerun.
SILENT_BEATS = 5


@contextmanager
def writing(folder: Folder) -> Iterator[Callable[[], None]]:
    """Hold `folder`. Yields a check, to be called before publishing, that it is still held."""
    if not folder.is_local:
        with _lease(folder) as check:
            yield check
        return
    lock = filelock.FileLock(folder.path(LOCK), blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise _in_use(folder) from None
    try:
        yield lambda: None  # the kernel holds it for as long as we live
    finally:
        lock.release()


@contextmanager
def _lease(folder: Folder) -> Iterator[Callable[[], None]]:
    """A file that its holder keeps rewriting. Others watch for a change, so no clocks need agree."""
    if seen := folder.get(LOCK):
        for _ in range(SILENT_BEATS):
            time.sleep(BEAT_SECONDS)
            if folder.get(LOCK) not in (seen, None):
                raise _in_use(folder)
    owner = uuid.uuid4().hex.encode()
    done = threading.Event()

    def is_ours() -> bool:
        return (folder.get(LOCK) or b"").startswith(owner)

    def check() -> None:
        if not is_ours():
            raise _in_use(folder)

    def beat() -> None:
        for number in count():
            if done.wait(BEAT_SECONDS):
                return
            with suppress(StorageError):
                if not is_ours():
                    return
                folder.write(LOCK, b"%s %d" % (owner, number))

    folder.write(LOCK, owner)
    time.sleep(BEAT_SECONDS / 4)  # of two builds that start together, the later write wins
    check()
    heart = threading.Thread(target=beat, daemon=True)
    heart.start()
    try:
        yield check
    finally:
        done.set()
        heart.join()
        with suppress(StorageError):
            if is_ours():
                folder.remove([LOCK])


def _in_use(folder: Folder) -> RetryableError:
    return RetryableError(f"Another build is writing to {folder}. Wait for it, or choose another --out.")
