import subprocess
import sys

import pytest

from glyphmill import UsageError, training_settings
from glyphmill.cli import main
from glyphmill.cli.training import SHARED_FLAGS, TRAINERS
from glyphmill.train.recipes import RECIPES
from support.toy_training import toy_dataset

WITHOUT_TORCH = """
import sys
sys.modules["torch"] = None
from glyphmill.cli import main
raise SystemExit(main(["train", sys.argv[1], "--data", "data", "--out", "run"]))
"""


@pytest.mark.parametrize("trainer", RECIPES)
def test_every_flag_names_a_setting_in_both_presets(trainer):
    flags = SHARED_FLAGS | TRAINERS[trainer][1]
    for preset in "tiny", "paper":
        settings = training_settings(trainer, preset=preset)
        assert {setting for setting, _, _ in flags.values()} <= set(settings.dotted())
        assert (settings.base_model is None) == (preset == "tiny")


def test_values_come_before_the_file_and_the_file_before_the_preset(tmp_path):
    file = tmp_path / "run.yaml"
    file.write_text("preset: tiny\nsteps: 7\noptimizer:\n  learning_rate: 3e-5\n  warmup_steps: 2\n")
    settings = training_settings("video", {"steps": "9"}, file)
    assert (settings.steps, settings.optimizer.learning_rate, settings.precision) == (9, 3e-5, "fp32")
    assert settings.optimizer.name == "muon"
    with pytest.raises(UsageError, match="steps: Input should be greater than 0"):
        training_settings("video", {"steps": 0})


@pytest.mark.parametrize("trainer", RECIPES)
def test_a_missing_extra_is_named(trainer, tmp_path):
    command = [sys.executable, "-c", WITHOUT_TORCH, trainer]
    result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert (result.returncode, "'.[train]'" in result.stderr) == (2, True), result.stderr


def test_an_empty_split_is_said_before_any_model_is_fetched(tmp_path, capsys):
    data = toy_dataset(tmp_path / "data")
    flags = "--base-model", str(tmp_path)
    assert main(["train", "video", "--data", str(data), "--out", str(tmp_path / "run"), *flags]) == 2
    assert "has no video samples in its train split" in capsys.readouterr().err


@pytest.mark.parametrize(("gib", "message"), [(0, "no GPU"), (8, "only 8 GiB")])
def test_a_laptop_is_told_of_the_tiny_preset_before_any_download(gib, message, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("glyphmill.train.memory.gpu_memory", lambda device: gib << 30)
    data = toy_dataset(tmp_path / "data")
    assert main(["train", "poster-sft", "--data", str(data), "--out", str(tmp_path / "run")]) == 2
    said = capsys.readouterr().err
    assert message in said and "--preset tiny" in said


def test_accelerates_own_sharding_is_refused(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("ACCELERATE_USE_FSDP", "true")
    data = toy_dataset(tmp_path / "data")
    assert main(["train", "video", "--data", str(data), "--out", str(tmp_path / "run")]) == 2
    assert "--set parallelism=fsdp" in capsys.readouterr().err
