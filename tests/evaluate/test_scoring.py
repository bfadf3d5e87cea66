import hashlib
import json
from importlib.util import find_spec

import cv2
import numpy as np
import pytest

import glyphmill
from glyphmill.cli import main
from glyphmill.evaluate.networks import INCEPTION, RAFT
from glyphmill.geometry import as_quad, bounding_box, flatten, grow
from glyphmill.media.clips import encode_clip
from glyphmill.media.images import encode_png
from glyphmill.synthetic.canvas import Canvas
from glyphmill.synthetic.clips import small_clip
from glyphmill.synthetic.posters import small_poster
from glyphmill.synthetic.text_lines import TextSpec, write
from support.benchmarks import write_benchmark, write_files

E_WARP = "E_warp (OpenCV flow)"


def scores(results, table, method, group="all"):
    (row,) = (r for r in results.rows if (r.table, r.method, r.group) == (table, method, group))
    return {name: estimate.value for name, estimate in row.scores.items()}


@pytest.fixture(scope="module")
def video():
    """A case of 4 frames, its source's frames, and its reference's."""
    clip = small_clip(0, frame_count=4)
    track = next(
        each for each in clip.truth.tracks if all(each.whole) and not each.vertical and len(each.text) == 4
    )
    frames, quads = list(clip.frames()), [flatten(grow(as_quad(quad), 2, 2)) for quad in track.quads]
    edit = {"text": "安全出口", "old": track.text, "frames": track.frames, "quads": quads}
    case = {"id": "street", "task": "video_replacement", "source": "street.mp4", "edits": [edit], "margin": 2}
    return case, frames, glyphmill.glyph_reference(frames, edit["text"], dict(enumerate(quads)))[0]


def character(text):
    canvas = Canvas((96, 64), 1)
    canvas.image[:] = 240
    return canvas.image, write(canvas, TextSpec(text, (48, 32), 36, (20, 20, 90)))


@pytest.fixture
def posters(tmp_path):
    """A benchmark of an insertion and two replacements."""
    poster, (before, quad) = small_poster(0), character("钢")
    spans = [track.text for track in poster.truth.tracks]
    swap = {"task": "replacement", "source": "a.png", "target": "b.png", "box": bounding_box(quad, 96, 64)}
    cases = [
        {"id": "add", "task": "insertion_simple", "source": "c.png", "target": "d.png", "spans": spans},
        swap | {"id": "swap", "new": "镧", "tags": {"level": "2"}},
        swap | {"id": "unknown", "new": "凓"},
    ]
    pictures = {"a.png": before, "b.png": character("镧")[0], "c.png": poster.clean, "d.png": poster.image}
    return write_benchmark(tmp_path / "posters", cases, {k: encode_png(v) for k, v in pictures.items()})


def test_video_metrics_rank_known_outputs(tmp_path, video):
    case, frames, reference = video
    benchmark = write_benchmark(tmp_path / "b", [case], {"street.mp4": encode_clip(frames, 25, 8)})
    flicker = reference.copy()
    flicker[::2] = np.where(reference == frames, reference, reference // 2)[::2]  # in the box alone
    outputs = {
        "reference": reference,
        "source": frames,
        "flicker": flicker,
        "half": [*reference[:2], *frames[2:]],
        "blurred": [cv2.resize(cv2.blur(each, (3, 3)), (512, 256)) for each in reference],
    }
    folders = [write_files(tmp_path / k, {"street.mp4": encode_clip(v, 25, 8)}) for k, v in outputs.items()]
    results = glyphmill.evaluate_predictions(benchmark, folders, workers=1)
    got = {name: scores(results, "video", name) for name in outputs}
    assert [got[name]["Sen.ACC"] for name in ("reference", "source", "half", "blurred")] == [1, 0, 0.5, 1]
    assert [got[name]["NED"] for name in ("reference", "source", "half")] == [1, 0, 0.5]
    assert got["flicker"][E_WARP] > 3 * got["reference"][E_WARP]
    assert (got["source"]["PSNR_bg"], got["source"]["SSIM_bg"]) == (100, pytest.approx(1))
    assert got["reference"]["PSNR_bg"] > 38 > got["blurred"]["PSNR_bg"]
    assert got["reference"]["SSIM_bg"] > 0.98 > got["blurred"]["SSIM_bg"]
    assert scores(results, "video", "half", "language=Chinese") == {"Sen.ACC": 0.5, "NED": 0.5}
    assert results.cases[1].lines[0].misreading == case["edits"][0]["old"]


def test_missing_and_broken_predictions_fail_by_name(tmp_path, video, capsys):
    case, frames, reference = video
    names = ("good", "missing", "damaged", "short", "twice")
    benchmark = write_benchmark(
        tmp_path / "b", [case | {"id": n} for n in names], {"street.mp4": encode_clip(frames, 25)}
    )
    good = encode_clip(reference, 25)
    files = dict.fromkeys(("good.MP4", "twice.mp4", "twice.mov"), good)
    files |= {"damaged.mp4": good[: len(good) // 2], "short.mp4": encode_clip(reference[:3], 25)}
    out = tmp_path / "new" / "results.json"
    folder = write_files(tmp_path / "[my] method", files)
    assert main(["eval", str(benchmark), str(folder), "--workers", "1", "--out", str(out)]) == 0
    printed, results = capsys.readouterr().out, json.loads(out.read_text())
    row = results["rows"][0]
    assert (row["method"], row["cases"], row["failures"]) == ("[my] method", 5, 4)
    assert row["scores"]["Sen.ACC"]["value"] == 0.2
    assert row["scores"]["PSNR_bg"]["value"] == pytest.approx(results["cases"][0]["scores"]["PSNR_bg"] / 5)
    assert E_WARP in printed
    for line in (
        "missing: missing",
        "damaged: unreadable",
        "short: wrong_length: 3 frames",
        "twice: ambiguous",
    ):
        assert line in printed


def test_poster_metrics_and_a_character_that_cannot_be_read(tmp_path, posters, capsys):
    larger = cv2.resize(character("镧")[0], None, fx=3, fy=2.5)
    files = {
        "swap.jpg": cv2.imencode(".jpg", larger)[1].tobytes(),
        "add.png": b"",
        "unknown.png": encode_png(larger),
    }
    results = glyphmill.evaluate_predictions(
        posters, {"m": write_files(tmp_path / "m", files)}, baselines=True, workers=1
    )
    texts = [
        (each["Match rate"], each["Score"], scores(results, "replacement", name)["Accuracy"])
        for name in ("(reference)", "(source)", "m")
        for each in [scores(results, "insertion_simple", name)]
    ]
    assert texts == [(1, 1, 1), (0, 0, 0), (0, 0, 1)]
    assert scores(results, "insertion_simple", "(source)")["SSIM"] == pytest.approx(1)
    assert scores(results, "replacement", "m", "level=2")["Accuracy"] == 1
    assert all("Accuracy" not in each.scores for each in results.cases if each.case == "unknown")
    (notice,) = results.notices
    assert "'凓'" in notice and "unknown" in notice

    assert (
        main(["eval", str(posters), str(tmp_path / "m"), "--tasks", "insertion_simple", "--workers", "1"])
        == 1
    )
    assert "add: unreadable" in capsys.readouterr().out


def test_methods_of_one_name_are_told_apart(tmp_path, posters):
    folders = [write_files(tmp_path / run / "out", {"notes.txt": b""}) for run in ("a", "b")]
    results = glyphmill.evaluate_predictions(posters, folders, tasks=["replacement"], workers=1)
    assert [row.method for row in results.rows if row.group == "all"] == ["a/out", "b/out"]


@pytest.mark.parametrize("name", ["cases.jsonl", "a.png"])
def test_a_changed_benchmark_is_refused(posters, name):
    (posters / name).write_bytes((posters / name).read_bytes() + b"\n")
    with pytest.raises(glyphmill.UsageError, match=f"{name} has changed"):
        glyphmill.evaluate_predictions(posters, baselines=True, tasks=["replacement"], workers=1)


CASE = {"id": "a", "task": "replacement", "source": "a.png", "new": "镧", "box": [0, 0, 9, 9]}


@pytest.mark.parametrize(
    ("cases", "manifest", "message"),
    [
        ([CASE], {"format_version": 3}, "Upgrade"),
        ([CASE | {"source": "../a.png"}], {}, "line 1, is wrong.*inside the benchmark"),
        ([CASE | {"id": "x/y"}], {}, "id"),
        ([CASE, CASE | {"id": "A"}], {}, "2 cases with the id a"),
        ([CASE | {"target": "b.png"}], {}, "no checksum for b.png"),
        ([CASE | {"task": "removal"}], {}, "removal"),
        ([CASE], {}, "a.png cannot be used"),
    ],
)
def test_faults_in_a_benchmark_are_named(tmp_path, cases, manifest, message):
    folder = write_benchmark(tmp_path, cases, {"a.png": b"?"}, **manifest)
    with pytest.raises(glyphmill.UsageError, match=message):
        glyphmill.evaluate_predictions(folder, baselines=True, workers=1)


def test_a_benchmark_saved_with_byte_order_marks_opens(posters):
    cases, path = posters / "cases.jsonl", posters / "benchmark.json"
    before, manifest = glyphmill.open_benchmark(posters).cases, json.loads(path.read_text())
    cases.write_text(cases.read_text(), "utf-8-sig")
    manifest["checksums"]["cases.jsonl"] = hashlib.sha256(cases.read_bytes()).hexdigest()
    path.write_text(json.dumps(manifest), "utf-8-sig")
    assert glyphmill.open_benchmark(posters).cases == before


def test_wrong_usage(posters, tmp_path, capsys):
    before = (posters / "benchmark.json").read_bytes()
    for arguments, message in (
        ([tmp_path], "benchmark.json"),
        ([posters], "--baselines"),
        ([posters, tmp_path / "nowhere"], "not a folder of predictions"),
        ([posters, "--baselines", "--tasks", "video"], "no task 'video'"),
        ([posters, "--baselines", "--out", posters / "benchmark.json"], "must name a new file"),
        ([posters, "--baselines", "--fid"], "is missing" if find_spec("pytorch_fid") else "metrics extra"),
    ):
        assert main(["eval", *map(str, arguments)]) == 2
        assert message in capsys.readouterr().err
    assert (posters / "benchmark.json").read_bytes() == before


@pytest.mark.skipif(not find_spec("pytorch_fid"), reason="needs the metrics extra")
def test_raft_and_fid_load_from_a_folder(tmp_path, posters, video, models):
    """With the real classes and file names, but random weights."""
    import shutil

    import torch
    from pytorch_fid import inception
    from torchvision.models import inception_v3
    from torchvision.models.optical_flow import Raft_Large_Weights, raft_large

    assert (RAFT.url, INCEPTION.url) == (Raft_Large_Weights.C_T_V1.url, inception.FID_WEIGHTS_URL)
    folder = str(shutil.copytree(models, tmp_path / "models"))
    RAFT.path(folder).parent.mkdir(parents=True)
    INCEPTION.path(folder).write_bytes(b"an error page")
    with pytest.raises(glyphmill.UsageError, match="does not hold FID's weights"):
        glyphmill.evaluate_predictions(posters, baselines=True, fid=True, models=folder)

    torch.manual_seed(0)
    raft, features = raft_large(), inception_v3(num_classes=1008, aux_logits=False, init_weights=False)
    for parameter in raft.update_block.flow_head.parameters():
        parameter.data.zero_()  # it then finds no motion, rather than nonsense that is all masked
    for layer in features.modules():
        if isinstance(layer, torch.nn.Conv2d):
            torch.nn.init.kaiming_normal_(layer.weight)
    torch.save(raft.state_dict(), RAFT.path(folder))
    torch.save(features.state_dict(), INCEPTION.path(folder))

    results = glyphmill.evaluate_predictions(
        posters, baselines=True, tasks=["replacement"], fid=True, models=folder, workers=1
    )
    assert (
        scores(results, "replacement", "(reference)")["FID"]
        < 1e-6
        < scores(results, "replacement", "(source)")["FID"]
    )

    case, frames, _ = video
    edit = case["edits"][0] | {"frames": [0], "quads": case["edits"][0]["quads"][:1]}
    steady = [np.full_like(frames[0], level) for level in (100, 151)]
    benchmark = write_benchmark(
        tmp_path / "b", [case | {"edits": [edit]}], {"street.mp4": encode_clip(steady, 25, 0)}
    )
    results = glyphmill.evaluate_predictions(benchmark, baselines=True, flow="raft", models=folder)
    assert scores(results, "video", "(source)")["E_warp"] == pytest.approx(40, rel=0.05)  # (51 / 255)²
    assert results.models["RAFT"] == RAFT.checksum(folder)
