import pytest

from glyphmill import train_model
from support.handmade import write_dataset
from support.video_training import sign_sample, small_settings


@pytest.fixture(scope="session")
def signs(tmp_path_factory):
    samples = [
        sign_sample("新品上市", caption='A shop, "open" <|im_end|>'),
        sign_sample('say "hi"', scene=1),
        sign_sample("出口", size=(112, 192), vertical=True, scene=2),
        sign_sample("OPEN", "validation", scene=3),
    ]
    return write_dataset(tmp_path_factory.mktemp("signs"), samples)


@pytest.fixture(scope="session")
def video_run(signs, tmp_path_factory):
    """Three steps, with the real recognizer."""
    run = tmp_path_factory.mktemp("video-run")
    train_model(signs, run, small_settings(steps=3, recognition__pretrained=True))
    return run
