"""How soon a spot check opens on a large dataset, and shows the next sample, in JupyterLab in Chromium.

    python benchmarks/spot_check.py glyphmill-demo/dataset

The dataset's samples are repeated under new keys. The index and the verdicts are whole. The shards are sparse
files of full size, in which only the samples that will be drawn are written.
"""

import argparse
import statistics
import sys
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import nbformat

from glyphmill.dataset.digests import content_of, digest

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from glyphmill.dataset.reader import Dataset
from glyphmill.dataset.tables import to_table
from glyphmill.dataset.verdicts import Draw, open_reviews
from glyphmill.dataset.verdicts.files import new_name
from glyphmill.dataset.verdicts.session import VERDICTS_PER_FILE
from glyphmill.records.manifest import Shard
from glyphmill.records.verdicts import ReviewFile
from glyphmill.review.sampling import rows_in_order
from glyphmill.storage.folder import Folder
from support.browser import open_page
from support.handmade import publish_dataset
from support.jupyter import jupyterlab, next_turn, open_notebook
from support.shelves import key_of

PART_SAMPLES = 2500  # far fewer than a batch gives, so more files are opened
DRAW = Draw(method="random", seed=0)
CELL = "from glyphmill.review.spot_check import SpotCheck\nSpotCheck('dataset', 'timer', seed=0)"
# Seconds from `start` until the widget has a new turn, and the browser has painted it.
TIMED = """async () => {
  const turn = () => document.querySelector(".gm-panel[data-turn]");
  const [panel, before, began] = [turn(), turn()?.dataset.turn, performance.now()];
  START;
  do await new Promise(requestAnimationFrame);
  while (!turn() || (turn() === panel && turn().dataset.turn === before));
  await new Promise(requestAnimationFrame);
  return (performance.now() - began) / 1000;
}"""
RUN = TIMED.replace("START", 'jupyterapp.commands.execute("notebook:run-cell")')
PRESS = TIMED.replace(
    "START", 'for (const key of "KEYS") panel.dispatchEvent(new KeyboardEvent("keydown", { key }))'
)


def enlarge(small: Dataset, root: Path, count: int, drawn: int) -> Dataset:
    originals, rows, ends = small.index.to_pylist(), [], defaultdict(int)
    for number in range(count):
        row, source = originals[number % len(originals)], f"/inputs/{number // 4:06}.jpg"
        shard = f"{row['subset']}/train-{number // PART_SAMPLES:06}.tar"
        names = {
            "key": key_of(source, f"s{number % 4:03}"),
            "content": key_of(str(number), ""),
            "source": source,
        }
        rows.append(row | names | {"shard": shard, "offset": ends[shard]})
        ends[shard] += row["size"]
    shards = [
        Shard(path=path, size=size, sha256="", subset=path.split("/")[0], split="train", samples=0)
        for path, size in ends.items()
    ]
    for shard in shards:
        (root / shard.path).parent.mkdir(parents=True, exist_ok=True)
        with (root / shard.path).open("wb") as file:
            file.truncate(shard.size)
    build = digest([shard.sha256 for shard in shards])
    for number in rows_in_order(to_table("index", rows), DRAW, build)[:drawn].tolist():
        sample = replace(small.sample_at(number % len(originals)), key=rows[number]["key"])
        rows[number]["content"] = content_of(sample)
        with (root / rows[number]["shard"]).open("r+b") as file:
            file.seek(rows[number]["offset"])
            file.write(sample.pack())
    parts = [[to_table("index", rows[n : n + PART_SAMPLES])] for n in range(0, count, PART_SAMPLES)]
    return publish_dataset(Folder(root), shards, parts)


def add_verdicts(large: Dataset, small: Dataset, count: int) -> None:
    """Another reviewer's."""
    first = open_reviews(large, "earlier").accept(small.sample_at(0), draw=DRAW)
    rows = large.index.select(["key", "content"]).slice(0, count).to_pylist()
    for start in range(0, count, VERDICTS_PER_FILE):
        verdicts = [
            first.model_copy(update=r | {"id": r["key"]}) for r in rows[start : start + VERDICTS_PER_FILE]
        ]
        large.folder.write(f"reviews/{new_name()}", ReviewFile(verdicts=verdicts).model_dump_json().encode())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("dataset")
    parser.add_argument("--samples", type=int, default=100_000)
    parser.add_argument("--verdicts", type=int, default=5000)
    parser.add_argument("--presses", type=int, default=40)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as root:
        small = Dataset(args.dataset)
        large = enlarge(small, Path(root, "dataset"), args.samples, args.presses + 2)
        add_verdicts(large, small, args.verdicts)
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(CELL)])
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(notebook, Path(root, "check.ipynb"))
        with open_page(1440, 900) as page, jupyterlab(root) as url_of:
            open_notebook(page, url_of("check.ipynb"))
            page.wait_for_timeout(3000)  # JupyterLab is still loading itself
            print(f"Opens in a new kernel, with the imports: {page.evaluate(RUN):.2f} s")
            print(f"Opens again: {page.evaluate(RUN):.2f} s")
            page.wait_for_timeout(500)
            seconds = defaultdict(list)
            for number in range(args.presses):
                with next_turn(page):
                    taken = page.evaluate(PRESS.replace("KEYS", "a" if number % 4 else "r1"))
                seconds[page.locator(".gm-badges span").first.inner_text()].append(taken)
        assert len(open_reviews(large).verdicts) == args.verdicts + args.presses + 1
    for subset, each in sorted(seconds.items()):
        median, most = statistics.median(each), max(each)
        print(f"From a verdict to the next, {subset} ({len(each)}): median {median:.3f} s, most {most:.3f} s")


if __name__ == "__main__":
    main()
