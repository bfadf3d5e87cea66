"""`typeset`: the editors that need no model. They erase the old text, and set the new one in its style."""

from collections.abc import Iterator, Sequence
from typing import Any

import av
import cv2
from numpy.typing import ArrayLike
from rich.console import Console

from glyphmill.config.ocr import OcrSettings
from glyphmill.config.reading import ReadingSettings
from glyphmill.console_log import ConsoleLog
from glyphmill.editing.clip_editor import ClipEditor, ClipRequest
from glyphmill.editing.edit_requests import BoxEdit, edits_for
from glyphmill.editing.picture_files import edit_picture_file
from glyphmill.editing.predicting import OneProcess, Predicted, Url, cases_of, predict
from glyphmill.errors import Rejected, UsageError
from glyphmill.evaluate.rewards import as_picture
from glyphmill.evaluate.store import open_benchmark
from glyphmill.evaluate.typeset_baseline import typeset_case
from glyphmill.geometry import Image, flatten
from glyphmill.glyphs.fonts import load_fonts
from glyphmill.media.clips import Clip
from glyphmill.ocr import Ocr, load_ocr
from glyphmill.posters.poster import Poster
from glyphmill.posters.reading import read_poster
from glyphmill.posters.typesetting import typeset_poster
from glyphmill.records.benchmark import Case
from glyphmill.storage.cache import models_folder
from glyphmill.version import VERSION
from glyphmill.video.editing import typeset_clip
from glyphmill.video.quad_fitting import fit_box


class VideoTypesetter(ClipEditor):
    """`fonts` is `catalogue`, `starter`, or a folder or URL of font files."""

    def __init__(
        self,
        *,
        fonts: str = "catalogue",
        models: str | None = None,
        crf: int = 0,
        console: Console | None = None,
    ) -> None:
        super().__init__(models, crf, ConsoleLog(console))
        self.fonts = fonts

    def edit_benchmark(self, url: Url, out: Url, *, overwrite: bool = False) -> Predicted:
        """Write ID.mp4 in `out` for each video case. A rerun makes only those that are missing."""
        return _edit_benchmark(self, url, out, overwrite)

    def _edit(self, clip: Clip, request: ClipRequest) -> Iterator[av.VideoFrame]:
        return typeset_clip(clip, request.edits, request.lines, _ocr(self), load_fonts(self.fonts))


class PosterTypesetter:
    """`fonts` is `catalogue`, `starter`, or a folder or URL of font files."""

    def __init__(
        self, *, fonts: str = "catalogue", models: str | None = None, console: Console | None = None
    ) -> None:
        self.fonts, self.models, self.log = fonts, models_folder(models), ConsoleLog(console)

    def edit(
        self,
        poster: ArrayLike,
        replace: Sequence[Sequence[str]] = (),
        *,
        remove: Sequence[str] = (),
        add: Sequence[str] = (),
        boxes: Sequence[BoxEdit] = (),
    ) -> Image:
        """An 8-bit RGB array or PIL image, with each (old, new) of `replace` made wherever OCR finds it.

        The texts of `remove` go likewise, and those of `add` are put on blank places.
        """
        named = [*replace, *((old, "") for old in remove)]
        if not (named or add or boxes) or not all(map(str.strip, add)):
            raise UsageError("Say what to change, with --replace OLD NEW, --remove OLD or --add TEXT.")
        image, ocr = as_picture(poster), _ocr(self)
        try:
            found = Poster(
                image, read_poster(image, load_ocr(OcrSettings(), self.models), ReadingSettings()), ocr
            )
            edits = edits_for(found.lines, named, self.log.note, is_clip=False)
            for box in boxes:
                quad = box.quad_within(*image.shape[1::-1])
                fitted = fit_box(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), quad) if box.old else quad
                edits.append(box.along([0], [flatten(fitted)]))
            return typeset_poster(image, edits, add, found.quads, ocr, load_fonts(self.fonts))
        except Rejected as rejection:
            raise UsageError(f"Cannot edit {rejection.detail}.") from None

    def edit_file(
        self,
        picture: Url,
        out: Url,
        replace: Sequence[Sequence[str]] = (),
        *,
        remove: Sequence[str] = (),
        add: Sequence[str] = (),
        boxes: Sequence[BoxEdit] = (),
        overwrite: bool = False,
    ) -> None:
        """From a path or URL to a local file, in the format that its name ends in."""
        edit_picture_file(
            picture,
            out,
            lambda image: self.edit(image, replace, remove=remove, add=add, boxes=boxes),
            overwrite,
        )

    def edit_benchmark(self, url: Url, out: Url, *, overwrite: bool = False) -> Predicted:
        """Write ID.png in `out` for each poster case that has none yet."""
        return _edit_benchmark(self, url, out, overwrite)


def _ocr(editor: VideoTypesetter | PosterTypesetter) -> Ocr:
    """New text is read back at full precision, as `eval` reads it."""
    return load_ocr(OcrSettings(precision="float32"), editor.models)


def _edit_benchmark(
    editor: VideoTypesetter | PosterTypesetter, url: Url, out: Url, overwrite: bool
) -> Predicted:
    benchmark, is_video = open_benchmark(url), isinstance(editor, VideoTypesetter)
    cases, fonts = cases_of(benchmark, is_video), load_fonts(editor.fonts)

    def make(case: Case, seed: int) -> bytes:
        return typeset_case(case, benchmark.read(case.source), _ocr(editor), fonts, getattr(editor, "crf", 0))

    made_with: dict[str, Any] = {
        "typeset": VERSION,
        "fonts": dict(fonts.checksums),
        "crf": getattr(editor, "crf", 0),
    }
    ending, ranks = "mp4" if is_video else "png", OneProcess()
    return predict(
        benchmark,
        cases,
        out,
        ending,
        make,
        made_with=made_with,
        seed=0,
        overwrite=overwrite,
        ranks=ranks,
        log=editor.log,
    )
