"""Later builds of a dataset add what is missing, and lose nothing by accident."""

import os
import shutil
from pathlib import Path

import pytest

import glyphmill
from glyphmill import UsageError
from glyphmill.dataset.lock import writing
from glyphmill.stages import make
from glyphmill.storage.folder import Folder
from glyphmill.synthetic.posters import small_poster
from support.builds import published, quick, reasons, shards, without_workers, work_files, write_posters

HALVES = "0.5,0,0.5"


@pytest.fixture
def inputs(tmp_path):
    write_posters(tmp_path / "in", range(3))
    return tmp_path / "in"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def build(inputs, out, settings=None, **options):
    return glyphmill.build(inputs, out, settings or quick(splits=HALVES), **{"workers": 1} | options)


def splits(out):
    rows = glyphmill.open_dataset(out).table("splits").to_pylist()
    return {Path(row["source"]).name: row["split"] for row in rows}


def sources_with_samples(out):
    return {Path(sample.labels.source).name for sample in glyphmill.open_dataset(out)}


def test_new_files_cost_only_themselves_even_after_clean(inputs, out):
    build(inputs, out)
    first, placed = published(out), splits(out)
    (out / "reviews").mkdir()
    (out / "reviews/mine.txt").write_text("keep")
    glyphmill.clean(out)
    assert not (out / "work").exists()
    for path in inputs.iterdir():  # reading one of these again would now reject it
        status = path.stat()
        path.write_bytes(bytes(status.st_size))
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert build(inputs, out).processed == 0
    assert published(out).items() > first.items()

    write_posters(inputs, [3])
    assert build(inputs, out).processed == 1
    assert len(work_files(out, "poster")) == 1
    assert shards(out).items() > {k: v for k, v in first.items() if k.endswith(".tar")}.items()
    assert splits(out).items() > placed.items()
    assert (out / "reviews/mine.txt").read_text() == "keep"
    assert glyphmill.verify(out) == []


def test_new_settings_need_overwrite_and_redo_only_their_stage(inputs, out):
    summary = build(inputs, out)
    first, placed, kept = published(out), splits(out), work_files(out, "poster", "insertion")
    more = quick(splits=HALVES, replacement__pairs_per_poster=3)
    with pytest.raises(UsageError, match=r"(?s)pairs_per_poster: 2 -> 3.*--overwrite"):
        build(inputs, out, more)
    with pytest.raises(UsageError, match="another --out"):
        build(inputs, out, more, overwrite=True, limit=1)
    with pytest.raises(glyphmill.RetryableError, match="left as it was"):
        build(inputs, out, quick(splits=HALVES, seed=1, limits__task_seconds=0.001), overwrite=True)
    assert glyphmill.open_dataset(out).manifest == summary.manifest
    assert published(out).items() >= first.items()

    (out / "replacement/train-000099.tar").write_text("someone else's")
    summary = build(inputs, out, more, overwrite=True)
    assert work_files(out, "poster", "insertion") == kept
    assert splits(out) == placed
    assert set(shards(out)) == {s.path for s in summary.manifest.shards} | {"replacement/train-000099.tar"}
    assert not set(shards(out)) & set(first)


def test_other_fonts_do_not_redo_ocr(inputs, out, tmp_path):
    import pylopdf_fonts_zh_cn

    build(inputs, out)
    read = work_files(out, "poster")
    (tmp_path / "fonts").mkdir()
    shutil.copy(pylopdf_fonts_zh_cn.serif_path(), tmp_path / "fonts")
    settings = quick(splits=HALVES, fonts=str(tmp_path / "fonts"))
    with pytest.raises(UsageError, match="fonts"):
        build(inputs, out, settings)
    summary = build(inputs, out, settings, overwrite=True)
    assert work_files(out, "poster") == read
    assert {s.labels.font for s in glyphmill.open_dataset(out).samples("replacement")} == set(
        summary.manifest.fonts
    )


def test_dropping_or_changing_a_source_needs_overwrite_but_touching_does_not(inputs, out):
    settings = quick(splits="1,0,0")
    build(inputs, out, settings)
    first = shards(out)
    os.utime(inputs / "poster-0.png", (1, 1))
    assert build(inputs, out, settings).processed == 0
    assert shards(out) == first

    untouched = [s for s in glyphmill.open_dataset(out) if s.labels.source.endswith("poster-0.png")]
    (inputs / "poster-1.png").unlink()
    small_poster(9).save(inputs / "poster-2.png")
    with pytest.raises(UsageError, match=r"(?s)dropped.*poster-1.png.*replaced.*poster-2.png"):
        build(inputs, out, settings)
    assert build(inputs, out, settings, overwrite=True).processed == 1
    assert sources_with_samples(out) == {"poster-0.png", "poster-2.png"}
    assert all(glyphmill.open_dataset(out)[sample.key] == sample for sample in untouched)
    assert not set(shards(out)) & set(first)
    assert glyphmill.verify(out) == []


def test_a_mended_file_and_an_orphaned_copy_are_taken_in(inputs, out):
    (inputs / "broken.png").write_text("half a download")
    shutil.copy(inputs / "poster-0.png", inputs / "z-copy.png")
    build(inputs, out)
    small_poster(7).save(inputs / "broken.png")
    build(inputs, out)
    assert reasons(glyphmill.open_dataset(out)) == {"z-copy.png": "duplicate"}
    (inputs / "poster-0.png").unlink()
    build(inputs, out, overwrite=True)
    assert sources_with_samples(out) == {"broken.png", "poster-1.png", "poster-2.png", "z-copy.png"}


@without_workers()
def test_the_copy_of_a_failed_source_takes_its_place_even_after_a_trial(tmp_path, out, monkeypatch):
    (original,) = write_posters(inputs := tmp_path / "in", [0])
    shutil.copy(original, inputs / "z-copy.png")
    with monkeypatch.context() as patch:
        patch.setattr(make, "add_bundle", lambda *_: 1 / 0)
        assert build(inputs, out).manifest.source_counts == {"error": 1, "duplicate": 1}
    original.unlink()
    for name in ("a.png", "b.png"):
        (inputs / name).write_text("smaller, so the trial takes one of these")
    assert build(inputs, out, limit=1).manifest.source_counts == {"duplicate": 1, "rejected": 1}
    build(inputs, out)
    assert sources_with_samples(out) == {"z-copy.png"}


@without_workers()
def test_an_overwrite_retries_what_linked_splits_and_never_leaves_nothing(tmp_path, out):
    paths, listing = write_posters(tmp_path, range(2)), tmp_path / "list.csv"
    listing.write_text("path,group,split\nposter-0.png,g,train\nposter-1.png,g,test\n")
    build(listing, out)
    assert reasons(glyphmill.open_dataset(out)) == {"poster-1.png": "links_splits"}
    listing.write_text("path,group,split\nposter-0.png,g,test\nposter-1.png,g,test\n")
    build(listing, out, overwrite=True)
    assert splits(out) == {"poster-0.png": "test", "poster-1.png": "test"}

    for path in paths:  # as when their drive is not mounted
        path.unlink()
    with pytest.raises(glyphmill.RetryableError, match=r"left as it was.*not_found"):
        build(listing, out, overwrite=True)
    assert sources_with_samples(out) == {"poster-0.png", "poster-1.png"}


def test_raising_a_limit_retries_what_it_refused(inputs, out):
    assert not build(inputs, out, quick(limits__poster_pixels=1000)).ok
    assert set(reasons(glyphmill.open_dataset(out)).values()) == {"too_many_pixels"}
    assert build(inputs, out, quick()).manifest.source_counts == {"used": 3}


def test_build_goes_on_from_annotate_and_from_a_trial(inputs, out):
    assert glyphmill.annotate(inputs, out, workers=1).manifest.shards == []
    read = work_files(out, "poster")
    trial = build(inputs, out, limit=1)
    assert (trial.processed, trial.estimate.inputs, trial.manifest.inputs_left) == (1, 3, 2)
    assert trial.estimate.samples == 3 * trial.manifest.sample_counts.total()
    rest = build(inputs, out)
    assert (rest.processed, rest.estimate, rest.manifest.inputs_left) == (2, None, 0)
    assert work_files(out, "poster") == read
    with pytest.raises(UsageError, match="subsets"):
        glyphmill.annotate(inputs, out)


def test_other_peoples_folders_and_a_busy_output_are_refused(inputs, out, tmp_path):
    (tmp_path / "project/work").mkdir(parents=True)
    with pytest.raises(UsageError, match="not a dataset"):
        build(inputs, tmp_path / "project")
    with pytest.raises(UsageError, match="nothing was deleted"):
        glyphmill.clean(tmp_path / "project")
    with writing(Folder(out)), pytest.raises(glyphmill.RetryableError, match="Another build"):
        build(inputs, out)


def test_a_dataset_inside_its_inputs_is_not_an_input(inputs):
    build(inputs, inputs / "dataset")
    assert build(inputs, inputs / "dataset").listed == 3
