"""How far reviewers have come, and what they found."""

from collections import Counter
from dataclasses import dataclass

from glyphmill.dataset.verdicts import Reviews
from glyphmill.report.flaw_rate import Filter, FlawRate, flaw_rate
from glyphmill.subsets import subset_names


@dataclass(frozen=True)
class ReviewStatus:
    reviewers: int
    samples: int
    decisions: Counter[tuple[str, str]]
    """Verdicts by subset and decision."""
    reasons: Counter[str]
    rates: dict[str, FlawRate]
    """By subset, and of `all`, in the last build that samples were drawn from at random."""
    is_current: bool
    """Whether that build has today's shards."""

    @property
    def changes(self) -> int:
        """Rejects and corrections, which a build applies."""
        return sum(count for (_, decision), count in self.decisions.items() if decision != "accept")


def review_status(reviews: Reviews) -> ReviewStatus:
    verdicts = reviews.verdicts
    build = next((each.build for each in reversed(verdicts) if each.draw.method == "random"), reviews.build)
    limits: dict[str, Filter] = {subset: {"subset": subset} for subset in subset_names()} | {"all": {}}
    return ReviewStatus(
        reviewers=len({each.reviewer for each in verdicts}),
        samples=len({each.content for each in verdicts}),
        decisions=Counter((each.subset, each.decision) for each in verdicts),
        reasons=Counter(each.reason for each in verdicts if each.reason),
        rates={name: flaw_rate(verdicts, build, within) for name, within in limits.items()},
        is_current=build == reviews.build,
    )
