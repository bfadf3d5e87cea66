"""What the report costs: on a dataset, on a million made-up samples, and in a worker that keeps thumbnails.

python benchmarks/report.py [DATASET] [--samples 1000000] [--posters FOLDER]

Without a dataset it builds the demo's. The dataset itself is not changed.
"""

import argparse
import shutil
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import psutil

import glyphmill
from glyphmill.records.sources import Job
from glyphmill.report.reject_thumbnails import THUMBNAILS
from glyphmill.stages import annotate, identify, make, thumbnails

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.inflated import inflate

PARTS = 25


def time_report(folder: Path) -> str:
    """In a fresh process that has what a build's driver has loaded."""
    import glyphmill.driver.building
    import glyphmill.stages.beam.runner

    Path(folder, "report.html").unlink(missing_ok=True)
    figures = []
    for name in ("written", "unchanged"):
        cpu, wall, memory = time.process_time(), time.perf_counter(), psutil.Process().memory_info().rss
        path = glyphmill.write_report(folder)
        grown = (psutil.Process().memory_info().rss - memory) / 1e6
        cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
        figures.append(f"{name} in {wall:.2f} s ({cpu:.2f} s of CPU, memory {grown:+.0f} MB)")
    return f"{Path(path).stat().st_size / 1e6:.1f} MB; {'; '.join(figures)}"


def time_thumbnails(posters: Path, out: Path) -> str:
    """The steps of one worker, in this process."""
    run = glyphmill.prepare(out, glyphmill.Settings(fonts="starter"), workers=1)
    started, jobs = (
        time.perf_counter(),
        [identify.identify(run, Job(each)) for each in glyphmill.discover(posters)],
    )
    for job in jobs:
        for segment in annotate.split_segments(job):
            annotate.annotate_segment(run, segment)
    for job in jobs:
        make.make_samples(run, job)
    share = sum(thumbnails._spent.values()) / (time.perf_counter() - started)
    kept = len(run.folder.list(THUMBNAILS))
    return f"{kept} thumbnails from {len(jobs)} inputs took {share:.1%} of the worker's time"


def apart(function, *arguments) -> str:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("dataset", nargs="?", type=Path)
    parser.add_argument("--samples", type=int, default=1_000_000)
    parser.add_argument("--posters", type=Path, help="also time the thumbnails of these posters' rejects")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        small, large = Path(name, "small"), Path(name, "large")
        shutil.copytree(args.dataset or glyphmill.demo(Path(name, "demo")).url, small)
        count = len(glyphmill.open_dataset(small))
        print(f"{count:,} samples: {apart(time_report, small)}")
        if args.samples:
            manifest = inflate(small, large, -(-args.samples // (count * PARTS)), PARTS).manifest
            lines, rejects = sum(part.trajectories for part in manifest.parts), manifest.reject_counts.total()
            rows = f"{manifest.sample_counts.total():,} samples, {lines:,} lines, {rejects:,} rejects"
            print(f"{rows}: {apart(time_report, large)}")
        if args.posters:
            print(apart(time_thumbnails, args.posters, Path(name, "posters")))


if __name__ == "__main__":
    main()
