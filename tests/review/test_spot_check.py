"""The spot check, through the requests that its browser side sends."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from glyphmill import UsageError, open_dataset
from glyphmill.dataset.verdicts import open_reviews
from glyphmill.geometry import as_quad, transform
from glyphmill.media.images import decode_image
from glyphmill.report.flaw_rate import FlawRate
from glyphmill.review.opening import find_dataset
from glyphmill.review.scenes import sample_scene
from glyphmill.review.spot_check import SpotCheck
from glyphmill.review.tour import flaw_rates
from glyphmill.storage.folder import Folder
from support.handmade import write_dataset
from support.shelves import moving_sign, pair

PAIRS = [pair(n, font=("hei", "song")[n % 2], confidence=0.96 + n * 7 % 12 / 1000) for n in range(12)]
SAMPLES = [*PAIRS, moving_sign()]


@pytest.fixture
def dataset(tmp_path):
    return open_dataset(write_dataset(tmp_path / "data", SAMPLES))


def press(widget, action, **details):
    """Returns the key that was on screen."""
    key = widget.scene.get("key")
    widget.answer(action, widget.state["turn"], details)
    return key


def keys_of(widget):
    return [press(widget, "skip") for _ in range(widget.state["size"] - widget.state["position"])]


def saved(dataset):
    return [(each.key, each.decision) for each in open_reviews(dataset).verdicts]


def test_the_order_is_a_shuffle_that_the_seed_or_else_the_name_decides(dataset):
    first = keys_of(SpotCheck(dataset, "ana", seed=1))
    assert sorted(first) == sorted(sample.key for sample in SAMPLES)
    assert first == keys_of(SpotCheck(dataset, "bo", seed=1)) != keys_of(SpotCheck(dataset, "ana", seed=2))
    assert keys_of(SpotCheck(dataset, "ana")) == keys_of(SpotCheck(dataset, "ana"))
    assert keys_of(SpotCheck(dataset, "ana")) != keys_of(SpotCheck(dataset, "bo"))


def test_least_confident_comes_first_and_passes_over_what_anyone_has_judged(dataset):
    expected = [SAMPLES[-1].key, *(s.key for s in sorted(PAIRS, key=lambda s: s.labels.confidence))]
    ana = SpotCheck(dataset, "ana", order="least_confident")
    press(ana, "accept")
    assert keys_of(ana) == keys_of(SpotCheck(dataset, "bo", order="least_confident")) == expected[1:]


@pytest.mark.parametrize(
    ("limits", "numbers"),
    [
        ({"subset": "video"}, [12]),
        ({"font": "song"}, range(1, 12, 2)),
        ({"source": "POSTERS/01", "font": "hei"}, [10]),
        ({"source": "(.*"}, []),
    ],
)
def test_filters(dataset, limits, numbers):
    assert set(keys_of(SpotCheck(dataset, **limits))) == {SAMPLES[number].key for number in numbers}


def test_wrong_arguments_name_the_choices(dataset, tmp_path, monkeypatch):
    with pytest.raises(UsageError, match="hei, song"):
        SpotCheck(dataset, font="kai")
    with pytest.raises(UsageError, match="random, least_confident"):
        SpotCheck(dataset, order="worst")
    (tmp_path / "notebooks").mkdir()
    monkeypatch.chdir(tmp_path / "notebooks")
    assert len(find_dataset("data")) == len(SAMPLES)
    with pytest.raises(UsageError, match="glyphmill demo"):
        SpotCheck("glyphmill-demo/dataset")


def test_verdicts_are_saved_at_once_and_a_new_widget_goes_on_from_them(dataset):
    widget = SpotCheck(dataset, subset="replacement")
    press(widget, "accept")
    assert "name" in widget.state["notice"]["text"] and not saved(dataset)
    press(widget, "sign_in", name=" 小林 ")
    keys = [press(widget, "accept"), press(widget, "reject", reason="bad_fill", note="")]
    keys.append(press(widget, "correct", texts={"0": "新品上巿"}))
    assert saved(dataset) == list(zip(keys, ["accept", "reject", "correct"], strict=True))
    again = SpotCheck(dataset.folder.url, "小林", subset="replacement")
    assert (again.scene["key"], again.state["position"]) == (widget.scene["key"], 3)
    assert again.inspection.flaws == FlawRate(2, 3)


def test_a_second_press_for_the_same_turn_judges_nothing(dataset):
    widget = SpotCheck(dataset, "ana")
    turn, key = widget.state["turn"], widget.scene["key"]
    widget.answer("accept", turn, {})
    widget.answer("reject", turn, {"reason": "bad_fill", "note": ""})
    assert saved(dataset) == [(key, "accept")]


def test_undo_returns_to_the_sample_and_restores_the_verdict_before(dataset):
    widget = SpotCheck(dataset, "ana")
    key = press(widget, "accept")
    press(widget, "back")
    press(widget, "reject", reason="bad_fill", note="")
    assert saved(dataset) == [(key, "reject")]
    press(widget, "undo")
    assert (widget.scene["key"], saved(dataset)) == (key, [(key, "accept")])
    press(widget, "take_back")
    assert (saved(dataset), widget.state["can_undo"]) == ([], False)


def test_a_failed_save_is_shown_and_can_be_tried_again(dataset, tmp_path):
    widget = SpotCheck(dataset, "ana")
    (tmp_path / "data/reviews").write_text("in the way")
    key = press(widget, "accept")
    assert widget.state["notice"]["kind"] == "failed" and "Not saved" in widget.state["notice"]["text"]
    assert (widget.scene["key"], widget.inspection.flaws.checked) == (key, 0)
    (tmp_path / "data/reviews").unlink()
    press(widget, "accept")
    assert saved(dataset) == [(key, "accept")]


def test_an_unreadable_sample_is_named_as_such_and_skipped_ones_come_round_again(dataset, tmp_path):
    (tmp_path / "data/video/train-000000.tar").write_bytes(b"damaged")
    widget = SpotCheck(dataset, "ana", order="least_confident")
    assert "cut short" in widget.scene["message"]
    press(widget, "skip")
    for _ in PAIRS:
        press(widget, "accept")
    assert "the 1 that you left open" in widget.scene["message"] and len(saved(dataset)) == len(PAIRS)
    press(widget, "skip")
    assert widget.state["position"] == 0


def test_only_fair_draws_count_in_the_flaw_rate(dataset):
    press(SpotCheck(dataset, "ana", order="least_confident"), "reject", reason="not_text", note="")
    press(SpotCheck(dataset, "ana", font="song"), "reject", reason="bad_fill", note="")
    assert SpotCheck(dataset, "ana", font="song").inspection.flaws == FlawRate(1, 1)
    widget = SpotCheck(dataset, "ana")
    assert widget.inspection.flaws == FlawRate(0, 0)
    # Chance must be free to pick those two as well, or the estimate would be too good.
    for _ in SAMPLES:
        press(widget, "keep" if widget.state["verdicts"] else "accept")
    assert widget.inspection.flaws == FlawRate(2, 13)
    assert SpotCheck(dataset, "bo", font="song").inspection.flaws == FlawRate(1, 6)


def test_a_sample_counts_once_and_a_reject_wins(dataset):
    press(SpotCheck(dataset, "ana", seed=0), "reject", reason="bad_fill", note="")
    widget = SpotCheck(dataset, "bo", seed=0)
    press(widget, "accept")
    assert widget.inspection.flaws == FlawRate(1, 1)


def test_accepts_that_outlive_a_rebuild_do_not_make_the_new_dataset_look_flawless(dataset):
    widget = SpotCheck(dataset, "ana")
    rejected = press(widget, "reject", reason="bad_fill", note="")
    press(widget, "accept")
    rebuilt = open_dataset(
        write_dataset(dataset.folder.url, [each for each in SAMPLES if each.key != rejected])
    )
    assert SpotCheck(rebuilt, "ana").inspection.flaws == FlawRate(0, 0)
    assert "50.0%" in flaw_rates(rebuilt).body


@given(st.integers(1, 500).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n))))
def test_the_interval_is_wilsons(counts):
    assert FlawRate(*counts).interval == pytest.approx(binomtest(*counts).proportion_ci(method="wilson"))


def test_any_url_is_read_by_single_samples(monkeypatch):
    dataset = open_dataset(write_dataset("memory://spot-check", SAMPLES))
    ranges, cat_file = [], type(Folder("memory://").fs).cat_file

    def spy(self, path, start=None, end=None, **options):
        if path.endswith(".tar"):
            ranges.append(end - start)
        return cat_file(self, path, start, end, **options)

    monkeypatch.setattr(type(dataset.folder.fs), "cat_file", spy)
    key = press(SpotCheck("memory://spot-check", "ana"), "accept")
    assert saved(dataset) == [(key, "accept")]
    assert 2 <= len(ranges) <= 3 and set(ranges) <= set(dataset.index["size"].to_pylist())


def test_the_glyph_reference_is_warped_onto_each_quad():
    sample = moving_sign()
    (mark,) = sample_scene(sample)["marks"]
    height, width = decode_image(mark["glyphs"]["data"]).shape[:2]
    for numbers, quad in zip(mark["glyphs"]["matrices"], sample.labels.trajectories[0].quads, strict=True):
        matrix = np.reshape(numbers, (4, 4)).T[np.ix_([0, 1, 3], [0, 1, 3])]
        corners = transform([(0, 0), (width, 0), (width, height), (0, height)], matrix)
        assert corners == pytest.approx(as_quad(quad), abs=0.01)
    assert "cannot draw" in sample_scene(moving_sign("\U0001f600"))["marks"][0]["about"]
