"""A round of RL: groups of rollouts, made on all ranks, then rewarded and compared as one whole."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass

import numpy as np
import torch

from glyphmill.geometry import Image
from glyphmill.train.poster.model import Editor, PosterCondition
from glyphmill.train.poster.nft import optimality
from glyphmill.train.poster.pairs import Pair
from glyphmill.train.poster.pictures import log_view, side_by_side
from glyphmill.train.poster.rewards import RewardPool, Score, ScoredRollout, mean_parts
from glyphmill.train.ranks import Ranks


@dataclass(frozen=True)
class Rollouts:
    """Those of one prompt that pass through the model together. Their rewards may still be under way."""

    pair: Pair
    condition: PosterCondition
    latents: torch.Tensor
    pending: list[Future[ScoredRollout]]

    @property
    def judged(self) -> list[ScoredRollout]:
        return [each.result() for each in self.pending]


def roll_out(
    editor: Editor,
    judge: RewardPool,
    pair: Pair,
    condition: PosterCondition,
    generators: Sequence[torch.Generator],
    steps: int,
) -> Rollouts:
    latents = editor.sample(condition, generators, steps)
    pending = [judge.submit(pair, picture) for picture in editor.decode(latents, condition.size)]
    return Rollouts(pair, condition, latents, pending)


class RolloutRound:
    """From each rank's rollouts, all of which must make it together. They wait here for the rewards.

    Rank k of n must hold parts k, k + n and so on of the round, and each rank equally many.
    """

    def __init__(self, own: Sequence[Rollouts], ranks: Ranks) -> None:
        self.own, self._ranks = own, ranks
        by_rank = ranks.together(lambda: [[each.score for each in part.judged] for part in own])
        # In the round's own order, so that even the rounding is the same on any number of ranks.
        self.scores: list[Score] = [
            score for parts in zip(*by_rank, strict=True) for p in parts for score in p
        ]
        rewards, keys, tasks = zip(*((each.reward, each.key, each.task) for each in self.scores), strict=True)
        self._r = optimality(rewards, keys, tasks)
        self.r = torch.from_numpy(self._r).float().view(len(own), ranks.count, -1)[:, ranks.rank]
        """For each of this rank's parts, the optimality of each rollout."""

    def figures(self) -> dict[str, float]:
        figures = mean_parts(self.scores)
        for task in {score.task for score in self.scores}:
            groups = defaultdict(list)
            for score in self.scores:
                if score.task == task:
                    groups[score.key].append(score.reward)
            figures[f"{task}/std_in_group"] = float(np.mean([np.std(each) for each in groups.values()]))
            figures[f"{task}/tied_groups"] = float(np.mean([np.ptp(each) == 0 for each in groups.values()]))
        return figures

    def pictures(self) -> dict[str, Image]:
        """Each group's target, best and worst. All ranks must ask."""
        pairs = {part.pair.key: part.pair for part in self.own}
        own = _extremes([each for part in self.own for each in part.judged])
        sent = [(log_view(pairs[key], pairs[key].target), ends) for key, ends in own.items()]
        gathered = self._ranks.gather(sent)
        targets = {best.score.key: target for target, (best, _) in gathered}
        return {
            f"groups/{number:02d}": side_by_side(
                {
                    key: targets[key],
                    f"best {best.score.reward:.3g}": best.log_view,
                    f"worst {worst.score.reward:.3g}": worst.log_view,
                }
            )
            for number, (key, (best, worst)) in enumerate(
                _extremes([each for _, ends in gathered for each in ends]).items()
            )
        }


def _extremes(judged: Sequence[ScoredRollout]) -> dict[str, tuple[ScoredRollout, ScoredRollout]]:
    groups = defaultdict(list)
    for each in sorted(judged, key=lambda each: (each.score.key, each.score.reward)):
        groups[each.score.key].append(each)
    return {key: (group[-1], group[0]) for key, group in groups.items()}
