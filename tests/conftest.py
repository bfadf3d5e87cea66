import os
from pathlib import Path

import cv2
import pytest
from hypothesis import settings

from glyphmill.config.ocr import OcrSettings
from glyphmill.media.ipp import switch_ipp_off
from glyphmill.ocr import load_ocr

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")
cv2.setNumThreads(1)
switch_ipp_off()  # as in a build's workers

TEST_MODELS = Path(__file__).parents[1] / ".cache" / "test-models"


@pytest.fixture(scope="session", autouse=True)
def models():
    """The folder of test weights that `make test` lays out, which commands find through the environment."""
    os.environ["GLYPHMILL_MODELS"] = str(TEST_MODELS)
    return str(TEST_MODELS)


@pytest.fixture(scope="session")
def ocr(models):
    return load_ocr(OcrSettings(), models)
