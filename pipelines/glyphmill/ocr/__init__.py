"""Finding and reading text with PaddleOCR's models."""

from functools import cache

from glyphmill.config.ocr import OcrSettings
from glyphmill.ocr.engine import Detection, Ocr, ocr_models
from glyphmill.ocr.onnx_engine import OnnxOcr
from glyphmill.ocr.paddle_engine import PaddleOcr
from glyphmill.ocr.readings import Reading
from glyphmill.storage.cache import models_folder

__all__ = ["Detection", "Ocr", "Reading", "load_ocr", "ocr_models"]


@cache
def load_ocr(settings: OcrSettings, models: str | None = None) -> Ocr:
    """The engine, loaded once in each process, with weights from `models`, GLYPHMILL_MODELS or the hub."""
    detector, recognizer = (model.locate(models_folder(models)) for model in ocr_models(settings))
    if settings.engine == "paddleocr":
        return PaddleOcr(detector, recognizer)
    is_proven = settings.precision == "auto" and settings.model == "PP-OCRv6_small"
    return OnnxOcr(detector, recognizer, int8=is_proven or settings.precision == "int8")
