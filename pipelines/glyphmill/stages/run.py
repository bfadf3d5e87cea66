"""What every step of one build needs to know. It is sent to the workers, so it holds no open resources."""

import hashlib
import json
import os
import threading
import uuid
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from glyphmill.config.servers import ServerSettings
from glyphmill.config.settings import Settings
from glyphmill.errors import UsageError
from glyphmill.glyphs.fonts import FontSet, load_fonts
from glyphmill.ocr import Ocr, load_ocr, ocr_models
from glyphmill.records.manifest import Recipe
from glyphmill.stages.stage_cache import AnswerCache, StageCache
from glyphmill.storage.folder import Folder
from glyphmill.storage.models import Model
from glyphmill.subsets import subset_named
from glyphmill.version import VERSION
from glyphmill.vlm.client import VlmClient
from glyphmill.vlm.editor import ImageEditor

_OCR = ("ocr.", "models.PP-OCR", "limits.text_lines")
_POSTER = (*_OCR, "reading.")
_CLIP = (*_OCR, "tracking.")
_DEPENDS_ON: dict[str, tuple[str, ...]] = {
    "identify": ("limits.poster_pixels", "limits.frame_pixels", "limits.duration_seconds"),
    "timeline": (),
    "poster": _POSTER,
    "clip": _CLIP,
    "fingerprint": _POSTER,
    "judge": ("vlm.", "language"),
}


def depends_on(stage: str) -> tuple[str, ...]:
    """How the names start of the settings, models and fonts that decide a stage's or a subset's results."""
    if stage in _DEPENDS_ON:
        return _DEPENDS_ON[stage]
    subset = subset_named(stage)
    return (*_DEPENDS_ON[subset.source_kind], *subset.depends_on)


@dataclass(frozen=True)
class Run:
    folder: Folder
    settings: Settings
    recipe: Recipe
    models: str | None = None
    workers: int = 1
    """Worker processes for each bundle: all cores on the local runner, one where the runner has its own."""
    id: str = field(default_factory=lambda: uuid.uuid4().hex)

    @property
    def work(self) -> StageCache:
        return StageCache(self.folder)

    def result_name(self, stage: str, *inputs: Any) -> str:
        """Where in `work/` the result of `stage` on `inputs` lies."""
        starts = depends_on(stage)
        used = {name: v for name, v in self.recipe.flat().items() if name.startswith(starts)}
        key = hashlib.sha256(json.dumps([VERSION, stage, used, inputs], sort_keys=True).encode()).hexdigest()
        return f"{stage}/{key[:2]}/{key[2:32]}"

    def models_folder(self) -> str | None:
        """A worker on another machine may keep the models elsewhere."""
        return (
            self.models if self.models and Path(self.models).is_dir() else os.environ.get("GLYPHMILL_MODELS")
        )

    def check_model(self, model: Model) -> None:
        if _checksum(model, self.models_folder()) != self.recipe.models[model.name]:
            raise UsageError(
                f"A worker's copy of {model.name} differs from the driver's. Give both the same."
            )

    def ocr(self, exact: bool = False) -> Ocr:
        """`exact` is for where the posterior is itself a label: int8 moves it a lot on rare characters."""
        settings = self.settings.ocr
        if exact and settings.precision == "auto" and settings.engine == "onnx":
            settings = settings.model_copy(update={"precision": "float32"})
        for model in ocr_models(self.settings.ocr):
            self.check_model(model)
        return load_ocr(settings, self.models_folder())

    def fonts(self) -> FontSet:
        fonts = load_fonts(self.settings.fonts)
        if fonts.checksums != self.recipe.fonts:
            raise UsageError(
                "A worker's fonts differ from the driver's. Pass --fonts with a URL that all can read."
            )
        return fonts

    def vlm(self) -> VlmClient:
        return self._client(VlmClient, self.settings.vlm)

    def editor(self) -> ImageEditor:
        return self._client(ImageEditor, self.settings.editor)

    def _client(self, kind: Any, settings: ServerSettings) -> Any:
        """One for each process and build: it holds the connections, and knows when its server is down."""
        with _clients_lock:
            if (self.id, kind) not in _clients:
                _clients[self.id, kind] = kind(settings, AnswerCache(self.folder))
            return _clients[self.id, kind]


_checksum = cache(Model.checksum)
_clients: dict[tuple[str, type], Any] = {}
_clients_lock = threading.Lock()
