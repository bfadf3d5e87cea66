"""Reading an edited poster: the text that has newly appeared, or one character in its place."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from glyphmill.config.reading import ReadingSettings
from glyphmill.errors import RetryableError, UsageError
from glyphmill.geometry import (
    Box,
    Image,
    Quad,
    as_quad,
    bounding_box,
    box_quad,
    iou,
    quad_size,
    rectify,
    shared_area,
)
from glyphmill.lettering.masks import strongest_channel, window_of
from glyphmill.ocr import Ocr, Reading
from glyphmill.ocr.engine import line_size
from glyphmill.ocr.orientation import read_any_way
from glyphmill.posters.placement import is_free
from glyphmill.posters.reading.detection import detection_scale, find_quads
from glyphmill.posters.reading.quad_fitting import fit_phrases

# As in a build, so that both see the same small print.
DETECTION_SIZE = ReadingSettings.model_fields["detection_size"].default
# New text changes more than this share of its box by more than these levels. Less counts a model's noise.
CHANGED_SHARE, CHANGED_LEVELS = 0.01, 16
# PaddleOCR pads a short line with grey to 320 px, of which our engine adds the last 16. With less padding,
# the recognizer takes far more rare characters for common ones.
PADDED_WIDTH, PADDING_GREY = 304, (128, 128, 128)


class NewSpan(NamedTuple):
    text: str
    box: Box


def new_spans(
    image: Image, existing: Sequence[ArrayLike], ocr: Ocr, product: Image | None = None
) -> list[NewSpan]:
    """The paper's set V. `existing` holds boxes or quads. Unsure readings count, as garbled text must."""
    height, width = image.shape[:2]
    old, spans = [place_quad(each) for each in existing], []
    for quad in find_quads(image, ocr, detection_scale(width, height, DETECTION_SIZE)):
        if any(_is_same_line(quad, each) for each in old):
            continue  # unread, which saves the recognizer most of its work
        line = read_any_way(ocr, image, quad)
        if not (text := _sound(line.reading).text):
            continue
        if product is not None or any(shared_area(quad, each) for each in old):
            # As a build does: a detection is loose, and may join a new phrase to an old one.
            phrases = [each for each in fit_phrases(image, line) if is_free(each.quad, old, product)]
            text = "".join(character.text for each in phrases for character in each.characters).strip()
            quad = np.vstack([each.quad for each in phrases] or [quad])
        x1, y1, x2, y2 = box = bounding_box(quad, width, height)
        if text and x2 > x1 and y2 > y1:
            spans.append(NewSpan(text, box))
    return spans


def has_changed(box: Box, edited: Image, source: Image) -> bool:
    """Each detector finds some faint print or ornament that another missed, which is no new text."""
    after, before = (cv2.blur(each[window_of(box)], (3, 3)) for each in (edited, source))
    return bool((strongest_channel(cv2.absdiff(after, before)) > CHANGED_LEVELS).mean() > CHANGED_SHARE)


def place_quad(place: ArrayLike) -> Quad:
    numbers = np.ravel(place).tolist()
    if len(numbers) not in (4, 8):
        raise UsageError(f"A place is a box of 4 numbers or a quad of 8, not {numbers}.")
    return box_quad(tuple(numbers)) if len(numbers) == 4 else as_quad(numbers)


def read_character(image: Image, quad: Quad, ocr: Ocr) -> Reading:
    crop = rectify(image, quad, line_size(quad))
    room = max(PADDED_WIDTH - crop.shape[1], 0)
    padded = cv2.copyMakeBorder(crop, 0, 0, 0, room, cv2.BORDER_CONSTANT, value=PADDING_GREY)
    return _sound(ocr.recognize(padded))


def _is_same_line(detection: Quad, old: Quad) -> bool:
    """Whether `old` fills the detection so nearly from end to end that no other phrase fits beside it."""
    if iou(detection, old) < 0.4:
        return False
    height, length = sorted(quad_size(detection))
    return length - max(quad_size(old)) < height


def _sound(reading: Reading) -> Reading:
    """A posterior of NaN decodes to no text, which would pass for a poor picture."""
    if not np.isfinite(reading.posterior[:, 0]).all():  # the softmax spreads one NaN over all classes
        raise RetryableError("The recognizer's posterior is not finite. Check its weights and its device.")
    return reading
