"""Hard examples for RL: the candidates whose reward varies most between rollouts."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from statistics import pstdev
from typing import Any

from rich.console import Console

from glyphmill.config.loading import from_dotted, given_values
from glyphmill.dataset.reader import Dataset, open_dataset
from glyphmill.errors import Rejected, UsageError
from glyphmill.storage.atomic import write_atomically
from glyphmill.storage.folder import Folder
from glyphmill.train.logs import Log
from glyphmill.train.memory import explaining_memory
from glyphmill.train.poster.data import index_rows, pair_stream, require_masks, rewardable
from glyphmill.train.poster.editing import MORE_MEMORY, PosterEditor
from glyphmill.train.poster.pairs import POSTER_TASKS, fit_pair
from glyphmill.train.poster.rewards import OcrReward, RewardPool
from glyphmill.train.poster.rollouts import Rollouts, roll_out
from glyphmill.train.poster.settings import REWARDS, SelectionSettings
from glyphmill.train.seeds import generator_for
from glyphmill.train.stream import Stream
from glyphmill.version import VERSION

HEADER = "# Keys for `glyphmill train poster-rl --samples`, each with the standard deviation of its reward.\n"
FLAGS = {"insertion": "--min-spans", "replacement": "--min-strokes"}


@dataclass(frozen=True)
class Selection:
    keys: dict[str, list[str]]
    """For each task, the most varied first."""
    candidates: Counter[str]
    """How many of each task were rolled out."""
    is_main: bool
    """Whether this is the rank that reports."""


@explaining_memory(MORE_MEMORY)
def select_hard_examples(
    checkpoint: str | os.PathLike[str],
    data: str | os.PathLike[str],
    out: str | os.PathLike[str],
    values: Mapping[str, Any] | None = None,
    *,
    overwrite: bool = False,
    base_model: str | None = None,
    models: str | None = None,
    console: Console | None = None,
) -> Selection:
    """Write their keys to the file `out`. `values` are `SelectionSettings` by dotted name.

    Each candidate's rewards are kept in `out`.scores, so that a rerun does only what is missing.
    """
    editor = PosterEditor(checkpoint, base_model=base_model, models=models, console=console)
    dataset = open_dataset(data)
    settings = from_dotted(
        SelectionSettings, {**REWARDS[editor.settings.preset], **given_values(values, None)}
    )
    ranks, log, file = editor.ranks, editor.log, Path(out).expanduser().absolute()
    if "://" in str(out) or file.is_dir():
        raise UsageError("--out must name a local file, as in --out hard.txt.")
    if file.exists() and not overwrite and not file.read_bytes().startswith(HEADER.encode()):
        raise UsageError(f"{file} exists. Choose another --out, or pass --overwrite.")
    rows = _candidates(dataset, editor, settings, log)
    require_masks(dataset, rows, settings.rewards)
    reward = OcrReward(settings.rewards, editor.models)
    stream = pair_stream(dataset, "train", editor.settings, 1, rewardable(rows, reward, log, "candidates"))
    stream.require_samples()
    scores = _Scores(Folder(f"{file}.scores"), dataset, stream, editor, settings)
    with closing(RewardPool(reward, settings.rewards.threads)) as judge:
        by_rank = ranks.together(lambda: scores.complete(judge, log))
    spreads = {key: pstdev(rewards) for each in by_rank for key, rewards in each.items() if rewards}
    keys: dict[str, list[str]] = {}
    candidates = Counter[str]()
    for task in POSTER_TASKS:
        own = [row["key"] for row in rows if row["subset"] == task and row["key"] in spreads]
        keys[task], candidates[task] = sorted(own, key=lambda key: -spreads[key])[: settings.keep], len(own)
        if tied := sum(not spreads[key] for key in keys[task]):
            log.note(f"For {tied:,} of the {task} pairs that are kept, all rollouts had the same reward.")
    lines = (f"{key}  # {spreads[key]:.4g}\n" for task in POSTER_TASKS for key in keys[task])
    ranks.on_main(lambda: _publish(scores.folder, file, (HEADER + "".join(lines)).encode(), overwrite))
    return Selection(keys, candidates, ranks.is_main)


def _candidates(dataset: Dataset, editor: PosterEditor, settings: SelectionSettings, log: Log) -> list[dict]:
    stream = pair_stream(dataset, "train", editor.settings, 1)
    stream.require_samples()
    least = {"insertion": settings.min_spans, "replacement": settings.min_strokes}
    rows, candidates, advice = index_rows(dataset, stream), [], []
    for task in POSTER_TASKS:
        own = [row for row in rows if row["subset"] == task]
        hardness = [row["strokes"] if task == "replacement" else len(row["texts"]) for row in own]
        candidates += [row for row, value in zip(own, hardness, strict=True) if value >= least[task]]
        if own and max(hardness) < least[task]:
            advice.append(f"No {task} pair is a candidate unless {FLAGS[task]} is {max(hardness)} or less.")
    if not candidates:
        raise UsageError(" ".join(advice))
    for line in advice:
        log.note(line)
    return candidates


class _Scores:
    """Each candidate's rewards, in a file named by all that decides them."""

    def __init__(
        self,
        folder: Folder,
        dataset: Dataset,
        stream: Stream,
        editor: PosterEditor,
        settings: SelectionSettings,
    ) -> None:
        self.folder, self._stream, self._editor, self._settings = folder, stream, editor, settings
        deciding = settings.model_dump(
            exclude={"keep": True, "min_spans": True, "min_strokes": True, "rewards": {"threads"}}
        )
        recipe = json.dumps([VERSION, editor.made_with, deciding], sort_keys=True)
        shards = {shard.path: shard.sha256 for shard in dataset.manifest.shards}
        self._names = [
            f"{row['key']}-{hashlib.sha256((recipe + shards[row['shard']]).encode()).hexdigest()[:16]}.json"
            for row in stream.rows.to_pylist()
        ]

    def complete(self, judge: RewardPool, log: Log) -> dict[str, list[float]]:
        """This rank's share, by key."""
        ranks, finished = self._editor.ranks, set(self.folder.entries())
        own = range(ranks.rank, len(self._names), ranks.count)
        missing = [row for row in own if self._names[row] not in finished]
        waiting: list[tuple[int, list[Rollouts]]] = []
        for row in log.track(missing, "Rolling out", len(own) - len(missing)):
            waiting.append((row, self._roll_out(row, judge, log)))
            if len(waiting) > 1:  # the last one's rewards were computed meanwhile
                self._save(*waiting.pop(0))
        for each in waiting:
            self._save(*each)
        keys = self._stream.rows["key"].to_pylist()
        return {keys[row]: json.loads(self.folder.read(self._names[row]))["rewards"] for row in own}

    def _roll_out(self, row: int, judge: RewardPool, log: Log) -> list[Rollouts]:
        settings, sizes, model = self._settings, self._editor.settings, self._editor.model
        sample = self._stream.sample(row)
        try:
            pair = fit_pair(sample, 0, sizes.resolution, sizes.preview_resolution)
            condition = model.condition(pair.request)
        except Rejected as rejection:
            log.note(f"Left out {sample.key}: {rejection.detail}.")
            return []
        noise = (generator_for(settings.seed, "selection", pair.key, n) for n in range(settings.rollouts))
        return [roll_out(model, judge, pair, condition, [each], settings.steps) for each in noise]

    def _save(self, row: int, rollouts: list[Rollouts]) -> None:
        rewards = [each.score.reward for part in rollouts for each in part.judged]
        self.folder.write(self._names[row], json.dumps({"rewards": rewards}).encode())


def _publish(scratch: Folder, file: Path, text: bytes, overwrite: bool) -> None:
    if file.exists() and not overwrite and file.read_bytes() != text:
        raise UsageError(f"{file} holds another list. Pass --overwrite: the rollouts will not be made again.")
    write_atomically(file, text, Path(scratch.root))
