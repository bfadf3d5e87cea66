"""Examples of the text that was found, for a dataset that has annotations and no samples."""

from dataclasses import dataclass, field

import numpy as np

from glyphmill.dataset.reader import Dataset
from glyphmill.report.examples import rows_with, sources_of
from glyphmill.report.reject_thumbnails import FOUND, RejectThumbnail, read_thumbnails
from glyphmill.report.statistics import pieces

IN_WORDS = 24
COLUMNS = ["source", "text", "confidence"]


@dataclass(frozen=True)
class LineExample:
    source: str
    text: str
    confidence: float
    thumbnail: RejectThumbnail | None = field(default=None, repr=False)


def line_examples(dataset: Dataset) -> list[LineExample]:
    """The lines that workers kept a thumbnail of, and others drawn at random from the start of the table."""
    if dataset.manifest.settings["subsets"]:
        return []
    thumbnails = [each for each in read_thumbnails(dataset.folder) if each.reason == FOUND]
    waiting = {(each.content, each.text): each for each in thumbnails}
    pictured: list[LineExample] = []
    others: list[LineExample] = []
    for part in dataset.manifest.parts:
        contents = sources_of(dataset, part, thumbnails)
        for row in rows_with(dataset, part, "annotations", "source", list(contents), COLUMNS):
            if thumbnail := waiting.pop((contents[row["source"]], row["text"]), None):
                pictured.append(LineExample(**row, thumbnail=thumbnail))
        for piece in pieces(dataset, part, "annotations", COLUMNS) if not others else ():
            drawn = piece.take(np.random.default_rng(0).permutation(len(piece))[:IN_WORDS])
            others = [LineExample(**row) for row in drawn.to_pylist()]
            break
    return pictured + others
