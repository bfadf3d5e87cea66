import io
import json
import shutil
import sys
import threading
from pathlib import Path

import pytest
import torch
from rich.console import Console
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from glyphmill import GlyphmillError, PosterEditor, RetryableError, UsageError, open_checkpoint
from glyphmill.train.poster import rl
from glyphmill.train.poster.pairs import fit_pair
from glyphmill.train.poster.rewards import OcrReward
from glyphmill.train.poster.rl import RlTask
from glyphmill.train.poster.settings import RewardSettings
from support.poster_training import Redder, Redness, SftTask, insertion, replacement, train
from support.ranks import launch_ranks
from support.toy_training import saved, weights

pytestmark = pytest.mark.xdist_group("poster-training")
QUICK = {
    "resolution": 32, "batch_size": 2, "micro_batch_size": 2, "rollouts__group_size": 4, "rollouts__steps": 2,
    "rollouts__trained_steps": 1,
}  # fmt: skip


def logs(run):
    return EventAccumulator(str(run / "logs")).Reload()


def adapter(run, name):
    return torch.cat([each.ravel() for key, each in sorted(weights(run).items()) if f"B.{name}." in key])


def test_resume_is_exact_inside_a_round_and_with_an_old_policy_that_lags(pairs, sft, tmp_path, monkeypatch):
    monkeypatch.setattr(rl, "old_share", lambda step: 0.5)  # as it is after some 140 steps
    options = QUICK | {"init": str(shutil.copytree(sft, tmp_path / "sft"))}
    train(Redder, pairs, tmp_path / "whole", steps=4, **options)
    train(Redder, pairs, tmp_path / "parts", steps=2, **options)
    new, old = (adapter(tmp_path / "parts", name) for name in ("default", "old"))
    assert new.any()
    assert torch.equal(old, new / 2)

    shutil.rmtree(tmp_path / "sft")
    train(Redder, pairs, tmp_path / "parts", steps=3, **options | {"init": f"{options['init']}/"})
    assert torch.equal(adapter(tmp_path / "parts", "old"), old)
    # Even a user who leaves --init out now does not lose its weights.
    train(Redder, pairs, tmp_path / "parts", steps=4, allow_changes=True, **QUICK)
    assert saved(tmp_path / "parts") == saved(tmp_path / "whole")
    assert torch.equal(weights(tmp_path / "parts")["proj_out.weight"], weights(sft)["proj_out.weight"])


def test_sft_resumes_exactly(pairs, sft, tmp_path):
    for steps in 1, 2:
        train(SftTask, pairs, tmp_path, steps=steps)
    assert saved(tmp_path) == saved(sft)


def test_rl_starts_from_what_an_sft_adapter_draws(pairs, tmp_path):
    train(SftTask, pairs, tmp_path / "sft", steps=2, lora__rank=2, optimizer__learning_rate=0.1)
    assert all(".lora_" in name for name in weights(tmp_path / "sft"))
    init = str(tmp_path / "sft")
    train(Redder, pairs, tmp_path / "rl", steps=1, init=init, optimizer__learning_rate=1e-12, **QUICK)
    train(Redder, pairs, tmp_path / "base", steps=1, optimizer__learning_rate=1e-12, **QUICK)
    request, drawn = fit_pair(insertion("i", "新品"), 0, 32, 64).request, {}
    for name in "sft", "rl", "base":
        model = PosterEditor(tmp_path / name).model
        drawn[name] = model.sample(model.condition(request), [torch.Generator()], 2)
    assert (drawn["rl"] - drawn["sft"]).abs().max() < 1e-4 < 1e-2 < (drawn["rl"] - drawn["base"]).abs().max()


def test_the_real_rewards_are_logged_by_part_and_what_is_left_out_is_counted(pairs, tmp_path):
    (tmp_path / "keys").write_text("few\nplain\nunknown\nheld-out\ngone")
    console = Console(file=io.StringIO())
    options = QUICK | {"batch_size": 4, "rollouts__group_size": 2, "validation__every": 1}
    train(RlTask, pairs, tmp_path, console, steps=1, samples=str(tmp_path / "keys"), **options)
    said, logged = console.file.getvalue(), logs(tmp_path)
    assert "Left out 2 of 5 listed keys" in said
    assert "Left out 1 of 3 training pairs: the recognizer lacks their characters (凓)" in said
    assert logged.Scalars("data/unknown_character")[0].value == 1
    assert set(logged.Tags()["scalars"]) >= {
        *(
            f"insertion/{part}"
            for part in ("reward", "span", "similarity", "stray", "gate_open", "tied_groups")
        ),
        *(f"replacement/{part}" for part in ("reward", "posterior", "read", "std_in_group")),
        "validation_replacement/reward",
    }
    assert logged.Tags()["images"] == ["groups/00", "groups/01"]  # both prompts of a key are one group


def test_each_task_gets_its_own_reward_and_the_ablations_change_it(models):
    def reward(pair, edited, **settings):
        return OcrReward(RewardSettings(**settings), models)(pair, edited)["reward"]

    pair = fit_pair(insertion("i", "新品上市", "全场八折"), 0, 256, 64)
    half = pair.target.copy()
    half[150:] = pair.request.source[150:]
    assert reward(pair, pair.target) == pytest.approx(2, abs=0.01)
    assert reward(pair, pair.target, ssim="off") == 1
    assert reward(pair, half) == 0.25
    assert reward(pair, half, ssim="always") == pytest.approx(1.25, abs=0.01)
    pair = fit_pair(replacement("r", "麟"), 0, 256, 64)
    assert 0.5 < reward(pair, pair.target) < 1 == reward(pair, pair.target, glyph="binary")
    assert reward(pair, pair.request.source, glyph="binary") == 0 < reward(pair, pair.request.source) < 0.1


def test_rewards_are_computed_while_the_next_rollouts_run(pairs, tmp_path):
    started, order = threading.Semaphore(0), []

    class Slow(Redness):
        def __call__(self, pair, edited):
            if not order:  # the first reward ends only when a later micro-batch has begun
                order.append(started.acquire(timeout=30) and started.acquire(timeout=30))
            return super().__call__(pair, edited)

    class Watched(RlTask):
        def make_reward(self):
            return Slow()

        def batches(self, step):
            sample = self.editor.sample
            self.editor.sample = lambda *arguments: started.release() or sample(*arguments)
            return super().batches(step)

    train(Watched, pairs, tmp_path, steps=1, **QUICK)
    assert order == [True]


class Failing(RlTask):
    """On the last rank only."""

    def make_reward(self):
        reward = super().make_reward()
        if self.ranks.rank == self.ranks.count - 1:
            reward._ocr = BrokenOcr(reward._ocr.alphabet)
        return reward


class BrokenOcr:
    def __init__(self, alphabet):
        self.alphabet = alphabet

    def detect(self, *arguments):
        raise RuntimeError("out of memory")

    recognize = detect


def test_a_failure_of_the_ocr_stops_the_run_before_any_update(pairs, tmp_path):
    with pytest.raises(RetryableError, match=r"Could not reward a rollout of .*out of memory"):
        train(Failing, pairs, tmp_path, steps=1, **QUICK)
    assert not (tmp_path / "checkpoints").exists()


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"rewards__product_masks": "required"}, "--set insertion.product_masks=true --overwrite"),
        ({"batch_size": 3}, "Make batch_size a multiple of 2"),
        ({"micro_batch_size": 3}, "multiple of micro_batch_size"),
        ({"lora__rank": None}, "needs a lora.rank"),
        ({"base_model": str(Path(__file__).parent)}, "Pass --preset tiny"),
        ({"samples": __file__}, "None of the 7"),
    ],
)
def test_refusals(pairs, sft, tmp_path, values, message):
    with pytest.raises(UsageError, match=message):
        train(RlTask, pairs, tmp_path, init=str(sft), **values)


# One prompt has three micro-batches, so a group is split unevenly over two ranks.
SPLIT = QUICK | {"steps": 2, "rollouts__group_size": 6, "rollouts__updates": 1, "rollouts__trained_steps": 2}
LINEAR = {"optimizer__learning_rate": 1e-3, "validation__every": 2}


def on_two_ranks(pairs, root):
    for parallelism in "ddp", "fsdp":
        train(Redder, pairs, root / parallelism, parallelism=parallelism, **SPLIT, **LINEAR)
    train(SftTask, pairs, root / "sft", parallelism="fsdp", steps=2, validation__every=2)
    try:
        train(Failing, pairs, root / "failing", **SPLIT)
    except GlyphmillError as error:
        print(json.dumps(str(error)))
    torch.distributed.destroy_process_group()


def test_two_ranks_learn_what_one_does_and_fail_together(pairs, sft, tmp_path):
    for status, output in launch_ranks(__file__, pairs, tmp_path):
        assert status == 0, output
        assert "Could not reward a rollout" in output
    train(Redder, pairs, tmp_path / "one", **SPLIT, **LINEAR)
    for one, two in (
        (tmp_path / "one", tmp_path / "ddp"),
        (tmp_path / "one", tmp_path / "fsdp"),
        (sft, tmp_path / "sft"),
    ):
        assert logs(one).Tags()["images"] == logs(two).Tags()["images"] != []
        for tag in logs(one).Tags()["scalars"]:
            if not tag.startswith("time/"):
                expected, found = ([event.value for event in logs(run).Scalars(tag)] for run in (one, two))
                assert found == pytest.approx(expected, rel=2e-3, abs=1e-7), tag
        assert open_checkpoint(two).step == 2


if __name__ == "__main__":
    on_two_ranks(*map(Path, sys.argv[1:]))
