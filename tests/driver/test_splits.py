"""Near-duplicates and hold-outs through whole builds."""

import io
import json
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

import glyphmill
from glyphmill.dataset.store import MANIFEST
from glyphmill.media.clips import encode_clip
from glyphmill.media.images import encode_png
from glyphmill.storage.folder import checksum
from glyphmill.synthetic.posters import small_poster
from support.builds import quick, reasons, work_files, write_posters
from support.copies import cropped, halved, panning, recompressed, scenery

SETTINGS = {"subsets": "insertion", "splits": "0.34,0.33,0.33", "tracking__segment_frames": 100}


def ledger(out):
    return {Path(row["source"]).stem: row for row in glyphmill.open_dataset(out).table("splits").to_pylist()}


def pins(path, rows):
    path.write_text("".join(json.dumps({"path": str(file), "split": split}) + "\n" for file, split in rows))
    return path


def test_later_copies_join_their_originals_and_a_link_is_rejected(tmp_path):
    old, new, out = tmp_path / "old", tmp_path / "new", tmp_path / "out"
    old.mkdir(), new.mkdir()
    poster, first, second = small_poster(1).image, panning(1, 160), panning(2, 40)
    files = {
        old / "poster.png": encode_png(poster),
        old / "first.mp4": encode_clip(first, 25),
        old / "second.mp4": encode_clip(second, 25),
        new / "crop.png": encode_png(cropped(recompressed(poster))),
        new / "other.png": encode_png(scenery(5)),
        new / "other-half.png": encode_png(halved(scenery(5))),
        new / "excerpt.mp4": encode_clip(first[113:150], 25, quality=30),
        new / "both.mp4": encode_clip(first[:30] + second[:30], 25),
    }
    for path, data in files.items():
        path.write_bytes(data)
    pinned = pins(tmp_path / "old.jsonl", zip(files, ("validation", "test", "train"), strict=False))
    glyphmill.build(pinned, out, quick(**SETTINGS), workers=1)
    assert len(work_files(out, "fingerprint")) == 4  # the long clip has two segments
    shutil.rmtree(out / "work")  # the ledger alone must be enough
    glyphmill.build([pinned, new], out, quick(**SETTINGS), workers=1)

    rows = ledger(out)
    assert [rows[name]["split"] for name in ("crop", "excerpt", "second")] == ["validation", "test", "train"]
    assert rows["crop"]["resembles"] == [str(old / "poster.png")]
    assert rows["other"]["split"] == rows["other-half"]["split"]
    assert {name for name, row in rows.items() if row["resembles"]} == {"crop", "excerpt", "other"}
    assert reasons(glyphmill.open_dataset(out)) == {"both.mp4": "links_splits"}
    assert glyphmill.verify(out) == []

    move_in_ledger(out, "excerpt.mp4", "train")
    (fault,) = glyphmill.verify(out)
    assert "near-duplicates are in different splits" in fault and "excerpt.mp4" in fault


def move_in_ledger(out, name, split):
    manifest = json.loads((out / MANIFEST).read_text())
    stored = manifest["parts"][-1]["files"]["splits"]
    table = pq.read_table(out / stored["path"])
    rows = [row | {"split": split} if row["source"].endswith(name) else row for row in table.to_pylist()]
    pq.write_table(pa.Table.from_pylist(rows, table.schema), out / stored["path"])
    data = (out / stored["path"]).read_bytes()
    stored.update(size=len(data), sha256=checksum(io.BytesIO(data)))
    (out / MANIFEST).write_text(json.dumps(manifest))


def test_starting_again_with_a_copy_in_an_earlier_batch_moves_nothing(tmp_path):
    inputs, out = tmp_path / "in", tmp_path / "out"
    inputs.mkdir()
    for seed in range(3):
        (inputs / f"old-{seed}.png").write_bytes(encode_png(scenery(seed)))
    glyphmill.build(inputs, out, quick(**SETTINGS), workers=1)
    before = ledger(out)
    for seed in range(3):
        (inputs / f"new-{seed}.png").write_bytes(encode_png(halved(scenery(seed))))
    glyphmill.build(inputs, out, quick(**SETTINGS, language="en", batch_sources=3), workers=1, overwrite=True)
    after = ledger(out)
    for seed in range(3):
        assert (
            after[f"new-{seed}"]["split"] == after[f"old-{seed}"]["split"] == before[f"old-{seed}"]["split"]
        )


def test_annotate_takes_no_fingerprints(tmp_path):
    glyphmill.annotate(write_posters(tmp_path / "in", [0]), tmp_path / "out", workers=1)
    assert work_files(tmp_path / "out", "poster") and not work_files(tmp_path / "out", "fingerprint")


def test_held_out_characters_and_fonts_are_used_outside_train_alone(tmp_path):
    posters, out = write_posters(tmp_path / "in", range(6)), tmp_path / "out"
    pinned = pins(tmp_path / "in.jsonl", zip(posters, ("train", "test") * 3, strict=True))
    settings = quick(subsets="replacement", holdout__characters=0.5, holdout__fonts=0.5)
    glyphmill.build(pinned, out, settings, workers=1)
    dataset = glyphmill.open_dataset(out)
    held, rows = dataset.manifest.held_out, dataset.index.to_pylist()
    assert {row["split"] for row in rows} == {"train", "test"}
    assert {row["split"] for row in rows if row["new"] in held.characters} == {"test"}
    assert {row["split"] for row in rows if row["font"] in held.fonts} == {"test"}
    assert glyphmill.verify(out) == []

    used = next(row for row in rows if row["split"] == "train")
    manifest = json.loads((out / MANIFEST).read_text())
    manifest["held_out"] = {"characters": used["new"], "fonts": [used["font"]]}
    (out / MANIFEST).write_text(json.dumps(manifest))
    assert glyphmill.verify(out) == [
        f"1 held-out characters are used in train, such as {used['new']}",
        f"1 held-out fonts are used in train, such as {used['font']}",
    ]
