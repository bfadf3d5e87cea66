"""A dataset's annotations in other tools' formats, one file for each source."""

import hashlib
import json
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath

from glyphmill.dataset.export.bovtext import bovtext_json
from glyphmill.dataset.export.cvat import cvat_xml
from glyphmill.dataset.export.icdar import icdar_xml
from glyphmill.dataset.export.text_instances import AnnotatedSource
from glyphmill.dataset.reader import Dataset
from glyphmill.dataset.tables import read_part
from glyphmill.errors import UsageError, check_choice
from glyphmill.records.samples import SPLITS, Split
from glyphmill.records.tables import AnnotationRow
from glyphmill.storage.folder import PRIVATE, Folder

FORMATS: dict[str, tuple[str, Callable[[AnnotatedSource], Iterator[str]]]] = {
    "cvat": ("xml", cvat_xml),
    "icdar": ("xml", icdar_xml),
    "bovtext": ("json", bovtext_json),
}
LISTING = "sources.jsonl"
STEM_CHARACTERS = 50  # at 4 bytes each, a name still fits every file system's 255


def export_annotations(
    dataset: str | os.PathLike[str],
    format: str,
    out: str | os.PathLike[str],
    *,
    split: Split | None = None,
    overwrite: bool = False,
) -> int:
    """Write a file for each annotated source, and `sources.jsonl` to say which is whose. Returns how many."""
    check_choice("format", format, FORMATS)
    check_choice("split", split, SPLITS)
    data, folder = Dataset(dataset), Folder(out)
    if not overwrite and set(folder.entries()) - {PRIVATE}:
        raise UsageError(
            f"{folder} is not empty, and exported files may have been corrected since. "
            "Choose another --out, or pass --overwrite."
        )
    ending, write = FORMATS[format]
    listing = []
    for source in _sources(data, split):
        name = f"{file_stem(source.name)}.{ending}"
        with folder.create(name) as file:
            file.writelines(piece.encode() for piece in write(source))
        size = {"width": source.width, "height": source.height, "frame_count": source.frame_count}
        listing.append(json.dumps({"file": name, "source": source.name, **size}, ensure_ascii=False) + "\n")
    if not listing:
        raise UsageError(f"{data.folder} has no annotated source{f' in the {split} split' if split else ''}.")
    folder.write(LISTING, "".join(listing).encode())
    return len(listing)


def file_stem(source: str) -> str:
    """The source's own stem, made safe, and a digest of its whole name, so that no two collide."""
    stem = re.sub(r"[^\w-]+", "_", PurePosixPath(source).stem).strip("_-")[:STEM_CHARACTERS]
    digest = hashlib.sha256(source.encode(errors="surrogateescape")).hexdigest()[:16]
    return f"{stem or 'source'}-{digest}"


def _sources(data: Dataset, split: Split | None) -> Iterator[AnnotatedSource]:
    """Holds one part of the tables at a time, and only one source's rows as Python objects."""
    for part in data.manifest.parts:
        annotations = read_part(data.folder, part, "annotations")
        rows = defaultdict(list)
        for number, name in enumerate(annotations["source"].to_pylist()):
            rows[name].append(number)
        columns = ["source", "status", "split", "width", "height", "frame_count"]
        for entry in read_part(data.folder, part, "splits", columns).to_pylist():
            if entry["status"] == "used" and entry["frame_count"] and split in (None, entry["split"]):
                own = (annotations.slice(number, 1).to_pylist()[0] for number in rows[entry["source"]])
                lines = sorted(map(AnnotationRow.model_validate, own), key=lambda line: line.track_id)
                yield AnnotatedSource(
                    entry["source"], entry["width"], entry["height"], entry["frame_count"], lines
                )
