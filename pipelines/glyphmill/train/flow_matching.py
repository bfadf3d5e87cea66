"""Flow matching. Time runs from 0, the data, to 1, pure noise; the velocity is noise minus data."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import torch
from torch import Tensor


def shifted(t: Tensor, shift: float) -> Tensor:
    """Move times towards noise. A scheduler's exponential shift `mu` is `shift = exp(mu)`."""
    return shift * t / (1 + (shift - 1) * t)


def training_times(count: int, generator: torch.Generator, shift: float = 1.0) -> Tensor:
    """Logit-normal times, on the CPU."""
    return shifted(torch.randn(count, generator=generator).sigmoid(), shift)


def sampling_times(steps: int, shift: float = 1.0) -> Tensor:
    """The `steps + 1` times from 1 to 0."""
    return shifted(torch.linspace(1, 0, steps + 1), shift)


def noise_like(data: Tensor, generator: torch.Generator) -> Tensor:
    """In fp32, and the same on any device."""
    return torch.randn(data.shape, generator=generator).to(data.device)


def per_sample(t: Tensor, data: Tensor) -> Tensor:
    """One value for each sample, shaped to multiply `data`."""
    return t.to(data.device).reshape(-1, *[1] * (data.ndim - 1))


def noised(data: Tensor, noise: Tensor, t: Tensor) -> Tensor:
    """x_t."""
    t = per_sample(t, data)
    return (1 - t) * data + t * noise


def denoised(noisy: Tensor, velocity: Tensor, t: Tensor) -> Tensor:
    """The x_0 that this velocity leads to."""
    return noisy - per_sample(t, noisy) * velocity


def euler(
    velocity: Callable[[Tensor, Tensor], Tensor], noise: Tensor, times: Tensor | Sequence[float]
) -> Tensor:
    """Follow `velocity(x_t, t)` through falling `times`, in fp32. `t` has one value for each sample."""
    sample = noise.float()
    for now, then in pairwise(map(float, times)):
        t = torch.full((len(sample),), now, device=sample.device)
        sample = sample + (then - now) * velocity(sample, t).float()
    return sample
