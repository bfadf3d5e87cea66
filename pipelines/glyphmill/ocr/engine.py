"""What every OCR engine offers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import yaml

from glyphmill.config.ocr import OcrSettings
from glyphmill.geometry import Image, Quad, quad_size, rectify, upright_order
from glyphmill.ocr.readings import Alphabet, Reading
from glyphmill.storage.models import Model

FILES = ("inference.onnx", "inference.yml")
STRIDE = 32  # the detector's input sides are multiples of this
LINE_HEIGHT = 48  # of the recognizer's input
MAX_LINE_WIDTH = 3200  # as in PaddleOCR; a longer line is squeezed, which bounds the posterior at 30 MB


@dataclass(frozen=True)
class Detection:
    quad: Quad
    """Clockwise from the top left of the picture's own orientation; the text's is not known yet."""
    score: float


class Ocr(ABC):
    """A text detector and recognizer. Images are RGB."""

    alphabet: Alphabet

    def detect(self, image: Image, scale: float = 1.0) -> list[Detection]:
        """Text lines in `image`, looked for at `scale` times its size, from top to bottom."""
        height, width = image.shape[:2]
        size = [max(round(side * scale / STRIDE), 1) * STRIDE for side in (width, height)]
        resized = cv2.resize(image, size, interpolation=cv2.INTER_AREA if scale < 0.7 else cv2.INTER_LINEAR)
        to_image = np.array([width / size[0], height / size[1]], np.float32)
        found = [Detection(upright_order(each.quad * to_image), each.score) for each in self._detect(resized)]
        return sorted(found, key=lambda each: tuple(each.quad[0, ::-1]))

    def read(self, image: Image, quad: Quad, vertical: bool = False) -> Reading:
        """The line in `quad`. Positions run along the top edge, or down the left edge if `vertical`."""
        if vertical:
            quad = quad[[1, 2, 3, 0]]
        return self.recognize(rectify(image, quad, line_size(quad)))

    @abstractmethod
    def recognize(self, line: Image) -> Reading:
        """A picture of one line that runs from left to right."""

    @abstractmethod
    def _detect(self, image: Image) -> list[Detection]:
        """Text lines in an image whose sides are multiples of STRIDE, their corners in any order."""


def line_size(quad: Quad) -> tuple[int, int]:
    """The width and height at which the recognizer is shown `quad`."""
    width, height = quad_size(quad)
    return min(max(round(LINE_HEIGHT * width / max(height, 1)), 8), MAX_LINE_WIDTH), LINE_HEIGHT


def ocr_models(settings: OcrSettings) -> tuple[Model, Model]:
    """The detector and the recognizer."""
    repo = f"PaddlePaddle/{settings.model}"
    return Model(f"{repo}_det_onnx", FILES), Model(f"{repo}_rec_onnx", FILES)


def model_config(folder: Path) -> dict[str, Any]:
    return yaml.load((folder / "inference.yml").read_bytes(), yaml.CSafeLoader)


@cache
def load_alphabet(recognizer: Path) -> Alphabet:
    # The base loader takes each character as it stands, in half the time.
    config = yaml.load((recognizer / "inference.yml").read_bytes(), yaml.CBaseLoader)
    return Alphabet(config["PostProcess"]["character_dict"])
