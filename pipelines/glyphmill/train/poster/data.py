"""Which pairs a poster trainer draws."""

from collections.abc import Collection, Mapping
from functools import partial
from pathlib import Path

import pyarrow.compute as pc

from glyphmill.dataset.reader import Dataset
from glyphmill.errors import Rejected, UsageError
from glyphmill.records.replacement import WORD_STYLES
from glyphmill.records.samples import Split
from glyphmill.train.logs import Log
from glyphmill.train.poster.pairs import Pair, bucket, fit_pair
from glyphmill.train.poster.rewards import Reward
from glyphmill.train.poster.settings import PosterSettings, RewardSettings
from glyphmill.train.stream import DrawnSample, Stream

WORDINGS = 2
# About the 1,024 tokens that the stock pipeline is meant for. It fits the model even at a token a byte.
MAX_PROMPT_BYTES = 3300


def pair_stream(
    dataset: Dataset,
    split: Split,
    settings: PosterSettings,
    batch_size: int,
    keys: Collection[str] | None = None,
) -> Stream:
    """Lists of pairs that share a bucket: both tasks mixed, and each pair with each of its prompts."""
    return Stream(
        dataset,
        {"insertion": settings.mix.insertion, "replacement": settings.mix.replacement},
        split,
        partial(_prepare, settings.resolution, settings.preview_resolution),
        collate=list,
        batch_size=batch_size,
        seed=settings.seed,
        variants=WORDINGS,
        bucket=partial(bucket, side=settings.resolution),
        keys=keys,
    )


def index_rows(dataset: Dataset, stream: Stream) -> list[dict]:
    """Of the pairs that the paper's rewards suit, which judge one replaced character and no word."""
    keys = stream.rows["key"].combine_chunks()
    chosen = dataset.index.filter(pc.field("key").isin(keys) & ~pc.field("style").isin(WORD_STYLES)).sort_by(
        "key"
    )
    return chosen.select(["key", "subset", "texts", "new", "strokes"]).to_pylist()


def rewardable(rows: list[dict], reward: Reward, log: Log, what: str) -> list[str]:
    """The keys of those rows of the index whose characters the recognizer has. The others are counted."""
    lacking = {row["key"]: reward.lacks(row["new"] or row["texts"]) for row in rows}
    left_out = [characters for characters in lacking.values() if characters]
    if left_out:
        examples = "".join(sorted(set("".join(left_out))))[:20]
        log.note(
            f"Left out {len(left_out):,} of {len(rows):,} {what}: the recognizer lacks their characters "
            f"({examples})."
        )
    return [key for key, characters in lacking.items() if not characters]


def lacks_masks(dataset: Dataset, rows: Collection[Mapping]) -> bool:
    has_insertions = any(row["subset"] == "insertion" for row in rows)
    return has_insertions and not dataset.manifest.settings.get("insertion.product_masks")


def how_to_add_masks(dataset: Dataset) -> str:
    return (
        f"The insertion pairs of {dataset.folder} have no product masks, so text over the product would "
        "earn the full reward. To add them, run its `glyphmill build` again with "
        "--set insertion.product_masks=true --overwrite."
    )


def require_masks(dataset: Dataset, rows: Collection[Mapping], settings: RewardSettings) -> None:
    if settings.product_masks == "required" and lacks_masks(dataset, rows):
        raise UsageError(f"{how_to_add_masks(dataset)} To do without, --set rewards.product_masks=optional.")


def read_keys(file: str) -> set[str]:
    """One on each line. What follows a # is a comment."""
    try:
        lines = Path(file).expanduser().read_text("utf-8-sig").splitlines()
    except (OSError, UnicodeDecodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
        raise UsageError(
            f"Cannot read the keys in {file}: {cause}. `glyphmill select` writes them."
        ) from None
    return {line.partition("#")[0].strip() for line in lines} - {""}


def _prepare(side: int, preview_side: int, draw: DrawnSample) -> Pair:
    pair = fit_pair(draw.sample, draw.variant, side, preview_side)
    if len(pair.request.prompt.encode()) > MAX_PROMPT_BYTES:
        raise Rejected("prompt_too_long", f"its prompt is over {MAX_PROMPT_BYTES} bytes")
    return pair
