"""How common flawed samples are, as far as random draws tell."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist

from glyphmill.records.verdicts import Verdict

Filter = Mapping[str, str]
Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class FlawRate:
    flawed: int
    checked: int

    @property
    def rate(self) -> float | None:
        return self.flawed / self.checked if self.checked else None

    @property
    def interval(self) -> tuple[float, float] | None:
        """Wilson's 95% interval, which still has a width when no flaw was found."""
        if not self.checked:
            return None
        centre = self.flawed + Z**2 / 2
        reach = Z * math.sqrt(self.flawed * (1 - self.flawed / self.checked) + Z**2 / 4)
        total = self.checked + Z**2
        return max((centre - reach) / total, 0), min((centre + reach) / total, 1)

    def __str__(self) -> str:
        if not self.interval:
            return "not known yet"
        return "{:.1%} (95% interval {:.1%} to {:.1%})".format(self.flawed / self.checked, *self.interval)


def is_fair_draw(verdict: Verdict, build: str, limits: Filter) -> bool:
    """Whether every sample of this build within `limits` had the same chance to be the verdict's.

    A draw from one font says nothing of the whole dataset, and nor does a draw from an earlier build:
    its flawed samples have since been dropped or mended, and its good ones kept.
    """
    draw = verdict.draw
    is_random = (draw.method, verdict.build) == ("random", build)
    return is_random and draw.filter.items() <= limits.items() and _is_within(verdict, limits)


def flaw_rate(verdicts: Sequence[Verdict], build: str, limits: Filter) -> FlawRate:
    """Each sample counts once, and is flawed if anyone rejected or corrected it."""
    drawn = {each.key for each in verdicts if is_fair_draw(each, build, limits)}
    flawed = {each.key for each in verdicts if each.build == build and each.decision != "accept"}
    return FlawRate(len(drawn & flawed), len(drawn))


def _is_within(verdict: Verdict, limits: Filter) -> bool:
    """`source` is any part of a path, in any case."""
    return all(
        value.lower() in verdict.source.lower() if name == "source" else getattr(verdict, name) == value
        for name, value in limits.items()
    )
