"""Editing clips with a trained checkpoint."""

import io
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np
import torch
from rich.console import Console

from glyphmill.config.loading import from_dotted
from glyphmill.console_log import ConsoleLog
from glyphmill.editing.clip_editor import ClipEditor, ClipRequest
from glyphmill.editing.predicting import Predicted, Url, cases_of, predict
from glyphmill.errors import Rejected, UsageError
from glyphmill.evaluate.cases.videos import margin_for
from glyphmill.evaluate.store import open_benchmark
from glyphmill.geometry import Image
from glyphmill.glyphs.reference import draw_glyphs, quad_mask
from glyphmill.media.clips import Clip
from glyphmill.media.pasting import encodable, pasted
from glyphmill.media.remuxing import write_clip
from glyphmill.records.benchmark import Edit, VideoCase
from glyphmill.train.checkpoints import open_checkpoint
from glyphmill.train.memory import explaining_memory, require_gpu
from glyphmill.train.ranks import Ranks
from glyphmill.train.seeds import generator_for
from glyphmill.train.video.base_pipeline import BasePipeline
from glyphmill.train.video.chunks import EditedFrame, plan_chunks, with_edit
from glyphmill.train.video.examples import condition
from glyphmill.train.video.model import VideoModel, to_frames
from glyphmill.train.video.settings import VideoSettings
from glyphmill.train.video.text_encoders import TextEncoders
from glyphmill.video.editing import check_frames

CANNOT_REMOVE = "a model that was trained without video pairs cannot only erase text"
FEWER_FRAMES = "Edit fewer frames at once, as with --frames 25."


class VideoEditor(ClipEditor):
    """A `video` run or checkpoint. The model is loaded when it is first needed.

    `steps`, `guidance`, `frames` and `base_model` replace the checkpoint's own settings. With `whole_frame`
    the model's frames are kept whole, and not only in the edited boxes. `crf` is x264's; 0 is lossless.
    """

    def __init__(
        self,
        checkpoint: Url,
        *,
        steps: int | None = None,
        guidance: float | None = None,
        frames: int | None = None,
        base_model: str | None = None,
        models: str | None = None,
        whole_frame: bool = False,
        crf: int = 0,
        console: Console | None = None,
    ) -> None:
        self.checkpoint, self.whole_frame = open_checkpoint(checkpoint), whole_frame
        sampling = {"sampling.steps": steps, "sampling.guidance": guidance, "sampling.frames": frames}
        changes = {**sampling, "base_model": base_model}
        given = {name: value for name, value in changes.items() if value is not None}
        self.settings = from_dotted(VideoSettings, self.checkpoint.settings(VideoSettings).dotted() | given)
        self.ranks = Ranks(self.settings.precision)
        super().__init__(models, crf, ConsoleLog(console if self.ranks.is_main else None))
        self._base = BasePipeline(self.settings.base_model, self.models, self.ranks.dtype)
        require_gpu(self._base.model, self._base.models, self.ranks)
        self._scratch = TemporaryDirectory(prefix="glyphmill-")
        self._texts = TextEncoders(self._base, Path(self._scratch.name), self.ranks, is_shared=False)

    @cached_property
    def model(self) -> VideoModel:
        model = VideoModel(self._base, self._texts, self.settings.lora_rank, self.ranks.device)
        self.checkpoint.load_into(model.transformer)
        model.transformer.to(self.ranks.device).requires_grad_(False).eval()
        return model

    edit_clip = explaining_memory(FEWER_FRAMES)(ClipEditor.edit_clip)

    @explaining_memory(FEWER_FRAMES)
    def edit_benchmark(self, url: Url, out: Url, *, seed: int = 0, overwrite: bool = False) -> Predicted:
        """Write ID.mp4 in `out` for each video case. A rerun makes only those that are missing."""
        benchmark = open_benchmark(url)
        cases: list[VideoCase] = cases_of(benchmark, videos=True)
        if not self.settings.pairs and any(case.task == "video_removal" for case in cases):
            self.log.note(f"The video_removal cases are left out: {CANNOT_REMOVE}.")
            cases = [case for case in cases if case.task != "video_removal"]

        def prepare(left: Sequence[VideoCase]) -> None:
            texts = (edit.text for case in left for edit in case.edits)
            self._texts.encode(texts, (case.caption or "" for case in left), self.log)

        def make(case: VideoCase, seed: int) -> bytes:
            source, file = benchmark.read(case.source), io.BytesIO()
            clip = Clip(io.BytesIO(source), maps_tones=False)
            check_frames(case.edits, clip)
            self._check(case.edits)
            frames = self._edited(clip, case.edits, case.caption or "", case.margin, seed)
            write_clip(frames, clip.info, io.BytesIO(source), file, "mp4", self.crf, has_sound=False)
            return file.getvalue()

        made_with = self.settings.sampling.model_dump()
        made_with.update(weights=self.checkpoint.fingerprint, whole_frame=self.whole_frame, crf=self.crf)
        return predict(
            benchmark,
            cases,
            out,
            "mp4",
            make,
            made_with=made_with,
            seed=seed,
            overwrite=overwrite,
            ranks=self.ranks,
            log=self.log,
            prepare=prepare,
        )

    def _edit(self, clip: Clip, request: ClipRequest) -> Iterator[av.VideoFrame]:
        self._check(request.edits)
        self._texts.encode([edit.text for edit in request.edits], [request.caption], self.log)
        margin = margin_for(clip.info.width, clip.info.height)
        return self._edited(clip, request.edits, request.caption, margin, request.seed)

    def _check(self, edits: Sequence[Edit]) -> None:
        for edit in edits:
            if not (edit.text or self.settings.pairs):
                raise Rejected("cannot_remove", f"nothing would be left of {edit.old!r}, and {CANNOT_REMOVE}")
            try:
                draw_glyphs(edit.text, edit.vertical)
            except UsageError as error:
                raise Rejected("cannot_draw", str(error).rstrip(".")) from None

    def _edited(
        self, clip: Clip, edits: Sequence[Edit], caption: str, margin: int, seed: int
    ) -> Iterator[av.VideoFrame]:
        """The clip's frames, as it stores them, after each edit in turn."""
        info, own = clip.info, (clip.info.width, clip.info.height)
        pictures: Iterator[EditedFrame] = map(EditedFrame, clip.frames())
        for number, edit in enumerate(edits):
            chunks = plan_chunks(edit.frames, info.frame_count, self.settings.sampling.frames)
            paint = partial(self._paint, edit, caption, own, generator_for(seed, "edit", number))
            pictures = with_edit(pictures, edit, chunks, self.settings.size_for(*own), paint)
        first = None
        for picture in pictures:
            stored = encodable(picture.frame, first)
            first = first or stored
            if picture.edited is not None and (self.whole_frame or picture.quads):
                mask = None if self.whole_frame else quad_mask(picture.quads, own, margin)
                stored = pasted(stored, picture.edited, mask, info)
            yield stored

    @torch.no_grad()
    def _paint(
        self,
        edit: Edit,
        caption: str,
        source_size: tuple[int, int],
        generator: torch.Generator,
        frames: Image,
        quads: dict[int, list[float]],
        known: int,
    ) -> Image:
        def batch(array: Image) -> torch.Tensor:
            return torch.from_numpy(array)[None].to(self.ranks.device)

        model, settings = self.model, self.settings
        reference, mask = condition(frames, source_size, edit.text, quads, edit.vertical, settings.reference)
        latents = model.condition_latents(batch(reference), batch(mask))
        opening = model.encode(batch(frames[:known])) if known else None
        with torch.autocast(self.ranks.device.type, torch.bfloat16, settings.precision == "bf16"):
            sampled = model.sample(latents, edit.text, caption, settings.sampling, generator, opening)
        if not sampled.isfinite().all():
            raise Rejected("not_finite", "the model's output is not finite; try a lower --guidance")
        made = to_frames(model.decode(sampled))[0].cpu().numpy()
        return made if self.whole_frame else np.where(mask[..., None] > 0, made, frames)
