import io
import json
import os
import shutil
import signal
import subprocess
import sys

import pytest
import torch
from rich.console import Console
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from glyphmill import RetryableError, UsageError, open_checkpoint
from glyphmill.train import saving
from glyphmill.train.loop import NotFinite
from support.ranks import python_path
from support.toy_training import RoundsToy, Toy, saved, toy_dataset, train_toy, weights


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return toy_dataset(tmp_path_factory.mktemp("data"))


def steps_kept(run):
    return sorted(int(folder.name[5:]) for folder in (run / "checkpoints").glob("step-????????"))


def test_it_learns_and_logs(data, tmp_path):
    outcome = train_toy(data, tmp_path, steps=60, validation__every=30, optimizer__warmup_steps=2)
    assert outcome.validations[60]["loss"] < 0.8 * outcome.validations[0]["loss"]
    assert outcome.validations[60]["time"] == outcome.validations[0]["time"]  # the noise is fixed
    log = EventAccumulator(str(tmp_path / "logs")).Reload()
    assert [event.step for event in log.Scalars("validation/loss")] == [0, 30, 60]
    assert [event.value for event in log.Scalars("train/learning_rate")[:3]] == pytest.approx(
        [0.005, 0.01, 0.01]
    )
    assert log.Scalars("train/loss")[-1].value == pytest.approx(outcome.losses[60]["loss"])
    assert (log.Images("grey")[-1].width, log.Images("grey")[-1].step) == (6, 60)


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        (Toy, {"dropout": 0.3, "optimizer__warmup_steps": 5}),
        (Toy, {"optimizer__name": "adamw", "precision": "bf16", "micro_batch_size": 2}),
        (RoundsToy, {"precision": "bf16"}),
    ],
)
def test_resuming_gives_the_bytes_of_an_unbroken_run(data, tmp_path, monkeypatch, kind, values):
    monkeypatch.setattr(saving, "FILE_BYTES", 200)  # several files, as a large model has
    train_toy(data, tmp_path / "whole", kind, steps=8, **values)
    train_toy(data, tmp_path / "parts", kind, steps=2, **values)
    train_toy(data, tmp_path / "parts", kind, steps=4, validation__every=0, loader_workers=1, **values)
    outcome = train_toy(data, tmp_path / "parts", kind, steps=8, gradient_checkpointing=True, **values)
    assert list(outcome.losses) == [5, 6, 7, 8]
    assert saved(tmp_path / "parts") == saved(tmp_path / "whole")
    assert "weights-00001.safetensors" in saved(tmp_path / "whole")
    assert {each.dtype for each in weights(tmp_path / "whole").values()} == {torch.float32}


def test_a_run_in_use_is_refused_and_one_killed_while_saving_resumes_exactly(data, tmp_path):
    run = tmp_path / "killed"
    code = "from support.toy_training import *; import sys; train_toy(*sys.argv[1:], fault='hang', "
    command = [sys.executable, "-c", code + "checkpoints__every=1, loader_workers=1)", data, run]
    environment = os.environ | {"PYTHONPATH": python_path()}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
        try:
            assert process.stdout.readline() == b"saving\n"
            with pytest.raises(RetryableError, match="Another run is training"):
                train_toy(data, run)
        finally:
            process.kill()
    assert list(run.glob(".glyphmill/**/weights-*"))
    assert steps_kept(run) == [1, 2]
    assert train_toy(data, run).first_step == 2  # at once, though the killed run's worker may linger
    train_toy(data, tmp_path / "whole")
    assert saved(run) == saved(tmp_path / "whole")
    assert not list(run.glob(".glyphmill/**/weights-*"))


def test_changed_settings_are_refused_by_name_unless_allowed(data, tmp_path):
    train_toy(data, tmp_path, steps=2)
    with pytest.raises(UsageError, match=r"seed was 0 and is now 1; optimizer.learning_rate was 0.01 and"):
        train_toy(data, tmp_path, seed=1, optimizer__learning_rate=0.5)
    assert not train_toy(data, tmp_path, steps=2).losses
    assert not train_toy(data, tmp_path, steps=1).losses
    assert list(train_toy(data, tmp_path, steps=3, seed=1, allow_changes=True).losses) == [3]
    assert list(train_toy(data, tmp_path, steps=4, optimizer__name="adamw", allow_changes=True).losses) == [4]
    with pytest.raises(UsageError, match="does not fit this model"):
        train_toy(data, tmp_path, RoundsToy, allow_changes=True)


def test_a_changed_dataset_is_refused_and_a_moved_one_is_not(data, tmp_path):
    run = tmp_path / "run"
    train_toy(data, run, steps=1)
    train_toy(shutil.copytree(data, tmp_path / "moved"), run, steps=2)
    grown = toy_dataset(tmp_path / "grown", train=(7, 1))
    with pytest.raises(UsageError, match=r"Since step 2 .* the training samples changed"):
        train_toy(grown, run)
    assert train_toy(grown, run, allow_changes=True).first_step == 2


@pytest.mark.parametrize(("fault", "words"), [("loss", "loss is nan"), ("gradient", "gradient's norm is")])
def test_a_value_that_is_not_finite_stops_and_keeps_the_last_good_checkpoint(data, tmp_path, fault, words):
    with pytest.raises(NotFinite, match=rf"{words}.* at step 3 \(samples s\d.*step-00000002"):
        train_toy(data, tmp_path, fault=fault, checkpoints__every=1, checkpoints__keep=1)
    assert steps_kept(tmp_path) == [2]
    assert all(each.isfinite().all() for each in weights(tmp_path).values())


def test_old_checkpoints_go_and_the_users_files_stay(data, tmp_path):
    train_toy(data, tmp_path, steps=2, checkpoints__every=1)
    first = tmp_path / "checkpoints/step-00000001"
    shutil.copytree(first, tmp_path / "checkpoints/step-00000001-best")
    (first / "notes.txt").write_text("mine")
    train_toy(data, tmp_path, steps=5, checkpoints__every=1, checkpoints__keep=2)
    assert steps_kept(tmp_path) == [1, 4, 5]
    assert [path.name for path in first.iterdir()] == ["notes.txt"]
    assert open_checkpoint(tmp_path / "checkpoints/step-00000001-best").step == 1
    assert open_checkpoint(tmp_path).step == open_checkpoint(tmp_path / "checkpoints").step == 5


def test_a_full_disk_keeps_the_earlier_checkpoint(data, tmp_path, monkeypatch):
    train_toy(data, tmp_path, steps=1, checkpoints__keep=1)
    monkeypatch.setattr(saving, "_start", lambda draft: None)  # so that there is nowhere to write
    with pytest.raises(RetryableError, match="Earlier checkpoints are kept"):
        train_toy(data, tmp_path, steps=2, checkpoints__keep=1)
    assert steps_kept(tmp_path) == [1]


def test_damaged_and_newer_checkpoints_are_refused(data, tmp_path):
    folder = train_toy(data, tmp_path, steps=1).checkpoint
    file = folder / "weights-00000.safetensors"
    assert file.stat().st_mode == (folder / "checkpoint.json").stat().st_mode
    for damaged in file.read_bytes()[:-4] + bytes(4), file.read_bytes()[:-4]:
        file.write_bytes(damaged)
        with pytest.raises(UsageError, match=r"is damaged \(weights-00000"):
            train_toy(data, tmp_path)
    record = json.loads((folder / "checkpoint.json").read_text())
    (folder / "checkpoint.json").write_text(json.dumps(record | {"files": {"../../mine.txt": ""}}))
    with pytest.raises(UsageError, match="is damaged"):
        open_checkpoint(tmp_path)
    (folder / "checkpoint.json").write_text(json.dumps(record | {"format_version": 2}))
    with pytest.raises(UsageError, match="format version 2"):
        open_checkpoint(tmp_path)


def test_only_the_train_split_must_have_samples(tmp_path):
    console = Console(file=io.StringIO())
    outcome = train_toy(toy_dataset(tmp_path / "a", validation=()), tmp_path / "run", console=console)
    assert outcome.step == 6
    assert "no validation loss" in console.file.getvalue()
    with pytest.raises(UsageError, match="no replacement samples in its train split"):
        train_toy(toy_dataset(tmp_path / "b", train=()), tmp_path / "other")


def test_a_dead_loader_process_is_explained(data, tmp_path):
    class Dying(Toy):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            self.training.prepare = lambda draw: os.kill(os.getpid(), signal.SIGKILL)

    with pytest.raises(RetryableError, match="fewer --workers"):
        train_toy(data, tmp_path, Dying, loader_workers=1)


def test_wrong_usage_is_named(data, tmp_path):
    with pytest.raises(UsageError, match="--set batch_size=6"):
        train_toy(data, tmp_path, micro_batch_size=3)
    with pytest.raises(UsageError, match="folder of its own"):
        train_toy(data, data)
    with pytest.raises(UsageError, match="not a URL"):
        train_toy(data, "memory://run")
    with pytest.raises(UsageError, match=r"Did you mean 'optimizer\.learning_rate'"):
        train_toy(data, tmp_path, learning_rate=1)
    with pytest.raises(UsageError, match="no checkpoint in"):
        open_checkpoint(tmp_path)


def test_a_terminal_shows_progress(data, tmp_path):
    console = Console(file=io.StringIO(), force_terminal=True, width=100)
    train_toy(data, tmp_path, console=console)
    assert "6/6" in console.file.getvalue()
