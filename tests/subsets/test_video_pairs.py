import shutil

import cv2
import numpy as np
import pytest

import glyphmill
from glyphmill.geometry import as_quad
from glyphmill.glyphs.reference import GREY, quad_mask
from glyphmill.train.stream import DrawnSample
from glyphmill.train.video.examples import prepare_example
from support import twins
from support.builds import quick, shards, without_workers
from support.servers import ChatServer, amended
from support.video_training import small_settings

pytestmark = pytest.mark.xdist_group("video-pairs")
ONLY_REMOVALS = {"video_pairs__remove_share": 1, "video_pairs__add_share": 0, "subsets": "video_pairs"}


def framed(number, picture):
    return cv2.rectangle(picture, (140 + number, 88), (260 + number, 136), twins.PAINT, 2)


def write_clips(folder, **texts):
    folder.mkdir()
    for name, text in texts.items():
        (folder / f"{name}.mp4").write_bytes(twins.shot(text, twins.still if text else framed, count=33).mp4)


def build(root, out="data", **values):
    with without_workers():
        summary = glyphmill.build(root / "in", root / out, quick(splits="0,0,1", **values), workers=1)
    assert summary.ok, summary.errors
    return glyphmill.open_dataset(root / out)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("pairs")
    write_clips(root / "in", sign="OPEN", blank="")
    build(root, video_pairs__pairs_per_window=4, video_pairs__remove_share=0.4, language="en")
    return root


@pytest.fixture(scope="module")
def pairs(root):
    return {each.labels.task: each for each in glyphmill.open_dataset(root / "data").samples("video_pairs")}


def test_each_task_shows_what_its_labels_say(root, pairs, ocr):
    assert pairs.keys() == {"replace", "remove", "add"}
    rows = glyphmill.open_dataset(root / "data").index.to_pylist()
    assert {row["style"] for row in rows if row["source"].endswith("blank.mp4")} == {"add"}
    for pair in pairs.values():
        labels = pair.labels
        source, target, mask = (np.array(list(pair.frames(name))) for name in ("source", "target", "mask"))
        quad, size = as_quad(labels.quads[-1]), (labels.width, labels.height)
        assert [ocr.read(each[-1], quad).text or None for each in (source, target)] == [
            labels.old,
            labels.new,
        ]
        assert np.array_equal(mask[-1, ..., 0], quad_mask([quad], size, labels.margin))
        assert cv2.PSNR(source[mask == 0], target[mask == 0]) > 45
        assert all(text in labels.prompts[0] for text in filter(None, (labels.old, labels.new)))
        assert (labels.real, labels.font is None) == ("source", labels.task == "remove")
    assert glyphmill.verify(root / "data") == []
    assert "video_pairs" in (root / "data/report.html").read_text("utf-8")


def test_reversed_the_real_footage_is_the_target(pairs):
    for task, other in (("replace", "replace"), ("remove", "add"), ("add", "remove")):
        pair, turned = pairs[task], pairs[task].reversed()
        assert (turned.labels.task, turned.labels.real, turned.labels.new) == (
            other,
            "target",
            pair.labels.old,
        )
        assert turned.files["target.mp4"] == pair.files["source.mp4"]
        assert turned.labels.prompts != pair.labels.prompts
        assert turned.reversed() == pair
    assert pairs["add"].as_removal() == pairs["add"].reversed()
    with pytest.raises(glyphmill.UsageError, match="removal"):
        pairs["replace"].as_removal()


def test_the_card_lets_datasets_load_them(root, tmp_path):
    import datasets

    rows = datasets.load_dataset(str(root / "data"), "video_pairs", split="test", cache_dir=str(tmp_path))
    assert {row["json"]["task"] for row in rows} == {"replace", "remove", "add"}


def test_a_correction_relabels_pairs_and_a_reject_withholds_one(root, pairs, tmp_path):
    shutil.copytree(root / "data", root / "reviewed")
    reviews = glyphmill.open_reviews(root / "reviewed", "qa")
    reviews.correct(pairs["replace"], {pairs["replace"].labels.track_id: "0PEN"})
    reviews.reject(pairs["add"], "unsteady")
    data = build(
        root, "reviewed", video_pairs__pairs_per_window=4, video_pairs__remove_share=0.4, language="en"
    )
    assert pairs["add"].key not in data.index["key"].to_pylist()
    for task in ("replace", "remove"):
        now = data[pairs[task].key]
        assert (now.labels.old, now.labels.ocr_text, now.files) == ("0PEN", "OPEN", pairs[task].files)
        assert "0PEN" in now.labels.prompts[1]


def test_a_vlm_judges_removals_and_captions_them(tmp_path):
    write_clips(tmp_path / "in", sign="OPEN")
    with ChatServer() as chat:
        (pair,) = build(tmp_path, vlm__url=chat.url, **ONLY_REMOVALS).samples("video_pairs")
        assert (pair.labels.judged_by, pair.labels.caption) == (chat.models[0], chat.caption)
        chat.script = [amended(flaw="ghost")]
        data = build(tmp_path, "refused", vlm__url=chat.url, **ONLY_REMOVALS)
    assert not len(data.index)
    assert [row["text"] for row in data.table("rejects").to_pylist() if row["reason"] == "vlm_ghost"] == [
        "OPEN"
    ]


def test_a_dataset_keeps_its_subsets_when_none_are_named(tmp_path):
    write_clips(tmp_path / "in", sign="OPEN")
    build(tmp_path, subsets="video,insertion,replacement")
    before = shards(tmp_path / "data")
    build(tmp_path)
    assert shards(tmp_path / "data") == before


def test_training_hides_the_old_text_and_asks_for_the_target(root, pairs, tmp_path):
    settings = small_settings(pairs=1.0, steps=1, width=192, height=112)
    for task, pair in pairs.items():
        example = prepare_example(settings, DrawnSample(pair, 0, np.random.default_rng(0)))
        assert example.text == (pair.labels.new or "")
        assert (example.reference[example.mask > 0] == GREY).all() == (task == "remove")
    with without_workers():
        glyphmill.build(
            root / "in/sign.mp4", tmp_path / "data", quick(splits="1,0,0", **ONLY_REMOVALS), workers=1
        )
    glyphmill.train_model(tmp_path / "data", tmp_path / "run", settings)
    edits = glyphmill.VideoEditor(tmp_path / "run", steps=1).edit_clip(
        root / "in/sign.mp4", tmp_path / "a.mp4", remove=["OPEN"]
    )
    assert [edit.text for edit in edits] == [""]


def test_removal_cases_tell_typeset_from_the_source(root, tmp_path):
    settings = glyphmill.BenchmarkSettings(sizes={"video_removal": 2})
    benchmark = glyphmill.make_benchmark(root / "data", tmp_path / "bench", settings, workers=1)
    assert sorted(case.target is None for case in benchmark.cases) == [False, True]
    results = glyphmill.evaluate_predictions(tmp_path / "bench", baselines=True, flow="none", workers=1)
    rows = {
        row.method: row.scores for row in results.rows if (row.table, row.group) == ("video_removal", "all")
    }
    assert [rows[name]["Removed"].value for name in ("(source)", "(reference)", "(typeset)")] == [0, 1, 1]
    assert rows["(source)"]["PSNR_fill"].value < 25 < 35 < rows["(typeset)"]["PSNR_fill"].value
