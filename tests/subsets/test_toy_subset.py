"""A subset that is defined in this file alone, and that every part of glyphmill then serves."""

import hashlib
import json
from dataclasses import replace
from pathlib import Path

import datasets
import pytest
import yaml
from pydantic import Field

import glyphmill
from glyphmill import UsageError, subsets
from glyphmill.cli.summary import print_summary
from glyphmill.geometry import as_quad, box_quad, flatten, rectify
from glyphmill.media.images import decode_image, encode_png, png_size
from glyphmill.media.previews import view
from glyphmill.records.base import Drop, Record
from glyphmill.records.samples import Draft, Origin
from glyphmill.review.spot_check import SpotCheck
from glyphmill.review.tour import draw_samples, overview, show_samples
from glyphmill.subsets.base import LabelledLine, Subset, with_correction
from support.builds import published, shards, without_workers, write_posters

pytestmark = pytest.mark.xdist_group("toy-subset")


class CropSettings(Record):
    most: int = 1


class ToySettings(glyphmill.Settings):
    subsets: tuple[str, ...] = ("insertion_crops", "insertion")
    crops: CropSettings = Field(default_factory=CropSettings)


class CropLabels(Record):
    width: int
    height: int
    track_id: int
    text: str
    confidence: float
    quad: list[float]
    ocr_text: str | None = None


class CropSample(CropLabels, Origin):
    pass


class CropSubset(Subset[CropLabels]):
    """A poster's first lines, laid flat. Its name and prefix start as those of `insertion` do."""

    name = "insertion_crops"
    key_prefix = "ic"
    source_kind = "poster"
    labels_type = CropLabels
    sample_type = CropSample
    depends_on = ("crops.",)
    stage_title = "Cropping lines"
    colour = "#123456"
    reject_reasons = {"bad_crop": "Badly cropped"}  # noqa: RUF012

    def make(self, run, source):
        for number, line in enumerate(source.annotation.trajectories):
            if number >= run.settings.crops.most:
                yield Drop(reason="enough_crops").about(line)
                continue
            crop = rectify(source.poster.image, as_quad(line.quads[0]))
            fields = line.model_dump(include={"track_id", "text", "confidence"})
            labels = CropLabels(width=crop.shape[1], height=crop.shape[0], quad=line.quads[0], **fields)
            yield Draft(labels, {"crop.png": encode_png(crop)})

    def file_names(self, recipe):
        return ("crop.png",)

    def lines(self, labels):
        return [LabelledLine(labels.track_id, labels.text, labels.confidence, labels.ocr_text)]

    def media_fault(self, labels, files):
        return None if png_size(files["crop.png"]) == (labels.width, labels.height) else "has another size"

    def identity(self, labels, files):
        return [hashlib.sha256(decode_image(files["crop.png"]).tobytes()).hexdigest()]

    def places(self, labels, track_id):
        return {0: labels.quad}

    def relabel(self, labels, texts, lines):
        return with_correction(labels, texts)

    def views(self, labels, files, side):
        return {"the crop": view(decode_image(files["crop.png"]), (side, side))}

    def scene(self, labels, files):
        whole = flatten(box_quad((0, 0, labels.width, labels.height)))
        return {
            "media": [{"type": "image/png", "data": files["crop.png"]}],
            "panes": [{"title": "Crop", "medium": 0}],
            "marks": [{"track_id": labels.track_id, "text": labels.text, "quads": [whole]}],
            "facts": [],
        }


TOY = CropSubset()


@pytest.fixture(autouse=True)
def listed(monkeypatch):
    """Worker processes would not see the longer tuple."""
    monkeypatch.setattr(subsets, "SUBSETS", (*subsets.SUBSETS, TOY))
    with without_workers():
        yield


@pytest.fixture
def inputs(tmp_path):
    write_posters(tmp_path / "in", [0, 1])
    return tmp_path / "in"


def build(inputs, **values):
    settings = ToySettings(splits=(1, 0, 0), **values)
    return glyphmill.build(inputs, inputs.parent / "out", settings, workers=1)


@pytest.fixture
def out(inputs):
    return Path(build(inputs).url)


def crops(out):
    return {each.key: each for each in glyphmill.open_dataset(out).samples(TOY.name)}


def test_it_builds_beside_another_subset_and_verifies(out, monkeypatch):
    dataset = glyphmill.open_dataset(out)
    assert dataset.manifest.subsets == ["insertion", "insertion_crops"]
    assert sorted(shards(out)) == ["insertion/train-000000.tar", "insertion_crops/train-000000.tar"]
    assert sorted(key.partition("-")[2] for key in crops(out)) == ["ic000", "ic000"]
    assert dataset.manifest.reject_counts["insertion_crops/enough_crops"]
    assert all(dataset[key] == sample for key, sample in crops(out).items())
    assert glyphmill.verify(out) == []

    monkeypatch.setattr(CropSubset, "media_fault", lambda *_: "is upside down")
    (fault,) = glyphmill.verify(out)
    assert fault.startswith("insertion_crops/train-000000.tar")
    assert fault.endswith("is upside down")


def test_the_card_lists_it_and_lets_datasets_read_it(out, tmp_path):
    _, header, body = (out / "README.md").read_text("utf-8").split("---\n", 2)
    assert [each["config_name"] for each in yaml.safe_load(header)["configs"]] == ["insertion", TOY.name]
    assert "| insertion_crops | 2 | 0 | 0 |" in body
    rows = datasets.load_dataset(str(out), TOY.name, split="train", cache_dir=str(tmp_path / "cache"))
    assert [row["json"]["text"] for row in rows] == [each.labels.text for each in crops(out).values()]


def test_the_report_shows_its_samples_and_rejects(out):
    page = (out / "report.html").read_text("utf-8")
    assert page.count("<figcaption>the crop</figcaption>") == 2
    assert all(key in page and sample.labels.text in page for key, sample in crops(out).items())
    assert "Cropping lines" in page
    assert "enough_crops" in page
    assert ".insertion_crops { --hue: #123456; }" in page


def test_the_summary_names_no_subset_that_was_not_built(inputs, capsys):
    print_summary(build(inputs, subsets=(TOY.name,)))
    rows = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["insertion_crops", "2", "0", "0"] in rows
    assert not any(row[:1] == ["insertion"] for row in rows)


def test_the_notebooks_show_it(out):
    dataset = glyphmill.open_dataset(out)
    assert TOY.name in overview(dataset)._repr_html_()
    assert "the crop" in show_samples(draw_samples(dataset, TOY.name))._repr_html_()
    scene = SpotCheck(dataset, "ana", subset=TOY.name).shown.scene
    assert (scene["badges"][0], scene["reasons"]) == (TOY.name, [("bad_crop", "Badly cropped")])


def test_verdicts_apply_to_it_and_can_be_taken_back(inputs, out):
    before, reviews = crops(out), glyphmill.open_reviews(out, "ana")
    corrected, rejected = before.values()
    verdicts = [reviews.correct(corrected, "改正"), reviews.reject(rejected, "bad_crop")]
    build(inputs)
    labels = corrected.labels.model_copy(update={"text": "改正", "ocr_text": corrected.labels.text})
    assert crops(out).keys() == before.keys() - {rejected.key}
    assert crops(out)[corrected.key] == replace(corrected, labels=labels)
    assert glyphmill.verify(out) == []

    for verdict in verdicts:
        reviews.undo(verdict)
    build(inputs)
    assert crops(out) == before


def test_its_settings_belong_to_the_dataset(inputs, out):
    assert json.loads((out / "manifest.json").read_text("utf-8"))["settings"]["crops.most"] == 1
    with pytest.raises(UsageError, match=r"crops\.most"):
        build(inputs, crops={"most": 2})


def test_its_shards_are_not_taken_for_inputs(inputs, out):
    assert glyphmill.discover(inputs.parent) == glyphmill.discover(inputs)


def test_a_release_without_it_leaves_the_dataset_alone(inputs, out, monkeypatch):
    before = published(out)
    monkeypatch.setattr(subsets, "SUBSETS", subsets.SUBSETS[:-1])
    with pytest.raises(UsageError, match=r"has the subset insertion_crops\. Upgrade"):
        build(inputs, subsets=("insertion",))
    assert published(out) == before
