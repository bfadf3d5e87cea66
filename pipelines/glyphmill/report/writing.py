"""Writing `report.html` when it is missing or out of date, and never over someone else's file."""

import hashlib
import os

from glyphmill.dataset.lock import writing
from glyphmill.dataset.reader import Dataset
from glyphmill.dataset.verdicts import open_reviews
from glyphmill.errors import UsageError
from glyphmill.report.examples import reject_examples
from glyphmill.report.line_examples import line_examples
from glyphmill.report.reject_thumbnails import remove_thumbnails
from glyphmill.report.timings import read_timings
from glyphmill.storage.folder import PRIVATE, Folder
from glyphmill.version import VERSION

PLACES = ("report.html", f"{PRIVATE}/report.html")  # the second is for when the first is the user's own
OPENING = b"<!doctype html>\n<!-- glyphmill writes this file again with each build. It shows: "


def write_report(url: str | os.PathLike[str]) -> str:
    """Bring the dataset's report up to date, as a build does, and return where it is."""
    folder = Dataset(url).folder
    with writing(folder):
        return update_report(folder)


def update_report(folder: Folder) -> str:
    """For a caller that holds the dataset's lock."""
    dataset, timings = Dataset(folder.url), read_timings(folder)
    reviews = open_reviews(dataset)
    shown = [VERSION, dataset.manifest.model_dump_json(), timings.model_dump_json()]
    digest = hashlib.sha256("".join([*shown, *(each.id for each in reviews.verdicts)]).encode()).hexdigest()
    opening = OPENING + f"{digest} -->\n".encode()
    name, stored = _place(folder, len(opening))
    if stored != opening:
        # Imported here, so that a rerun with nothing to do does not wait for Jinja and fontTools.
        from glyphmill.report.page import render

        rejects, lines = reject_examples(dataset), line_examples(dataset)
        # An input that is still to come may find its results in `work/`, and then makes no new thumbnails.
        if not dataset.manifest.inputs_left and not dataset.manifest.source_counts["error"]:
            in_use = [each.thumbnail for some in rejects.values() for each in some] + [
                x.thumbnail for x in lines
            ]
            remove_thumbnails(folder, keeping=list(filter(None, in_use)))
        page = render(dataset, rejects, lines, reviews, timings)
        folder.write(name, opening + page.encode(errors="replace"))
    return f"{folder}/{name}"


def _place(folder: Folder, length: int) -> tuple[str, bytes]:
    """The report's name, and the first bytes that it now has."""
    for name in PLACES:
        if not folder.exists(name):
            return name, b""
        if folder.fs.isfile(folder.path(name)) and (start := _start(folder, name, length)).startswith(
            OPENING
        ):
            return name, start
    raise UsageError(f"{folder}/{PLACES[0]} is not glyphmill's report. Move it away to get one.")


def _start(folder: Folder, name: str, length: int) -> bytes:
    with folder.open(name, cache_type="none") as file:
        return file.read(length)
