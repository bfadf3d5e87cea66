"""The rows of a dataset's Parquet tables. `rejects` holds `sources.Reject`."""

from glyphmill.records.base import Record
from glyphmill.records.samples import Split, SubsetName
from glyphmill.records.sources import Kind, Status
from glyphmill.records.trajectories import FlatQuad, Trajectory


class AnnotationRow(Trajectory):
    """A row of `annotations`: one trajectory."""

    source: str
    """The input's path or URL, without credentials."""
    ocr_text: str | None = None
    """What OCR had read, if a reviewer has corrected `text`. Otherwise null: the text is model-labelled."""
    disputed: bool = False
    """Reviewers gave different corrections. `text` is then OCR's, and no sample is labelled with it."""


class IndexRow(Record):
    """A row of `index`: one sample."""

    key: str
    subset: SubsetName
    split: Split
    shard: str
    source: str
    offset: int
    """Where the sample's first tar header starts in the shard."""
    size: int
    """The bytes from `offset` that hold all its files."""
    content: str
    """A digest of its media files, by which verdicts name it."""
    width: int
    height: int
    texts: list[str]
    confidence: float
    """That of its least sure text."""
    font: str | None = None
    style: str | None = None
    new: str | None = None
    strokes: int | None = None
    glyph_score: float | None = None


class Withheld(Record):
    """A sample that verdicts keep out of the shards. It comes back if they are taken back."""

    key: str
    subset: SubsetName
    track_ids: list[int]
    pictures: str | None
    """As in the verdict, if it was rejected."""


class Reviewed(Record):
    """What verdicts have done to a source's samples."""

    verdicts: str
    """A digest of the rejects and corrections that were considered. Empty if the next build must retry."""
    applied: list[str]
    """The ids of those that found their sample or line."""
    withheld: list[Withheld]


class LedgerRow(Record):
    """A row of `splits`: one source, how to know it again, and the split it was given."""

    source: str
    size: int
    stamp: str
    """The listing's ETag or time. For a member of a tar file, this and `size` are the tar file's."""
    archive: str | None
    """The tar file that the source is a member of."""
    offset: int
    length: int | None
    group: str | None
    pinned_split: Split | None
    caption: str | None
    licence: str | None
    kind: Kind | None
    content: str
    """SHA-256 of the source; empty if it was never read."""
    width: int | None
    """As a viewer shows it. This and the next two are null if the source was never annotated."""
    height: int | None
    frame_count: int | None
    cuts: list[int] | None
    """The first frame of every shot but the first. This and `unread` are null unless the source is used."""
    unread: list[FlatQuad] | None
    """Places on a poster that look like text but gave no reading worth keeping."""
    status: Status
    split: Split | None
    resembles: list[str]
    """Earlier sources that it is a near-duplicate of: one from each family that it joined."""
    reviewed: Reviewed | None
    bucket_keys: bytes | None
    """With `views`, its fingerprint. Null for an exact duplicate, and for a source without a split."""
    views: bytes | None
