"""A sample, and its form in a shard: tar members that share a key."""

import io
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from glyphmill.errors import UsageError
from glyphmill.geometry import Image
from glyphmill.media.clips import Clip
from glyphmill.media.images import decode_image
from glyphmill.records.samples import Draft, SampleLabels, SubsetName
from glyphmill.subsets import subset_named
from glyphmill.subsets.base import LabelledLine, SampleSummary, Subset

END_OF_SHARD = bytes(2 * tarfile.BLOCKSIZE)


@dataclass(frozen=True)
class Sample:
    key: str
    subset: SubsetName
    labels: SampleLabels
    files: dict[str, bytes]
    """Encoded media by what follows the key in the file's name: `mp4`, `source.png`."""

    @property
    def definition(self) -> Subset[Any]:
        """The object of its subset."""
        return subset_named(self.subset)

    @property
    def lines(self) -> list[LabelledLine]:
        return self.definition.lines(self.labels)

    @property
    def summary(self) -> SampleSummary:
        return self.definition.summary(self.labels)

    def views(self, side: int = 400) -> dict[str, Image]:
        """Small pictures by caption, with the labels' quads outlined."""
        return self.definition.views(self.labels, self.files, side)

    def image(self, name: str) -> Image:
        """The RGB pixels of `source`, `target` or `mask`."""
        return decode_image(self.files[f"{name}.png"], max_pixels=self.labels.width * self.labels.height)

    def frames(self, name: str = "") -> Iterator[Image]:
        """The RGB frames of a `video` sample, or of a video pair's `source`, `target` or `mask`."""
        return (frame.rgb for frame in Clip(io.BytesIO(self.files[f"{name}.mp4".lstrip(".")])).frames())

    def reversed(self) -> "Sample":
        """A pair with its source and target swapped. A video pair's target is then the real footage."""
        return self._as(self.definition.reverse(self.labels, self.files), "reversed")

    def as_removal(self) -> "Sample":
        """A pair that adds text, reversed: the source has the text, and the prompts ask to remove it."""
        return self._as(self.definition.as_removal(self.labels, self.files), "reversed into a removal")

    def _as(self, turned: Draft | None, how: str) -> "Sample":
        if turned is None:
            raise UsageError(f"{self.key} is a {self.subset} sample, which cannot be {how}.")
        return replace(self, labels=turned.labels, files=turned.files)

    def pack(self) -> bytes:
        """Tar members with no time or owner, so that equal samples give equal bytes."""
        blocks = []
        for name, data in sorted({**self.files, "json": self.labels.model_dump_json().encode()}.items()):
            member = tarfile.TarInfo(f"{self.key}.{name}")
            member.size = len(data)
            blocks += [member.tobuf(tarfile.USTAR_FORMAT), data, bytes(-len(data) % tarfile.BLOCKSIZE)]
        return b"".join(blocks)

    @classmethod
    def unpack(cls, subset: SubsetName, packed: bytes) -> "Sample":
        with tarfile.open(fileobj=io.BytesIO(packed), mode="r:") as archive:
            members = archive.getmembers()
        key = members[0].name.partition(".")[0]
        files = {
            m.name.removeprefix(f"{key}."): packed[m.offset_data : m.offset_data + m.size] for m in members
        }
        return cls(
            key, subset, subset_named(subset).sample_type.model_validate_json(files.pop("json")), files
        )

    def index_fields(self) -> dict[str, Any]:
        """Its row of the index, but for where it is stored."""
        shared = {name: getattr(self.labels, name) for name in ("source", "split", "width", "height")}
        return {"key": self.key, "subset": self.subset, **shared, **self.definition.index_fields(self.labels)}
