"""Running a task's loss over micro-batches, to train or to validate."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import torch
from accelerate.utils import send_to_device

from glyphmill.train.parallel import accumulating
from glyphmill.train.seeds import generator_for
from glyphmill.train.stream import Batch
from glyphmill.train.task import Loss, Task


@dataclass(frozen=True)
class MicroBatchResult:
    """What is kept of one micro-batch."""

    values: dict[str, float]
    keys: tuple[str, ...]
    skipped: tuple[str, ...]

    @classmethod
    def of(cls, batch: Batch, loss: Loss) -> "MicroBatchResult":
        values = {"loss": loss.total, **loss.parts}
        numbers = {name: torch.as_tensor(value).item() for name, value in values.items()}
        return cls(numbers, batch.keys, batch.skipped)


def backward_passes(task: Task, batches: Sequence[Batch], step: int) -> list[MicroBatchResult]:
    """Accumulate the gradient of the mean loss over all ranks' batches."""
    passes = []
    for number, batch in enumerate(batches):
        # By its place in the whole step, so that a sample's noise does not depend on the number of ranks.
        place = number * task.ranks.count + task.ranks.rank
        generator = generator_for(task.settings.seed, "noise", step, place)
        with accumulating(task.forward, is_last=number == len(batches) - 1):
            loss = task.loss(send_to_device(batch.data, task.device), generator)
            (loss.total / len(batches)).backward()
        passes.append(MicroBatchResult.of(batch, loss))
    return passes


@torch.no_grad()
def validate(task: Task) -> dict[str, float]:
    """Log the loss on the same samples and noise each time, and the task's pictures."""
    task.model.eval()
    ranks, settings, stream, passes = task.ranks, task.settings, task.validation, []
    count = min(settings.validation.batches, len(stream or ()))
    for first in range(0, count, ranks.count):
        assert stream is not None
        number = first + ranks.rank
        batch = stream.batch(number % count)  # a rank with none left repeats one, as FSDP needs its pass
        generator = generator_for(settings.seed, "validation", number)
        loss = task.loss(send_to_device(batch.data, task.device), generator)
        if number < count:
            passes.append(MicroBatchResult.of(batch, loss))
    values = means(ranks.gather(passes))
    task.log.scalars({f"validation/{name}": value for name, value in values.items()})
    task.evaluate()
    if settings.validation.pictures:
        task.log.pictures(task.pictures())
    return values


def means(passes: Sequence[MicroBatchResult]) -> dict[str, float]:
    values = defaultdict(list)
    for each in passes:
        for name, value in each.values.items():
            values[name].append(value)
    return {name: fmean(numbers) for name, numbers in values.items()}
