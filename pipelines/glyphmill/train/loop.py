"""The one training loop."""

import math
import os
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import torch
from rich.console import Console

from glyphmill.dataset.reader import open_dataset
from glyphmill.errors import GlyphmillError, RetryableError
from glyphmill.seeds import seed_of
from glyphmill.storage.cache import models_folder
from glyphmill.storage.secrets import describe
from glyphmill.train import resuming
from glyphmill.train.checkpoints import checkpoint_folders, open_checkpoint
from glyphmill.train.logs import Log
from glyphmill.train.memory import explaining_memory, require_gpu
from glyphmill.train.micro_batches import MicroBatchResult, backward_passes, means, validate
from glyphmill.train.optimizers import Optimizers
from glyphmill.train.parallel import distribute
from glyphmill.train.ranks import Ranks
from glyphmill.train.saving import save_checkpoint
from glyphmill.train.seeds import seeded
from glyphmill.train.settings import TrainingSettings
from glyphmill.train.task import Context, Task

LESS_MEMORY = (
    "Lower micro_batch_size, keep gradient_checkpointing on, or use more GPUs with --set parallelism=fsdp. "
    "Finished checkpoints are kept."
)


class NotFinite(GlyphmillError):
    """A loss or gradient was NaN or infinite. The weights were not updated with it."""


@dataclass
class Outcome:
    checkpoint: Path | None
    """The newest."""
    first_step: int
    """The steps that were finished before this call."""
    step: int
    is_main: bool = True
    """Whether this is the rank that reports."""
    losses: dict[int, dict[str, float]] = field(default_factory=dict)
    """By step: `loss` and its parts, as means over all ranks."""
    validations: dict[int, dict[str, float]] = field(default_factory=dict)
    """Likewise, on the validation split with fixed noise."""
    skipped: Counter[str] = field(default_factory=Counter)
    """Draws of samples that could not be used, by reason."""


def run_training(
    kind: type[Task],
    data: str | os.PathLike[str],
    out: str | os.PathLike[str],
    settings: TrainingSettings,
    *,
    models: str | None = None,
    allow_changes: bool = False,
    console: Console | None = None,
) -> Outcome:
    """Train a `kind` of task until `settings.steps`, from the newest checkpoint in `out` if there is one."""
    run, dataset, ranks = resuming.run_folder(out), open_dataset(data), Ranks(settings.precision)
    settings, models = kind.fitted(settings, dataset), models_folder(models)
    log = Log(run / "logs", console) if ranks.is_main else Log()
    with resuming.holding(run, ranks), closing(log), explaining_memory(LESS_MEMORY), _explaining():
        newest = ranks.on_main(lambda: next(reversed(checkpoint_folders(run)), None))
        checkpoint = open_checkpoint(newest) if newest else None
        start = checkpoint.step if checkpoint else 0
        outcome = Outcome(newest, start, start, ranks.is_main)
        if checkpoint:
            resuming.check_settings(checkpoint, settings, allow_changes)
            if start >= settings.steps:
                return outcome
            log.step = start + 1
        require_gpu(settings.base_model, models, ranks, "--preset tiny trains a small model on a CPU. ")
        with seeded(settings.seed, "model"):
            task = kind(settings, Context(dataset, ranks, log, run / "cache", models, checkpoint))
        with closing(task):
            task.training.require_samples()
            if checkpoint:
                resuming.check_inputs(checkpoint, task, allow_changes)
            if settings.gradient_checkpointing:
                task.model.enable_gradient_checkpointing()  # type: ignore[operator]
            task.forward = distribute(task.model, task.blocks(), ranks, settings.parallelism)
            optimizers = Optimizers(task.model, settings.optimizer)
            if checkpoint:
                resuming.restore(checkpoint, task, optimizers)
                log.note(f"Going on from step {start}.")
            _train(run, task, optimizers, outcome)
        return outcome


@contextmanager
def _explaining() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if str(error).startswith("DataLoader worker"):  # torch raises it wherever the signal finds us
            raise RetryableError(
                "A loader process died, which usually means too little memory or shared memory (Docker's "
                "--shm-size). Run the same command with fewer --workers."
            ) from None
        if isinstance(error, torch.distributed.DistError) or "gloo/transport" in str(error):
            raise RetryableError(
                f"Lost the other ranks. If one stopped, its own message says why. ({describe(error)})"
            ) from None
        raise


def _train(run: Path, task: Task, optimizers: Optimizers, outcome: Outcome) -> None:
    settings, log = task.settings, task.log
    validates = settings.validation.every > 0
    if validates and task.validation is not None and not len(task.validation):
        log.note("The validation split has no samples for this trainer, so there is no validation loss.")
    if validates and outcome.step == 0:
        outcome.validations[0] = validate(task)
    with closing(log.track(range(outcome.step + 1, settings.steps + 1), "Training", outcome.step)) as steps:
        for step in steps:
            log.step = step
            _take_step(task, optimizers, outcome)
            is_last = step == settings.steps
            # Saving comes first, so that a validation that runs out of memory loses nothing.
            if is_last or step % settings.checkpoints.every == 0:
                log.flush()
                outcome.checkpoint = save_checkpoint(run, task, optimizers, step)
            if validates and (is_last or step % settings.validation.every == 0):
                outcome.validations[step] = validate(task)


def _take_step(task: Task, optimizers: Optimizers, outcome: Outcome) -> None:
    step, began = outcome.step + 1, time.perf_counter()
    torch.manual_seed(seed_of(task.settings.seed, "step", step, task.ranks.rank))  # as for dropout
    batches = task.batches(step - 1)
    waited = time.perf_counter() - began
    task.model.train()
    passes = task.ranks.gather(backward_passes(task, batches, step))
    norm = optimizers.clip()
    _require_finite(passes, norm, outcome)
    rate = optimizers.step(step)
    task.after_step(step)
    outcome.step, outcome.losses[step] = step, means(passes)
    outcome.skipped.update(reason for each in passes for reason in each.skipped)
    figures = {f"train/{name}": value for name, value in outcome.losses[step].items()}
    figures |= {"train/gradient_norm": norm, "train/learning_rate": rate}
    figures |= {"data/skipped": sum(len(each.skipped) for each in passes)}
    figures |= {"time/data_seconds": waited, "time/step_seconds": time.perf_counter() - began}
    if task.device.type == "cuda":
        figures["memory/peak_gib"] = torch.cuda.max_memory_allocated() / 2**30
    task.log.scalars(figures)
    task.log.status = f"loss {outcome.losses[step]['loss']:.4g}"


def _require_finite(passes: list[MicroBatchResult], norm: float, outcome: Outcome) -> None:
    """All ranks see the same passes and norm, so all stop together."""
    faulty = [each for each in passes if not math.isfinite(each.values["loss"])]
    if not faulty and math.isfinite(norm):
        return
    what = f"The loss is {faulty[0].values['loss']}" if faulty else f"The gradient's norm is {norm}"
    keys = ", ".join(dict.fromkeys(key for each in faulty or passes for key in each.keys))
    kept = f"The last good checkpoint is {outcome.checkpoint}" if outcome.checkpoint else "Nothing was saved"
    where = f"step {outcome.step + 1}" + (f" (samples {keys})" if keys else "")
    raise NotFinite(
        f"{what} at {where}, so training stopped. {kept}. "
        "Look at those samples, or go on with a lower optimizer.learning_rate or another seed, and "
        "--allow-changes."
    )
