"""PP-OCR's ONNX models, run directly on ONNX Runtime."""

from functools import cache, partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphmill.errors import RetryableError
from glyphmill.geometry import Image, as_quad
from glyphmill.glyphs.characters import is_han
from glyphmill.media.onnx_sessions import CUDA, open_session
from glyphmill.ocr.engine import LINE_HEIGHT, Detection, Ocr, load_alphabet, model_config
from glyphmill.ocr.int8 import int8_model
from glyphmill.ocr.readings import Reading, decode

MIN_SIDE = 3  # a thinner blob in the probability map is noise
# Training lines end in padding. A little keeps the last character sure; PaddleOCR's 320 px costs threefold.
PADDING = 16
SURE = 0.9  # a character's probability; higher sends more lines to the slower float32 model


class OnnxOcr(Ocr):
    def __init__(self, detector: Path, recognizer: Path, int8: bool = False) -> None:
        # The detector is opened on first use, as an engine for exact readings has no need of it.
        self._detector = partial(_session, detector, int8, is_detector=True)
        self._recognizer = _session(recognizer, int8, is_detector=False)
        self._is_rounded = int8 and CUDA not in self._recognizer.get_providers()
        self._exact_recognizer = partial(_session, recognizer, False, is_detector=False)
        config = model_config(detector)
        self._thresholds = config["PostProcess"]
        normalize = _step(config, "NormalizeImage")
        std, mean = (np.array(normalize[name], np.float32)[:, None, None] for name in ("std", "mean"))
        self._gain, self._offset = 1 / (255 * std), mean / std
        self.alphabet = load_alphabet(recognizer)

    def recognize(self, line: Image) -> Reading:
        width = max(round(line.shape[1] * LINE_HEIGHT / line.shape[0]), 1)
        padded = -(-(width + PADDING) // 8) * 8
        batch = np.zeros((1, 3, LINE_HEIGHT, padded), np.float32)
        batch[0, :, :, :width] = _bgr_planes(cv2.resize(line, (width, LINE_HEIGHT))) / np.float32(127.5) - 1
        reading = decode(_run(self._recognizer, batch)[0], self.alphabet, width / padded)
        if self._is_rounded and _is_close_call(reading):
            return decode(_run(self._exact_recognizer(), batch)[0], self.alphabet, width / padded)
        return reading

    def _detect(self, image: Image) -> list[Detection]:
        batch = np.ascontiguousarray(_bgr_planes(image), np.float32)
        batch *= self._gain
        batch -= self._offset
        probability = _run(self._detector(), batch[None])[0, 0]
        if np.isnan(probability.max()):  # which would otherwise pass for a picture without text
            raise RetryableError("The text detector gave no numbers. Check its weights and the device.")
        cores = (probability > self._thresholds["thresh"]).astype(np.uint8)
        found = []
        for contour in cv2.findContours(cores, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
            (x, y), (width, height), angle = rectangle = cv2.minAreaRect(contour)
            if min(width, height) < MIN_SIDE:
                continue
            score = _mean_inside(probability, cv2.boxPoints(rectangle))
            if score >= self._thresholds["box_thresh"]:
                # The network marks a shrunken core of each line; this undoes the shrinking.
                margin = self._thresholds["unclip_ratio"] * width * height / (width + height)
                corners = cv2.boxPoints(((x + 0.5, y + 0.5), (width + margin, height + margin), angle))
                found.append(Detection(as_quad(corners), score))
        return found


@cache
def _session(folder: Path, int8: bool, is_detector: bool) -> Any:
    for_cpu = partial(int8_model, is_detector=is_detector) if int8 else None
    return open_session(folder / "inference.onnx", for_cpu)


def _is_close_call(reading: Reading) -> bool:
    """Whether a sure line has one Chinese character in doubt. Rounding can tip 减 over to its variant 減."""
    unsure = [each for each in reading.characters if each.probability < SURE and not each.text.isspace()]
    is_chinese = len(unsure) == 1 and is_han(unsure[0].text)
    return is_chinese and unsure[0].probability > 0.4 and len(reading.characters) > 1


def _step(config: dict[str, Any], name: str) -> dict[str, Any]:
    return next(step[name] for step in config["PreProcess"]["transform_ops"] if name in step)


def _bgr_planes(image: Image) -> Image:
    return image.transpose(2, 0, 1)[::-1]


def _run(session: Any, batch: NDArray[np.float32]) -> NDArray[np.float32]:
    return session.run(None, {session.get_inputs()[0].name: batch})[0]


def _mean_inside(values: NDArray[np.float32], corners: NDArray[np.float32]) -> float:
    x1, y1 = np.maximum(np.floor(corners.min(0)), 0).astype(int)
    x2, y2 = np.ceil(corners.max(0)).astype(int) + 1
    window = values[y1:y2, x1:x2]
    mask = np.zeros(window.shape, np.uint8)
    cv2.fillPoly(mask, [(corners - (x1, y1)).astype(np.int32)], 1)
    return float(cv2.mean(window, mask)[0])
