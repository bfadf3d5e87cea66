"""The subsets, each one object. Other code asks that object, and never branches on a subset's name."""

from collections.abc import Collection
from typing import Any

from glyphmill.errors import check_choice
from glyphmill.subsets.base import Subset
from glyphmill.subsets.insertion import InsertionSubset
from glyphmill.subsets.replacement import ReplacementSubset
from glyphmill.subsets.video import VideoSubset
from glyphmill.subsets.video_pairs import VideoPairSubset

# In the order in which they are made and shown.
SUBSETS: tuple[Subset[Any], ...] = (VideoSubset(), VideoPairSubset(), InsertionSubset(), ReplacementSubset())


def subset_names() -> tuple[str, ...]:
    return tuple(subset.name for subset in SUBSETS)


def subset_named(name: str) -> Subset[Any]:
    return subsets_named([name])[0]


def subsets_named(names: Collection[str]) -> list[Subset[Any]]:
    """Each once, in the order of `SUBSETS`. An unknown name is a UsageError."""
    for name in names:
        check_choice("subset", name, subset_names())
    return [subset for subset in SUBSETS if subset.name in names]
