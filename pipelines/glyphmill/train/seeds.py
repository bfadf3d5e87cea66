"""torch's random numbers, seeded by what they are for."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from glyphmill.seeds import seed_of


def generator_for(*purpose: int | str) -> torch.Generator:
    """On the CPU, so that every kind of device sees the same noise."""
    return torch.Generator().manual_seed(seed_of(*purpose))


@contextmanager
def seeded(*purpose: int | str) -> Iterator[None]:
    """Seed torch's own CPU generator for a while, as for a model's random weights."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed_of(*purpose))
        yield
