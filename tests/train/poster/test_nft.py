import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from glyphmill.train.poster.nft import old_share, optimality, policy_loss, trained_times

pytestmark = pytest.mark.xdist_group("poster-training")
GROUPS = st.lists(st.lists(st.floats(0, 2), min_size=2, max_size=5), min_size=1, max_size=4)


def latents(*values):
    return torch.tensor(values, dtype=torch.float64).view(1, 1, -1)


def test_the_loss_worked_by_hand():
    # x_t − t·v_old − x_0 = (0, −1), and t·β·(v − v_old) = (0.1, −0.2).
    # d⁺ = (−0.1, −0.8): ℓ = 0.325 / 0.45.  d⁻ = (0.1, −1.2): ℓ = 0.725 / 0.65.
    v, v_old = latents(3, -2).requires_grad_(), latents(1, 2)
    loss = policy_loss(
        v, v_old, latents(1.5, 2), latents(1, 2), torch.tensor([0.5]), torch.tensor([0.75]), 0.1
    )
    assert loss.item() == pytest.approx(50 * (0.75 * 0.325 / 0.45 + 0.25 * 0.725 / 0.65))
    # The divisors carry no gradient: ∂ℓ/∂v = ∓t·β·d / mean|d|.
    loss.backward()
    expected = 50 * 0.05 * (-0.75 * np.array([-0.1, -0.8]) / 0.45 + 0.25 * np.array([0.1, -1.2]) / 0.65)
    assert v.grad.ravel().tolist() == pytest.approx(expected)


def test_each_sample_has_its_own_divisor_and_a_perfect_one_costs_nothing():
    x_0, zeros = torch.tensor([0.0, 1, 3]).view(3, 1, 1), torch.zeros(3, 1, 1)
    loss = policy_loss(zeros, zeros, zeros, x_0, torch.ones(3), torch.ones(3), 0.1)
    assert loss.item() == pytest.approx(50 * (0 + 1 + 3) / 3)


def test_at_the_old_policy_a_rollout_with_r_of_a_half_pulls_nowhere():
    v_old, x_t, x_0 = torch.randn(3, 2, 4, 4, generator=torch.Generator().manual_seed(0))
    v = v_old.clone().requires_grad_()
    policy_loss(v, v_old, x_t, x_0, torch.full([2], 0.7), torch.tensor([0.5, 0.9]), 0.1).backward()
    assert v.grad[0].abs().max() < 1e-6 < 1e-2 < v.grad[1].abs().max()


def test_optimality_worked_by_hand():
    # The insertions 0, 2, 1, 1 have the std √½, and the replacements 0.1 and 0.3 have 0.1.
    r = optimality([0, 0.1, 1, 2, 0.3, 1], "axbaxb", "iriiri")
    insertion, replacement = 1 / (0.5**0.5 + 1e-4) / 10, 0.1 / (0.1 + 1e-4) / 10
    assert r == pytest.approx(
        [0.5 - insertion, 0.5 - replacement, 0.5, 0.5 + insertion, 0.5 + replacement, 0.5]
    )


def test_an_outlier_is_clipped():
    assert optimality([1] + [0] * 99, "a" * 100, "i" * 100)[0] == 1
    assert optimality([0] + [1] * 99, "a" * 100, "i" * 100)[0] == 0


@given(GROUPS, st.floats(0, 2), st.integers(2, 16))
def test_equal_rewards_give_a_half_and_order_is_kept(groups, equal, count):
    groups = [[equal] * count, *groups]
    keys = np.repeat([f"k{n}" for n in range(len(groups))], [len(each) for each in groups])
    rewards = np.concatenate(groups)
    r = optimality(rewards, keys, ["insertion"] * len(keys))
    assert (r[:count] == 0.5).all()
    assert ((r >= 0) & (r <= 1)).all()
    for key in set(keys):
        assert (np.diff(r[keys == key][rewards[keys == key].argsort()]) >= 0).all()


def test_the_old_policy_follows_at_once_and_then_ever_more_slowly():
    assert [old_share(step) for step in (1, 74, 75, 76, 175, 208, 209)] == pytest.approx(
        [0, 0, 0, 0.0075, 0.75, 0.9975, 0.999]
    )


def test_each_rollout_is_trained_at_different_times_of_its_own_schedule():
    schedule = torch.linspace(1, 0.02, 15)
    times = trained_times(schedule, 4, 60, torch.Generator().manual_seed(0))
    assert all(len(set(row)) == 4 for row in times.tolist())
    assert set(times.ravel().tolist()) == set(schedule.tolist())
