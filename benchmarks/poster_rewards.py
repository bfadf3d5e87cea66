"""Rewarding groups of 16 posters against a plain loop over paddleocr and scikit-image.

python benchmarks/poster_rewards.py DATASET [--groups 3 20] [--side 1024] [--models DIR]

Needs the paddle extra and scikit-image, and no torch. A group is a pair's true target and 15 spoiled versions
of it, at the size of a rollout. Both sides have the same weights on one thread of ONNX Runtime, and neither
is charged for loading them.
"""

import argparse
import json
import os
import sys
import time
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
from skimage.metrics import structural_similarity

import glyphmill
from annotation.baseline import pipeline
from glyphmill.evaluate.texts import span_score
from glyphmill.geometry import box_quad, rectify
from glyphmill.ocr import load_ocr
from glyphmill.posters.placement import is_free
from glyphmill.train.poster.pairs import POSTER_TASKS, fit_pair
from glyphmill.train.poster.rewards import OcrReward
from glyphmill.train.poster.settings import RewardSettings

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.rollouts import spoiled_group


def plain_text_reward(pair, edited, paddle):
    result = paddle.predict(np.ascontiguousarray(edited[..., ::-1]))[0]
    kept = [
        (text, box)
        for text, box in zip(result["rec_texts"], result["rec_boxes"].tolist(), strict=True)
        if text and is_free(box_quad(box), pair.goal.existing_quads, pair.goal.product_mask)
    ]
    reward = span_score(pair.goal.spans, [text for text, _ in kept])
    if reward > 0.5:
        after, before = edited.copy(), pair.request.source.copy()
        for _, (x1, y1, x2, y2) in kept:
            after[y1:y2, x1:x2] = before[y1:y2, x1:x2] = 255
        reward += structural_similarity(after, before, channel_axis=2)
    return reward


def plain_glyph_reward(pair, edited, recognizer):
    """paddleocr's own recognizer, opened up as far as its posterior."""
    posterior = recognizer.recognize(rectify(edited, pair.goal.quad)).posterior
    return posterior[:, recognizer.alphabet.id_of(pair.goal.character)].max()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("dataset")
    parser.add_argument(
        "--groups", type=int, nargs=2, default=[3, 20], help="of insertions and of replacements"
    )
    parser.add_argument("--side", type=int, default=1024)
    parser.add_argument("--models", default=os.environ.get("GLYPHMILL_MODELS"))
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    settings = RewardSettings(ocr={"model": "PP-OCRv6_small", "precision": "float32"})
    ours = OcrReward(settings, arguments.models)
    paddle = pipeline(arguments.models)
    recognizer = load_ocr(settings.ocr.model_copy(update={"engine": "paddleocr"}), arguments.models)
    plain = {
        "insertion": lambda pair, edited: plain_text_reward(pair, edited, paddle),
        "replacement": lambda pair, edited: plain_glyph_reward(pair, edited, recognizer),
    }
    dataset, figures = glyphmill.open_dataset(arguments.dataset), {}
    for task, count in zip(POSTER_TASKS, arguments.groups, strict=True):
        keys = [row["key"] for row in dataset.index.to_pylist() if row["subset"] == task]
        seconds, gaps, firsts, above = Counter(), [], Counter(), Counter()
        for key in keys[:: max(len(keys) // count, 1)][:count]:
            pair = fit_pair(dataset[key], 0, arguments.side, 384)
            group, rewards = spoiled_group(pair, 16), {}
            sides = {"ours": lambda pair, edited: ours(pair, edited)["reward"], "plain": plain[task]}
            for side, reward in sides.items():
                start = time.process_time()
                rewards[side] = np.array([reward(pair, edited) for edited in group], float)
                seconds[side] += time.process_time() - start
                firsts[side] += bool(rewards[side][0] > rewards[side][1:].max())
                above[side] += np.mean(rewards[side][0] > rewards[side][1:]) / count
                print(key, side, rewards[side].round(2).tolist(), file=sys.stderr)
            gaps += np.abs(rewards["ours"] - rewards["plain"]).tolist()
        figures[task] = {
            **{f"{side}_cpu_seconds": round(total, 2) for side, total in seconds.items()},
            "speed_up": round(seconds["plain"] / seconds["ours"], 2),
            "median_gap": round(float(np.median(gaps)), 4),
            "groups_with_the_true_target_first": firsts,
            "share_of_spoiled_below_it": {side: round(share, 3) for side, share in above.items()},
        }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
