"""What a build lends to a subset: its settings, models and servers, and the source in hand."""

from contextlib import AbstractContextManager
from typing import Protocol

import numpy as np

from glyphmill.config.settings import Settings
from glyphmill.glyphs.fonts import FontSet
from glyphmill.media.clips import Clip
from glyphmill.ocr import Ocr
from glyphmill.posters.poster import Poster
from glyphmill.records.base import Drop
from glyphmill.records.manifest import Recipe
from glyphmill.records.samples import Draft
from glyphmill.records.sources import Job
from glyphmill.records.trajectories import Annotation
from glyphmill.records.video import VideoLabels
from glyphmill.storage.models import Model
from glyphmill.vlm.client import VlmClient
from glyphmill.vlm.editor import ImageEditor


class Resources(Protocol):
    """Each is opened on first use, once in a process. `stages.run.Run` is one."""

    @property
    def settings(self) -> Settings: ...
    @property
    def recipe(self) -> Recipe: ...
    def ocr(self, exact: bool = False) -> Ocr: ...
    def fonts(self) -> FontSet: ...
    def vlm(self) -> VlmClient: ...
    def editor(self) -> ImageEditor: ...
    def check_model(self, model: Model) -> None: ...
    def models_folder(self) -> str | None: ...


class SourceMedia(Protocol):
    """One annotated source. Its pixels are read only if a subset asks for them."""

    @property
    def job(self) -> Job: ...
    @property
    def annotation(self) -> Annotation: ...
    @property
    def poster(self) -> Poster:
        """Shared by the subsets, so that each line is erased and read again only once."""

    @property
    def windows(self) -> list[Draft[VideoLabels] | Drop]:
        """A clip's windows, and why lines are in none. Shared by the subsets, so that they are cut once."""

    def open_clip(self) -> AbstractContextManager[Clip]: ...


def source_rng(run: Resources, job: Job, *purpose: int) -> np.random.Generator:
    """Depends on the seed and the source's content alone, so no worker or order of inputs changes it."""
    return np.random.default_rng([run.settings.seed, int(job.content[:16], 16), *purpose])
