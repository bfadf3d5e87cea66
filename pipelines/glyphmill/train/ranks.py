"""This process's place among those that train together."""

import os
from collections.abc import Callable
from datetime import timedelta
from typing import Any, TypeVar

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs, InitProcessGroupKwargs
from accelerate.state import AcceleratorState
from accelerate.utils import gather_object, parse_flag_from_env

from glyphmill.editing.predicting import OneProcess
from glyphmill.errors import GlyphmillError, RetryableError, UsageError
from glyphmill.storage.secrets import describe

Result = TypeVar("Result")
# Ranks wait for each other while one downloads a model, fills a cache or writes a checkpoint.
PATIENCE = timedelta(hours=6)


class Ranks(OneProcess):
    """With one process, every method does the obvious. With several, all must call it together."""

    def __init__(self, precision: str = "fp32") -> None:
        if parse_flag_from_env("ACCELERATE_USE_FSDP") or parse_flag_from_env("ACCELERATE_USE_DEEPSPEED"):
            raise UsageError(
                "accelerate is configured for FSDP or DeepSpeed, but glyphmill shards the model itself. "
                "Launch with `accelerate launch --multi_gpu` or torchrun, and add --set parallelism=fsdp."
            )
        AcceleratorState._reset_state()  # it would hold a second run in this process to the first's precision
        on_cpu = not torch.cuda.is_available() or parse_flag_from_env("ACCELERATE_USE_CPU")
        self.accelerator = Accelerator(
            cpu=on_cpu,
            mixed_precision="bf16" if precision == "bf16" else "no",
            gradient_accumulation_steps=1,
            kwargs_handlers=[
                InitProcessGroupKwargs(backend="gloo" if on_cpu else "nccl", timeout=PATIENCE)
                if "LOCAL_RANK" in os.environ
                else InitProcessGroupKwargs(backend=None),
                # A transformer's last block computes text outputs that nothing reads.
                DistributedDataParallelKwargs(find_unused_parameters=True),
            ],
        )
        self.rank: int = self.accelerator.process_index
        self.count: int = self.accelerator.num_processes
        self.device = torch.device("cpu") if on_cpu else self.accelerator.device
        self.dtype = torch.bfloat16 if precision == "bf16" else torch.float32
        """For frozen weights."""

    def gather(self, items: list[Result]) -> list[Result]:
        """Every rank's items, in the order of the ranks. They must be small, and not on a GPU."""
        return gather_object(items)

    def together(self, work: Callable[[], Result]) -> list[Result]:
        """Each rank's result of `work`. If one fails with a message for the user, all raise it."""
        outcome: Any
        try:
            outcome = work()
        except (GlyphmillError, OSError) as error:
            if self.count == 1:
                raise
            outcome = error if isinstance(error, GlyphmillError) else RetryableError(describe(error))
        outcomes = self.gather([outcome])
        for each in outcomes:
            if isinstance(each, GlyphmillError):
                raise each
        return outcomes

    def on_main(self, work: Callable[[], Result]) -> Result:
        """Run `work` on the first rank alone. The others wait, and share its result or its failure."""
        results: list[Any] = self.together(work if self.is_main else lambda: None)
        return results[0]


def disband() -> None:
    """For the end of a program, where NCCL would warn of a leak."""
    if torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()
