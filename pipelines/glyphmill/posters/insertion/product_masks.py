"""The product on a poster, as BiRefNet finds it."""

from functools import cache
from typing import TYPE_CHECKING

import cv2
import numpy as np

from glyphmill.geometry import Image
from glyphmill.media.onnx_sessions import open_session
from glyphmill.storage.models import Model

if TYPE_CHECKING:
    import onnxruntime

BIREFNET = Model("onnx-community/BiRefNet-ONNX", ("onnx/model.onnx",))
SIDE = 1024
MEAN, STD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)  # ImageNet's


def product_mask(image: Image, models: str | None) -> Image:
    """A grey picture of the same size: 255 on the product and 0 elsewhere."""
    height, width = image.shape[:2]
    shrinks = width * height > SIDE * SIDE
    square = cv2.resize(image, (SIDE, SIDE), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)
    batch = ((square / np.float32(255) - MEAN) / STD).transpose(2, 0, 1)[None]
    (logits,) = _session(models).run(["output_image"], {"input_image": np.ascontiguousarray(batch)})
    return (cv2.resize(logits[0, 0], (width, height)) > 0).view(np.uint8) * 255


@cache
def _session(models: str | None) -> "onnxruntime.InferenceSession":
    return open_session(BIREFNET.locate(models) / BIREFNET.files[0])
