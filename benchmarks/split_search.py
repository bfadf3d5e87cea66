"""The cost of looking for near-duplicates: in a crowd of look-alikes, and in a large ledger.

python benchmarks/split_search.py [--crowd 20000] [--parts 20]
"""

import argparse
import resource
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from glyphmill.dataset.fingerprints import fingerprint_poster
from glyphmill.dataset.fingerprints.views import KEY_SLOTS, VIEW
from glyphmill.dataset.ledger import ledger_pieces, read_listing
from glyphmill.dataset.near_duplicates import NearDuplicateSearch
from glyphmill.dataset.splits import assign_splits, draw_split
from glyphmill.dataset.tables import next_part_paths, write_part
from glyphmill.records.fingerprints import Fingerprint
from glyphmill.records.manifest import TABLES
from glyphmill.records.sources import Job, Source
from glyphmill.storage.folder import Folder

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.copies import product_shot

BATCH = 10_000
SHARES = (0.9, 0.05, 0.05)


def look_alikes(count, seed, shared_keys):
    """One product shot with noise for its product, and random keys but for the first `shared_keys`."""
    rng, model = np.random.default_rng(seed), fingerprint_poster(product_shot(0)[0])
    views = np.repeat(np.frombuffer(model.views, VIEW), count)
    views["grey"][:, 8:27, 10:25] = rng.integers(0, 128, (count, 19, 15))
    keys = rng.integers(1, 2**31, (count, KEY_SLOTS), np.uint32)
    keys[:, :shared_keys] = np.frombuffer(model.bucket_keys, "<u4")[:shared_keys]
    return {
        f"{seed}/{number}": Fingerprint(views=views[number].tobytes(), bucket_keys=keys[number].tobytes())
        for number in range(count)
    }


def jobs_of(prints):
    return [Job(Source(name, name, 1, ""), kind="poster", content=name) for name in prints]


def report(what, started):
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    print(f"{what}: {time.process_time() - started:.1f} CPU s, peak memory so far {peak:.0f} MB", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--crowd", type=int, default=20_000)
    parser.add_argument("--parts", type=int, default=20, help=f"of {BATCH} sources each")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as path:
        folder, numbers, parts = Folder(path), {}, []
        for seed in range(1, arguments.parts + 1):
            prints = look_alikes(BATCH, seed, 0)
            jobs = [replace(job, split=draw_split(job.content, SHARES, 0)) for job in jobs_of(prints)]
            pieces = dict.fromkeys(TABLES, ()) | {"splits": ledger_pieces(jobs, prints.values())}
            parts.append(write_part(folder, next_part_paths(numbers), pieces))
        started = time.process_time()
        rows = sum(len(read_listing(folder, part)) for part in parts)
        report(f"Reading {rows} rows to plan", started)
        prints, started = look_alikes(BATCH, 0, 0), time.process_time()
        found = list(NearDuplicateSearch(prints.items(), prints.get).in_ledger(folder, parts))
        report(f"Looking {BATCH} sources up in them, {len(found)} matched", started)
    for count in (arguments.crowd // 10, arguments.crowd):
        prints, started = look_alikes(count, 0, KEY_SLOTS // 2), time.process_time()
        resembling = NearDuplicateSearch(prints.items(), prints.get).among_themselves
        placed = assign_splits(jobs_of(prints), [], {}, SHARES, 0, (), resembling)
        report(f"Placing {count} look-alikes, {sum(bool(job.resembles) for job in placed)} grouped", started)


if __name__ == "__main__":
    main()
