"""Roles in the `annotations` table, and datasets of the first release, which lack the column."""

import hashlib
import json
import shutil

import pyarrow.parquet as pq
import pytest

import glyphmill
from glyphmill.dataset.verdicts import open_reviews
from glyphmill.glyphs.characters import look_alikes
from glyphmill.posters import roles
from glyphmill.synthetic.clips import small_clip
from glyphmill.synthetic.posters import make_poster
from glyphmill.synthetic.products import PRODUCTS
from support.builds import quick, run_cli, without_workers, write_posters

pytestmark = pytest.mark.xdist_group("stored_roles")
BRAND = PRODUCTS[2].brand


@pytest.fixture(scope="module", autouse=True)
def steps_run_here():
    with without_workers():
        yield


def build(inputs, out):
    glyphmill.build(inputs, out, quick(subsets="insertion,replacement"), workers=1)
    assert glyphmill.verify(out) == []
    return glyphmill.open_dataset(out)


@pytest.fixture(scope="module")
def built(tmp_path_factory, steps_run_here):
    root = tmp_path_factory.mktemp("roles")
    (root / "in").mkdir()
    make_poster(2).save(root / "in/jar.png")
    small_clip(1).save(root / "in/street.mp4")
    build(root / "in", root / "out")
    return root


@pytest.fixture
def old(built, tmp_path):
    """The dataset as the first release stored it."""
    out = shutil.copytree(built / "out", tmp_path / "out")
    glyphmill.clean(out)
    manifest = json.loads((out / "manifest.json").read_text("utf-8"))
    del manifest["settings"]["insertion.roles"]
    manifest["format_version"] = 1
    for part in manifest["parts"]:
        stored = part["files"]["annotations"]
        path = out / stored["path"]
        pq.write_table(pq.read_table(path).drop_columns("role"), path)
        stored |= {"size": path.stat().st_size, "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}
    (out / "manifest.json").write_text(json.dumps(manifest), "utf-8")
    return out


def roles_in(dataset, source):
    rows = dataset.table("annotations", ["role", "source", "text"]).to_pylist()
    return {row["text"]: row["role"] for row in rows if row["source"].endswith(source)}


def test_a_build_stores_roles_for_posters_and_says_why_print_stays(built):
    dataset = glyphmill.open_dataset(built / "out")
    found = roles_in(dataset, "jar.png")
    assert (found.pop(BRAND), set(found.values())) == ("product", {"copy"})
    assert set(roles_in(dataset, "street.mp4").values()) == {None}
    (row,) = (row for row in dataset.table("rejects").to_pylist() if row["reason"] == "product_text")
    assert (row["text"], row["setting"]) == (BRAND, "insertion.roles")
    assert "looks printed on something photographed" in (built / "out/report.html").read_text("utf-8")


def test_an_old_dataset_opens_verifies_exports_and_reports(built, old, tmp_path):
    dataset, new = glyphmill.open_dataset(old), glyphmill.open_dataset(built / "out").table("annotations")
    assert dataset.table("annotations").schema == new.schema
    assert dataset.table("annotations", ["role"])["role"].to_pylist() == [None] * len(new)
    assert glyphmill.verify(old) == []
    (old / "report.html").unlink()
    for arguments in (["report", old], ["export", old, "--format", "cvat", "--out", tmp_path / "cvat"]):
        result = run_cli(*arguments)
        assert result.returncode == 0, result.stderr
    assert (old / "report.html").exists()
    assert any(BRAND in path.read_text("utf-8") for path in (tmp_path / "cvat").rglob("*.xml"))


def test_an_old_dataset_is_added_to(built, old, tmp_path):
    write_posters(tmp_path / "more", [0])
    dataset = build([built / "in", tmp_path / "more"], old)
    assert set(roles_in(dataset, "jar.png").values()) == {None}
    assert dataset.manifest.format_version == 2
    assert set(roles_in(dataset, "poster-0.png").values()) == {"copy"}


def test_old_lines_get_roles_when_their_pairs_are_made_again(built, old):
    before = {each.key: each for each in glyphmill.open_dataset(old).samples()}
    (poster,) = (each for each in before.values() if each.subset == "insertion")
    reviews = open_reviews(old, "ana")
    verdict = reviews.reject(poster, "smear")
    assert not list(build(built / "in", old).samples("insertion"))
    reviews.undo(verdict)
    # Without roles the brand would be erased too, and the pair would not be the one that was withheld.
    assert {each.key: each for each in build(built / "in", old).samples()} == before


@pytest.mark.parametrize("is_watermark", [False, True])
def test_a_corrected_old_line_is_drawn_again_unless_it_is_a_watermark(built, old, monkeypatch, is_watermark):
    pair = next(iter(glyphmill.open_dataset(old).samples("replacement")))
    character = next(filter(look_alikes, pair.labels.line))
    text = pair.labels.line.replace(character, look_alikes(character)[0], 1)
    open_reviews(old, "ana").correct(pair, text)
    if is_watermark:
        monkeypatch.setattr(roles, "wording_evidence", lambda texts: [(0, 0, 99)] * len(texts))
    dataset = build(built / "in", old)
    assert text in roles_in(dataset, "jar.png")
    assert (text in {each.labels.line for each in dataset.samples("replacement")}) != is_watermark
