"""The frozen HunyuanVideo 1.5 pipeline that training starts from."""

from dataclasses import dataclass
from typing import Any

import torch
from diffusers import AutoencoderKLHunyuanVideo15, HunyuanVideo15Transformer3DModel
from transformers import ByT5Tokenizer, Qwen2_5_VLTextModel, Qwen2Tokenizer, T5EncoderModel

from glyphmill.train.pretrained import load_part
from glyphmill.train.video.tiny import tiny_part

CLASSES = {
    "transformer": HunyuanVideo15Transformer3DModel,
    "vae": AutoencoderKLHunyuanVideo15,
    "text_encoder": Qwen2_5_VLTextModel,
    "tokenizer": Qwen2Tokenizer,
    "text_encoder_2": T5EncoderModel,
    "tokenizer_2": ByT5Tokenizer,
}


@dataclass(frozen=True)
class BasePipeline:
    model: str | None
    """A hub repo or a folder; None for the tiny one."""
    models: str | None
    dtype: torch.dtype

    def load(self, part: str) -> Any:
        """One component, on the CPU. Each is loaded only while it is needed."""
        if self.model is None:
            return tiny_part(part, self.dtype)
        return load_part(CLASSES[part], self.model, part, self.models, self.dtype)
