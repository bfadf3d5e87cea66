"""The next build applies verdicts, and changes nothing else."""

import shutil
from pathlib import Path

import pytest

import glyphmill
from glyphmill.dataset.verdicts import lines_of, open_reviews
from glyphmill.glyphs.characters import look_alikes
from glyphmill.stages.worker_pool import WorkerPool
from glyphmill.subsets.insertion import InsertionSubset
from glyphmill.synthetic.clips import small_clip
from support.builds import (
    QUICK_FLAGS,
    published,
    quick,
    run_cli,
    shards,
    with_hook,
    without_workers,
    work_files,
    write_posters,
)
from support.servers import ChatServer

pytestmark = pytest.mark.xdist_group("verdicts")
PAIRS = 6
FLAGS = [*QUICK_FLAGS, "--pairs-per-poster", PAIRS, "--splits", "0.5,0,0.5", "--workers", 1]


@pytest.fixture(scope="module", autouse=True)
def steps_run_here():
    """The builds through the command line do start a worker."""
    with without_workers():
        yield


def build(inputs, out, overwrite=False, **values):
    settings = quick(**{"splits": "0.5,0,0.5", "replacement__pairs_per_poster": PAIRS} | values)
    summary = glyphmill.build(inputs, out, settings, workers=1, overwrite=overwrite)
    assert glyphmill.verify(out) == []
    return summary


@pytest.fixture(scope="module")
def built(tmp_path_factory, steps_run_here):
    root = tmp_path_factory.mktemp("verdicts")
    write_posters(root / "in", range(2))
    small_clip(1, width=832, height=480).save(root / "in/street.mp4")
    build(root / "in", root / "out")
    return root


@pytest.fixture
def inputs(built):
    return built / "in"


@pytest.fixture
def out(built, tmp_path):
    return shutil.copytree(built / "out", tmp_path / "out")


def samples(out, subset=None, source=""):
    found = glyphmill.open_dataset(out).samples(subset)
    return {each.key: each for each in found if each.labels.source.endswith(source)}


def first(out, subset, source=""):
    return min(samples(out, subset, source).items())[1]


def rows(out, table, **values):
    found = glyphmill.open_dataset(out).table(table).to_pylist()
    return [row for row in found if values.items() <= row.items()]


def look_alike(pair):
    """The pair's line with a look-alike for one character, which the ink allows and OCR does not read."""
    old = next(filter(look_alikes, pair.labels.line))
    return pair.labels.line.replace(old, look_alikes(old)[0], 1)


def test_a_reject_and_a_correction_are_applied_by_the_same_command_after_clean(inputs, out, tmp_path):
    before, placed, old_shards = samples(out), rows(out, "splits"), shards(out)
    rejected, pair = first(out, "replacement", "poster-1.png"), first(out, "replacement", "poster-0.png")
    corrected, track_id, text = (
        first(out, "insertion", "poster-0.png"),
        pair.labels.track_id,
        look_alike(pair),
    )
    open_reviews(out, "ana").reject(rejected, "wrong_glyph", note="a stroke is missing")
    open_reviews(out, "bo").accept(rejected)
    open_reviews(out, "bo").correct(corrected, {track_id: f"  {text}\n"})
    saved = {name: sha for name, sha in published(out).items() if name.startswith("reviews/")}
    glyphmill.clean(out)
    unbroken = shutil.copytree(out, tmp_path / "unbroken")

    kill = "if event == 'os.rename' and str(args[1]).endswith('manifest.json'): os.killpg(0, 9)"
    arguments = ["build", inputs, "--out", out, *FLAGS]
    assert (
        run_cli(*arguments, env=with_hook(tmp_path / "hook", kill), start_new_session=True).returncode == -9
    )
    assert samples(out) == before
    result = run_cli(*arguments)
    assert (result.returncode, "Verdicts applied: 2" in result.stdout) == (0, True), result.stderr
    assert build(inputs, unbroken).reviews.new == 2
    assert published(out) == published(unbroken)

    after = samples(out)
    (row,) = rows(out, "rejects", stage="review", reason="wrong_glyph")
    assert row["detail"] == f"{rejected.key}: ana: wrong_glyph (a stroke is missing)"
    assert rejected.key not in after
    (line,) = rows(out, "annotations", source=pair.labels.source, track_id=track_id)
    assert (line["text"], line["ocr_text"]) == (text, pair.labels.line)
    relabelled = after[corrected.key]
    assert (lines_of(relabelled)[track_id], relabelled.files) == (text, corrected.files)
    assert all(text in prompt for prompt in relabelled.labels.prompts.model_dump().values())
    assert text in rows(out, "index", key=corrected.key)[0]["texts"]

    def on_the_line(found):
        pairs = (each for each in found.values() if each.subset == "replacement")
        return {
            p.key for p in pairs if (p.labels.source, p.labels.track_id) == (pair.labels.source, track_id)
        }

    assert on_the_line(after) == after.keys() - before.keys() != set()
    for remade in map(after.get, on_the_line(after)):
        assert (remade.labels.line, remade.labels.ocr_text) == (text, pair.labels.line)
        assert all(text in prompt for prompt in remade.labels.prompts)
        assert open_reviews(out).on(remade) == []
    others = before.keys() - on_the_line(before) - {rejected.key, corrected.key}
    assert all(after[key] == before[key] for key in others)
    assert all(shards(out)[name] == sha for name, sha in old_shards.items() if name.startswith("video/"))
    assert all(old_shards.get(name, sha) == sha for name, sha in shards(out).items())
    assert [row["split"] for row in rows(out, "splits")] == [row["split"] for row in placed]
    assert work_files(out, "poster", "clip", "insertion", "video") == {}
    assert published(out).items() >= saved.items()

    applied = published(out)
    open_reviews(out, "bo").accept(relabelled)
    again = build(inputs, out).reviews
    assert (again.applied, again.new) == (2, 0)
    assert published(out).items() > applied.items()


def test_taking_verdicts_back_restores_every_sample_without_ocr(inputs, out):
    before, lines = samples(out), rows(out, "annotations")
    reviews = open_reviews(out, "ana")
    pair = first(out, "replacement", "poster-0.png")
    given = [reviews.reject(each, "Looks odd!") for each in samples(out, source="poster-1.png").values()]
    given += [reviews.reject(first(out, "video"), "drifts"), reviews.correct(pair, "完全不同的另外一行文字")]
    build(inputs, out)
    assert samples(out, source="poster-1.png") == {}
    assert {row["reason"] for row in rows(out, "rejects", stage="review")} >= {"other", "drifts"}
    assert pair.labels.line not in {
        e.labels.line for e in samples(out, "replacement", "poster-0.png").values()
    }

    glyphmill.clean(out)
    for verdict in given:
        reviews.undo(verdict)
    summary = build(inputs, out)
    assert (summary.reviews.taken_back, summary.reviews.applied) == (len(given), 0)
    assert (samples(out), rows(out, "annotations")) == (before, lines)
    assert rows(out, "rejects", stage="review") == []
    assert work_files(out, "poster", "clip") == {}


def test_different_corrections_are_not_guessed_between(inputs, out):
    pair, poster = first(out, "replacement", "poster-0.png"), first(out, "insertion", "poster-0.png")
    track_id, bo = pair.labels.track_id, open_reviews(out, "bo")
    open_reviews(out, "ana").correct(pair, look_alike(pair))
    bo.correct(poster, {track_id: "另一种说法"})
    assert build(inputs, out).reviews.disputed_samples >= 2
    assert not any(track_id in lines_of(each) for each in samples(out, source="poster-0.png").values())
    (line,) = rows(out, "annotations", disputed=True)
    assert (line["text"], line["ocr_text"]) == (pair.labels.line, None)
    assert "bo: '另一种说法'" in rows(out, "rejects", reason="disputed_text")[0]["detail"]

    bo.correct(poster, {track_id: look_alike(pair)})
    assert build(inputs, out).reviews.disputed_samples == 0
    assert lines_of(samples(out)[poster.key])[track_id] == look_alike(pair)
    assert rows(out, "annotations", disputed=True) == []


def test_verdicts_follow_content_through_overwrites_and_not_keys(inputs, out, tmp_path):
    pair, poster = first(out, "replacement", "poster-0.png"), first(out, "insertion", "poster-1.png")
    clip, reviews = first(out, "video"), open_reviews(out, "ana")
    track_id = min(lines_of(clip))
    reviews.reject(pair, "wrong_glyph")
    reviews.reject(poster, "smear")
    reviews.correct(clip, {track_id: "Corrected"})
    open_reviews(out, "bo").correct(poster, {min(lines_of(poster)): "改正"})
    moved = shutil.copytree(inputs, tmp_path / "moved")

    summary = build(moved, out, overwrite=True, seed=1, language="en")
    assert (summary.reviews.standing, summary.reviews.applied) == (4, 3)
    assert samples(out)[pair.key].files != pair.files
    assert poster.key not in samples(out)
    assert lines_of(samples(out)[clip.key]) == lines_of(clip) | {track_id: "Corrected"}

    assert build(moved, out, overwrite=True).reviews.applied == 4
    assert not {pair.key, poster.key} & samples(out).keys()


def test_a_correction_keeps_what_the_vlm_saw_and_a_caption_does_not_give_it_away(inputs, out):
    with ChatServer(caption="A bakery on a quiet street.") as chat:
        served = {"vlm__url": chat.url, "vlm__attempts": 1}
        build(inputs, out, overwrite=True, **served)
        clip, poster, reviews = first(out, "video"), first(out, "insertion"), open_reviews(out, "ana")
        reviews.correct(clip, {min(lines_of(clip)): "BAKERY"})
        reviews.correct(poster, {poster.labels.spans[0].track_id: "改正"})
        glyphmill.clean(out)

        chat.fault = lambda request: 503
        assert not build(inputs, out, **served).ok
        unfinished = samples(out)[clip.key]
        assert ("BAKERY" in lines_of(unfinished).values(), unfinished.labels.caption) == (True, None)
        assert len(rows(out, "rejects", stage="review", retryable=True)) == 1
        assert chat.url not in rows(out, "rejects", retryable=True)[0]["detail"]

        chat.fault, chat.caption = lambda request: None, "A bakery. The camera drifts."
        assert build(inputs, out, **served).ok
    assert samples(out)[clip.key].labels.caption == "The camera drifts."
    assert rows(out, "rejects", retryable=True) == []
    span, seen = samples(out)[poster.key].labels.spans[0], poster.labels.spans[0]
    assert (span.text, span.attributes, bool(span.attributes.font_style)) == ("改正", seen.attributes, True)
    assert samples(out)[poster.key].labels.judged_by == chat.models[0]


def test_a_verdict_saved_during_a_build_waits_for_the_next(inputs, out, tmp_path, monkeypatch):
    clip, reviews = first(out, "video"), open_reviews(out, "ana")
    more = [inputs, *write_posters(tmp_path / "more", [2])]

    def call(self, step, *arguments, timeout):
        if not reviews.verdicts:
            reviews.reject(clip, "drifts")
        return step(*arguments)

    monkeypatch.setattr(WorkerPool, "call", call)
    assert build(more, out).reviews.applied == 0
    assert build(more, out).reviews.new == 1
    assert clip.key not in samples(out)


def test_a_sample_that_cannot_come_back_is_not_tried_for_ever(inputs, out, monkeypatch):
    reviews = open_reviews(out, "ana")
    verdict = reviews.reject(first(out, "insertion"), "smear")
    build(inputs, out)
    reviews.undo(verdict)
    monkeypatch.setattr(InsertionSubset, "make", lambda *_: iter(()))  # as another release might decide
    build(inputs, out)
    settled = published(out)
    assert [row["reason"] for row in rows(out, "rejects", stage="review")] == ["not_made_again"]
    build(inputs, out)
    assert published(out) == settled


def test_a_damaged_shard_is_not_copied_under_a_sound_checksum(inputs, out):
    rejected, damaged = list(samples(out, "replacement", "poster-0.png").values())[:2]
    shard = out / rows(out, "index", key=damaged.key)[0]["shard"]
    picture = damaged.files["target.png"]
    shard.write_bytes(shard.read_bytes().replace(picture, picture[:-1] + b"\0"))
    open_reviews(out, "ana").reject(rejected, "wrong_glyph")
    with pytest.raises(glyphmill.GlyphmillError, match=f"{damaged.key} in .*{shard.name} is damaged"):
        build(inputs, out)


def test_a_benchmark_does_not_freeze_what_was_rejected_since_the_last_build(out, tmp_path):
    pair = first(out, "replacement", "poster-0.png")
    settings = glyphmill.BenchmarkSettings(sizes={"replacement": 2 * PAIRS}, split=pair.labels.split)
    assert glyphmill.make_benchmark(out, tmp_path / "before", settings, workers=1).cases
    for name in ("poster-0.png", "poster-1.png"):
        open_reviews(out, "ana").reject(first(out, "replacement", name), "wrong_glyph")
    with pytest.raises(glyphmill.UsageError, match="no build has applied their verdicts"):
        glyphmill.make_benchmark(out, tmp_path / "after", settings, workers=1)


def test_a_damaged_review_file_stops_the_build_and_is_named(inputs, out):
    open_reviews(out, "ana").reject(first(out, "video"), "drifts")
    (file,) = Path(out, "reviews").glob("*.json")
    file.write_bytes(file.read_bytes()[:-20])
    before = published(out)
    with pytest.raises(glyphmill.UsageError, match=file.name):
        build(inputs, out)
    assert published(out) == before
    assert [file.name in fault for fault in glyphmill.verify(out)] == [True]
