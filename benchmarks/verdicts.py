"""Time saving and loading verdicts, against parsing the same files as plain JSON."""

import argparse
import json
import tempfile
import time
from pathlib import Path

import glyphmill
from glyphmill.dataset.verdicts import Draw
from glyphmill.dataset.verdicts.files import new_name
from glyphmill.dataset.verdicts.session import VERDICTS_PER_FILE
from glyphmill.records.verdicts import ReviewFile


def seconds(work) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", help="gives one sample, and is not changed")
    parser.add_argument("--verdicts", type=int, default=50_000)
    arguments = parser.parse_args()
    dataset = glyphmill.open_dataset(arguments.dataset)
    sample, draw = next(dataset.samples("replacement")), Draw(method="random", seed=0)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "manifest.json").write_text(dataset.manifest.model_dump_json(), "utf-8")
        verdict = glyphmill.open_reviews(folder, "first").accept(sample, draw=draw)
        for start in range(0, arguments.verdicts, VERDICTS_PER_FILE):
            names = (f"{number:032x}" for number in range(start, start + VERDICTS_PER_FILE))
            file = ReviewFile(verdicts=[verdict.model_copy(update={"id": n, "content": n}) for n in names])
            Path(folder, "reviews", new_name()).write_text(file.model_dump_json(), "utf-8")
        plain = seconds(lambda: [json.loads(p.read_bytes()) for p in Path(folder).glob("reviews/*.json")])
        load = seconds(lambda: glyphmill.open_reviews(folder))
        reviews = glyphmill.open_reviews(folder, "second")
        print(f"{len(reviews.verdicts):,} verdicts; a sample of {sample.labels.width}x{sample.labels.height}")
        print(f"load   {load:.3f} CPU s, {load / plain:.1f} times json.loads")
        print(f"accept {seconds(lambda: reviews.accept(sample, draw=draw)):.3f} CPU s")
        print(f"reject {seconds(lambda: reviews.reject(sample, 'smear', draw=draw)):.3f} CPU s")
        print(f"undo   {seconds(lambda: reviews.undo(reviews.verdicts[-1])):.3f} CPU s")


if __name__ == "__main__":
    main()
