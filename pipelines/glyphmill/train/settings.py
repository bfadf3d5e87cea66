"""The settings that every trainer has. A trainer subclasses `TrainingSettings` and fills in `PRESETS`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self, get_args

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from glyphmill.config.lists import CommaSeparated
from glyphmill.config.loading import flatten, from_dotted, given_values
from glyphmill.errors import UsageError
from glyphmill.records.base import Record

Preset = Literal["tiny", "paper"]
Decay = Annotated[float, Field(ge=0, lt=1)]


class OptimizerSettings(Record):
    name: Literal["adamw", "muon"] = "adamw"
    """`muon` is Muon for matrices, scaled to match AdamW's updates, and AdamW for all else."""
    learning_rate: PositiveFloat = 1e-4
    """Constant after the warm-up, so that a finished run can be continued."""
    warmup_steps: NonNegativeInt = 0
    """Steps over which the learning rate rises from 0."""
    weight_decay: NonNegativeFloat = 0.01
    """Decoupled, for both optimizers."""
    betas: Annotated[tuple[Decay, Decay], CommaSeparated] = (0.9, 0.999)
    """AdamW's decay rates."""
    momentum: Decay = 0.95
    """Muon's momentum."""
    max_gradient_norm: PositiveFloat | None = 1.0
    """Gradients are clipped to this norm; null for no clipping."""


class CheckpointSettings(Record):
    every: PositiveInt = 500
    """Steps between checkpoints. The last step always has one."""
    keep: PositiveInt | None = 3
    """How many of the newest stay; null for all."""


class ValidationSettings(Record):
    every: NonNegativeInt = 500
    """Steps between validations, which also run before the first step and after the last; 0 for none."""
    batches: PositiveInt = 32
    """At most this many micro-batches of the validation split, always with the same noise."""
    pictures: bool = True
    """Whether each validation also logs sample pictures."""


class TrainingSettings(Record):
    TASK: ClassVar[str]
    """The name after `glyphmill train`."""
    PRESETS: ClassVar[Mapping[str, Mapping[str, Any]]] = {"tiny": {}, "paper": {}}
    """For each preset, the values that differ from the fields' defaults, by dotted name."""
    FREE: ClassVar[tuple[str, ...]] = (
        "steps", "parallelism", "gradient_checkpointing", "loader_workers", "checkpoints", "validation",
    )  # fmt: skip
    """The settings and sections that may change when a run is resumed."""

    preset: Preset = "paper"
    """The preset that the other settings started from."""
    base_model: str | None = None
    """The diffusers pipeline to start from, as a hub repo or a folder; null for a tiny random one."""
    steps: PositiveInt = 1000
    """Optimizer steps in the whole run."""
    seed: NonNegativeInt = 0
    """Decides the order of the samples, each random choice, the noise and the new weights."""
    batch_size: PositiveInt = 8
    """Samples in one optimizer step, over all devices. Gradients accumulate until it is reached."""
    micro_batch_size: PositiveInt = 1
    """Samples in one forward pass on one device."""
    precision: Literal["bf16", "fp32"] = "bf16"
    """Of the forward pass and the frozen weights. Trained weights are always held in fp32."""
    parallelism: Literal["ddp", "fsdp"] = "ddp"
    """With several devices, `ddp` copies the model to each, and `fsdp` shards it and the optimizer."""
    gradient_checkpointing: bool = True
    """Recompute activations in the backward pass: much less memory, about a third more time."""
    loader_workers: NonNegativeInt = 4
    """Processes that prepare samples, for each device. The samples do not depend on it."""
    optimizer: OptimizerSettings = Field(default_factory=OptimizerSettings)
    checkpoints: CheckpointSettings = Field(default_factory=CheckpointSettings)
    validation: ValidationSettings = Field(default_factory=ValidationSettings)

    @classmethod
    def load(
        cls,
        values: Mapping[str, Any] | None = None,
        file: str | Path | None = None,
        preset: str | None = None,
    ) -> Self:
        """A preset, then a file, then `values` by dotted name, each over the one before."""
        given = given_values(values, file)
        preset = preset or given.get("preset") or "paper"
        if preset not in get_args(Preset):
            raise UsageError(f"There is no preset {preset!r}; choose tiny or paper.")
        shared = TINY if preset == "tiny" else {}
        return from_dotted(cls, {**shared, **cls.PRESETS[preset], **given, "preset": preset})

    def dotted(self) -> dict[str, Any]:
        return flatten(self.model_dump(mode="json"))


# What every `tiny` preset starts from.
TINY = {
    "steps": 20,
    "batch_size": 2,
    "precision": "fp32",
    "gradient_checkpointing": False,
    "loader_workers": 0,
    "checkpoints.every": 100,
    "validation.every": 100,
    "validation.batches": 2,
}
