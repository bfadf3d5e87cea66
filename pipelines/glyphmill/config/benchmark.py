"""Settings for making a benchmark."""

from pydantic import Field, NonNegativeInt, PositiveInt

from glyphmill.config.ocr import OcrSettings
from glyphmill.config.servers import VlmSettings
from glyphmill.records.base import Record
from glyphmill.records.benchmark import BenchmarkTask
from glyphmill.records.samples import Split

PAPER_SIZES: dict[BenchmarkTask, int] = {
    "video_replacement": 398,
    "video_addition": 42,
    "video_removal": 50,  # VTEdit has none
    "insertion_simple": 629,
    "insertion_descriptive": 1235,
    "replacement": 200,
}


class BenchmarkSettings(Record):
    sizes: dict[BenchmarkTask, NonNegativeInt] = Field(default_factory=PAPER_SIZES.copy)
    """Trajectories for a video task, and cases for a poster task. A task that is left out gets none."""
    chinese: float | None = Field(default=None, ge=0, le=1)
    """The share of Chinese text in each task but `replacement`. By default, as it comes."""
    vertical: float | None = Field(default=None, ge=0, le=1)
    """The share of vertical text in each task. By default, as it comes."""
    edits_per_case: PositiveInt = 2
    """The most trajectories in one video case. VTEdit has 1.5 on average."""
    split: Split = "test"
    seed: NonNegativeInt = 0
    """Decides which samples are taken, and the targets."""
    name: str = "glyphmill"
    version: str = "1"
    ocr: OcrSettings = Field(default_factory=OcrSettings)
    """Targets use only characters that this recognizer has."""
    vlm: VlmSettings = Field(default_factory=VlmSettings.model_construct)
    """With a URL, the model writes the video targets in place of the word list."""
