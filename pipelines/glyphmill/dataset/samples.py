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
from glyphmill.posters.insertion.prompts import removal_prompts
from glyphmill.records.samples import SubsetName
from glyphmill.records.subsets import SAMPLE_TYPES, InsertionSample, SampleLabels, VideoSample

END_OF_SHARD = bytes(2 * tarfile.BLOCKSIZE)


@dataclass(frozen=True)
class Sample:
    key: str
    subset: SubsetName
    labels: SampleLabels
    files: dict[str, bytes]
    """Encoded media by what follows the key in the file's name: `mp4`, `source.png`."""

    def image(self, name: str) -> Image:
        """The RGB pixels of `source`, `target` or `mask`."""
        return decode_image(self.files[f"{name}.png"], max_pixels=self.labels.width * self.labels.height)

    def frames(self) -> Iterator[Image]:
        """The RGB frames of a `video` sample."""
        return (frame.rgb for frame in Clip(io.BytesIO(self.files["mp4"])).frames())

    def as_removal(self) -> "Sample":
        """An `insertion` sample reversed: the source has the text, and the prompts ask to remove it."""
        if not isinstance(self.labels, InsertionSample):
            raise UsageError(
                f"Only insertion samples can be reversed, and {self.key} is a {self.subset} sample."
            )
        swapped = {"source.png": self.files["target.png"], "target.png": self.files["source.png"]}
        labels = self.labels.model_copy(update={"prompts": removal_prompts(self.labels)})
        return replace(self, labels=labels, files=self.files | swapped)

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
        return cls(key, subset, SAMPLE_TYPES[subset].model_validate_json(files.pop("json")), files)

    def index_fields(self) -> dict[str, Any]:
        """Its row of the index, but for where it is stored."""
        labels = self.labels
        row = labels.model_dump(include={"source", "split", "width", "height"})
        if isinstance(labels, VideoSample | InsertionSample):
            texts = labels.trajectories if isinstance(labels, VideoSample) else labels.spans
            row |= {"texts": [each.text for each in texts], "confidence": min(e.confidence for e in texts)}
        else:
            row |= labels.model_dump(include={"confidence", "font", "style", "new", "strokes", "glyph_score"})
            row["texts"] = [labels.line]
        return {"key": self.key, "subset": self.subset, **row}
