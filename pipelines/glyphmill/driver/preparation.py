"""Getting models, fonts and servers ready, so that a build fails at once or not at all."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from loky import cpu_count

from glyphmill.config.loading import flatten
from glyphmill.config.servers import ServerSettings
from glyphmill.config.settings import Settings
from glyphmill.errors import UsageError
from glyphmill.glyphs.fonts import load_fonts
from glyphmill.ocr import ocr_models
from glyphmill.ocr.engine import load_alphabet
from glyphmill.records.manifest import HeldOut, Recipe
from glyphmill.stages.run import Run, depends_on
from glyphmill.storage.atomic import atomic_file
from glyphmill.storage.cache import models_folder
from glyphmill.storage.folder import Folder
from glyphmill.storage.models import Model
from glyphmill.subsets import subsets_named
from glyphmill.subsets.holdout import choose_held_out
from glyphmill.vlm.client import check_server
from glyphmill.vlm.editor import check_editor


def prepare(
    out: str | os.PathLike[str],
    settings: Settings | None = None,
    *,
    models: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    notify: Callable[[str], None] = lambda notice: None,
) -> Run:
    """What the stages need to write to `out`. Fetches missing models and fonts, and checks the servers."""
    settings = settings or Settings()
    if workers is not None and workers < 1:
        raise UsageError("--workers must be at least 1.")
    subsets = subsets_named(settings.subsets)
    settings = settings.model_copy(update={"subsets": tuple(subset.name for subset in subsets)})
    folder = models_folder(models)
    needed = _needed_models(settings)
    settings = _with_served_models(settings)
    checksums = {model.name: model.checksum(folder) for model in needed}
    for subset in subsets:
        for notice in subset.check_settings(settings, load_alphabet(needed[1].locate(folder))):
            notify(notice)
    fonts: dict[str, str] = {}
    held_out = HeldOut()
    if any(subset.uses_fonts for subset in subsets):
        font_set = load_fonts(settings.fonts)
        fonts, held_out = dict(font_set.checksums), choose_held_out(settings, font_set)
    recipe = Recipe(settings=_deciding(settings), models=checksums, fonts=fonts, held_out=held_out)
    return Run(Folder(out), settings, recipe, folder, workers or cpu_count())


def fetch_models(settings: Settings, out: str | None = None) -> list[Path]:
    """Fill the hub's cache with the models that `settings` need, and copy them to `out` if given."""
    for model in _needed_models(settings):
        cached = model.locate(None)
        for name in model.files if out else ():
            with (cached / name).open("rb") as file, atomic_file(Path(str(out), model.name, name)) as copy:
                shutil.copyfileobj(file, copy)
    return [model.locate(out) for model in _needed_models(settings)]


def _needed_models(settings: Settings) -> list[Model]:
    own = (model for subset in subsets_named(settings.subsets) for model in subset.models(settings))
    return [*ocr_models(settings.ocr), *dict.fromkeys(own)]


def _with_served_models(settings: Settings) -> Settings:
    subsets = subsets_named(settings.subsets)
    served: dict[str, ServerSettings] = {}
    if settings.vlm.url and any(subset.uses_vlm for subset in subsets):
        served["vlm"] = settings.vlm.model_copy(update={"model": check_server(settings.vlm)})
    if settings.editor.url and any(subset.uses_editor for subset in subsets):
        served["editor"] = settings.editor.model_copy(update={"model": check_editor(settings.editor)})
    return settings.model_copy(update=served)


def _deciding(settings: Settings) -> dict:
    """The settings that can change this build's samples. Addresses are not, and are never stored."""
    stages = ["identify", "poster", "clip", *settings.subsets]
    if any(subset.uses_vlm for subset in subsets_named(settings.subsets)):
        stages.append("judge")
    starts = (
        "subsets",
        *(("splits", "seed") if settings.subsets else ()),
        *(s for n in stages for s in depends_on(n)),
    )
    transport = dict.fromkeys(("vlm", "editor"), ServerSettings.TRANSPORT)
    values = flatten(settings.model_dump(mode="json", exclude=transport))
    return {name: value for name, value in values.items() if name.startswith(starts)}
