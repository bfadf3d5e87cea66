"""How many of a dataset's clips give video pairs, and sheets of those pairs to look at.

    python benchmarks/video_pairs_quality.py DATASET [--sheets DIR] [--pairs 40] [--seed 0]

Each row of a sheet is one pair: its source midway, and then five frames of its target.
"""

import argparse
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

import glyphmill
from glyphmill.geometry import as_quad, quad_size

CELL = (320, 150)
ROWS = 10


def crop(frame, quad):
    width = max(
        1.25 * np.ptp(quad[:, 0]) + min(quad_size(quad)), 1.3 * np.ptp(quad[:, 1]) * CELL[0] / CELL[1]
    )
    size = (round(width), round(width * CELL[1] / CELL[0]))
    return cv2.resize(
        cv2.getRectSubPix(frame, size, quad.mean(0).tolist()), CELL, interpolation=cv2.INTER_CUBIC
    )


def row_of(sample):
    quads = list(map(as_quad, sample.labels.quads))
    source, target = list(sample.frames("source")), list(sample.frames("target"))
    numbers = np.linspace(0, len(quads) - 1, 5).round().astype(int)
    return np.hstack(
        [crop(source[numbers[2]], quads[numbers[2]]), *(crop(target[n], quads[n]) for n in numbers)]
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--sheets", type=Path)
    parser.add_argument("--pairs", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    data = glyphmill.open_dataset(options.dataset)
    rows = data.index.select(["key", "subset", "source", "style"]).to_pylist()
    pairs = [row for row in rows if row["subset"] == "video_pairs"]
    with_window = {row["source"] for row in rows if row["subset"] == "video"}
    for name, found in (
        ("any pair", pairs),
        ("a real line edited", [r for r in pairs if r["style"] != "add"]),
    ):
        count = len(with_window & {row["source"] for row in found})
        print(f"Clips with a window that give {name}: {count} of {len(with_window)}")
    print(f"Other clips that give a pair: {len({row['source'] for row in pairs} - with_window)}")
    print(f"Pairs: {dict(Counter(row['style'] for row in pairs))}")
    if options.sheets:
        options.sheets.mkdir(parents=True, exist_ok=True)
        chosen = sorted(np.random.default_rng(options.seed).permutation(len(pairs))[: options.pairs])
        for first in range(0, len(chosen), ROWS):
            samples = [data[pairs[at]["key"]] for at in chosen[first : first + ROWS]]
            path = options.sheets / f"pairs-{first // ROWS}.png"
            cv2.imwrite(str(path), np.vstack(list(map(row_of, samples)))[..., ::-1])
            print(
                path,
                *(f"  {each.labels.old} -> {each.labels.new} ({each.labels.font})" for each in samples),
                sep="\n",
            )


if __name__ == "__main__":
    main()
