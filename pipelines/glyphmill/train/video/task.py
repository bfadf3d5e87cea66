"""Training the video model: L = L_FM + L_rec."""

from collections.abc import Mapping
from functools import partial

import torch
from accelerate.utils import send_to_device
from torch import Tensor
from torch.nn import functional

from glyphmill.geometry import Image
from glyphmill.records.samples import Split
from glyphmill.records.video import VideoSample
from glyphmill.records.video_pairs import VideoPairSample
from glyphmill.train import flow_matching
from glyphmill.train.seeds import generator_for
from glyphmill.train.stream import Stream
from glyphmill.train.task import Context, Loss, Task, accumulation
from glyphmill.train.video.base_pipeline import BasePipeline
from glyphmill.train.video.examples import Example, collate, prepare_example, written_lines
from glyphmill.train.video.features import load_features
from glyphmill.train.video.model import (
    VideoCondition,
    VideoModel,
    latent_count,
    to_frames,
    to_signal,
)
from glyphmill.train.video.recognition import recognition_loss
from glyphmill.train.video.settings import VideoSettings
from glyphmill.train.video.text_encoders import TextEncoders

PICTURED_FRAMES = 3


class VideoTask(Task[VideoSettings]):
    def __init__(self, settings: VideoSettings, context: Context) -> None:
        super().__init__(settings, context)
        accumulation(settings, self.ranks.count)  # a wrong batch size is said before any model is loaded
        self.training, self.validation = self._stream("train"), self._stream("validation")
        self.training.require_samples()
        # The small download comes first, so that it cannot fail after the large ones.
        recognition = settings.recognition
        self.features = (
            load_features(recognition, context.models).to(self.device) if recognition.weight else None
        )
        base = BasePipeline(settings.base_model, context.models, self.ranks.dtype)
        self.video = VideoModel(base, self._encoded_texts(base), settings.lora_rank, self.device)
        self.model = self.video.transformer
        if settings.gradient_checkpointing:
            self.video.vae.enable_gradient_checkpointing()

    def loss(self, batch: Example, generator: torch.Generator) -> Loss:
        settings, video = self.settings, self.video
        clean = video.encode(batch.frames)
        t = flow_matching.training_times(len(clean), generator, settings.time_shift)
        noise = flow_matching.noise_like(clean, generator)
        dropped = torch.rand(len(clean), generator=generator) < settings.text_dropout * self.model.training
        condition = VideoCondition(
            video.condition_latents(batch.reference, batch.mask),
            video.texts.tokens(batch.text, batch.caption, dropped.tolist()),
        )
        noisy = flow_matching.noised(clean, noise, t)
        velocity = video.velocity(noisy, t, condition, self.forward)
        errors = functional.mse_loss(velocity, noise - clean, reduction="none")
        mask = condition.latents[:, -1:].expand_as(errors)
        total = errors.mean()
        parts = {"flow": total, "flow_in_mask": (errors.detach() * mask).sum() / mask.sum().clamp(min=1e-6)}
        if self.features:
            parts["recognition"] = self._recognition(flow_matching.denoised(noisy, velocity, t), batch)
            total = total + settings.recognition.weight * parts["recognition"]
        return Loss(total, parts)

    def pictures(self) -> Mapping[str, Image]:
        """Rows of the reference, the model's clip and the true one, on a few frames of one sample."""
        stream = self.validation if self.validation else self.training
        batch: Example = send_to_device(stream.batch(0).data, self.device)
        latents = self.video.condition_latents(batch.reference[:1], batch.mask[:1])
        generator = generator_for(self.settings.seed, "pictures")
        made = self.video.sample(latents, batch.text[0], batch.caption[0], self.settings.sampling, generator)
        rows = torch.stack([batch.reference[0], to_frames(self.video.decode(made))[0], batch.frames[0]])
        shown = rows[:, torch.linspace(0, rows.shape[1] - 1, PICTURED_FRAMES).long()]
        return {"reference, made and true": shown.transpose(1, 2).flatten(2, 3).flatten(0, 1).cpu().numpy()}

    def _recognition(self, estimate: Tensor, batch: Example) -> Tensor:
        assert self.features
        settings = self.settings.recognition
        made = self.video.decode(estimate[:, :, : latent_count(settings.frames)])  # the VAE is causal
        true, quads = to_signal(batch.frames[:, : settings.frames]), batch.quads[:, : settings.frames]
        clips = zip(made, true, quads.cpu().numpy(), batch.vertical.tolist(), strict=True)
        return torch.stack([recognition_loss(*clip, self.features, settings) for clip in clips]).mean()

    def _stream(self, split: Split) -> Stream:
        settings = self.settings
        return Stream(
            self.context.dataset,
            {"video": 1, "video_pairs": settings.pairs},
            split,
            partial(prepare_example, settings),
            collate=collate,
            batch_size=settings.micro_batch_size,
            seed=settings.seed,
            bucket=settings.size_for,
        )

    def _encoded_texts(self, base: BasePipeline) -> TextEncoders:
        lines, captions = set[str](), set[str]()
        for stream in filter(None, (self.training, self.validation)):
            for row in self.log.track(range(len(stream.rows)), "Reading labels"):
                labels = stream.labels(row)
                assert isinstance(labels, VideoSample | VideoPairSample)
                lines.update(line.text for line in written_lines(labels))
                captions.add(labels.caption or "")
        texts = TextEncoders(base, self.context.cache, self.ranks)
        texts.encode(lines, captions, self.log)
        return texts
