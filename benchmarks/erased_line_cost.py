"""The CPU time of a whole poster build for each line that it erases, against another version's.

    git worktree add ../release COMMIT
    python benchmarks/erased_line_cost.py POSTERS --against ../release

Both run in this environment with their default settings and one worker, in turns.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import glyphmill
from annotate import ROOT, timed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("posters", type=Path)
    parser.add_argument("--against", type=Path, required=True, help="a checkout of the other version")
    parser.add_argument("--rounds", type=int, default=2, help="the quickest of each version counts")
    options = parser.parse_args()
    costs: dict[Path, list[float]] = {options.against.resolve(): [], ROOT: []}
    for checkout in [*costs] * options.rounds:
        os.environ["PYTHONPATH"] = str(checkout / "pipelines")
        with tempfile.TemporaryDirectory() as out:
            _, seconds = timed(
                [sys.executable, "-m", "glyphmill", "build", options.posters, "--out", out, "--workers", 1]
            )
            dataset = glyphmill.open_dataset(out)
            lines = sum(len(sample.labels.spans) for sample in dataset.samples("insertion"))
            print(
                f"{checkout.name}: {seconds:.1f} CPU s, {lines} erased lines, {dataset.index.num_rows} pairs"
            )
        costs[checkout].append(seconds / lines)
    theirs, ours = map(min, costs.values())
    print(f"{1000 * ours:.0f} against {1000 * theirs:.0f} ms for each erased line: ratio {ours / theirs:.2f}")


if __name__ == "__main__":
    main()
