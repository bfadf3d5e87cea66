"""Reading an edited poster: the text that has newly appeared, or one character in its place."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from glyphmill.config.reading import ReadingSettings
from glyphmill.errors import RetryableError
from glyphmill.geometry import Box, Image, Quad, bounding_box, rectify
from glyphmill.ocr import Ocr, Reading
from glyphmill.ocr.engine import line_size
from glyphmill.ocr.orientation import read_any_way
from glyphmill.posters.reading.detection import detection_scale, find_quads

MAX_OVERLAP = 0.5  # with old text or the product, from which a detection is left out
# As in a build, so that both see the same small print.
DETECTION_SIZE = ReadingSettings.model_fields["detection_size"].default
# PaddleOCR pads a short line with grey to 320 px, of which our engine adds the last 16. With less padding,
# the recognizer takes far more rare characters for common ones.
PADDED_WIDTH, PADDING_GREY = 304, (128, 128, 128)


class NewSpan(NamedTuple):
    text: str
    box: Box


def new_spans(image: Image, existing: Sequence[Box], ocr: Ocr, product: Image | None = None) -> list[NewSpan]:
    """The paper's set V. Unsure readings are kept: garbled text is what must be counted."""
    height, width = image.shape[:2]
    spans = []
    for quad in find_quads(image, ocr, detection_scale(width, height, DETECTION_SIZE)):
        box = bounding_box(quad, width, height)
        if is_free(box, existing, product) and (text := _sound(read_any_way(ocr, image, quad).reading).text):
            spans.append(NewSpan(text, box))
    return spans


def read_character(image: Image, quad: Quad, ocr: Ocr) -> Reading:
    crop = rectify(image, quad, line_size(quad))
    room = max(PADDED_WIDTH - crop.shape[1], 0)
    padded = cv2.copyMakeBorder(crop, 0, 0, 0, room, cv2.BORDER_CONSTANT, value=PADDING_GREY)
    return _sound(ocr.recognize(padded))


def is_free(box: Box, existing: Sequence[Box], product: Image | None = None) -> bool:
    """Whether `box` lies clear of the source's text, and of the product, where `product` is not 0."""
    x1, y1, x2, y2 = box
    if not (area := _area(box)):
        return False
    for other in existing:
        shared = _area((max(x1, other[0]), max(y1, other[1]), min(x2, other[2]), min(y2, other[3])))
        if shared and shared >= MAX_OVERLAP * min(area, _area(other)):
            return False
    return product is None or int(np.count_nonzero(product[y1:y2, x1:x2])) < MAX_OVERLAP * area


def _sound(reading: Reading) -> Reading:
    """A posterior of NaN decodes to no text, which would pass for a poor picture."""
    if not np.isfinite(reading.posterior[:, 0]).all():  # the softmax spreads one NaN over all classes
        raise RetryableError("The recognizer's posterior is not finite. Check its weights and its device.")
    return reading


def _area(box: Box) -> int:
    return max(box[2] - box[0], 0) * max(box[3] - box[1], 0)
