"""What all subsets' samples have in common."""

from dataclasses import dataclass
from typing import Generic, Literal, TypeVar, get_args

from glyphmill.records.base import Record

SubsetName = Literal["video", "insertion", "replacement"]
Split = Literal["train", "validation", "test"]
SUBSETS: tuple[SubsetName, ...] = get_args(SubsetName)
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
