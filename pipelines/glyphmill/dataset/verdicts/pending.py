"""The sources whose verdicts are not those that their samples were written with."""

import pyarrow.compute as pc

from glyphmill.dataset.digests import KEY_DIGITS
from glyphmill.dataset.reader import Dataset
from glyphmill.dataset.tables import read_part
from glyphmill.dataset.verdicts.files import read_files, verdicts_in_force
from glyphmill.dataset.verdicts.resolution import changes_by_source, verdicts_digest
from glyphmill.records.manifest import Part
from glyphmill.records.verdicts import Verdict
from glyphmill.storage.folder import Folder

BySource = dict[str, list[Verdict]]


def read_changes(folder: Folder) -> BySource:
    """The rejects and corrections that stand, by the start of their source's checksum."""
    return changes_by_source(verdicts_in_force(read_files(folder)))


def pending_sources(dataset: Dataset) -> set[str]:
    """Those that the next build will amend."""
    changes = read_changes(dataset.folder)
    return {
        name for part in dataset.manifest.parts for name in pending_in_part(dataset.folder, part, changes)
    }


def pending_in_part(folder: Folder, part: Part, changes: BySource) -> list[str]:
    """Reads nothing where there never were any verdicts."""
    if not (changes or part.reviewed):
        return []
    rows = read_part(folder, part, "splits", ["source", "content", "status", "reviewed.verdicts"])
    rows = rows.filter(pc.equal(rows["status"], "used"))
    starts = pc.utf8_slice_codeunits(rows["content"], 0, KEY_DIGITS).to_pylist()
    none = verdicts_digest([])
    considered = pc.struct_field(rows["reviewed"], "verdicts").fill_null(none).to_pylist()
    return [
        name
        for name, start, before in zip(rows["source"].to_pylist(), starts, considered, strict=True)
        if before != (verdicts_digest(changes[start]) if start in changes else none)
    ]
