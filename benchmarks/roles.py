"""How well lines get their roles, and at what cost in CPU time.

    python benchmarks/roles.py POSTERS [--half even]

Beside each picture lies NAME.json with `tracks`, each with `quads` and a `role`. A line that OCR read is
held to the label that covers most of it. Lines without a label do not count.
"""

import argparse
import json
import os
import time
from collections import Counter
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import cv2

from glyphmill.config.ocr import OcrSettings
from glyphmill.config.reading import ReadingSettings
from glyphmill.geometry import Quad, area, as_quad, quad_size, shared_area, upright_order
from glyphmill.media.images import decode_image
from glyphmill.ocr import load_ocr
from glyphmill.posters.reading import read_poster
from glyphmill.posters.roles import with_roles
from glyphmill.records.trajectories import ROLES

MIN_CONFIDENCE, MIN_HEIGHT = 0.8, 12  # other lines enter no pair
MIN_COPY_HEIGHT = 16  # of the lines that count for recall
HALVES = {"all": slice(None), "even": slice(0, None, 2), "odd": slice(1, None, 2)}


def labelled_role(quad: Quad, labels: list[tuple[Quad, str]]) -> str | None:
    shared, role = max(((shared_area(quad, other), role) for other, role in labels), default=(0, None))
    return role if shared > area(quad) / 4 else None


def main() -> None:
    parser = argparse.ArgumentParser(description="Score the roles of lines against labels.")
    parser.add_argument("posters", type=Path)
    parser.add_argument("--half", choices=HALVES, default="all", help="of the pictures, in order of name")
    parser.add_argument("--role", choices=ROLES, help="of the labels that have none")
    parser.add_argument("--models")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    ocr = load_ocr(OcrSettings(), options.models)
    paths = sorted(each for each in options.posters.iterdir() if each.suffix.lower() in (".jpg", ".png"))
    confusion: Counter[tuple[str, str | None]] = Counter()
    recalled, headlines, seconds = [], [], []
    for path in paths[HALVES[options.half]]:
        image = decode_image(path.read_bytes())
        annotation = read_poster(image, ocr, ReadingSettings())
        bare = [line.model_copy(update={"role": None}) for line in annotation.trajectories]
        started = time.process_time()
        lines = with_roles(image, annotation.model_copy(update={"trajectories": bare})).trajectories
        seconds.append(time.process_time() - started)
        tracks = json.loads(path.with_suffix(".json").read_text("utf-8"))["tracks"]
        labels = [(upright_order(t["quads"][0]), r) for t in tracks if (r := t.get("role", options.role))]
        copy = []
        for line in lines:
            quad = as_quad(line.quads[0])
            height, role = min(quad_size(quad)), labelled_role(quad, labels)
            if role and line.confidence > MIN_CONFIDENCE and height >= MIN_HEIGHT:
                confusion[role, line.role] += 1
                if role == "copy" and height >= MIN_COPY_HEIGHT:
                    copy.append((height, line.role == "copy"))
        recalled += [is_right for _, is_right in copy]
        headlines += [is_right for _, is_right in sorted(copy)[-1:]]
    print(f"copy recall     {sum(recalled)} of {len(recalled)}")
    print(f"copy precision  {confusion['copy', 'copy']} of {sum(confusion[r, 'copy'] for r in ROLES)}")
    print(f"headlines       {sum(headlines)} of {len(headlines)}")
    for role in ROLES:
        print(f"labelled {role}:", ", ".join(f"{confusion[role, found]} {found}" for found in ROLES))
    print(f"CPU ms a poster: mean {1000 * sum(seconds) / len(seconds):.1f}, most {1000 * max(seconds):.1f}")


if __name__ == "__main__":
    main()
