"""The editing model: the transformer with its trained parts, the VAE, and sampling."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from glyphmill.errors import UsageError
from glyphmill.train import flow_matching
from glyphmill.train.lora import add_lora
from glyphmill.train.video.attention import JointAttention
from glyphmill.train.video.base_pipeline import BasePipeline
from glyphmill.train.video.settings import FRAMES_PER_LATENT, PIXELS_PER_LATENT, VideoSamplingSettings
from glyphmill.train.video.text_encoders import TextEncoders

TIMESTEPS = 1000
BOTH_STREAMS = r"attn\.(to_[qkv]|to_out\.0|add_[kv]_proj)|ff\.net\.(0\.proj|2)"
TEXT_OUTPUT = r"attn\.(add_q_proj|to_add_out)|ff_context\.net\.(0\.proj|2)"


class VideoCondition(NamedTuple):
    latents: Tensor
    """[E(R); m]"""
    tokens: Mapping[str, Tensor]


def make_trainable(transformer: Any, rank: int) -> Any:
    """LoRA on every block, the glyph projector and the patch embedding, in fp32. All else is frozen."""
    config, last = transformer.config, len(transformer.transformer_blocks) - 1
    if config.in_channels != 2 * config.out_channels + 1:
        raise UsageError(
            "The base model has no channels for a condition. Use a HunyuanVideo 1.5 T2V pipeline."
        )
    # Nothing reads the text that leaves the last block, so adapters there would get no gradient.
    targets = rf"transformer_blocks\.(\d+\.({BOTH_STREAMS})|(?!{last}\.)\d+\.({TEXT_OUTPUT}))"
    add_lora(transformer, targets, rank, rank)
    for part in transformer.x_embedder, transformer.context_embedder_2:
        part.float().requires_grad_(True)
    for block in transformer.transformer_blocks:
        block.attn.set_processor(JointAttention())
    return transformer


def to_signal(frames: Tensor) -> Tensor:
    """8-bit (batch, frames, height, width, 3) as the VAE has it: channels second, from −1 to 1."""
    return frames.permute(0, 4, 1, 2, 3) / 127.5 - 1


def to_frames(signal: Tensor) -> Tensor:
    return ((signal + 1) * 127.5).round().clamp(0, 255).to(torch.uint8).permute(0, 2, 3, 4, 1)


def latent_count(frames: int) -> int:
    """The latent frames that decode to exactly this many."""
    return (frames - 1) // FRAMES_PER_LATENT + 1


def latent_mask(mask: Tensor) -> Tensor:
    """m: the share of each latent's pixels that are in M, as (batch, 1, frames, height, width)."""
    shares = functional.avg_pool2d(mask / 255, PIXELS_PER_LATENT)
    later = (
        shares[:, 1:].unflatten(1, (-1, FRAMES_PER_LATENT)).mean(2) if mask.shape[1] > 1 else shares[:, 1:]
    )
    return torch.cat([shares[:, :1], later], 1)[:, None]


class VideoModel:
    def __init__(self, base: BasePipeline, texts: TextEncoders, lora_rank: int, device: torch.device) -> None:
        """The transformer stays on the CPU."""
        self.texts = texts
        self.vae = base.load("vae").to(device)
        self.vae.enable_slicing()  # its attention mask is wrong for a batch, and one clip takes gigabytes
        self.transformer = make_trainable(base.load("transformer"), lora_rank)

    @torch.no_grad()
    def encode(self, frames: Tensor) -> Tensor:
        """E: the mean of the VAE's posterior, scaled."""
        posterior = self.vae.encode(to_signal(frames).to(self.vae.dtype).contiguous()).latent_dist
        return posterior.mode().float() * self.vae.config.scaling_factor

    def decode(self, latents: Tensor) -> Tensor:
        """D. Gradients pass through it."""
        return self.vae.decode((latents / self.vae.config.scaling_factor).to(self.vae.dtype)).sample.float()

    def condition_latents(self, reference: Tensor, mask: Tensor) -> Tensor:
        return torch.cat([self.encode(reference), latent_mask(mask)], 1)

    def velocity(
        self, noisy: Tensor, t: Tensor, condition: VideoCondition, forward: Callable[..., Any] | None = None
    ) -> Tensor:
        """v. `forward` is the transformer as the training loop has wrapped it."""
        no_image = noisy.new_zeros(
            len(noisy), 0, self.transformer.config.image_embed_dim, dtype=self.vae.dtype
        )
        return (forward or self.transformer)(
            hidden_states=torch.cat([noisy, condition.latents], 1),
            timestep=t.to(noisy.device) * TIMESTEPS,
            image_embeds=no_image,
            return_dict=False,
            **condition.tokens,
        )[0]

    @torch.no_grad()
    def sample(
        self,
        latents: Tensor,
        text: str,
        caption: str,
        settings: VideoSamplingSettings,
        generator: torch.Generator,
        opening: Tensor | None = None,
    ) -> Tensor:
        """One clip's x_0 for the condition's `latents`. Its first latent frames are held to `opening`."""
        wanted, plain = (
            VideoCondition(latents, self.texts.tokens([text], [caption], [d])) for d in (False, True)
        )
        noise = flow_matching.noise_like(latents[:, :-1], generator)

        def guided(noisy: Tensor, t: Tensor) -> Tensor:
            velocity = self.velocity(noisy, t, wanted).float()
            if settings.guidance != 1:
                velocity = self.velocity(noisy, t, plain).float().lerp(velocity, settings.guidance)
            if opening is not None:  # the straight path from their noise to them
                velocity[:, :, : opening.shape[2]] = noise[:, :, : opening.shape[2]] - opening
            return velocity

        return flow_matching.euler(
            guided, noise, flow_matching.sampling_times(settings.steps, settings.shift)
        )
