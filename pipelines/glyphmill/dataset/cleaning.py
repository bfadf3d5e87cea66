"""Freeing the space that finished stage results take."""

import os

from glyphmill.dataset.lock import writing
from glyphmill.dataset.store import WORK, is_dataset
from glyphmill.errors import UsageError
from glyphmill.storage.folder import PRIVATE, Folder

CLEANING = f"{PRIVATE}/cleaning"


def clean(url: str | os.PathLike[str]) -> None:
    """Delete the dataset's `work/`. Later builds still only add; new settings start from the inputs."""
    folder = Folder(url)
    if not is_dataset(folder):
        raise UsageError(f"{folder} is not a dataset, so nothing was deleted.")
    with writing(folder):
        folder.write(CLEANING, b"")
        finish_cleaning(folder)


def finish_cleaning(folder: Folder) -> None:
    """Results refer to each other, so a half-deleted `work/` must not be used."""
    if folder.exists(CLEANING):
        folder.remove_tree(WORK)
        folder.remove([CLEANING])
