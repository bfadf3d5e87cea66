"""The files under `reviews/`. Each has one writer, so reviewers need no lock and lose no write."""

import json
import posixpath
import uuid
from codecs import BOM_UTF8
from collections.abc import Iterable
from datetime import UTC, datetime
from fnmatch import fnmatchcase

from pydantic import ValidationError

from glyphmill.errors import UsageError
from glyphmill.records.verdicts import REVIEW_FORMAT_VERSION, ReviewFile, Verdict
from glyphmill.storage.folder import Folder

REVIEWS = "reviews"
NAMES = "verdicts-*.json"


def reviews_folder(dataset: Folder) -> Folder:
    """A folder of its own has its own unfinished files, which a running build does not sweep away."""
    return Folder(f"{dataset.url}/{REVIEWS}")


def new_name() -> str:
    return NAMES.replace("*", f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:16]}")


def read_files(dataset: Folder) -> list[ReviewFile]:
    """Raises UsageError with the name of every file that cannot be used."""
    names = sorted(name for name in dataset.list(REVIEWS) if fnmatchcase(posixpath.basename(name), NAMES))
    parsed = list(map(_parse, dataset.read_each(dataset.read, (f"{REVIEWS}/{name}" for name in names))))
    faults = [f"{name} {each}" for name, each in zip(names, parsed, strict=True) if isinstance(each, str)]
    if faults:
        raise UsageError("\n  ".join([f"Verdicts in {dataset}/{REVIEWS} cannot be read:", *faults]))
    return [each for each in parsed if isinstance(each, ReviewFile)]


def verdicts_in_force(files: Iterable[ReviewFile]) -> list[Verdict]:
    """The verdicts that were neither taken back nor replaced, oldest first."""
    files = list(files)
    undone = {each for file in files for each in file.undone}
    given = (verdict for file in files for verdict in file.verdicts if verdict.id not in undone)
    latest: dict[tuple[str, ...], Verdict] = {}
    for verdict in sorted(given, key=lambda each: (each.time, each.id)):
        # With the texts in it, accepting a sample that shows one's correction does not replace that.
        slot = (verdict.reviewer, verdict.content, *verdict.texts)
        latest.pop(slot, None)
        latest[slot] = verdict
    return list(latest.values())


def _parse(data: bytes) -> ReviewFile | str:
    """The file, or what is wrong with it."""
    data = data.removeprefix(BOM_UTF8)  # some editors add it
    try:
        file = ReviewFile.model_validate_json(data)
        version = file.format_version if "format_version" in file.model_fields_set else None
        fault = "it has no format_version"
    except ValidationError as error:
        first = error.errors()[0]
        fault = ": ".join(filter(None, [".".join(map(str, first["loc"])), first["msg"]]))
        version = _version_if_newer(data)
    if version is None:
        return f"is damaged ({fault}). Mend it, restore it, or move it away to go on without its verdicts."
    if version > REVIEW_FORMAT_VERSION:
        return f"has format version {version}. Upgrade glyphmill to read it."
    return file


def _version_if_newer(data: bytes) -> int | None:
    try:
        version = json.loads(data)["format_version"]
        return version if version > REVIEW_FORMAT_VERSION else None
    except (ValueError, KeyError, TypeError):
        return None
