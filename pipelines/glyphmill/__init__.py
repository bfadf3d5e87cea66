"""Text-editing datasets from raw clips and posters."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from glyphmill.errors import GlyphmillError, RetryableError, UsageError
from glyphmill.version import VERSION as __version__

if TYPE_CHECKING:
    from glyphmill.config.benchmark import BenchmarkSettings
    from glyphmill.config.loading import load_settings
    from glyphmill.config.settings import Settings
    from glyphmill.dataset.cleaning import clean
    from glyphmill.dataset.export import export_annotations
    from glyphmill.dataset.reader import open_dataset
    from glyphmill.dataset.verdicts import open_reviews
    from glyphmill.dataset.verification import verify
    from glyphmill.driver.building import annotate, build
    from glyphmill.driver.demo import demo
    from glyphmill.driver.preparation import prepare
    from glyphmill.editing.edit_requests import BoxEdit
    from glyphmill.editing.typeset import PosterTypesetter, VideoTypesetter
    from glyphmill.evaluate.making import make_benchmark
    from glyphmill.evaluate.scoring import evaluate_predictions
    from glyphmill.evaluate.store import open_benchmark
    from glyphmill.glyphs.reference import glyph_reference
    from glyphmill.inputs.discovery import discover
    from glyphmill.report.writing import write_report
    from glyphmill.train.checkpoints import open_checkpoint
    from glyphmill.train.poster.editing import PosterEditor
    from glyphmill.train.poster.selection import select_hard_examples
    from glyphmill.train.recipes import train_model, training_settings
    from glyphmill.train.video.editing import VideoEditor

# Imported on first use, so that `glyphmill --help` need not wait for OpenCV or Arrow.
_MODULES = {
    "BenchmarkSettings": "config.benchmark",
    "BoxEdit": "editing.edit_requests",
    "PosterEditor": "train.poster.editing",
    "PosterTypesetter": "editing.typeset",
    "Settings": "config.settings",
    "VideoEditor": "train.video.editing",
    "VideoTypesetter": "editing.typeset",
    "annotate": "driver.building",
    "build": "driver.building",
    "clean": "dataset.cleaning",
    "demo": "driver.demo",
    "discover": "inputs.discovery",
    "evaluate_predictions": "evaluate.scoring",
    "export_annotations": "dataset.export",
    "glyph_reference": "glyphs.reference",
    "load_settings": "config.loading",
    "make_benchmark": "evaluate.making",
    "open_benchmark": "evaluate.store",
    "open_checkpoint": "train.checkpoints",
    "open_dataset": "dataset.reader",
    "open_reviews": "dataset.verdicts",
    "prepare": "driver.preparation",
    "select_hard_examples": "train.poster.selection",
    "train_model": "train.recipes",
    "training_settings": "train.recipes",
    "verify": "dataset.verification",
    "write_report": "report.writing",
}
__all__ = [
    "BenchmarkSettings", "BoxEdit", "GlyphmillError", "PosterEditor", "PosterTypesetter", "RetryableError",
    "Settings", "UsageError", "VideoEditor", "VideoTypesetter", "__version__", "annotate", "build", "clean",
    "demo", "discover", "evaluate_predictions", "export_annotations", "glyph_reference", "load_settings",
    "make_benchmark", "open_benchmark", "open_checkpoint", "open_dataset", "open_reviews", "prepare",
    "select_hard_examples", "train_model", "training_settings", "verify", "write_report",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'glyphmill' has no attribute {name!r}")
    return getattr(import_module(f"glyphmill.{_MODULES[name]}"), name)
