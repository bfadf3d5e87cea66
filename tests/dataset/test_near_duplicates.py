"""Looking fingerprints up, in a batch and in a ledger."""

from dataclasses import replace

import numpy as np
import pytest

from glyphmill.dataset import ledger, near_duplicates
from glyphmill.dataset.fingerprints import fingerprint_poster
from glyphmill.dataset.fingerprints.buckets import BUCKET_DEPTH, Buckets
from glyphmill.dataset.fingerprints.views import KEY_SLOTS
from glyphmill.dataset.near_duplicates import NearDuplicateSearch, leaks
from glyphmill.dataset.splits import assign_splits
from glyphmill.dataset.tables import next_part_paths, write_part
from glyphmill.errors import GlyphmillError
from glyphmill.records.manifest import TABLES
from glyphmill.records.samples import SPLITS
from glyphmill.records.sources import Job, Source
from glyphmill.storage.folder import Folder
from support.copies import cropped, halved, recompressed, scenery


def job(name):
    return Job(Source(name, name, 1, ""), kind="poster", content=name)


@pytest.fixture(scope="module")
def prints():
    return {f"old-{seed}": fingerprint_poster(scenery(seed)) for seed in range(24)}


def store(folder, prints, numbers, splits=SPLITS):
    jobs = [replace(job(name), split=splits[number % len(splits)]) for number, name in enumerate(prints)]
    pieces = dict.fromkeys(TABLES, ()) | {"splits": ledger.ledger_pieces(jobs, prints.values())}
    return write_part(folder, next_part_paths(numbers), pieces)


def test_copies_are_found_across_parts_and_row_groups(tmp_path, prints, monkeypatch):
    monkeypatch.setattr(ledger, "PIECE_BYTES", 5000)
    monkeypatch.setattr(near_duplicates, "KEPT_BYTES", 4000)
    folder, numbers, items = Folder(tmp_path), {}, list(prints.items())
    parts = [store(folder, dict(some), numbers) for some in (items[:12], items[12:])]
    new = {f"new-{seed}": fingerprint_poster(cropped(scenery(seed))) for seed in (0, 11, 12, 22, 99)}
    matches = NearDuplicateSearch(new.items(), new.get).in_ledger(folder, parts)
    assert {(content, stored.source, stored.split) for content, stored in matches} == {
        (f"new-{seed}", f"old-{seed}", SPLITS[seed % 3]) for seed in (0, 11, 12, 22)
    }
    assert list(leaks(folder, parts)) == []
    parts.append(store(folder, new, numbers, ["validation"]))
    assert {frozenset(each.source for each in pair) for pair in leaks(folder, parts)} == {
        frozenset((f"new-{seed}", f"old-{seed}")) for seed in (0, 11, 12)
    }


def test_planning_does_not_fetch_the_fingerprints(tmp_path, prints):
    class Counting(Folder):
        fetched = 0

        def read(self, *arguments):
            data = super().read(*arguments)
            self.fetched += len(data)
            return data

    rng, folder, one = np.random.default_rng(0), Counting(tmp_path), prints["old-0"]
    many = {str(n): one.model_copy(update={"views": rng.bytes(len(one.views))}) for n in range(1000)}
    part = store(folder, many, {})
    assert len(ledger.read_listing(folder, part)) == 1000
    assert folder.fetched < part.files["splits"].size / 10
    (tmp_path / part.files["splits"].path).write_bytes(b"PAR1")
    with pytest.raises(GlyphmillError, match="is damaged"):
        ledger.read_listing(folder, part)


def test_a_crowded_bucket_gives_bounded_work_and_hides_no_rare_match():
    keys = np.tile(np.arange(1, KEY_SLOTS + 1, dtype="<u4"), (5000, 1))
    keys[[3000, 4999], :3] = 100, 101, 102
    buckets = Buckets(map(bytes, keys))
    found = buckets.candidates(buckets, 100)
    assert len(found) <= (BUCKET_DEPTH + 1) * len(keys)
    assert found[found["ours"] == 4999][0]["theirs"] == 3000


def test_two_crowds_of_copies_become_one_family_in_linear_work(monkeypatch):
    image, compared, compare = scenery(7), [], near_duplicates.are_alike
    monkeypatch.setattr(near_duplicates, "are_alike", lambda *pair: compared.append(pair) or compare(*pair))
    versions = [fingerprint_poster(each) for each in (image, halved(cropped(recompressed(image))))]
    crowd = {f"{number:03d}": versions[number // 60] for number in range(120)}
    resembling = NearDuplicateSearch(crowd.items(), crowd.get).among_themselves
    placed = assign_splits(map(job, crowd), [], {}, (0.34, 0.33, 0.33), 0, (), resembling)
    assert sum(len(each.resembles) for each in placed) == len(compared) == len(crowd) - 1
    assert len({each.split for each in placed}) == 1
