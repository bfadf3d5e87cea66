"""The tokens [e_g; e_c]: Glyph-ByT5's of the text and Qwen2.5-VL's of the caption, encoded once."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import torch
from diffusers import HunyuanVideo15Pipeline
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from glyphmill.console_log import ConsoleLog
from glyphmill.train.embeddings import EmbeddingCache, Tensors
from glyphmill.train.ranks import Ranks
from glyphmill.train.video.base_pipeline import BasePipeline

GLYPH_TOKENS = 256  # the pipeline's limit
# The tiny tokenizer has a token for each byte, so the real template alone would be longer than a tiny video.
TINY_TEMPLATE = {"system_message": "", "crop_start": 16, "tokenizer_max_length": 64}


class TextEncoders:
    def __init__(self, base: BasePipeline, folder: Path, ranks: Ranks, is_shared: bool = True) -> None:
        self._base, self._ranks = base, ranks
        self._glyphs = EmbeddingCache(folder, f"Glyph-ByT5 of {base.model} in {base.dtype}", is_shared)
        self._captions = EmbeddingCache(folder, f"Qwen2.5-VL of {base.model} in {base.dtype}", is_shared)

    def encode(self, texts: Iterable[str], captions: Iterable[str], log: ConsoleLog) -> None:
        """Fill the cache. The encoders are loaded in turn, if at all, and then dropped."""
        self._captions.fill({"", *captions}, self._caption_encoder, self._ranks, log)
        self._glyphs.fill(texts, self._glyph_encoder, self._ranks, log)

    def tokens(
        self, texts: Sequence[str], captions: Sequence[str], dropped: Sequence[bool] | None = None
    ) -> dict[str, Tensor]:
        """The transformer's arguments. A dropped sample gets the pipeline's empty prompt."""
        rows = list(zip(texts, captions, dropped or [False] * len(texts), strict=True))
        glyphs = [self._glyphs[text]["tokens"][: 0 if drop else None] for text, _, drop in rows]
        scenes = [self._captions["" if drop else caption]["tokens"] for _, caption, drop in rows]
        arguments = {}
        for ending, sequences in ("", scenes), ("_2", glyphs):
            real = [torch.ones(len(each), dtype=torch.bool) for each in sequences]
            arguments[f"encoder_hidden_states{ending}"] = pad_sequence(sequences, batch_first=True)
            arguments[f"encoder_attention_mask{ending}"] = pad_sequence(real, batch_first=True)
        return {name: tensor.to(self._ranks.device) for name, tensor in arguments.items()}

    def _caption_encoder(self) -> Callable[[str], Tensors]:
        device = self._ranks.device
        tokenizer, encoder = self._base.load("tokenizer"), self._base.load("text_encoder").to(device)
        template = {} if self._base.model else TINY_TEMPLATE

        def encode(caption: str) -> Tensors:
            words = caption.replace("<|", "< |")  # or it could hold the chat template's own tokens
            tokens, mask = HunyuanVideo15Pipeline._get_mllm_prompt_embeds(
                encoder, tokenizer, words, device, **template
            )
            return {"tokens": tokens[mask.bool()]}

        return encode

    def _glyph_encoder(self) -> Callable[[str], Tensors]:
        device = self._ranks.device
        tokenizer, encoder = self._base.load("tokenizer_2"), self._base.load("text_encoder_2").to(device)

        def encode(text: str) -> Tensors:
            # The pipeline cuts the text out of a prompt's quotes, which fails for one that has quotes itself.
            ids = tokenizer(
                f'Text "{text}". ',
                max_length=GLYPH_TOKENS,
                truncation=True,
                split_special_tokens=True,
                return_tensors="pt",
            ).input_ids
            return {"tokens": encoder(input_ids=ids.to(device))[0][0]}

        return encode
