"""One build of awkwardly named and broken inputs, looked at from every side."""

import io
import json
import shutil

import numpy as np
import PIL.Image
import pyarrow.parquet as pq
import pytest
import webdataset

import glyphmill
from glyphmill.synthetic.clips import small_clip
from glyphmill.synthetic.posters import small_poster
from support.builds import QUICK_FLAGS, reasons, run_cli

pytestmark = pytest.mark.xdist_group("whole-job")
NAMES = ["sale.v2.0.jpg", "a/001.jpg", "b/001.jpg", "海报/(新品) 促销[1].JPG"]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    root = tmp_path_factory.mktemp("whole")
    inputs = root / "inputs"
    for seed, name in enumerate(NAMES):
        (inputs / name).parent.mkdir(parents=True, exist_ok=True)
        small_poster(seed).save(inputs / name)
    exif = PIL.Image.Exif()
    exif[0x010F] = "SECRETCAM"
    exif.get_ifd(0x8825)[1] = "N"
    PIL.Image.fromarray(small_poster(4).image).save(inputs / "really-png.jpg", "PNG", exif=exif)
    small_clip(1, width=832, height=480).save(inputs / "street.mp4")
    shutil.copy(inputs / "a/001.jpg", inputs / "copy.jpg")
    (inputs / "empty.png").touch()
    (inputs / "noise.jpg").write_bytes(b"not a picture" * 99)
    (inputs / "cut.jpg").write_bytes((inputs / "a/001.jpg").read_bytes()[:3000])
    (inputs / "labels.json").write_text("{}")
    named = [inputs, inputs / NAMES[0], inputs / NAMES[3]]
    result = run_cli("build", *named, "--out", root / "out", *QUICK_FLAGS, env={"LANG": "C", "LC_ALL": "C"})
    assert result.returncode == 0, result.stderr
    return root / "out", result


def test_every_subset_has_samples_and_the_summary_says_so(built):
    out, result = built
    assert {subset for subset, _ in glyphmill.open_dataset(out).manifest.sample_counts} == {
        "video", "video_pairs", "insertion", "replacement",
    }  # fmt: skip
    assert all(word in result.stdout for word in ("replacement", "unreadable", "annotate", "Skipped 1 file"))
    assert "Traceback" not in result.stderr
    assert run_cli("verify", out).returncode == 0


def test_unusable_files_are_rejected_and_the_rest_are_used(built):
    dataset = glyphmill.open_dataset(built[0])
    assert reasons(dataset) == {
        "empty.png": "unreadable", "noise.jpg": "unreadable", "cut.jpg": "unreadable",
        "copy.jpg": "duplicate",
    }  # fmt: skip
    sources = set(dataset.index["source"].to_pylist())
    assert all(any(source.endswith(name) for source in sources) for name in [*NAMES, "really-png.jpg"])


def test_annotations_read_as_a_plain_folder_of_parquet(built):
    rows = pq.read_table(built[0] / "annotations").to_pylist()
    texts = {row["text"].replace(" ", "") for row in rows if row["source"].endswith(NAMES[0])}
    assert texts == {track.text.replace(" ", "") for track in small_poster(0).truth.tracks}


@pytest.mark.parametrize(
    ("subset", "files"),
    [
        ("video", {"mp4"}),
        ("insertion", {"source.png", "target.png"}),
        ("replacement", {"source.png", "target.png"}),
    ],
)
def test_other_libraries_read_every_sample(built, subset, files, tmp_path):
    import datasets

    dataset = glyphmill.open_dataset(built[0])
    ours = {sample.key: sample.labels.model_dump(mode="json") for sample in dataset.samples(subset)}
    samples = list(webdataset.WebDataset(dataset.shard_urls(subset), shardshuffle=False))
    assert all(
        {name for name in sample if not name.startswith("__")} == files | {"json"} for sample in samples
    )
    assert len(samples) == len(ours)
    assert {sample["__key__"]: json.loads(sample["json"]) for sample in samples} == ours
    splits = datasets.load_dataset(str(built[0]), subset, cache_dir=str(tmp_path))
    assert {row["__key__"]: row["json"] for split in splits.values() for row in split} == ours


def test_the_reader_serves_single_samples_frames_and_reversed_pairs(built):
    dataset = glyphmill.open_dataset(built[0])
    assert [dataset[key] for key in dataset.index["key"].to_pylist()] == list(dataset)
    clip = next(dataset.samples("video"))
    assert np.stack(list(clip.frames())).shape == (
        clip.labels.frame_count,
        clip.labels.height,
        clip.labels.width,
        3,
    )
    pair = next(dataset.samples("insertion"))
    removal = pair.as_removal()
    assert np.array_equal(removal.image("source"), pair.image("target"))
    assert removal.labels.prompts != pair.labels.prompts
    with pytest.raises(KeyError):
        dataset["no-such-key"]


def test_no_camera_data_reaches_any_output(built):
    assert not any(b"SECRETCAM" in path.read_bytes() for path in built[0].rglob("*") if path.is_file())
    for sample in glyphmill.open_dataset(built[0]).samples("insertion"):
        assert not PIL.Image.open(io.BytesIO(sample.files["target.png"])).getexif()


@pytest.mark.parametrize("pattern", ["replacement/*.tar", "index/*.parquet"])
def test_verify_names_a_damaged_or_missing_file(built, tmp_path, pattern):
    out = shutil.copytree(built[0], tmp_path / "out")
    victim = next(out.glob(pattern))
    name, data = victim.relative_to(out).as_posix(), bytearray(victim.read_bytes())
    data[len(data) // 2] ^= 1
    victim.write_bytes(data)
    assert glyphmill.verify(out) == [f"{name} does not match its checksum"]
    victim.unlink()
    assert glyphmill.verify(out) == [f"{name} is missing"]


def test_verify_finds_a_shard_that_is_listed_in_the_wrong_split(built, tmp_path):
    out = shutil.copytree(built[0], tmp_path / "out")
    manifest = json.loads((out / "manifest.json").read_text("utf-8"))
    shard = manifest["shards"][0]
    shard["split"] = "train" if shard["split"] == "test" else "test"
    (out / "manifest.json").write_text(json.dumps(manifest))
    assert "does not match its row" in glyphmill.verify(out)[0]


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "manifest.json").write_text('{"format_version": 99}')
    with pytest.raises(glyphmill.UsageError, match="Upgrade"):
        glyphmill.open_dataset(tmp_path)
