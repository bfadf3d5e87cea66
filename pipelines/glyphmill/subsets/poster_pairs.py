"""What subsets share whose samples are a `source.png` and a `target.png` of one poster."""

import hashlib
import math
from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from glyphmill.geometry import Box, Image, as_quad, box_quad, quad_size
from glyphmill.media.images import decode_image, png_size
from glyphmill.media.previews import surroundings, view
from glyphmill.records.base import Record
from glyphmill.records.manifest import Recipe
from glyphmill.records.samples import Labels
from glyphmill.subsets.base import Files, Json, Subset

ZOOM_ASPECT = 1.6
ZOOM_REACH = (2, 1.25)  # across and down, in thicknesses of a line: of a longer one, only the middle is shown
PAIR = ("source", "target")


class PosterPairSubset(Subset[Labels]):
    source_kind = "poster"

    @abstractmethod
    def edit_boxes(self, labels: Labels) -> list[Box]:
        """Outside them, the two pictures are identical."""

    def file_names(self, recipe: Recipe) -> tuple[str, ...]:
        return ("source.png", "target.png")

    def media_fault(self, labels: Labels, files: Files) -> str | None:
        sizes = set(map(png_size, files.values()))
        return None if sizes == {_size(labels)} else "is not of the size that its labels give"

    def identity(self, labels: Labels, files: Files) -> Sequence[object]:
        pixels = (np.ascontiguousarray(picture(labels, files, name)) for name in PAIR)
        return [[hashlib.sha256(each.data).hexdigest() for each in pixels]]

    def views(self, labels: Labels, files: Files, side: int) -> dict[str, Image]:
        """The pair, and a zoom on its largest edit."""
        source, target = (picture(labels, files, name) for name in PAIR)
        edits, size = [box_quad(box) for box in self.edit_boxes(labels)], (side, side)
        largest = max(edits, key=lambda quad: min(quad_size(quad)))
        reach = np.multiply(ZOOM_REACH, min(quad_size(largest)))
        middle = np.clip(largest, largest.mean(0) - reach, largest.mean(0) + reach)
        zoom = surroundings(as_quad(middle), source, 0.25, ZOOM_ASPECT)
        return {
            "source": view(source, size),
            "target": view(target, size, quads=edits),
            "source, zoomed": view(source, size, zoom),
            "target, zoomed": view(target, size, zoom),
        }


def picture(labels: Record, files: Files, name: str) -> Image:
    return decode_image(files[f"{name}.png"], max_pixels=math.prod(_size(labels)))


def pair_scene(files: Files, marks: list[Json], facts: list[tuple[str, str]]) -> Json:
    return {
        "media": [{"type": "image/png", "data": files[f"{name}.png"]} for name in PAIR],
        "panes": [{"title": name.title(), "medium": at, "outlines": True} for at, name in enumerate(PAIR)],
        "marks": marks,
        "facts": facts,
    }


def _size(labels: Record) -> tuple[int, int]:
    return vars(labels)["width"], vars(labels)["height"]
