"""`report.html` as builds write it and as a browser shows it."""

import html
import re
import shutil
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

import glyphmill
from glyphmill.cli.summary import print_summary
from glyphmill.dataset.verdicts import Draw, open_reviews
from glyphmill.records.base import Drop
from glyphmill.report import page, statistics
from glyphmill.report.examples import LEAST_SURE, pick_samples, reject_examples
from glyphmill.report.galleries import REJECTED_BYTES, rejected_gallery
from glyphmill.report.reject_thumbnails import keep_thumbnail, read_thumbnails
from glyphmill.synthetic.clips import small_clip
from support.browser import open_page
from support.builds import published, quick, write_posters
from support.inflated import inflate
from support.signs import line, sign

pytestmark = pytest.mark.xdist_group("report")

SCRIPT = "<script>alert(1)</script>"
POSTER_NAME, BROKEN_NAME = "<script>alert(2).png", "\"'><img src=x onerror=alert(3)>.png"


def build(inputs, out, **options):
    return glyphmill.build(inputs, out, quick(insertion__min_height=14), workers=1, **options)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Two posters, a clip, a poster that reads as a script, a blank one and a broken one."""
    root = tmp_path_factory.mktemp("report")
    write_posters(root / "in", range(2))
    (root / "in" / "clip.mp4").write_bytes(small_clip(1).mp4)
    scripted = sign(
        (640, 240), line(SCRIPT, (320, 60)), line("新品上市", (320, 140)), line("small print", (320, 210), 11)
    )[0]
    PIL.Image.fromarray(scripted).save(root / "in" / POSTER_NAME)
    PIL.Image.fromarray(sign((200, 200))[0]).save(root / "in" / "blank.png")
    (root / "in" / BROKEN_NAME).write_bytes(b"not a picture")
    return root / "in", build(root / "in", root / "<b>set")


@pytest.fixture
def out(built, tmp_path):
    """A copy of the dataset, without `work/`."""
    return Path(shutil.copytree(built[1].url, tmp_path / "set", ignore=shutil.ignore_patterns("work")))


def words(report):
    body = Path(report).read_text("utf-8").partition("<body>")[2]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


def test_the_report_counts_what_the_tables_hold_and_the_summary_names_it(built, capsys):
    summary = built[1]
    dataset, text = glyphmill.open_dataset(summary.url), words(summary.report)
    gave = len(set(dataset.index["source"].to_pylist()))
    assert statistics.gather_statistics(dataset).funnel == {
        "Inputs": 6,
        "Usable": 5,
        "With text": 4,
        "Gave samples": gave,
    }
    assert f"Samples {len(dataset.index)} " in text
    assert "1 of 6 inputs could not be used" in text
    assert "unreadable The file is empty, damaged or not media 1" in text
    assert re.search(r"Finding and reading text [\d.]+ s", text)
    assert all(new in text for new in dataset.index["new"].drop_null().to_pylist())
    for pick in (each for each in pick_samples(dataset) if each.why == LEAST_SURE):
        rows = [row for row in dataset.index.to_pylist() if row["subset"] == pick.row["subset"]]
        assert pick.row["confidence"] == min(row["confidence"] for row in rows)
    print_summary(summary)
    assert f"Report: {summary.url}/report.html" in capsys.readouterr().out


def test_markup_in_texts_names_and_reasons_stays_text_and_chinese_needs_no_font(built, out):
    dataset = glyphmill.open_dataset(out)
    assert SCRIPT in [text for texts in dataset.index["texts"].to_pylist() for text in texts]
    open_reviews(dataset, "<i>me").reject(next(iter(dataset)), "<script>alert(4)</script>")
    with open_page(390, 800) as browser:
        browser.goto(Path(built[1].report).as_uri())
        assert browser.inner_text("h1") == "<b>set"
        browser.goto(Path(glyphmill.write_report(out)).as_uri())
        shown = browser.text_content("body")
        assert all(each in shown for each in (SCRIPT, POSTER_NAME, BROKEN_NAME, "<script>alert(4)"))
        assert browser.locator("script, [onerror], img:not([src^='data:'])").count() == 0
        assert browser.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert browser.evaluate("document.documentElement.scrollWidth") == 390
        tools = browser.context.new_cdp_session(browser)
        for domain in ("DOM", "CSS"):
            tools.send(f"{domain}.enable")
        root = tools.send("DOM.getDocument")["root"]["nodeId"]
        target = tools.send("DOM.querySelector", {"nodeId": root, "selector": ".characters b"})
        assert [
            font["isCustomFont"] for font in tools.send("CSS.getPlatformFontsForNode", target)["fonts"]
        ] == [True]
        assert browser.faults == []
    assert "<" not in (out / "README.md").read_text("utf-8")


def test_it_is_written_again_only_when_missing_or_stale_and_keeps_its_pictures(built, out):
    report, before = out / "report.html", published(out)
    written = report.stat().st_mtime_ns
    glyphmill.clean(out)
    assert build(built[0], out).report == str(report)
    assert report.stat().st_mtime_ns == written

    pictures = re.findall(r'<img src="[^"]*"', report.read_text("utf-8"))
    report.unlink()
    build(built[0], out)
    assert re.findall(r'<img src="[^"]*"', report.read_text("utf-8")) == pictures
    assert published(out) == before

    dataset = glyphmill.open_dataset(out)
    reviews, (first, second, *_) = open_reviews(dataset, "me"), dataset.samples("replacement")
    reviews.accept(first, draw=Draw(method="random"))
    reviews.reject(second, "smear", draw=Draw(method="random"))
    assert "Flaw rate 50% 9.5% to 90.5%, from 2 at random" in words(glyphmill.write_report(out))


def test_a_thumbnail_belongs_to_its_row_and_goes_with_its_source(built, out):
    dataset = glyphmill.open_dataset(out)
    contents = {row["source"]: row["content"] for row in dataset.table("splits").to_pylist()}
    pictured = [each for found in reject_examples(dataset).values() for each in found if each.thumbnail]
    assert all(
        (contents[e.reject.source], e.reject.quad) == (e.thumbnail.content, e.thumbnail.quad)
        for e in pictured
    )
    gone = pictured[0]
    kept = [path for path in built[0].iterdir() if str(path) != gone.reject.source]
    summary = build(kept, out, overwrite=True)
    assert gone.thumbnail.content not in {each.content for each in read_thumbnails(dataset.folder)}
    assert "Inputs 5 " in words(summary.report)


@pytest.mark.parametrize("own", [b"<h1>My notes</h1>", b""])
def test_a_report_html_of_ones_own_is_left_alone(out, own):
    (out / "report.html").write_bytes(own)
    assert glyphmill.write_report(out) == f"{out}/.glyphmill/report.html"
    assert (out / "report.html").read_bytes() == own


def test_a_failing_report_costs_the_build_nothing_and_tells_no_secret(built, out, monkeypatch, capsys):
    def fail(*_):
        raise OSError("cannot reach https://me:hunter2@example.org")

    (out / "report.html").unlink()
    monkeypatch.setattr(page, "render", fail)
    summary = build(built[0], out)
    print_summary(summary)
    printed = capsys.readouterr().out
    assert (summary.ok, summary.report, glyphmill.verify(out)) == (True, None, [])
    assert "report is missing or out of date (OSError: cannot reach https://example.org)" in printed


def test_damaged_shards_and_thumbnails_are_reported_around(out):
    (out / "report.html").unlink()
    for path in [*out.glob("replacement/*.tar"), *out.glob(".glyphmill/exhibits/*")]:
        path.write_bytes(path.read_bytes()[:100])
    text = words(glyphmill.write_report(out))
    assert "Some samples cannot be read" in text
    assert "no text was found and read blank.png" in text


def test_annotations_alone_and_no_usable_input_have_reports(built, tmp_path):
    report = glyphmill.annotate(built[0] / POSTER_NAME, tmp_path / "lines", workers=1).report
    text = words(report)
    assert 'alt="the line on its poster"' in Path(report).read_text("utf-8")
    assert "annotations only" in text
    assert SCRIPT in text
    assert "Samples in each split" not in text
    assert "No input was usable" in words(build(built[0] / BROKEN_NAME, tmp_path / "none").report)


def test_a_large_dataset_is_counted_exactly_from_a_part_of_its_annotations(built, tmp_path, monkeypatch):
    monkeypatch.setattr(statistics, "ANNOTATION_BYTES", 100_000)
    monkeypatch.setattr(statistics, "PIECE_ROWS", 1000)  # so that a source's samples straddle pieces
    small = statistics.gather_statistics(glyphmill.open_dataset(built[1].url))
    dataset = inflate(built[1].url, tmp_path / "large", copies=500, parts=3)
    large = statistics.gather_statistics(dataset)
    assert large.funnel == {step: 1500 * count for step, count in small.funnel.items()}
    assert large.fonts == {font: 1500 * count for font, count in small.fonts.items()}
    assert 0 < large.trajectories_read < 1500 * small.trajectories_read / 2
    text = words(glyphmill.write_report(tmp_path / "large"))
    assert "taken at random from every batch" in text
    assert "cannot be read" not in text
    assert (tmp_path / "large" / "report.html").stat().st_size < 2 * Path(built[1].report).stat().st_size


def test_thumbnails_that_compress_badly_share_the_room_between_reasons(out):
    dataset = glyphmill.open_dataset(out)
    example = next(each for found in reject_examples(dataset).values() for each in found if each.thumbnail)
    noise = np.random.default_rng(0).integers(256, size=(160, 400, 3), dtype=np.uint8)
    keep_thumbnail(dataset.folder, "0" * 64, "a", Drop(reason="noise"), noise)
    noisy = type(example)(
        example.reject, next(e for e in read_thumbnails(dataset.folder) if e.reason == "noise")
    )
    gallery = rejected_gallery({("stage", str(number)): [noisy] * 6 for number in range(25)})
    assert all(found[0].thumbnail for found in gallery.values())
    assert (
        sum(len(e.thumbnail.place) for found in gallery.values() for e in found if e.thumbnail)
        <= REJECTED_BYTES
    )
