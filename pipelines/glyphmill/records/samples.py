"""What all subsets' samples have in common."""

from dataclasses import dataclass
from typing import Annotated, Any, Generic, Literal, NamedTuple, Protocol, Self, TypeVar, get_args

from pydantic import Field

from glyphmill.records.base import Record

SUBSET_PATTERN = "[a-z]+(?:_[a-z]+)*"
SubsetName = Annotated[str, Field(pattern=f"^{SUBSET_PATTERN}$")]
Split = Literal["train", "validation", "test"]
SPLITS: tuple[Split, ...] = get_args(Split)

Labels = TypeVar("Labels", bound=Record)


@dataclass(frozen=True)
class Draft(Generic[Labels]):
    """A sample that has no key or split yet."""

    labels: Labels
    files: dict[str, bytes]
    """Encoded media by what follows the key in the file's name: `mp4`, `source.png`."""


class Origin(Record):
    """The fields that every sample's JSON holds beside its labels."""

    source: str
    """The input's path or URL, without credentials."""
    split: Split
    licence: str | None = None
    """The source's licence, as the input manifest gave it."""


class SampleLabels(Protocol):
    """What the `KEY.json` of any subset has. Each is a record of its subset's labels and an `Origin`."""

    @property
    def source(self) -> str: ...
    @property
    def split(self) -> Split: ...
    @property
    def width(self) -> int: ...
    @property
    def height(self) -> int: ...
    def model_dump_json(self) -> str: ...
    def model_copy(self, *, update: dict[str, Any]) -> Self: ...


class SampleLocation(NamedTuple):
    """Where a sample's tar members lie."""

    key: str
    subset: SubsetName
    path: str
    offset: int
    size: int
    content: str
    """As in the index. Reading checks it."""
