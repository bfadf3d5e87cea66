import pytest

from glyphmill.config.ocr import OcrSettings
from glyphmill.ocr import load_ocr


@pytest.fixture(scope="session")
def ocr(models):
    """At the precision that scores are measured in."""
    return load_ocr(OcrSettings(precision="float32"), models)
