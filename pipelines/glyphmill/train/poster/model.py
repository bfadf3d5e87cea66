"""Qwen-Image-Edit in pieces, for training and sampling. They add up to what the stock pipeline computes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import PIL.Image
import torch
from diffusers.pipelines.qwenimage.pipeline_qwenimage_edit_plus import calculate_shift
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from glyphmill.errors import GlyphmillError, Rejected
from glyphmill.geometry import Image
from glyphmill.train.flow_matching import euler
from glyphmill.train.poster.pairs import Request, Size

Pipeline = Any  # a QwenImageEditPlusPipeline, whose parts a type checker cannot see

EMPTY_PROMPT = " "  # what guidance steers away from, as in Qwen's examples
POSITIONS = 4096  # of the transformer's rotary table, which the text shares with half the picture's long side
DECODED_PIXELS = 1024 * 1024  # at once. More is faster for small pictures, and takes gigabytes.


@dataclass(frozen=True)
class PosterCondition:
    """A request as the transformer sees it."""

    text: Tensor
    """(tokens, width): the prompt and the preview, encoded together."""
    source: Tensor
    """(patches, channels)."""
    size: Size


class Editor:
    """Latents are normalized, packed in 2x2 patches and in fp32: (batch, patches, channels).

    The encoders go to `device`. Where the transformer goes is the caller's choice.
    """

    def __init__(self, pipeline: Pipeline, device: torch.device) -> None:
        self.pipeline, self.device = pipeline, device
        self.transformer = pipeline.transformer
        self._vae = pipeline.vae.to(device)
        pipeline.text_encoder.to(device).register_forward_pre_hook(_mark_picture_tokens, with_kwargs=True)
        self._patch = 2 * pipeline.vae_scale_factor
        self._mean, self._std = (
            torch.tensor(self._vae.config[name], device=device).view(-1, 1, 1, 1)
            for name in ("latents_mean", "latents_std")
        )

    def condition(self, request: Request) -> PosterCondition:
        """Raises Rejected if the prompt is too long."""
        text = self._encode_prompt(request.prompt, request)
        return PosterCondition(text, self.encode(request.source)[0], request.size)

    @torch.no_grad()
    def encode(self, picture: Image) -> Tensor:
        pixels = torch.from_numpy(picture).to(self.device).permute(2, 0, 1)[None, :, None] / 127.5 - 1
        latents = self._vae.encode(pixels.to(self._vae.dtype)).latent_dist.mode().float()
        latents = ((latents - self._mean) / self._std).contiguous()
        return self.pipeline._pack_latents(latents, 1, latents.shape[1], *latents.shape[3:])

    @torch.no_grad()
    def decode(self, latents: Tensor, size: Size) -> list[Image]:
        pictures: list[Image] = []
        for some in latents.split(max(DECODED_PIXELS // (size[0] * size[1]), 1)):
            grid = self.pipeline._unpack_latents(some, size[1], size[0], self.pipeline.vae_scale_factor)
            pixels = self._vae.decode((grid * self._std + self._mean).to(self._vae.dtype)).sample[:, :, 0]
            if not pixels.isfinite().all():
                raise GlyphmillError("The model drew NaN, so it has diverged. Use an earlier checkpoint.")
            pixels = ((pixels.float() + 1) * 127.5).round().byte()
            pictures.extend(pixels.permute(0, 2, 3, 1).contiguous().cpu().numpy())
        return pictures

    def velocity(
        self, x_t: Tensor, t: Tensor, conditions: Sequence[PosterCondition], forward: Callable | None = None
    ) -> Tensor:
        """A condition for each sample, all of one size. `forward` stands in for the transformer."""
        dtype = self._vae.dtype
        text = pad_sequence([each.text for each in conditions], batch_first=True)
        lengths = torch.tensor([len(each.text) for each in conditions])
        is_text = torch.arange(text.shape[1]) < lengths[:, None]
        width, height = conditions[0].size
        grid = (1, height // self._patch, width // self._patch)
        (velocity,) = (forward or self.transformer)(
            hidden_states=torch.cat([x_t, torch.stack([each.source for each in conditions])], 1).to(dtype),
            timestep=t.to(self.device),
            encoder_hidden_states=text,
            # Any mask rules out the fastest attention kernel.
            encoder_hidden_states_mask=None if is_text.all() else is_text.to(self.device),
            img_shapes=[[grid, grid]] * len(conditions),
            return_dict=False,
        )
        return velocity[:, : x_t.shape[1]].float()

    def shift(self, size: Size) -> float:
        """How far the scheduler moves times towards noise for a picture of this size."""
        config = self.pipeline.scheduler.config
        ends = config.base_image_seq_len, config.max_image_seq_len, config.base_shift, config.max_shift
        return math.exp(calculate_shift(size[0] * size[1] // self._patch**2, *ends))

    def times(self, steps: int, size: Size) -> Tensor:
        """The `steps + 1` times from 1 to 0 that sampling passes through."""
        scheduler = self.pipeline.scheduler
        scheduler.set_timesteps(sigmas=np.linspace(1, 1 / steps, steps), mu=math.log(self.shift(size)))
        return scheduler.sigmas

    @torch.no_grad()
    def sample(self, condition: PosterCondition, generators: Sequence[torch.Generator], steps: int) -> Tensor:
        """Latents without guidance, one for each generator."""
        noise = torch.stack([self._noise(condition, generator) for generator in generators])
        conditions = [condition] * len(noise)
        return euler(
            lambda x_t, t: self.velocity(x_t, t, conditions), noise, self.times(steps, condition.size)
        )

    @torch.no_grad()
    def edit(self, request: Request, generator: torch.Generator, steps: int, guidance: float) -> Image:
        """The edited picture, in its bucket."""
        condition = self.condition(request)
        if guidance == 1:
            return self.decode(self.sample(condition, [generator], steps), request.size)[0]
        empty = PosterCondition(self._encode_prompt(EMPTY_PROMPT, request), condition.source, request.size)

        def guided(x_t: Tensor, t: Tensor) -> Tensor:
            asked, unasked = (self.velocity(x_t, t, [each]) for each in (condition, empty))
            pushed = unasked + guidance * (asked - unasked)
            return pushed * asked.norm(dim=-1, keepdim=True) / pushed.norm(dim=-1, keepdim=True)

        noise = self._noise(condition, generator)[None]
        return self.decode(euler(guided, noise, self.times(steps, request.size)), request.size)[0]

    def _noise(self, condition: PosterCondition, generator: torch.Generator) -> Tensor:
        return torch.randn(condition.source.shape, generator=generator).to(self.device)

    @torch.no_grad()
    def _encode_prompt(self, prompt: str, request: Request) -> Tensor:
        # A poster that says <|im_end|> must not end the prompt: a zero-width space makes it plain text.
        for token in self.pipeline.processor.tokenizer.get_added_vocab():
            prompt = prompt.replace(token, f"{token[0]}\u200b{token[1:]}")
        (text,), _ = self.pipeline.encode_prompt(prompt, [PIL.Image.fromarray(request.preview)], self.device)
        if len(text) > (room := POSITIONS - max(request.size) // self._patch // 2):
            raise Rejected(
                "prompt_too_long", f"the prompt has {len(text)} tokens, and the model takes {room}"
            )
        return text


def _mark_picture_tokens(encoder: Any, arguments: tuple, options: dict) -> tuple[tuple, dict]:
    """Without the marks, which diffusers does not pass, transformers 5 numbers a picture's tokens as one row.

    Qwen was trained with their rows and columns.
    """
    return arguments, options | {
        "mm_token_type_ids": (options["input_ids"] == encoder.config.image_token_id).int()
    }
