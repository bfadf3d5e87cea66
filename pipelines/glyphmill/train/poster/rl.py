"""Reinforcement learning by DiffusionNFT."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import torch

from glyphmill.errors import UsageError
from glyphmill.train.checkpoints import Checkpoint, open_checkpoint
from glyphmill.train.flow_matching import noise_like, noised
from glyphmill.train.lora import blend_adapter, using_adapter
from glyphmill.train.poster.data import index_rows, pair_stream, read_keys, require_masks, rewardable
from glyphmill.train.poster.model import Editor, PosterCondition
from glyphmill.train.poster.nft import old_share, policy_loss, trained_times
from glyphmill.train.poster.pairs import Pair
from glyphmill.train.poster.pipelines import OLD, add_adapter, load_pipeline, load_weights, poster_settings
from glyphmill.train.poster.rewards import OcrReward, Reward, RewardPool, mean_parts
from glyphmill.train.poster.rollouts import RolloutRound, Rollouts, roll_out
from glyphmill.train.poster.settings import RlSettings
from glyphmill.train.seeds import generator_for
from glyphmill.train.stream import Batch
from glyphmill.train.task import Context, Loss, Task

ADAPTER = ".lora_"  # in the names of its weights


class PolicyBatch(NamedTuple):
    """Rollouts of one prompt, each with a time to be trained at."""

    condition: PosterCondition
    x_0: torch.Tensor
    t: torch.Tensor
    r: torch.Tensor


class RlTask(Task[RlSettings]):
    """It keeps no state but its weights: the old policy is fixed in a round, which is rolled out again."""

    def __init__(self, settings: RlSettings, context: Context) -> None:
        super().__init__(settings, context)
        self._parts = _parts_of_a_round(settings, self.ranks.count)
        resumed = context.checkpoint
        init = _open_init(settings) if settings.init and not resumed else None
        # With the SFT weights in it, a checkpoint stays usable when that run moves on or is deleted.
        self._saves_base = (
            any(ADAPTER not in name for name, _ in resumed.tensors()) if resumed else bool(init)
        )
        reward = self._choose_samples()
        pipeline = load_pipeline(settings.base_model, context.models, self.ranks.dtype)
        self.model = pipeline.transformer
        if init:
            load_weights(self.model, init)
            self.model.fuse_lora()  # so that v_base is the SFT model's, whichever way that was trained
            self.model.unload_lora()
            self.log.note(f"Starting from {init.folder}.")
        elif not resumed:
            self.log.note("Starting from the base model. The paper starts from SFT: pass --init RUN.")
        add_adapter(self.model, settings.lora)
        add_adapter(self.model, settings.lora, OLD)
        blend_adapter(self.model, OLD, keep=0)
        self.editor = Editor(pipeline, self.device)
        self.judge = RewardPool(reward, settings.rewards.threads)
        self._round: RolloutRound | None = None
        self._skipped: list[str] = []

    def make_reward(self) -> Reward:
        """Override this to train with a reward of your own."""
        return OcrReward(self.settings.rewards, self.context.models)

    def batches(self, step: int) -> Sequence[Batch]:
        settings = self.settings
        number, update = divmod(step, settings.rollouts.updates)
        if self._round is None:
            self._round = RolloutRound(self._roll_out(number), self.ranks)
            if update == 0:
                self._report(number, self._round)
        share = len(self._round.own) // settings.rollouts.updates
        by_prompt = []
        for place in range(update * share, (update + 1) * share):
            part = self._round.own[place]
            generator = generator_for(settings.seed, "times", number, self._parts[self.ranks.rank][place])
            schedule = self.editor.times(settings.rollouts.steps, part.condition.size)[:-1]
            times = trained_times(schedule, settings.rollouts.trained_steps, len(part.latents), generator)
            r = self._round.r[place]
            by_prompt.append(
                [Batch(PolicyBatch(part.condition, part.latents, t, r), (part.pair.key,)) for t in times.T]
            )
        # Time by time, so that each has the same place in the step, and so its noise, on any number of ranks.
        first, *rest = (batch for batches in zip(*by_prompt, strict=True) for batch in batches)
        skipped, self._skipped = tuple(self._skipped), []
        return [Batch(first.data, first.keys, skipped), *rest]

    def loss(self, batch: PolicyBatch, generator: torch.Generator) -> Loss:
        condition, x_0, t, r = batch
        x_t, conditions = noised(x_0, noise_like(x_0, generator), t), [condition] * len(x_0)
        with torch.no_grad():
            with using_adapter(self.model, OLD):
                v_old = self.editor.velocity(x_t, t, conditions)
            with using_adapter(self.model, None):
                v_base = self.editor.velocity(x_t, t, conditions)
        v = self.editor.velocity(x_t, t, conditions, self.forward)
        policy = policy_loss(v, v_old, x_t, x_0, t, r, self.settings.beta)
        from_base = (v - v_base).square().mean()
        parts = {"policy": policy, "from_base": from_base, "from_old": (v - v_old).square().mean()}
        return Loss(policy + self.settings.base_weight * from_base, parts)

    def after_step(self, step: int) -> None:
        if step % self.settings.rollouts.updates == 0:
            blend_adapter(self.model, OLD, keep=old_share(step))
            self._round = None

    def evaluate(self) -> None:
        """Log the new policy's rewards on the validation split, always from the same noise."""
        settings, ranks, own = self.settings, self.ranks, []
        count = min(settings.validation.batches, len(self._unseen))
        for first in range(0, count, ranks.count):
            number = first + ranks.rank
            (pair,) = self._unseen.batch(
                number % count
            ).data  # FSDP needs the passes of a rank with none left
            generator = generator_for(settings.seed, "validation", number)
            condition = self.editor.condition(pair.request)
            made = roll_out(self.editor, self.judge, pair, condition, [generator], settings.rollouts.steps)
            own += [made] * (number < count)
        by_rank = ranks.together(lambda: [each.score for part in own for each in part.judged])
        means = mean_parts(score for scores in by_rank for score in scores)
        self.log.scalars({f"validation_{name}": value for name, value in means.items()})

    def saves(self, name: str, parameter: torch.nn.Parameter) -> bool:
        return self._saves_base or ADAPTER in name

    def close(self) -> None:
        self.judge.close()
        super().close()

    def _choose_samples(self) -> Reward:
        settings, dataset = self.settings, self.context.dataset
        listed = read_keys(settings.samples) if settings.samples else None
        stream = pair_stream(dataset, "train", settings, 1, listed)
        stream.require_samples()
        rows = index_rows(dataset, stream)
        require_masks(dataset, rows, settings.rewards)
        if listed is None:
            self.log.note(
                f"Drawing on all {len(rows):,} training pairs. The paper takes only hard ones: "
                "`glyphmill select` lists them for --samples."
            )
        elif absent := len(listed) - len(rows):
            self.log.note(
                f"Left out {absent:,} of {len(listed):,} listed keys: they are no training pairs here."
            )
        reward = self.make_reward()
        keys = rewardable(rows, reward, self.log, "training pairs")
        self.training = pair_stream(dataset, "train", settings, 1, keys)
        self.training.require_samples()
        self.log.scalars({"data/pairs": len(keys), "data/unknown_character": len(rows) - len(keys)})
        rows = index_rows(dataset, pair_stream(dataset, "validation", settings, 1))
        keys = rewardable(rows, reward, self.log, "validation pairs")
        self._unseen = pair_stream(dataset, "validation", settings, 1, keys)
        return reward

    def _roll_out(self, number: int) -> list[Rollouts]:
        settings, size, own = self.settings, self.settings.micro_batch_size, []

        @lru_cache(maxsize=1)
        def prompt(place: int) -> tuple[Pair, PosterCondition, tuple[str, ...]]:
            batch = self.training.batch(number * settings.batch_size + place)
            return batch.data[0], self.editor.condition(batch.data[0].request), batch.skipped

        self.model.eval()
        with using_adapter(self.model, OLD):
            for part in self._parts[self.ranks.rank]:
                place, member = divmod(part * size, settings.rollouts.group_size)
                pair, condition, skipped = prompt(place)
                self._skipped += skipped * (member == 0)
                noise = [
                    generator_for(settings.seed, "rollout", number, place, member + n) for n in range(size)
                ]
                own.append(roll_out(self.editor, self.judge, pair, condition, noise, settings.rollouts.steps))
        return own

    def _report(self, number: int, round_: RolloutRound) -> None:
        figures = round_.figures()
        self.log.scalars(figures)
        self.log.pictures(round_.pictures())
        tasks = [name.removesuffix("/reward") for name in figures if name.endswith("/reward")]
        means = ", ".join(f"{figures[f'{task}/reward']:.3g} for {task}" for task in tasks)
        is_tied = all(figures[f"{task}/tied_groups"] == 1 for task in tasks)
        warning = " Every group is tied, so this round teaches nothing." * is_tied
        self.log.note(f"Round {number + 1}: the mean reward is {means}.{warning}")


def _parts_of_a_round(settings: RlSettings, ranks: int) -> list[range]:
    """Each rank's micro-batches. A group is spread over the ranks, which evens out their work."""
    parts = settings.batch_size * settings.rollouts.group_size // settings.micro_batch_size
    if parts % (ranks * settings.rollouts.updates):
        raise UsageError(
            f"A round has {parts} micro-batches (batch_size × rollouts.group_size / micro_batch_size), which "
            f"{ranks} devices and {settings.rollouts.updates} updates cannot share equally. "
            f"Make batch_size a multiple of {ranks * settings.rollouts.updates}."
        )
    return [range(rank, parts, ranks) for rank in range(ranks)]


def _open_init(settings: RlSettings) -> Checkpoint:
    assert settings.init
    init = open_checkpoint(settings.init)
    theirs, ours = poster_settings(init).base_model, settings.base_model
    if Path(theirs or "").name != Path(ours or "").name:  # a copy of the model may lie elsewhere
        fix = f"--base-model {theirs}" if theirs else "--preset tiny"
        raise UsageError(
            f"{init.folder} was trained from {theirs or 'the tiny model'}, and this run would load "
            f"{ours or 'the tiny model'}. Pass {fix}."
        )
    return init
