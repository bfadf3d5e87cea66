import pytest

from support.insertion import make


@pytest.fixture(scope="module")
def pair(ocr):
    return make(ocr)[0]
