"""The reward of a rollout, chosen by its task, and computed in threads while the next ones are made."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from statistics import fmean

from glyphmill.errors import GlyphmillError, RetryableError
from glyphmill.evaluate.rewards import GATE, glyph_parts, text_parts
from glyphmill.evaluate.texts import unknown_characters
from glyphmill.geometry import Image
from glyphmill.ocr import load_ocr
from glyphmill.storage.secrets import describe
from glyphmill.train.poster.pairs import Insertion, Pair
from glyphmill.train.poster.pictures import log_view
from glyphmill.train.poster.settings import RewardSettings


class Reward(ABC):
    @abstractmethod
    def __call__(self, pair: Pair, edited: Image) -> dict[str, float]:
        """`reward`, and any parts of it to log. Called from several threads."""

    def lacks(self, texts: Iterable[str]) -> str:
        """The characters for which no picture could earn this reward."""
        return ""


class OcrReward(Reward):
    """R_text for an insertion, and R_glyph for a replacement."""

    def __init__(self, settings: RewardSettings, models: str | None) -> None:
        self._settings, self._ocr = settings, load_ocr(settings.ocr, models)

    def __call__(self, pair: Pair, edited: Image) -> dict[str, float]:
        goal = pair.goal
        if isinstance(goal, Insertion):
            posters = [edited], [pair.request.source], [goal.spans], [goal.existing_quads]
            (text,) = text_parts(*posters, self._ocr, [goal.product_mask], self._settings.ssim)
            parts = text._asdict() | {"gate_open": text.span > GATE}
            return {name: float(value) for name, value in parts.items() if value is not None}
        ((posterior, is_read),) = glyph_parts([edited], [goal.character], [goal.quad], self._ocr)
        reward = float(is_read) if self._settings.glyph == "binary" else posterior
        return {"reward": reward, "posterior": posterior, "read": float(is_read)}

    def lacks(self, texts: Iterable[str]) -> str:
        return unknown_characters(texts, self._ocr)


@dataclass(frozen=True)
class Score:
    """Small enough to send to every rank."""

    key: str
    task: str
    parts: dict[str, float]

    @property
    def reward(self) -> float:
        return self.parts["reward"]


@dataclass(frozen=True)
class ScoredRollout:
    score: Score
    log_view: Image


class RewardPool:
    def __init__(self, reward: Reward, threads: int) -> None:
        self._reward = reward
        self._threads = ThreadPoolExecutor(threads, "reward")  # ONNX Runtime and OpenCV release the GIL

    def submit(self, pair: Pair, edited: Image) -> Future[ScoredRollout]:
        return self._threads.submit(self._judge, pair, edited)

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)

    def _judge(self, pair: Pair, edited: Image) -> ScoredRollout:
        try:
            parts = self._reward(pair, edited)
        except Exception as error:  # whatever it was, all ranks must hear of it, and it is never a reward
            cause = str(error) if isinstance(error, GlyphmillError) else describe(error)
            raise RetryableError(
                f"Could not reward a rollout of {pair.key}: {cause.rstrip('.')}. "
                "The same command goes on from the last saved work."
            ) from error
        return ScoredRollout(Score(pair.key, pair.task, parts), log_view(pair, edited))


def mean_parts(scores: Iterable[Score]) -> dict[str, float]:
    """By `task/part`, each over the rollouts that have that part."""
    values = defaultdict(list)
    for score in scores:
        for name, value in score.parts.items():
            values[f"{score.task}/{name}"].append(value)
    return {name: fmean(numbers) for name, numbers in sorted(values.items())}
