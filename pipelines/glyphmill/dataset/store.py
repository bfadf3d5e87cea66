"""The files of a dataset: adding them, publishing them, and removing only our own."""

import json
import re
from collections.abc import Callable
from typing import BinaryIO, TypeVar

from pydantic import ValidationError

from glyphmill.dataset.card import dataset_card
from glyphmill.errors import UsageError
from glyphmill.records.manifest import FILE_PATTERN, FORMAT_VERSION, TABLES, Manifest, StoredFile
from glyphmill.storage.folder import PRIVATE, UNFINISHED, Folder, checksum
from glyphmill.subsets import subset_names

MANIFEST = "manifest.json"
CARD = "README.md"
WORK = "work"
RUNS = f"{PRIVATE}/runs"
MARKER = f"{PRIVATE}/about.txt"
# A claim is made before a file is written or dropped from the manifest. Only claimed files are ever removed.
CLAIMS = f"{PRIVATE}/claims"

Result = TypeVar("Result")


def read_manifest(folder: Folder) -> Manifest | None:
    if (data := folder.get(MANIFEST)) is None:
        return None
    try:
        version = json.loads(data)["format_version"]
        if version > FORMAT_VERSION:
            raise UsageError(f"{folder} has format version {version}. Upgrade glyphmill to open it.")
        manifest = Manifest.model_validate_json(data)
    except (ValueError, ValidationError, KeyError, TypeError):
        raise UsageError(f"{folder}/{MANIFEST} is damaged, or is not glyphmill's.") from None
    if unknown := {shard.subset for shard in manifest.shards}.difference(subset_names()):
        raise UsageError(f"{folder} has the subset {min(unknown)}. Upgrade glyphmill to open it.")
    return manifest


def is_dataset(folder: Folder) -> bool:
    """Whether glyphmill has written here, even if it never finished."""
    return folder.exists(MARKER) or read_manifest(folder) is not None


def adopt(folder: Folder) -> None:
    """Mark `folder` as a dataset, unless that would put someone else's files at risk."""
    if folder.exists(MARKER):
        return
    if read_manifest(folder) is None:
        for name in (CARD, WORK, *TABLES, *subset_names()):
            if folder.exists(name):
                raise UsageError(
                    f"{folder} is not a dataset, but already has `{name}`. Choose another --out."
                )
    folder.write(MARKER, b"glyphmill keeps its lock and its unfinished files here.\n")


def add_file(folder: Folder, path: str, write: Callable[[BinaryIO], Result]) -> tuple[StoredFile, Result]:
    """Write a shard or table. It joins the dataset when a manifest that lists it is published."""
    _claim(folder, path)
    with folder.create(path) as file:
        result = write(file)
        return StoredFile(path=path, size=file.tell(), sha256=checksum(file)), result


def next_path(numbers: dict[str, int], series: str, suffix: str) -> str:
    """Take the next number of `series` from `numbers`."""
    numbers[series] = numbers.get(series, 0) + 1
    return f"{series}-{numbers[series] - 1:06d}{suffix}"


def publish(folder: Folder, manifest: Manifest, previous: Manifest | None) -> None:
    kept = {file.path for file in manifest.files}
    for file in previous.files if previous else []:
        if file.path not in kept:
            _claim(folder, file.path)
    folder.write(CARD, dataset_card(manifest).encode())
    folder.write(MANIFEST, manifest.model_dump_json(indent=1).encode())
    sweep(folder, manifest)


def sweep(folder: Folder, manifest: Manifest | None) -> None:
    """Remove what we wrote and `manifest` does not list: replaced files, and those of a killed build."""
    listed = {file.path for file in manifest.files} if manifest else set()
    claims = folder.list(CLAIMS)
    unlisted = [path for claim in claims if (path := claim.replace("+", "/")) not in listed]
    if unlisted and manifest:
        folder.write(CARD, dataset_card(manifest).encode())  # a killed build's card may name them
    folder.remove(path for path in unlisted if re.fullmatch(FILE_PATTERN, path))
    folder.remove(f"{CLAIMS}/{claim}" for claim in claims)
    for scratch in (UNFINISHED, RUNS):
        folder.remove(f"{scratch}/{name}" for name in folder.list(scratch))


def _claim(folder: Folder, path: str) -> None:
    folder.write(f"{CLAIMS}/{path.replace('/', '+')}", b"")
