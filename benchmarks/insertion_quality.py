"""What the insertion pairs of a dataset hold, what their true targets earn, and sheets to look at.

    glyphmill build POSTERS --out DATASET
    python benchmarks/insertion_quality.py DATASET --sheets DIR

A sheet shows random spans before and after erasing, at twice their size.
"""

import argparse
import json
import os
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
from PIL import ImageDraw

import glyphmill
from glyphmill.config.ocr import OcrSettings
from glyphmill.evaluate.rewards import span_rewards
from glyphmill.geometry import Image, as_quad, quad_size
from glyphmill.ocr import load_ocr
from glyphmill.records.insertion import Span

SHEET = (1600, 1200)
CAPTION = 14
DESCRIBED = ("colour", "effect", "font_style", "weight", "panel")


def tile(span: Span, source: Image, target: Image) -> PIL.Image.Image:
    """The line at its own size, and under it the erased place at twice that."""
    (x1, y1, x2, y2), margin = span.box, round(4 + 0.15 * min(quad_size(as_quad(span.quad))))
    before, after = (
        e[max(y1 - margin, 0) : y2 + margin, max(x1 - margin, 0) : x2 + margin] for e in (target, source)
    )
    if len(before) > 2 * before.shape[1]:
        before, after = np.rot90(before), np.rot90(after)
    after = cv2.resize(after, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
    picture = PIL.Image.new("RGB", (max(after.shape[1], 260), CAPTION + len(before) + len(after)), "grey")
    picture.paste(PIL.Image.fromarray(before), (0, CAPTION))
    picture.paste(PIL.Image.fromarray(after), (0, CAPTION + len(before)))
    ImageDraw.Draw(picture).text((2, 1), " ".join(str(getattr(span.attributes, each)) for each in DESCRIBED))
    return picture


def save_sheets(tiles: list[PIL.Image.Image], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    sheets, x, y, foot = [PIL.Image.new("RGB", SHEET, "grey")], 0, 0, 0
    for each in sorted(tiles, key=lambda each: each.height):
        if x + each.width > SHEET[0]:
            x, y = 0, foot
        if y + each.height > SHEET[1]:
            sheets.append(PIL.Image.new("RGB", SHEET, "grey"))
            x = y = 0
        sheets[-1].paste(each, (x, y))
        x, foot = x + each.width + 6, y + each.height + 6
    for page, sheet in enumerate(sheets):
        sheet.save(folder / f"spans-{page}.png")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dataset")
    parser.add_argument("--sheets", type=Path, help="a folder for 100 random spans")
    parser.add_argument("--seed", type=int, default=0, help="of the 100")
    parser.add_argument("--models", default=os.environ.get("GLYPHMILL_MODELS"))
    options = parser.parse_args()
    ocr = load_ocr(OcrSettings(precision="float32"), options.models)
    spans, tiles, short = [], [], {}
    samples = list(glyphmill.open_dataset(options.dataset).samples("insertion"))
    for sample in samples:
        labels, source, target = sample.labels, sample.image("source"), sample.image("target")
        (reward,) = span_rewards(
            [target], [[span.text for span in labels.spans]], [labels.existing_quads], ocr, sources=[source]
        )
        if reward < 1:
            short[Path(labels.source).name] = round(reward, 2)
        spans += labels.spans
        tiles += [tile(span, source, target) for span in labels.spans if options.sheets]
    counts = {"pairs": len(samples), "spans": len(spans), "true_targets_under_full_marks": short}
    counts |= {name: Counter(str(getattr(span.attributes, name)) for span in spans) for name in DESCRIBED}
    print(json.dumps(counts, ensure_ascii=False))
    if options.sheets:
        chosen = np.random.default_rng(options.seed).permutation(len(tiles))[:100]
        save_sheets([tiles[index] for index in chosen], options.sheets)


if __name__ == "__main__":
    main()
