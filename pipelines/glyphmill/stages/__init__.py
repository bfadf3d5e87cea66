"""The stages of a build: a module of plain functions for each, and in `beam` the transforms that run them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from glyphmill.stages.beam.transforms import (
        Annotate,
        AssignSplits,
        Identify,
        Judge,
        MakeSamples,
        ReadAnnotations,
        TakeFingerprints,
        WriteShards,
    )

__all__ = [
    "Annotate",
    "AssignSplits",
    "Identify",
    "Judge",
    "MakeSamples",
    "ReadAnnotations",
    "TakeFingerprints",
    "WriteShards",
]


def __getattr__(name: str) -> Any:
    """Imported on first use: worker processes load this package too, and need no Beam."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("glyphmill.stages.beam.transforms"), name)
