"""Counts and glyph scores of the replacement pairs of a dataset, and sheets to look at.

    glyphmill build POSTERS --out DATASET --pairs-per-poster 40
    python benchmarks/replacement_quality.py DATASET --sheets DIR

NAME.json beside a poster may hold its true lines: {"tracks": [{"text": ..., "quads": [four corners]}]}.
"""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
import PIL.Image
import pylopdf_fonts_zh_cn
from PIL import ImageDraw, ImageOps

import glyphmill
from glyphmill.geometry import Image, as_quad, iou, upright_order
from glyphmill.posters.insertion.line_erasing import check_unchanged_outside
from glyphmill.records.replacement import ReplacementLabels
from glyphmill.text import comparable
from replacement import open_font

TILE = (330, 330)
COLUMNS, ROWS = 4, 3
CAPTION = 30


def plain(text: str) -> str:
    return comparable(text).casefold()


def true_texts(path: Path, labels: ReplacementLabels) -> list[str]:
    """Of the true lines that meet this one."""
    if not path.with_suffix(".json").exists():
        return []
    tracks = json.loads(path.with_suffix(".json").read_bytes())["tracks"]
    meeting = (each for each in tracks if iou(upright_order(each["quads"]), as_quad(labels.line_quad)) >= 0.5)
    return [plain(each["text"]) for each in meeting if each["text"] != "###"]


def tile(labels: ReplacementLabels, source: Image, target: Image) -> PIL.Image.Image:
    """The character and its neighbours before and after, enlarged, under what the labels say."""
    x1, y1, x2, y2 = labels.box
    dx, dy = (max(x2 - x1, y2 - y1) * np.roll([0.6, 0.1], labels.vertical)).astype(int)
    crops = [each[max(y1 - dy, 0) : y2 + dy, max(x1 - dx, 0) : x2 + dx] for each in (source, target)]
    both = PIL.Image.fromarray(np.concatenate(crops, axis=int(labels.vertical)))
    picture = ImageOps.expand(ImageOps.pad(both, (TILE[0] - 4, TILE[1] - CAPTION)), (2, CAPTION, 2, 0))
    draw, font = ImageDraw.Draw(picture), pylopdf_fonts_zh_cn.sans_path()
    draw.text((2, -5), f"{labels.old}→{labels.new}", font=open_font(font, 26))
    draw.text((86, 6), f"{labels.style} {labels.font} {labels.glyph_score}", font=open_font(font, 12))
    return picture


def save_sheets(tiles: list[PIL.Image.Image], folder: Path, name: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for page, start in enumerate(range(0, len(tiles), COLUMNS * ROWS)):
        sheet = PIL.Image.new("RGB", (COLUMNS * TILE[0], ROWS * TILE[1]))
        for index, each in enumerate(tiles[start : start + COLUMNS * ROWS]):
            sheet.paste(each, (index % COLUMNS * TILE[0], index // COLUMNS * TILE[1]))
        sheet.save(folder / f"{name}-{page}.png")


def print_scores(title: str, pairs: list[ReplacementLabels], group: Callable) -> None:
    scores = defaultdict(list)
    for labels in pairs:
        if labels.glyph_score is not None:
            scores[group(labels)].append(labels.glyph_score)
    print(f"\n| {title} | Pairs | Mean | Median | Under 0.5 |\n|---|---|---|---|---|")
    for name, each in sorted(scores.items()):
        low = np.mean(np.less(each, 0.5))
        print(f"| {name} | {len(each)} | {np.mean(each):.2f} | {np.median(each):.2f} | {low:.0%} |")


def stroke_range(labels: ReplacementLabels) -> str:
    first = min((labels.strokes - 1) // 5 * 5 + 1, 21)
    return f"{first:2} to {first + 4}" if first < 21 else "21 or more"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dataset")
    parser.add_argument("--sheets", type=Path, help="a folder for 60 random pairs and the 20 lowest scores")
    parser.add_argument("--seed", type=int, default=0, help="of the 60")
    options = parser.parse_args()
    pairs, tiles, lines, leaks = [], [], {}, 0
    for sample in glyphmill.open_dataset(options.dataset).samples("replacement"):
        labels, source, target = sample.labels, sample.image("source"), sample.image("target")
        leaks += check_unchanged_outside(source, target, [labels.box]) is not None
        lines[Path(labels.source), labels.track_id] = labels
        pairs.append(labels)
        if options.sheets:
            tiles.append(tile(labels, source, target))
    met = [
        (plain(labels.line), texts)
        for (path, _), labels in lines.items()
        if (texts := true_texts(path, labels))
    ]
    counts = {
        "posters_with_pairs": len({path for path, _ in lines}),
        "pairs": len(pairs),
        "styles": Counter(each.style for each in pairs),
        "look_alikes": sum(each.look_alike for each in pairs),
        "fonts": len({each.font for each in pairs}),
        "target_characters": len({each.new for each in pairs}),
        "pairs_that_differ_outside_box": leaks,
        "lines_used": len(lines),
        "lines_that_meet_a_label": len(met),
        "lines_unlike_their_label": [[text, *texts] for text, texts in met if text not in texts],
    }
    print(json.dumps(counts, ensure_ascii=False))
    print_scores("Level", pairs, lambda labels: labels.level or 0)
    print_scores("Strokes", pairs, stroke_range)
    print_scores("Font", pairs, lambda labels: labels.font)
    if options.sheets:
        chosen = np.random.default_rng(options.seed).permutation(len(pairs))[:60]
        save_sheets([tiles[index] for index in chosen], options.sheets, "random")
        lowest = np.argsort(np.array([each.glyph_score for each in pairs], float), kind="stable")[:20]
        save_sheets([tiles[index] for index in lowest], options.sheets, "lowest")


if __name__ == "__main__":
    main()
