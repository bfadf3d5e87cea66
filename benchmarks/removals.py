"""How well the checks tell good removals from spoiled ones, on generated posters.

python benchmarks/removals.py [--first-seed 1000] [--count 60] [--models DIR]
"""

import argparse
import os
import sys
from collections import defaultdict
from pathlib import Path

import cv2

from glyphmill.config.ocr import OcrSettings
from glyphmill.ocr import load_ocr

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.removals import GOOD, SPOILED, error_in_pair, make_removal, measured_flaw

VISIBLE = 6  # levels of brightness, in the worst 5x5 square


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--count", type=int, default=60, help="posters; each is removed in every way")
    parser.add_argument("--models", default=os.environ.get("GLYPHMILL_MODELS"))
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    ocr = load_ocr(OcrSettings(), arguments.models)
    right, errors = defaultdict(list), defaultdict(list)
    for seed in range(arguments.first_seed, arguments.first_seed + arguments.count):
        for kind in (*GOOD, *SPOILED):
            removal, group = make_removal(seed, kind), "good" if kind in GOOD else "spoiled"
            flaw = measured_flaw(removal, ocr)
            for name in (kind, f"all {group}"):
                right[name].append((flaw is None) == (kind in GOOD))
            if not right[kind][-1]:
                print(f"seed {seed}, {kind}: {flaw or 'passed'}", file=sys.stderr)
            errors[f"editor, {group}"].append(error_in_pair(removal, ocr, use_result=True))
        errors["built-in"].append(error_in_pair(removal, ocr, use_result=False))
    print("Judged rightly by the checks alone")
    for name in (*GOOD, "all good", *SPOILED, "all spoiled"):
        print(f"  {name:16} {sum(right[name])}/{len(right[name])}")
    print(f"Through the pipeline: lines erased, and of those, over {VISIBLE} levels from the clean poster")
    for name, found in errors.items():
        erased = [error for error in found if error is not None]
        print(f"  {name:16} {len(erased)}/{len(found)}, {sum(error > VISIBLE for error in erased)}")


if __name__ == "__main__":
    main()
