"""`manifest.json`: the list of what belongs to a dataset."""

from collections import Counter
from typing import Literal, cast, get_args

from pydantic import Field, JsonValue

from glyphmill.records.base import Record
from glyphmill.records.samples import SUBSET_PATTERN, Split, SubsetName

FORMAT_VERSION = 2
# So that no manifest names a file outside its dataset.
FILE_PATTERN = rf"^{SUBSET_PATTERN}/[a-z]+-[0-9]+\.(tar|parquet)$"

Table = Literal["annotations", "index", "rejects", "splits"]
TABLES: tuple[Table, ...] = get_args(Table)


class StoredFile(Record):
    path: str = Field(pattern=FILE_PATTERN)
    size: int
    sha256: str


class Shard(StoredFile):
    subset: SubsetName
    split: Split
    samples: int


class Part(Record):
    """One file of each table, together covering one batch of sources."""

    files: dict[Table, StoredFile]
    sources: dict[str, int]
    """Counts by status."""
    trajectories: int
    rejects: dict[str, int]
    """Counts by `stage/reason`."""
    reviewed: int = 0
    """Sources that reviewers have rejected or corrected samples of."""
    verdicts: int = 0
    """Their rejects and corrections that have been applied."""


class HeldOut(Record):
    """What no `replacement` sample of the train split uses."""

    characters: str = ""
    """Never its `new`."""
    fonts: list[str] = Field(default_factory=list)
    """Never its `font`."""


class Recipe(Record):
    """All that decides what a source's samples are."""

    settings: dict[str, JsonValue]
    """By dotted name."""
    models: dict[str, str]
    """Checksums by name."""
    fonts: dict[str, str]
    held_out: HeldOut = Field(default_factory=HeldOut)

    @property
    def subsets(self) -> list[SubsetName]:
        """Those that were asked for, whether or not they have samples."""
        return cast(list[SubsetName], self.settings["subsets"])

    def flat(self) -> dict[str, JsonValue]:
        models = {f"models.{name}": checksum for name, checksum in self.models.items()}
        return {**self.settings, **models, **{f"fonts.{name}": sha for name, sha in self.fonts.items()}}


class Manifest(Recipe):
    format_version: int = FORMAT_VERSION
    glyphmill_version: str
    shards: list[Shard] = Field(default_factory=list)
    parts: list[Part] = Field(default_factory=list)
    next_numbers: dict[str, int] = Field(default_factory=dict)
    """The next free number in each series of files. No number is used twice."""
    inputs_left: int = 0
    """Inputs that the last build had listed but not reached, being a trial or interrupted."""

    @property
    def files(self) -> list[StoredFile]:
        return [*self.shards, *(file for part in self.parts for file in part.files.values())]

    @property
    def sample_counts(self) -> Counter[tuple[SubsetName, Split]]:
        counts: Counter[tuple[SubsetName, Split]] = Counter()
        for shard in self.shards:
            counts[shard.subset, shard.split] += shard.samples
        return counts

    @property
    def verdicts_applied(self) -> int:
        return sum(part.verdicts for part in self.parts)

    @property
    def source_counts(self) -> Counter[str]:
        return sum((Counter(part.sources) for part in self.parts), Counter())

    @property
    def reject_counts(self) -> Counter[str]:
        return sum((Counter(part.rejects) for part in self.parts), Counter())
