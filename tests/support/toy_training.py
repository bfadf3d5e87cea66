"""A dataset and two trainers that are just large enough to show a fault in the shared loop."""

import math
import time
from pathlib import Path

import numpy as np
import torch

from glyphmill.dataset.samples import Sample
from glyphmill.records.insertion import InsertionSample, Span
from glyphmill.records.replacement import ReplacementSample
from glyphmill.train import flow_matching
from glyphmill.train.checkpoints import open_checkpoint
from glyphmill.train.loop import run_training
from glyphmill.train.seeds import generator_for
from glyphmill.train.settings import TrainingSettings
from glyphmill.train.stream import Batch, Stream
from glyphmill.train.task import Loss, Task
from support.handmade import write_dataset

WIDTH = 5  # odd, so that two ranks hold unequal shards
QUAD = (0, 0, 1, 0, 1, 1, 0, 1)


def toy_dataset(url, train=(7,), validation=(3,), insertion=()):
    """Shards of these sizes. Sample N has the key `sN`, N strokes, and is wide if N is a multiple of 3."""
    samples, shard_numbers = [], {}
    series = [("replacement", "train", train), ("replacement", "validation", validation)]
    for subset, split, sizes in [*series, ("insertion", "train", insertion)]:
        for shard, size in enumerate(sizes):
            for _ in range(size):
                samples.append(_sample(len(samples), subset, split))
                shard_numbers[samples[-1].key] = shard
    return write_dataset(url, samples, shard_numbers)


def _sample(number, subset, split):
    shared = {"source": f"{number}.png", "split": split, "width": 8 if number % 3 else 16, "height": 8}
    if subset == "insertion":
        attributes = {"position": "top", "size": "small", "direction": "horizontal", "tilt": 0}
        span = Span(track_id=0, text="一", confidence=1, box=(0, 0, 1, 1), quad=QUAD, attributes=attributes)
        labels = InsertionSample(
            **shared, spans=[span], existing_boxes=[], prompts={"simple": "a", "descriptive": "b"},
            eraser="opencv", judged_by="pixels",
        )  # fmt: skip
    else:
        labels = ReplacementSample(
            **shared, track_id=0, line="一", confidence=1, line_quad=QUAD, position=0, old="一", new="二",
            box=(0, 0, 1, 1), quad=QUAD, font="f", style="reset", strokes=number, glyph_score=1,
            prompts=("a", "b"),
        )  # fmt: skip
    return Sample(f"s{number}", subset, labels, {"source.png": np.random.default_rng(number).bytes(WIDTH)})


def example(draw):
    values = np.frombuffer(draw.sample.files["source.png"], np.uint8) / 512 + 1
    return torch.tensor(values + draw.random.normal(0, 0.01, WIDTH), dtype=torch.float32)


class ToySettings(TrainingSettings):
    TASK = "toy"
    FREE = (*TrainingSettings.FREE, "fault")

    dropout: float = 0
    fault: str = ""
    """`loss` or `gradient`: not finite at step 3, on the last rank. `hang`: saving step 3 never ends."""


class ToyModel(torch.nn.Module):
    def __init__(self, dropout):
        super().__init__()
        self.embed = torch.nn.Conv3d(WIDTH, 7, 1)
        self.transformer_blocks = torch.nn.ModuleList(
            torch.nn.Sequential(torch.nn.Linear(7, 7), torch.nn.Tanh(), torch.nn.Dropout(dropout))
            for _ in range(2)
        )
        self.transformer_blocks[0][0].bias.requires_grad_(False)
        self.unused = torch.nn.Linear(1, 1)
        self.out = torch.nn.Linear(7, WIDTH)
        self.recomputes = False

    def enable_gradient_checkpointing(self):
        self.recomputes = True

    def forward(self, noisy, t):
        hidden = self.embed(noisy[..., None, None, None]).flatten(1) + t[:, None]
        for block in self.transformer_blocks:
            recompute = self.recomputes and torch.is_grad_enabled()
            checkpoint = torch.utils.checkpoint.checkpoint
            hidden = hidden + (checkpoint(block, hidden, use_reentrant=False) if recompute else block(hidden))
        return self.out(hidden)


class Toy(Task):
    def __init__(self, settings, context):
        super().__init__(settings, context)
        options = {"batch_size": settings.micro_batch_size, "seed": settings.seed}
        self.training = Stream(context.dataset, ["replacement"], "train", example, **options)
        self.validation = Stream(context.dataset, ["replacement"], "validation", example, **options)
        self.model = ToyModel(settings.dropout)

    def batches(self, step):
        batches = super().batches(step)
        self.context.cache.mkdir(exist_ok=True)
        with (self.context.cache / f"seen-{self.ranks.rank}").open("a") as seen:
            print(*(key for batch in batches for key in batch.keys), file=seen)
        return batches

    def loss(self, data, generator):
        t, noise = (
            flow_matching.training_times(len(data), generator),
            flow_matching.noise_like(data, generator),
        )
        velocity = self.forward(flow_matching.noised(data, noise, t), t)
        loss = (velocity - (noise - data)).square().mean()
        if self.log.step == 3 and self.ranks.rank == self.ranks.count - 1 and self.model.training:
            faults = {"loss": math.nan, "gradient": (loss - loss.detach()).sqrt()}
            loss = loss + faults.get(self.settings.fault, 0)
        return Loss(loss, {"time": t.mean()})

    def pictures(self):
        return {"grey": np.full((4, 6, 3), 128, np.uint8)}

    def inputs(self):
        if self.settings.fault == "hang" and self.log.step == 3:  # the weights' files are written by now
            print("saving", flush=True)
            time.sleep(600)
        return super().inputs()


class RoundsToy(Toy):
    """Shaped like DiffusionNFT: three steps on each round of samples from an old adapter."""

    def __init__(self, settings, context):
        from glyphmill.train import lora  # peft takes seconds to import

        super().__init__(settings, context)
        self.lora, self.rollouts = lora, None
        self.model.to(self.ranks.dtype)
        for name in "default", "old":
            lora.add_lora(self.model, r"transformer_blocks\.\d\.0|out", 2, 4, name)
        lora.blend_adapter(self.model, "old", 0)

    def batches(self, step):
        if self.rollouts is None:
            noise = torch.randn(3, 2, WIDTH, generator=generator_for("round", step // 3, self.ranks.rank))
            with torch.no_grad(), self.lora.using_adapter(self.model, "old"):
                self.rollouts = flow_matching.euler(
                    self.model, noise.flatten(0, 1), flow_matching.sampling_times(2)
                ).view_as(noise)
        return [Batch(part) for part in self.rollouts[step % 3].split(1)]

    def after_step(self, step):
        if step % 3 == 0:
            self.lora.blend_adapter(self.model, "old", 0.5)
            self.rollouts = None

    def saves(self, name, parameter):
        return "lora" in name


def train_toy(data, out, kind=Toy, allow_changes=False, console=None, **values):
    """`a__b` stands for the setting `a.b`."""
    defaults = {"steps": 6, "batch_size": 4, "optimizer.name": "muon", "optimizer.learning_rate": 0.01}
    dotted = {name.replace("__", "."): value for name, value in values.items()}
    settings = ToySettings.load(defaults | dotted, preset="tiny")
    return run_training(kind, data, out, settings, allow_changes=allow_changes, console=console)


def saved(run):
    """The bytes of the newest checkpoint's tensors, by file."""
    checkpoint = open_checkpoint(run)
    return {name: (checkpoint.folder / name).read_bytes() for name in checkpoint.record.files}


def weights(run):
    return dict(open_checkpoint(run).tensors())


def seen(run, rank=0):
    """The keys that each step took."""
    return [line.split() for line in Path(run, "cache", f"seen-{rank}").read_text().splitlines()]
