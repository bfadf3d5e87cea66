import pytest

from support.handmade import write_dataset
from support.poster_training import SftTask, insertion, replacement, train


@pytest.fixture(scope="session")
def pairs(tmp_path_factory):
    """Two shapes. `many`, `more`, `dense` and `denser` are candidates for RL; the recognizer lacks 凓."""
    samples = [
        insertion("few", "新品上市"),
        insertion("many", "新品", "包邮", "八折", "正品"),
        insertion("more", "新品", "包邮", "八折", "正品", "直降", size=(200, 200)),
        replacement("plain", "镝"),
        replacement("dense", "鑫"),
        replacement("denser", "麟"),
        replacement("unknown", "凓"),
        replacement("unseen", "麟", split="validation"),
        insertion("held-out", "新品", "包邮", "八折", "正品", split="test"),
    ]
    return write_dataset(tmp_path_factory.mktemp("poster-pairs"), samples)


@pytest.fixture(scope="session")
def sft(pairs, tmp_path_factory):
    run = tmp_path_factory.mktemp("poster-sft")
    train(SftTask, pairs, run, steps=2, validation__every=2)
    return run
