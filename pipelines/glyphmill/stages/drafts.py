"""One source's samples of one subset as they wait in `work/`: a record, and their media end to end."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import Any

from glyphmill.dataset.store import WORK
from glyphmill.records.base import Drop, Record
from glyphmill.records.samples import Draft, SubsetName
from glyphmill.records.sources import Bundle
from glyphmill.storage.folder import Folder

TAR_OVERHEAD = 16_000  # about what headers and JSON add to a sample


class StoredDraft(Record):
    number: int
    """Part of the key, so it stays the same when a later stage drops a neighbour."""
    labels: dict[str, Any]
    files: dict[str, tuple[int, int]]
    """Offsets and lengths in the media file."""


class Drafts(Record):
    media: str
    drafts: list[StoredDraft]
    drops: dict[str, list[Drop]]
    """By stage."""

    def bundle(self, subset: SubsetName, record: str) -> Bundle:
        size = sum(TAR_OVERHEAD + sum(length for _, length in each.files.values()) for each in self.drafts)
        return Bundle(subset, record, len(self.drafts), size)

    def with_files(self, folder: Folder) -> Iterator[tuple[StoredDraft, dict[str, bytes]]]:
        if not self.drafts:
            return
        with folder.open(self.media) as media:
            for draft in self.drafts:
                files = {}
                for name, (offset, length) in draft.files.items():
                    media.seek(offset)
                    files[name] = media.read(length)
                yield draft, files


def store_drafts(folder: Folder, name: str, stage: str, results: Iterable[Draft | Drop]) -> Drafts:
    """Write the media as they come, so that memory does not grow with their number."""
    path = f"{WORK}/{name}.media"
    drafts: list[StoredDraft] = []
    drops = []
    with ExitStack() as stack:
        for result in results:
            if isinstance(result, Drop):
                drops.append(result)
                continue
            if not drafts:
                media = stack.enter_context(folder.create(path))
            files = {file: (media.tell(), media.write(data)) for file, data in result.files.items()}
            drafts.append(
                StoredDraft(number=len(drafts), labels=result.labels.model_dump(mode="json"), files=files)
            )
    return Drafts(media=path, drafts=drafts, drops={stage: drops})
