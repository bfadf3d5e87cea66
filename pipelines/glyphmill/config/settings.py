"""All settings of a build."""

from typing import Annotated, Literal, Self, get_args

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from glyphmill.config.holdout import HoldoutSettings
from glyphmill.config.insertion import SERVED_ERASERS, InsertionSettings
from glyphmill.config.limits import Limits
from glyphmill.config.lists import CommaSeparated
from glyphmill.config.ocr import OcrSettings
from glyphmill.config.reading import ReadingSettings
from glyphmill.config.replacement import ReplacementSettings
from glyphmill.config.servers import EditorSettings, VlmSettings
from glyphmill.config.tracking import TrackingSettings
from glyphmill.config.video_pairs import VideoPairSettings
from glyphmill.config.windows import WindowSettings
from glyphmill.records.base import Record
from glyphmill.records.prompts import LanguageChoice

SubsetChoice = Literal["video", "video_pairs", "insertion", "replacement"]  # the names of `subsets.SUBSETS`
Shares = tuple[NonNegativeFloat, NonNegativeFloat, NonNegativeFloat]


class Settings(Record):
    subsets: Annotated[tuple[SubsetChoice, ...], CommaSeparated] = get_args(SubsetChoice)
    """The subsets to build."""
    splits: Annotated[Shares, CommaSeparated] = (0.9, 0.05, 0.05)
    """The shares of sources for train, validation and test."""
    seed: NonNegativeInt = 0
    """Decides the splits, and each choice of character, font and wording."""
    language: LanguageChoice = "zh"
    """The language of the prompts: `zh`, `en`, or `mixed`, which draws one of them for each pair."""
    fonts: str = "catalogue"
    """`catalogue`, `starter`, or a folder or URL of font files."""
    shard_megabytes: PositiveFloat = 500
    """A shard is closed before it would pass this size. One source's samples stay together."""
    batch_sources: PositiveInt = 4_000
    """Sources in each Beam job. More keeps a large cluster busy; fewer publishes sooner, in less memory."""
    ocr: OcrSettings = Field(default_factory=OcrSettings)
    reading: ReadingSettings = Field(default_factory=ReadingSettings)
    tracking: TrackingSettings = Field(default_factory=TrackingSettings)
    windows: WindowSettings = Field(default_factory=WindowSettings)
    video_pairs: VideoPairSettings = Field(default_factory=VideoPairSettings)
    insertion: InsertionSettings = Field(default_factory=InsertionSettings)
    replacement: ReplacementSettings = Field(default_factory=ReplacementSettings)
    holdout: HoldoutSettings = Field(default_factory=HoldoutSettings)
    vlm: VlmSettings = Field(default_factory=VlmSettings)
    editor: EditorSettings = Field(default_factory=EditorSettings)
    limits: Limits = Field(default_factory=Limits)

    @field_validator("splits")
    @classmethod
    def _sum_to_one(cls, shares: Shares) -> Shares:
        if abs(sum(shares) - 1) > 0.011:  # lets 0.33,0.33,0.33 through
            raise ValueError("the three shares must add up to 1, as in 0.9,0.05,0.05")
        return shares

    @model_validator(mode="after")
    def _servers_are_named(self) -> Self:
        if self.vlm.model and not self.vlm.url:
            raise ValueError("vlm.model is set, but there is no server to ask: pass --vlm-url")
        needs_editor = self.insertion.eraser in SERVED_ERASERS
        if needs_editor and not self.editor.url:
            raise ValueError(f"the {self.insertion.eraser} eraser needs its server: pass --editor-url")
        if self.editor.url and not needs_editor:
            raise ValueError("editor.url is set but would not be used: add --set insertion.eraser=qwen")
        return self
