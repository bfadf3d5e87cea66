"""A pair at the size that the model works at, with all that its reward needs."""

import math
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np
import PIL.Image

from glyphmill.dataset.samples import Sample
from glyphmill.geometry import Image, Quad, as_quad
from glyphmill.records.insertion import InsertionSample
from glyphmill.records.replacement import ReplacementSample

PosterTask = Literal["insertion", "replacement"]
POSTER_TASKS: tuple[PosterTask, ...] = ("insertion", "replacement")
Size = tuple[int, int]  # width, height

GRID = 32  # sides are multiples of this, as in the pipeline
MAX_ASPECT = 32  # a longer strip is squeezed: the prompt encoder refuses one that is thin enough


def bucket(width: int, height: int, side: int) -> Size:
    """The size of about `side`² pixels that the stock pipeline gives a picture of this shape.

    >>> bucket(750, 1000, 1024)
    (896, 1184)
    """
    aspect = min(max(width / height, 1 / MAX_ASPECT), MAX_ASPECT)
    across = math.sqrt(side * side * aspect)
    return max(round(across / GRID), 1) * GRID, max(round(across / aspect / GRID), 1) * GRID


def resized(image: Image, size: Size) -> Image:
    """With the pipeline's filter."""
    return np.array(PIL.Image.fromarray(image).resize(size, PIL.Image.Resampling.LANCZOS))


@dataclass(frozen=True)
class Request:
    """What the model is given."""

    prompt: str
    source: Image
    """In its bucket."""
    preview: Image
    """The smaller copy that the prompt encoder sees."""

    @classmethod
    def fit(cls, image: Image, prompt: str, side: int, preview_side: int) -> "Request":
        height, width = image.shape[:2]
        return cls(prompt, *(resized(image, bucket(width, height, each)) for each in (side, preview_side)))

    @property
    def size(self) -> Size:
        return self.source.shape[1], self.source.shape[0]


@dataclass(frozen=True)
class Insertion:
    spans: list[str]
    existing_quads: list[Quad]
    product_mask: Image | None


@dataclass(frozen=True)
class Replacement:
    character: str
    quad: Quad


@dataclass(frozen=True)
class Pair:
    key: str
    request: Request
    target: Image
    goal: Insertion | Replacement
    """In the pixels of the bucket."""

    @property
    def task(self) -> PosterTask:
        return "insertion" if isinstance(self.goal, Insertion) else "replacement"


def fit_pair(sample: Sample, wording: int, side: int, preview_side: int) -> Pair:
    """`sample` in its bucket, with its first or second prompt. Nothing is cropped."""
    labels = sample.labels
    size = bucket(labels.width, labels.height, side)
    scale = np.array([size[0] / labels.width, size[1] / labels.height], np.float32)
    goal: Insertion | Replacement
    if isinstance(labels, InsertionSample):
        prompts = (labels.prompts.simple, labels.prompts.descriptive)
        existing = [as_quad(quad) * scale for quad in labels.existing_quads]
        mask = _resized_mask(sample.image("mask"), size) if "mask.png" in sample.files else None
        goal = Insertion([span.text for span in labels.spans], existing, mask)
    else:
        assert isinstance(labels, ReplacementSample)
        prompts = labels.prompts
        goal = Replacement(labels.new, as_quad(labels.quad) * scale)
    request = Request.fit(sample.image("source"), prompts[wording], side, preview_side)
    return Pair(sample.key, request, resized(sample.image("target"), size), goal)


def _resized_mask(mask: Image, size: Size) -> Image:
    return cv2.compare(resized(np.ascontiguousarray(mask[..., 0]), size), 127, cv2.CMP_GT)
