"""Thumbnails of a few rejects. Workers keep them, as only they hold the source and the failed edit."""

from collections.abc import Iterator

from pydantic import ConfigDict, ValidationError

from glyphmill.geometry import Image
from glyphmill.records.base import Drop, Record
from glyphmill.report.pictures import encode_jpeg, place_view
from glyphmill.storage.folder import PRIVATE, Folder

THUMBNAILS = f"{PRIVATE}/exhibits"
SLOTS = 6  # for each reason. A later source overwrites an earlier one, so their number never grows.
FOUND = "found"  # in place of a reason, for a line that was kept


class RejectThumbnail(Record):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    content: str
    """The source's SHA-256. With the next three, it leads to the row of `rejects`."""
    stage: str
    reason: str
    quad: list[float] | None
    text: str | None
    place: bytes
    """A JPEG of the place, or of the whole source."""
    attempt: bytes | None
    """A JPEG of the same place after the failed edit."""


def slot_of(content: str, stage: str, reason: str) -> str:
    return f"{THUMBNAILS}/{stage}-{reason}-{int(content[:8], 16) % SLOTS}.json"


def keep_thumbnail(folder: Folder, content: str, stage: str, drop: Drop, image: Image) -> None:
    """`image` is the frame of the source that `drop` names."""
    thumbnail = RejectThumbnail(
        content=content,
        stage=stage,
        reason=drop.reason,
        quad=drop.quad,
        text=drop.text,
        place=encode_jpeg(place_view(image, drop.quad)),
        attempt=encode_jpeg(place_view(image, drop.quad, drop.attempt)) if drop.attempt else None,
    )
    folder.write(slot_of(content, stage, drop.reason), thumbnail.model_dump_json().encode())


def read_thumbnails(folder: Folder) -> Iterator[RejectThumbnail]:
    """All that were kept, including those of sources that are not in the dataset."""
    names = [f"{THUMBNAILS}/{name}" for name in sorted(folder.list(THUMBNAILS))]
    for data in folder.read_each(folder.get, names):
        try:
            yield RejectThumbnail.model_validate_json(data or b"")
        except ValidationError:
            continue  # damaged, or another release's: the reject is then shown in words alone


def remove_thumbnails(folder: Folder, keeping: list[RejectThumbnail]) -> None:
    """No picture of a source outlives its place in the dataset."""
    kept = {slot_of(each.content, each.stage, each.reason) for each in keeping}
    folder.remove({f"{THUMBNAILS}/{name}" for name in folder.list(THUMBNAILS)} - kept)
