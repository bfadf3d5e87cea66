"""Editing posters with a trained checkpoint."""

from functools import cached_property

import torch
from numpy.typing import ArrayLike
from pydantic import JsonValue
from rich.console import Console

from glyphmill.config.loading import from_dotted
from glyphmill.config.ocr import OcrSettings
from glyphmill.config.reading import ReadingSettings
from glyphmill.editing.picture_files import edit_picture_file, opened_picture
from glyphmill.editing.predicting import Predicted, Url, cases_of, predict
from glyphmill.errors import UsageError
from glyphmill.evaluate.rewards import as_picture
from glyphmill.evaluate.store import open_benchmark
from glyphmill.geometry import Image
from glyphmill.media.images import decode_image, encode_png
from glyphmill.ocr import load_ocr
from glyphmill.posters.reading import read_poster
from glyphmill.records.benchmark import InsertionCase, ReplacementCase
from glyphmill.records.prompts import Language
from glyphmill.storage.cache import models_folder
from glyphmill.train.checkpoints import open_checkpoint
from glyphmill.train.logs import Log
from glyphmill.train.memory import explaining_memory, require_gpu
from glyphmill.train.poster.instructions import case_prompt, line_with
from glyphmill.train.poster.model import Editor
from glyphmill.train.poster.pairs import Request, resized
from glyphmill.train.poster.pipelines import load_pipeline, load_weights, poster_settings
from glyphmill.train.ranks import Ranks
from glyphmill.train.seeds import generator_for

MORE_MEMORY = (
    "Qwen-Image-Edit and its prompt encoder take 54 GiB before any work: use an 80 GB GPU that is free."
)


class PosterEditor:
    """A `poster-sft` or `poster-rl` run or checkpoint. The model is loaded when it is first needed.

    `steps`, `guidance` and `base_model` replace the checkpoint's own settings.
    """

    def __init__(
        self,
        checkpoint: Url,
        *,
        steps: int | None = None,
        guidance: float | None = None,
        base_model: str | None = None,
        models: str | None = None,
        console: Console | None = None,
    ) -> None:
        self.checkpoint = open_checkpoint(checkpoint)
        saved = poster_settings(self.checkpoint)
        changes = {"sampling.steps": steps, "sampling.guidance": guidance, "base_model": base_model}
        given = {name: value for name, value in changes.items() if value is not None}
        self.settings = from_dotted(type(saved), saved.dotted() | given)
        self.models = models_folder(models)
        self.ranks = Ranks(self.settings.precision)
        self.log = Log(console=console if self.ranks.is_main else None)

    @property
    def made_with(self) -> dict[str, JsonValue]:
        """What tells its pictures from another checkpoint's."""
        return {"weights": self.checkpoint.fingerprint, "resolution": self.settings.resolution}

    @cached_property
    def model(self) -> Editor:
        require_gpu(self.settings.base_model, self.models, self.ranks)
        pipeline = load_pipeline(self.settings.base_model, self.models, self.ranks.dtype)
        load_weights(pipeline.transformer, self.checkpoint)
        torch.nn.Module.to(pipeline.transformer, self.ranks.device, self.ranks.dtype)
        return Editor(pipeline, self.ranks.device)

    @explaining_memory(MORE_MEMORY)
    def edit(self, poster: ArrayLike, prompt: str, seed: int = 0) -> Image:
        """An 8-bit RGB array or PIL image as `prompt` asks for it, at its own size."""
        image, settings, sampling = as_picture(poster), self.settings, self.settings.sampling
        request = Request.fit(image, prompt, settings.resolution, settings.preview_resolution)
        edited = self.model.edit(request, generator_for(seed, "edit"), sampling.steps, sampling.guidance)
        return resized(edited, (image.shape[1], image.shape[0]))

    def edit_file(
        self, picture: Url, out: Url, prompt: str, *, seed: int = 0, overwrite: bool = False
    ) -> None:
        """From a path or URL to a local file, in the format that its name ends in."""
        if not prompt.strip():
            raise UsageError("The prompt is blank.")
        edit_picture_file(picture, out, lambda poster: self.edit(poster, prompt, seed), overwrite)

    def edit_benchmark(
        self, url: Url, out: Url, *, language: Language = "zh", seed: int = 0, overwrite: bool = False
    ) -> Predicted:
        """Write ID.png for each poster case that has none yet. `language` is for cases without a prompt."""
        benchmark = open_benchmark(url)

        def make(case: InsertionCase | ReplacementCase, seed: int) -> bytes:
            source = decode_image(benchmark.read(case.source))
            return encode_png(self.edit(source, case_prompt(case, language), seed))

        return predict(
            benchmark,
            cases_of(benchmark, videos=False),
            out,
            "png",
            make,
            made_with=self.made_with | self.settings.sampling.model_dump() | {"language": language},
            seed=seed,
            overwrite=overwrite,
            ranks=self.ranks,
            log=self.log,
        )

    def find_line(self, picture: Url, text: str) -> str:
        """The one line of the picture that holds `text`, as the OCR of a build reads it."""
        with opened_picture(picture) as poster:
            annotation = read_poster(poster, load_ocr(OcrSettings(), self.models), ReadingSettings())
        return line_with(text, [line.text for line in annotation.trajectories])
