"""What a subset is: how its samples are made, judged, checked, corrected and shown."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from glyphmill.config.settings import Settings
from glyphmill.geometry import Image
from glyphmill.ocr.readings import Alphabet
from glyphmill.records.base import Drop, Record
from glyphmill.records.manifest import Recipe
from glyphmill.records.samples import Draft, Labels
from glyphmill.records.sources import Job
from glyphmill.records.trajectories import FlatQuad, Trajectory
from glyphmill.storage.models import Model
from glyphmill.subsets.context import Resources, SourceMedia

Files = dict[str, bytes]  # encoded media by what follows the key in the file's name
Json = dict[str, Any]
Correctable = TypeVar("Correctable", bound=Record)


class LabelledLine(NamedTuple):
    """A line of the source that a sample's labels name, and that a reviewer can correct."""

    track_id: int
    text: str
    confidence: float
    ocr_text: str | None = None
    """What OCR had read, if `text` is a correction."""


class SampleSummary(NamedTuple):
    """The words that go with a sample's pictures, beside its lines' texts."""

    prompt: str | None = None
    swap: tuple[str, str] | None = None
    """The old and the new text of an edit."""
    notes: tuple[str, ...] = ()


class Subset(ABC, Generic[Labels]):
    """A subclass sets the attributes that have no value here, and defines the abstract methods."""

    name: str
    """Lower-case words joined by underscores. It names the shards' folder, and the stage of its rejects."""
    key_prefix: str
    """Lower-case letters that no other subset has. They stand before a sample's number in its key."""
    source_kind: Literal["poster", "clip"]
    labels_type: type[Labels]
    """What `make` gives. It has a `width` and a `height`."""
    sample_type: type[Any]
    """The whole `KEY.json`: a subclass of `labels_type` and `Origin`."""
    depends_on: tuple[str, ...] = ()
    """How the names of its settings start, and `models.` or `fonts.`. A change to one makes samples anew."""
    uses_fonts = False
    uses_vlm = False
    uses_editor = False
    draws_source_text = False
    """Its pixels depend on the text of its one line, so a correction needs `redraw`."""
    stage_title: str
    """What making its samples is called in the report."""
    colour = "#3f7fd9"
    """Its colour in the report."""
    gallery_size = 5
    """Random samples in the report. Each costs 30 to 70 ms."""
    reject_reasons: Mapping[str, str]
    """The spot check's buttons, by the name that a verdict stores. A wrong text is corrected instead."""

    # Before a build

    def models(self, settings: Settings) -> list[Model]:
        """Those that it needs beside OCR's."""
        return []

    def check_settings(self, settings: Settings, alphabet: Alphabet) -> list[str]:
        """Notices for the user. Raises UsageError if no source could give a sample."""
        return []

    # Making and judging

    def cache_key(self, run: Resources, job: Job) -> Sequence[object]:
        """What `make` depends on beside the source's content and `depends_on`, as JSON values."""
        return ()

    @abstractmethod
    def make(self, run: Resources, source: SourceMedia) -> Iterator[Draft[Labels] | Drop]:
        """A Draft, or a Drop with its reason, for each candidate. The same source gives the same ones."""

    def needs_judging(self, run: Resources, job: Job) -> bool:
        return self.uses_vlm and bool(run.settings.vlm.url)

    def judge(self, run: Resources, job: Job, draft: Draft[Labels]) -> Draft[Labels] | Drop:
        """The VLM's part, which runs in a thread. It may change the labels, but not the files."""
        return draft

    # Reading and checking

    @abstractmethod
    def file_names(self, recipe: Recipe) -> tuple[str, ...]:
        """What follows the key in the names of a sample's media files, sorted."""

    @abstractmethod
    def lines(self, labels: Labels) -> list[LabelledLine]: ...

    def index_fields(self, labels: Labels) -> Json:
        """Its columns of `IndexRow`, but for those that every sample has."""
        lines = self.lines(labels)
        confidence = min((line.confidence for line in lines), default=1.0)
        return {"texts": [line.text for line in lines], "confidence": confidence}

    @abstractmethod
    def media_fault(self, labels: Labels, files: Files) -> str | None:
        """For `verify`: how the media disagree with the labels, in words that follow the sample's key."""

    def reverse(self, labels: Labels, files: Files) -> Draft[Labels] | None:
        """The pair with its source and target swapped, and prompts to suit. None if it cannot be."""
        return self.as_removal(labels, files)

    def as_removal(self, labels: Labels, files: Files) -> Draft[Labels] | None:
        """The pair, turned so that it asks to remove its text. None if it cannot be."""
        return None

    # Applying verdicts

    @abstractmethod
    def identity(self, labels: Labels, files: Files) -> Sequence[object]:
        """JSON values that tell what a sample shows, however it is encoded. A reject knows it by them."""

    @abstractmethod
    def places(self, labels: Labels, track_id: int) -> dict[int, FlatQuad]:
        """A line's quad on a few frames, in the source's own frame numbers and pixels."""

    @abstractmethod
    def relabel(self, labels: Labels, texts: Mapping[int, str], lines: list[Trajectory]) -> Labels:
        """`labels` with the corrected `texts` and no others. `lines` are all the source's, corrected."""

    def recaption(self, run: Resources, job: Job, labels: Labels, files: Files, may_ask: bool) -> Labels:
        """`labels` with a caption that suits their corrected texts. `may_ask` allows the VLM."""
        return labels

    def redraw(
        self, run: Resources, source: SourceMedia, line: Trajectory, text: str, count: int
    ) -> Iterator[Draft[Labels] | Drop]:
        """With `draws_source_text`: up to `count` samples on `line`, whose true text is `text`."""
        raise NotImplementedError(f"{self.name} sets draws_source_text, so it must define redraw")

    # Showing

    @abstractmethod
    def views(self, labels: Labels, files: Files, side: int) -> dict[str, Image]:
        """Still pictures by caption, for the report and the notebooks. None is larger than `side`."""

    def summary(self, labels: Labels) -> SampleSummary:
        return SampleSummary()

    @abstractmethod
    def scene(self, labels: Labels, files: Files) -> Json:
        """For the spot check: the `media`, `panes`, `marks` and `facts` of `review/static/viewer.js`."""


def with_correction(line: Correctable, texts: Mapping[int, str]) -> Correctable:
    """A record with a `track_id`, `text` and `ocr_text`, under its text in `texts` or else OCR's."""
    fields = vars(line)
    read, text = fields["ocr_text"] or fields["text"], texts.get(fields["track_id"])
    return line.model_copy(update={"text": text or read, "ocr_text": read if text else None})
