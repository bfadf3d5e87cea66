"""From footage to a results table, by the commands alone."""

import io
import json
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest

import glyphmill
from glyphmill.cli import main
from glyphmill.glyphs.reference import quad_mask
from glyphmill.media.clips import Clip
from glyphmill.media.images import decode_image
from glyphmill.records.benchmark import TASKS, quads_on
from glyphmill.synthetic.clips import small_clip
from glyphmill.synthetic.posters import small_poster
from support.servers import ChatServer

pytestmark = pytest.mark.xdist_group("evaluation")


def run(*arguments):
    return main(list(map(str, arguments)))


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    root = tmp_path_factory.mktemp("evaluation")
    for seed, name in enumerate(("a", "b")):
        (root / "in" / name).mkdir(parents=True)
        small_poster(seed).save(root / "in" / name / "001.png")
    small_clip(9, camera="orbit", frame_count=33).save(root / "in" / "street & <co>.mp4")
    options = ("--splits", "0,0,1", "--fonts", "starter", "--pairs-per-poster", 1, "--workers", 1)
    assert run("build", root / "in", "--out", root / "data", *options) == 0
    return root / "data"


@pytest.fixture(scope="module")
def benchmark(dataset):
    out = dataset.parent / "benchmark"
    assert (
        run("benchmark", dataset, "--out", out, "--size", 2, "--size", "video_addition=1", "--workers", 1)
        == 0
    )
    return glyphmill.open_benchmark(out)


def test_every_task_has_cases_with_true_masks(benchmark):
    assert {case.task for case in benchmark.cases} == set(TASKS)
    for case in benchmark.cases:
        assert all(text in case.prompt for text in case.texts)
        if case.task.startswith("video"):
            masks = [frame.rgb[..., 0] for frame in Clip(io.BytesIO(benchmark.read(case.mask))).frames()]
            drawn = [quad_mask(quads_on(case.edits, n), (384, 224), case.margin) for n in range(33)]
            assert np.array_equal(masks, drawn)
        else:
            source, target, mask = (
                decode_image(benchmark.read(p)) for p in (case.source, case.target, case.mask)
            )
            assert (source == target)[mask == 0].all() and (source != target).any()


def test_the_references_score_well_and_the_sources_nothing(benchmark, tmp_path):
    results = glyphmill.evaluate_predictions(benchmark.folder.url, baselines=True, flow="none", workers=1)
    assert results.benchmark_sha256 == benchmark.sha256
    rows = [row for row in results.rows if row.group == "all"]
    assert len(rows) == 15
    for row in rows:
        names = ("Sen.ACC", "Removed", "Score", "Accuracy")
        (score,) = (row.scores[name].value for name in names if name in row.scores)
        if row.method == "(source)":
            assert score == 0
        elif row.method == "(typeset)":
            assert score > 0.9 or not row.table.startswith("video")
        elif row.table != "replacement":  # the recognizer misses some rare characters, however well drawn
            assert score > 0.9


def test_the_same_bytes_come_from_any_number_of_workers(dataset, benchmark, tmp_path, capsys):
    assert (
        run(
            "benchmark", dataset, "--out", tmp_path, "--size", 2, "--size", "video_addition=1", "--workers", 2
        )
        == 0
    )
    assert glyphmill.open_benchmark(tmp_path).sha256 == benchmark.sha256
    assert "distinct characters" in capsys.readouterr().out


def test_nothing_is_overwritten(dataset, benchmark, capsys):
    before = contents(dataset.parent)
    for out, message in (
        (benchmark.folder.url, "frozen"),
        (dataset, "not empty"),
        (dataset.parent / "in", "not empty"),
    ):
        assert run("benchmark", dataset, "--out", out) == 2
        assert message in capsys.readouterr().err
    assert contents(dataset.parent) == before


def test_it_says_what_the_split_cannot_supply(dataset, tmp_path, capsys):
    for options, message in (
        (["--split", "train"], "--splits"),
        (["--tasks", "replacement", "--vertical", 1], "0 of the 200 asked for in that balance"),
        (["--chinese", 82], "chinese"),
        (["--size", "many"], "valid integer"),
    ):
        assert run("benchmark", dataset, "--out", tmp_path, "--workers", 1, *options) == 2
        assert message in capsys.readouterr().err
    assert (
        run(
            "benchmark",
            dataset,
            "--out",
            tmp_path,
            "--tasks",
            "replacement",
            "--size",
            9,
            "--chinese",
            0.5,
            "--workers",
            1,
        )
        == 0
    )
    assert "replacement: 2 of the 9 asked for" in capsys.readouterr().out


def test_a_failing_vlm_leaves_no_benchmark_and_blocks_no_rerun(dataset, tmp_path):
    sizes = {"video_replacement": 1}
    with ChatServer(fault=lambda request: 503) as server:
        settings = glyphmill.BenchmarkSettings(sizes=sizes, vlm={"url": server.url, "attempts": 1})
        with pytest.raises(glyphmill.RetryableError):
            glyphmill.make_benchmark(dataset, tmp_path, settings, workers=1)
    assert not (tmp_path / "benchmark.json").exists()
    settings = glyphmill.BenchmarkSettings(sizes={"replacement": 1})
    assert len(glyphmill.make_benchmark(dataset, tmp_path, settings, workers=1).cases) == 1


def test_urls_work_throughout(dataset, tmp_path):
    root = f"memory://{tmp_path.name}"
    settings = glyphmill.BenchmarkSettings(sizes={"replacement": 1})
    made = glyphmill.make_benchmark(dataset, f"{root}/benchmark", settings, workers=1)
    (case,) = made.cases
    made.folder.fs.pipe_file(f"{root}/method/{case.id}.png", made.read(case.target))
    results = glyphmill.evaluate_predictions(f"{root}/benchmark", f"{root}/method", workers=1)
    assert results.cases[0].failure is None and results.cases[0].readings != [case.old]


def test_export_gives_each_source_a_file(dataset, tmp_path):
    assert run("export", dataset, "--format", "cvat", "--out", tmp_path / "out") == 0
    listing = [json.loads(line) for line in (tmp_path / "out" / "sources.jsonl").read_text().splitlines()]
    annotations = glyphmill.open_dataset(dataset).table("annotations").to_pylist()
    assert sorted(entry["frame_count"] for entry in listing) == [1, 1, 33]
    for entry in listing:
        root = ElementTree.parse(tmp_path / "out" / entry["file"]).getroot()
        assert root.findtext("meta/task/name") == entry["source"]
        texts = [row["text"] for row in annotations if row["source"] == entry["source"]]
        assert texts and [track.findtext("polygon/attribute") for track in root.iter("track")] == texts
    assert run("export", dataset, "--format", "icdar", "--out", tmp_path / "out") == 2
    assert run("export", dataset, "--format", "icdar", "--out", tmp_path / "out", "--overwrite") == 0
    shutil.rmtree(tmp_path / "out")
    assert run("export", dataset, "--format", "bovtext", "--out", tmp_path / "out", "--split", "train") == 2
