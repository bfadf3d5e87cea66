"""The settings of `poster-sft`, `poster-rl` and `select`. Defaults are TextRefine's, unless marked ours."""

from collections.abc import Mapping
from os.path import normpath
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from glyphmill.config.ocr import OcrSettings
from glyphmill.records.base import Record
from glyphmill.train.settings import TrainingSettings

QWEN_IMAGE_EDIT = "Qwen/Qwen-Image-Edit-2511"

Side = Annotated[int, Field(ge=32, le=2048)]
Several = Annotated[int, Field(ge=2)]


class MixSettings(Record):
    insertion: NonNegativeFloat = 1
    """How often an epoch draws each insertion pair with each of its prompts; 0 for never."""
    replacement: NonNegativeFloat = 1
    """Likewise for replacement pairs."""


class LoraSettings(Record):
    rank: PositiveInt | None = None
    """Of the adapters on the attention projections; null trains all weights, which only SFT can."""
    alpha: PositiveFloat | None = None
    """Null for twice the rank."""


class PosterSamplingSettings(Record):
    steps: Several = 40
    """Denoising steps of `edit` and of the logged pictures (ours)."""
    guidance: Annotated[float, Field(ge=1)] = 4.0
    """The pipeline's `true_cfg_scale` for them; 1 for none (ours)."""


class RewardSettings(Record):
    ocr: OcrSettings = Field(default_factory=OcrSettings)
    ssim: Literal["gated", "always", "off"] = "gated"
    """When R_text includes SSIM: once R_span is above 0.5, without that gate, or never."""
    glyph: Literal["posterior", "binary"] = "posterior"
    """R_glyph: the character's highest CTC posterior, or 1 if it is read and else 0."""
    product_masks: Literal["required", "optional"] = "required"
    """Without masks, text that covers the product earns the full reward."""
    threads: PositiveInt = 4
    """That compute rewards beside each device, while it makes the next rollouts."""


class RolloutSettings(Record):
    group_size: Several = 16
    """Rollouts of each prompt."""
    steps: Several = 15
    """Denoising steps of a rollout."""
    trained_steps: PositiveInt = 4
    """How many of those times each rollout is trained at."""
    updates: PositiveInt = 2
    """Optimizer steps that share a round's rollouts between them (ours)."""


class PosterSettings(TrainingSettings):
    FREE: ClassVar[tuple[str, ...]] = (*TrainingSettings.FREE, "sampling")

    resolution: Side = 1024
    """A poster keeps its shape, and gets about the area of a square with this side."""
    preview_resolution: Side = 384
    """Likewise for the copy that the prompt encoder sees."""
    mix: MixSettings = Field(default_factory=MixSettings)
    lora: LoraSettings = Field(default_factory=LoraSettings)
    sampling: PosterSamplingSettings = Field(default_factory=PosterSamplingSettings)


TINY = {"resolution": 128, "preview_resolution": 64, "sampling.steps": 4}
REWARDS: Mapping[str, Mapping[str, Any]] = {
    # With v5, the v6 of `eval` is a second opinion.
    "paper": {"rewards.ocr.model": "PP-OCRv5_server", "rewards.ocr.precision": "float32"},
    "tiny": {"rewards.ocr.precision": "float32", "rewards.product_masks": "optional", "rewards.threads": 1},
}


class SftSettings(PosterSettings):
    TASK: ClassVar[str] = "poster-sft"
    PRESETS: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "paper": {"base_model": QWEN_IMAGE_EDIT, "parallelism": "fsdp", "optimizer.learning_rate": 1e-5},
        "tiny": {**TINY, "optimizer.learning_rate": 1e-2},
    }

    steps: PositiveInt = 1000
    """Optimizer steps in the whole run. With `paper`, as many as make 20 epochs, unless it is given."""


class RlSettings(PosterSettings):
    TASK: ClassVar[str] = "poster-rl"
    PRESETS: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "paper": {
            **REWARDS["paper"],
            "base_model": QWEN_IMAGE_EDIT,
            "steps": 200,
            "lora.rank": 64,
            "optimizer.learning_rate": 3e-4,
            "sampling.guidance": 1,
            "checkpoints.every": 10,
            "validation.every": 10,
        },
        "tiny": {
            **TINY,
            **REWARDS["tiny"],
            "batch_size": 4,
            "micro_batch_size": 4,
            "lora.rank": 8,
            "optimizer.learning_rate": 1e-2,
            "sampling.guidance": 1,
            "rollouts.group_size": 4,
            "rollouts.steps": 4,
            "rollouts.trained_steps": 2,
        },
    }
    # The list of samples may move: a resumed run compares the samples themselves.
    FREE: ClassVar[tuple[str, ...]] = (*PosterSettings.FREE, "samples", "rewards.threads")

    batch_size: PositiveInt = 48
    """Prompts in one round, over all devices."""
    micro_batch_size: PositiveInt = 1
    """Rollouts of one prompt in one forward pass."""
    init: Annotated[str, AfterValidator(normpath)] | None = None  # so that `sft/` resumes what `sft` began
    """The `poster-sft` run or checkpoint to start from; null for the base model."""
    samples: str | None = None
    """A file of sample keys, as `glyphmill select` writes it; null for the whole train split."""
    beta: PositiveFloat = 0.1
    """How far the implicit positive and negative policies lie from the old one."""
    base_weight: NonNegativeFloat = 1e-4
    """Of the squared distance from the velocity without adapters."""
    rollouts: RolloutSettings = Field(default_factory=RolloutSettings)
    rewards: RewardSettings = Field(default_factory=RewardSettings)

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.lora.rank is None:
            raise ValueError("poster-rl trains adapters, so it needs a lora.rank")
        if self.rollouts.trained_steps > self.rollouts.steps:
            raise ValueError("rollouts.trained_steps cannot be above rollouts.steps")
        if self.rollouts.group_size % self.micro_batch_size:
            raise ValueError("rollouts.group_size must be a multiple of micro_batch_size")
        return self


class SelectionSettings(Record):
    keep: PositiveInt = 1000
    """Samples of each task."""
    min_spans: PositiveInt = 4
    """That make an insertion pair a candidate."""
    min_strokes: PositiveInt = 21
    """Of the new character, that make a replacement pair a candidate."""
    rollouts: Several = 5
    """Of each candidate."""
    steps: Several = 15
    """Denoising steps of a rollout."""
    seed: NonNegativeInt = 0
    """Decides the noise."""
    rewards: RewardSettings = Field(default_factory=RewardSettings)
