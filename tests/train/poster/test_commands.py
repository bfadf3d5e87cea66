import json

import PIL.Image
import pytest
import torch

from glyphmill import select_hard_examples
from glyphmill.cli import main
from glyphmill.media.images import encode_png
from glyphmill.train.poster import selection
from support.benchmarks import write_benchmark
from support.poster_training import insertion

pytestmark = pytest.mark.xdist_group("poster-training")
FEW = {"rollouts": 2, "steps": 2}


def run(capsys, *arguments):
    status = main([str(each) for each in arguments])
    return status, "".join(capsys.readouterr())


def test_from_selection_through_rl_to_scores(pairs, sft, tmp_path, capsys):
    hard, rl, bench, edited = (tmp_path / name for name in ("hard.txt", "rl", "bench", "edited"))
    status, said = run(capsys, "select", sft, "--data", pairs, "--out", hard, "--rollouts", 2, "--steps", 2)
    assert (status, said.count("Kept 2 of 2")) == (0, 2)
    flags = "--preset", "tiny", "--steps", 1, "--set", "resolution=32", "--init", sft, "--samples", hard
    status, said = run(capsys, "train", "poster-rl", "--data", pairs, "--out", rl, *flags)
    assert status == 0
    assert "Round 1: the mean reward is" in said
    assert run(capsys, "benchmark", pairs, "--out", bench, "--workers", 1)[0] == 0
    assert "Edited 2; finished before 0" in run(capsys, "edit", "poster", rl, bench, "--out", edited)[1]
    assert "Edited 0; finished before 2" in run(capsys, "edit", "poster", rl, bench, "--out", edited)[1]
    assert run(capsys, "edit", "poster", sft, bench, "--out", edited)[0] == 2
    assert run(capsys, "eval", bench, edited, "--out", tmp_path / "scores.json", "--workers", 1)[0] == 0
    assert {row["failures"] for row in json.loads((tmp_path / "scores.json").read_text())["rows"]} == {0}


def test_selection_keeps_the_most_varied_and_goes_on_where_it_stopped(pairs, sft, tmp_path, monkeypatch):
    rolled, roll_out = [], selection.roll_out

    def counted(editor, judge, pair, *arguments):
        rolled.append(pair.key)
        if len(rolled) == 7:
            raise KeyboardInterrupt
        return roll_out(editor, judge, pair, *arguments)

    monkeypatch.setattr(selection, "roll_out", counted)
    out, values = tmp_path / "hard.txt", FEW | {"keep": 1, "min_strokes": 1, "min_spans": 9}
    with pytest.raises(KeyboardInterrupt):
        select_hard_examples(sft, pairs, out, values | {"rollouts": 3})
    assert not out.exists()
    chosen = select_hard_examples(sft, pairs, out, values | {"rollouts": 3})
    assert rolled[7:] == ["denser"] * 3 + ["plain"] * 3  # `dense` was finished, and `unknown` is left out
    files = {path.name.partition("-")[0]: path for path in tmp_path.glob("hard.txt.scores/*.json")}
    spreads = {key: selection.pstdev(json.loads(path.read_text())["rewards"]) for key, path in files.items()}
    assert chosen.keys == {"insertion": [], "replacement": [max(spreads, key=spreads.get)]}
    assert min(spreads.values()) > 0

    del rolled[:]
    with pytest.raises(selection.UsageError, match="--overwrite"):
        select_hard_examples(sft, pairs, out, values | {"rollouts": 3, "keep": 2})
    assert not rolled
    select_hard_examples(sft, pairs, out, values, overwrite=True)  # other settings, so other rewards
    assert len(rolled) == 6


def test_selection_refuses(pairs, sft, tmp_path, capsys):
    (tmp_path / "notes.txt").write_text("mine")
    for flags, message in (
        (["--out", tmp_path / "notes.txt"], "notes.txt exists"),
        (["--out", tmp_path], "must name a local file"),
        (["--min-spans", 9, "--min-strokes", 40], "unless --min-spans is 5 or less"),
        (["--set", "rewards.product_masks=required"], "have no product masks"),
        (["--rollouts", 1], "rollouts"),
    ):
        status, said = run(capsys, "select", sft, "--data", pairs, "--out", tmp_path / "hard.txt", *flags)
        assert (status, message in said) == (2, True), said
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_one_picture_comes_back_at_its_own_size(sft, tmp_path, capsys):
    picture = tmp_path / "海报 [1].jpg"
    PIL.Image.fromarray(insertion("i", "新品").image("source")).save(picture)

    def edit(name, *flags):
        return run(capsys, "edit", "poster", sft, picture, "--steps", 2, "--out", tmp_path / name, *flags)

    assert edit("added.png", "--add", "新品", "--add", "SALE")[0] == 0
    assert edit("typed.png", "--prompt", '在海报中添加文字"新品"、"SALE"。')[0] == 0
    assert (tmp_path / "added.png").read_bytes() == (tmp_path / "typed.png").read_bytes()
    assert edit("replaced.jpg", "--replace", "牌", "镝", "--line", "品牌直营")[0] == 0
    with PIL.Image.open(tmp_path / "replaced.jpg") as edited:
        assert (edited.format, edited.size) == ("JPEG", (300, 200))
    assert '将"品牌直营"中的"牌"修改为"镝"' in edit("found.jpg", "--replace", "牌", "镝")[1]
    assert "did not find '钢'; it read '品牌直营'" in edit("new.png", "--replace", "钢", "镝")[1]
    picture.write_text("no picture")
    for arguments, message in (
        (["added.png", "--add", "新品"], "--overwrite"),
        (["new.png"], "pass --add, --replace or --prompt"),
        (["new.png", "--add", " "], "blank"),
        (["new.png", "--replace", "钢", "镝", "--line", "品牌"], "must be a part of the line"),
        (["new", "--add", "新品"], "must end in"),
        (["new.png", "--add", "新品"], "not an image"),
    ):
        status, said = edit(*arguments)
        assert (status, message in said) == (2, True), said
    assert not (tmp_path / "new.png").exists()


def test_a_forgotten_preset_and_a_full_gpu_are_named(pairs, sft, tmp_path, capsys, monkeypatch):
    def too_large(*arguments):
        raise torch.OutOfMemoryError

    assert (
        "has --preset tiny. Pass that" in run(capsys, "train", "poster-sft", "--data", pairs, "--out", sft)[1]
    )
    monkeypatch.setattr("glyphmill.train.poster.editing.load_pipeline", too_large)
    (tmp_path / "a.png").write_bytes(encode_png(insertion("i", "新品").image("source")))
    for command in (
        ["edit", "poster", sft, tmp_path / "a.png", "--add", "新品", "--out", tmp_path / "b.png"],
        ["select", sft, "--data", pairs, "--out", tmp_path / "hard.txt"],
    ):
        status, said = run(capsys, *command)
        assert (status, "ran out of memory" in said) == (1, True)


def test_a_benchmark_without_prompts_is_edited_as_far_as_it_can_be(sft, tmp_path, capsys):
    replacement = {"task": "replacement", "source": "a.png", "new": "镝", "box": [0, 0, 9, 9]}
    cases = [
        {"id": "spans", "task": "insertion_simple", "source": "a.png", "spans": ["新品"]},
        {"id": "damaged", "task": "insertion_simple", "source": "b.png", "spans": ["新品"]},
        {"id": "vague", **replacement},
        {"id": "clear", **replacement, "old": "牌", "line": "品牌直营"},
    ]
    files = {"a.png": encode_png(insertion("i", "新品").image("source")), "b.png": b""}
    bench = write_benchmark(tmp_path / "bench", cases, files)
    status, said = run(capsys, "edit", "poster", sft, bench, "--out", tmp_path / "out", "--steps", 2)
    assert (status, "vague failed" in said, "damaged failed" in said) == (1, True, True)
    assert {path.name for path in tmp_path.glob("out/*.png")} == {"spans.png", "clear.png"}
    assert "is a benchmark" in run(capsys, "edit", "poster", sft, bench, "--out", bench, "--overwrite")[1]
    said = run(capsys, "edit", "poster", sft, tmp_path / "out", "--add", "新品", "--out", tmp_path / "new")[1]
    assert "is a folder without benchmark.json" in said
