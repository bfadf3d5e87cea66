"""Small JPEG pictures of places in a source."""

import base64

import cv2
import numpy as np
from numpy.typing import ArrayLike

from glyphmill.geometry import Image, as_quad
from glyphmill.media.previews import surroundings, view
from glyphmill.records.base import Attempt

PLACE_SIZE = (400, 160)


def place_view(image: Image, quad: ArrayLike | None, attempt: Attempt | None = None) -> Image:
    """The surroundings of `quad`, which is outlined, or the same after `attempt`. With no quad, all."""
    quads = [] if quad is None else [as_quad(quad)]
    box = (
        surroundings(quads[0], image, 0.6, PLACE_SIZE[0] / PLACE_SIZE[1])
        if quads
        else (0, 0, image.shape[1], image.shape[0])
    )
    if attempt is None:
        return view(image, PLACE_SIZE, box, quads)
    x1, y1, x2, y2 = box
    shift = np.array([[1, 0, attempt.box[0] - x1], [0, 1, attempt.box[1] - y1]], np.float32)
    place = image[y1:y2, x1:x2].copy()
    pasting = {"flags": cv2.INTER_NEAREST, "borderMode": cv2.BORDER_TRANSPARENT}
    return view(cv2.warpAffine(attempt.pixels, shift, (x2 - x1, y2 - y1), place, **pasting), PLACE_SIZE)


def encode_jpeg(image: Image, quality: int = 85) -> bytes:
    """With colour at full resolution, as thin red strokes blur otherwise."""
    options = [cv2.IMWRITE_JPEG_QUALITY, quality]
    options += [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]
    return cv2.imencode(".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), options)[1].tobytes()


def data_url(data: bytes, kind: str = "image/jpeg") -> str:
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"
