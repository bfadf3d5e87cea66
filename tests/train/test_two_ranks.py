"""One launch of two CPU ranks runs `main`, and the tests look at what it left."""

import json
import shutil
import sys
from collections import Counter
from pathlib import Path

import pytest
import torch

from glyphmill import GlyphmillError, VideoEditor, open_checkpoint, train_model
from support.benchmarks import write_benchmark
from support.handmade import write_dataset
from support.ranks import launch_ranks
from support.toy_training import RoundsToy, Toy, saved, seen, toy_dataset, train_toy, weights
from support.video_training import sign_sample, small_settings

pytestmark = pytest.mark.xdist_group("two-ranks")
SHARDS = {"one-shard": (7,), "uneven-shards": (1, 11, 2)}
BOTH = pytest.mark.parametrize("parallelism", ["ddp", "fsdp"])
CLIPPED = {"optimizer__max_gradient_norm": 0.5, "gradient_checkpointing": True, "validation__batches": 3}


def train_video(root, out, **values):
    # Half the samples have no glyph tokens, so the ranks' projectors do unequal work.
    values |= {"text_dropout": 0.5, "gradient_checkpointing": True, "validation__every": 0}
    settings = small_settings(steps=2, **values)
    outcome = train_model(root / "clips", out, settings)
    if outcome.is_main:
        (out / "losses.json").write_text(json.dumps([each["loss"] for each in outcome.losses.values()]))


def main(root):
    results = {}

    def train(name, data="one-shard", kind=Toy, **values):
        try:
            results[name] = train_toy(root / data, root / "runs" / name, kind, **values).validations
        except GlyphmillError as error:
            results[name] = str(error)

    for data in SHARDS:
        train(data, data, steps=7, loader_workers=2)
    for each in "ddp", "fsdp":
        train(each, parallelism=each, **CLIPPED)
        train(f"{each}-rounds", kind=RoundsToy, parallelism=each, precision="bf16")
        for steps in 4, 6:
            train(f"{each}-resumed", steps=steps, parallelism=each, **CLIPPED)
            train(f"{each}-rounds-resumed", kind=RoundsToy, steps=steps, parallelism=each, precision="bf16")
        for fault in "loss", "gradient":
            train(f"{each}-{fault}", parallelism=each, fault=fault, checkpoints__every=2)
        train_video(root, root / f"runs/{each}-video", parallelism=each)
    train("odd-batch", batch_size=3)
    editor = VideoEditor(root / "runs/ddp-video", steps=1, guidance=1)
    editor.edit_benchmark(root / "bench", root / "edited")
    (root / f"{torch.distributed.get_rank()}.json").write_text(json.dumps(results))
    torch.distributed.destroy_process_group()


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("ranks")
    for name, sizes in SHARDS.items():
        toy_dataset(root / name, train=sizes)
    clips = [sign_sample("新品"), sign_sample("出口", size=(112, 192), vertical=True)]
    write_dataset(root / "clips", clips)
    line = clips[0].labels.trajectories[0]
    place = {"frames": line.frames, "quads": line.quads}
    cases = [
        {"id": text, "task": "video_replacement", "source": "a.mp4", "edits": [{"text": text, **place}]}
        for text in ("OPEN", "EXIT")
    ]
    write_benchmark(root / "bench", cases, {"a.mp4": clips[0].files["mp4"]})
    for status, output in launch_ranks(__file__, root):
        assert status == 0, output
    return root


def result(root, name, rank=0):
    return json.loads((root / f"{rank}.json").read_text())[name]


@pytest.mark.parametrize("data", SHARDS)
def test_ranks_take_equal_steps_and_workers_multiply_no_sample(root, data):
    first, second = (seen(root / "runs" / data, rank) for rank in (0, 1))
    assert [len(step) for step in first] == [len(step) for step in second] == [2] * 7
    drawn, count = Counter(key for step in first + second for key in step), sum(SHARDS[data])
    assert drawn == {f"s{number}": 28 // count for number in range(count)}


@BOTH
def test_two_ranks_with_muon_and_clipping_learn_what_one_does(root, tmp_path, parallelism):
    alone = train_toy(root / "one-shard", tmp_path, **CLIPPED)
    torch.testing.assert_close(weights(root / "runs" / parallelism), weights(tmp_path), atol=2e-5, rtol=0)
    assert result(root, parallelism)["6"] == pytest.approx(alone.validations[6], rel=1e-4)


@BOTH
@pytest.mark.parametrize("kind", ["", "-rounds"])
def test_resuming_is_exact(root, parallelism, kind):
    assert saved(root / f"runs/{parallelism}{kind}-resumed") == saved(root / f"runs/{parallelism}{kind}")


def test_sharded_adapters_learn_what_whole_ones_do(root):
    sharded = weights(root / "runs/fsdp-rounds")
    assert sharded["out.lora_B.old.weight"].abs().max() > 0.001
    torch.testing.assert_close(sharded, weights(root / "runs/ddp-rounds"), atol=1e-3, rtol=0)


def test_a_sharded_run_resumes_on_one_device(root, tmp_path):
    run = shutil.copytree(root / "runs/fsdp", tmp_path / "run")
    train_toy(root / "one-shard", run, steps=8, **CLIPPED)
    train_toy(root / "one-shard", tmp_path / "alone", steps=8, **CLIPPED)
    torch.testing.assert_close(weights(run), weights(tmp_path / "alone"), atol=2e-5, rtol=0)


@BOTH
@pytest.mark.parametrize("fault", ["loss", "gradient"])
def test_one_ranks_fault_stops_both(root, parallelism, fault):
    name = f"{parallelism}-{fault}"
    assert result(root, name) == result(root, name, rank=1)
    assert "at step 3" in result(root, name)
    assert open_checkpoint(root / "runs" / name).step == 2


def test_the_video_trainer_learns_on_two_ranks_as_on_one(root, tmp_path):
    train_video(root, tmp_path)
    alone = json.loads((tmp_path / "losses.json").read_text())
    for each in "ddp", "fsdp":
        shared = json.loads((root / f"runs/{each}-video/losses.json").read_text())
        assert shared == pytest.approx(alone, rel=1e-3)


def test_ranks_edit_a_benchmark_without_a_scratch_folder_in_common(root):
    assert {path.name for path in root.glob("edited/*.mp4")} == {"OPEN.mp4", "EXIT.mp4"}


def test_a_batch_that_the_ranks_cannot_share_is_refused(root):
    assert "number of devices (2)" in result(root, "odd-batch")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
