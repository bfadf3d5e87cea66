"""The pictures of the report, which together keep within a fixed number of bytes."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial

from glyphmill.dataset.reader import Dataset
from glyphmill.errors import GlyphmillError
from glyphmill.records.samples import SampleLabels
from glyphmill.report.examples import REJECTS_SHOWN, Pick, RejectExample, pick_samples
from glyphmill.report.pictures import encode_jpeg
from glyphmill.subsets.base import SampleSummary

# Of JPEG, each. With a third more for base64, and the font and the text, the page stays under 10 MB.
ACCEPTED_BYTES = REJECTED_BYTES = 3_000_000
THREADS = 3  # each holds a sample's full pictures

Rejects = dict[tuple[str, str], list[RejectExample]]


@dataclass(frozen=True)
class GalleryItem:
    pick: Pick
    labels: SampleLabels | None = None
    """None if the sample cannot be read."""
    pictures: dict[str, bytes] = field(default_factory=dict)
    texts: Sequence[str] = ()
    summary: SampleSummary = field(default_factory=SampleSummary)


def accepted_gallery(dataset: Dataset) -> list[GalleryItem]:
    with ThreadPoolExecutor(THREADS) as threads:
        shown = list(threads.map(partial(_show, dataset), pick_samples(dataset)))
    while sum(len(jpeg) for each in shown for jpeg in each.pictures.values()) > ACCEPTED_BYTES:
        shown.remove(max(shown, key=lambda each: sum(map(len, each.pictures.values()))))
    return shown


def rejected_gallery(examples: Rejects) -> Rejects:
    """Every reason gets its first picture before any gets a second."""
    gallery: Rejects = {name: [] for name in examples}
    room = REJECTED_BYTES
    for turn in range(REJECTS_SHOWN):
        for name, found in examples.items():
            for example in found[turn : turn + 1]:
                room -= (
                    len(example.thumbnail.place + (example.thumbnail.attempt or b""))
                    if example.thumbnail
                    else 0
                )
                gallery[name].append(example if room >= 0 else replace(example, thumbnail=None))
    return gallery


def _show(dataset: Dataset, pick: Pick) -> GalleryItem:
    try:
        sample = pick.read(dataset)
        views = sample.views()
    except (GlyphmillError, ValueError, LookupError):
        return GalleryItem(pick)
    pictures = {caption: encode_jpeg(view) for caption, view in views.items()}
    return GalleryItem(pick, sample.labels, pictures, [line.text for line in sample.lines], sample.summary)
