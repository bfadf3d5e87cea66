"""Quick forms of the experiments in benchmarks/poster_learning.py."""

import numpy as np
import pytest

from support.poster_training import LessRed, Redder, insertion, one_update, overfit, replacement, reward_gain

pytestmark = pytest.mark.xdist_group("poster-training")


@pytest.mark.parametrize(("kind", "sign"), [(Redder, 1), (LessRed, -1)])
def test_rl_follows_a_simple_reward(tmp_path, kind, sign):
    assert sign * reward_gain(tmp_path, 0, kind, steps=8, draws=16)["gain"] > 0.5


@pytest.mark.parametrize(
    "sample", [insertion("i", "新品上市"), replacement("r", "麟")], ids=lambda each: each.subset
)
def test_the_ocr_ranks_the_true_target_first_and_one_update_moves_towards_it(tmp_path, sample):
    rewards, moved = one_update(tmp_path, sample, seed=0)
    assert rewards[0] > max(rewards[1:])
    assert moved.mean() > 0


def test_sft_overfits_two_pairs(tmp_path):
    losses, before, after = overfit(tmp_path, steps=120, count=2, side=32)
    assert np.mean(losses[-10:]) < np.mean(losses[:5]) / 3
    assert (after.diagonal() < before.diagonal() / 5).all()
    assert after.argmin(1).tolist() == [0, 1]  # each source and prompt leads to its own target
