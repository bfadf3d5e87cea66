"""Supervised fine-tuning: flow matching from a pair's source and prompt to its target."""

import math
from collections.abc import Mapping

import torch

from glyphmill.dataset.reader import Dataset
from glyphmill.errors import UsageError
from glyphmill.geometry import Image
from glyphmill.train.flow_matching import noise_like, noised, training_times
from glyphmill.train.memory import GIB, gpu_memory
from glyphmill.train.poster.data import how_to_add_masks, index_rows, lacks_masks, pair_stream
from glyphmill.train.poster.model import Editor
from glyphmill.train.poster.pairs import Pair
from glyphmill.train.poster.pictures import log_view, side_by_side
from glyphmill.train.poster.pipelines import add_adapter, load_pipeline
from glyphmill.train.poster.settings import SftSettings
from glyphmill.train.seeds import generator_for
from glyphmill.train.task import Context, Loss, Task, accumulation

EPOCHS = 20  # of a run whose steps are not given
PICTURES = 2  # edits that each validation shows. Each is 80 forward passes.
TRAINED_BYTES = 16  # for each trained weight: itself, its gradient and AdamW's two moments, in fp32


class SftTask(Task[SftSettings]):
    def __init__(self, settings: SftSettings, context: Context) -> None:
        super().__init__(settings, context)
        dataset = context.dataset
        self.training = pair_stream(dataset, "train", settings, settings.micro_batch_size)
        self.validation = pair_stream(dataset, "validation", settings, settings.micro_batch_size)
        self.training.require_samples()
        accumulation(settings, self.ranks.count)  # said before the model is loaded
        if settings.preset == "paper" and lacks_masks(dataset, index_rows(dataset, self.training)):
            self.log.note(f"poster-rl will refuse this dataset. {how_to_add_masks(dataset)}")
        pipeline = load_pipeline(settings.base_model, context.models, self.ranks.dtype)
        self.model = pipeline.transformer
        if settings.lora.rank:
            add_adapter(self.model, settings.lora)
        else:
            self._require_room(pipeline.text_encoder)
            self.model.requires_grad_(True)
        self.editor = Editor(pipeline, self.device)

    @classmethod
    def fitted(cls, settings: SftSettings, dataset: Dataset) -> SftSettings:
        if "steps" in settings.model_fields_set:
            return settings
        draws = len(pair_stream(dataset, "train", settings, 1))
        return settings.model_copy(update={"steps": max(math.ceil(EPOCHS * draws / settings.batch_size), 1)})

    def loss(self, batch: list[Pair], generator: torch.Generator) -> Loss:
        conditions = [self.editor.condition(pair.request) for pair in batch]
        x_0 = torch.cat([self.editor.encode(pair.target) for pair in batch])
        t = training_times(len(batch), generator, self.editor.shift(conditions[0].size))
        noise = noise_like(x_0, generator)
        v = self.editor.velocity(noised(x_0, noise, t), t, conditions, self.forward)
        errors = (v - (noise - x_0)).square().mean((1, 2))
        by_task: dict[str, torch.Tensor] = {
            task: errors[[pair.task == task for pair in batch]].detach().mean()
            for task in {pair.task for pair in batch}
        }
        return Loss(errors.mean(), by_task)

    def pictures(self) -> Mapping[str, Image]:
        settings, stream, pictures = self.settings, self.validation or self.training, {}
        for number in range(min(PICTURES, settings.validation.batches, len(stream))):
            pair, generator = stream.batch(number).data[0], generator_for(settings.seed, "picture", number)
            edited = self.editor.edit(
                pair.request, generator, settings.sampling.steps, settings.sampling.guidance
            )
            views = {pair.key: pair.request.source, "edited": edited, "target": pair.target}
            pictures[f"{stream.split}/{number}"] = side_by_side(
                {caption: log_view(pair, view) for caption, view in views.items()}
            )
        return pictures

    def _require_room(self, prompt_encoder: torch.nn.Module) -> None:
        shards = self.ranks.count if self.settings.parallelism == "fsdp" else 1
        needed = TRAINED_BYTES * sum(each.numel() for each in self.model.parameters()) / shards
        needed += sum(each.nbytes for each in prompt_encoder.parameters())
        if needed > (room := gpu_memory(self.device)) > 0:
            raise UsageError(
                f"Training all weights needs over {needed / GIB:.0f} GiB on each GPU, and this one has "
                f"{room / GIB:.0f}. Launch on more GPUs with parallelism=fsdp, or train adapters: "
                "--set lora.rank=64 --set optimizer.learning_rate=1e-4."
            )
