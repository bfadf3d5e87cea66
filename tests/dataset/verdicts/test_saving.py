"""Saving and reading verdicts, and what they come to."""

import json
import shutil
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from glyphmill import UsageError
from glyphmill.dataset import store
from glyphmill.dataset.digests import content_of
from glyphmill.dataset.samples import Sample
from glyphmill.dataset.verdicts import Draw, open_reviews, session
from glyphmill.dataset.verdicts.line_matching import correction_of, matching_track_ids
from glyphmill.dataset.verdicts.resolution import Corrections, Rejections
from glyphmill.dataset.verdicts.typed_text import as_label
from glyphmill.geometry import box_quad, flatten
from glyphmill.posters.insertion.prompts import insertion_prompts
from glyphmill.posters.replacement.prompts import write_prompts
from glyphmill.records.insertion import Attributes, InsertionSample, Span
from glyphmill.records.manifest import Manifest
from glyphmill.records.prompts import Wording
from glyphmill.records.replacement import ReplacementSample
from glyphmill.records.trajectories import Trajectory
from glyphmill.records.video import VideoSample
from glyphmill.storage.folder import Folder

ORIGIN = {"source": "a.png", "split": "train", "width": 200, "height": 100}


def line(track_id, text, box, frames=(0,)):
    quads = [flatten(box_quad(box))] * len(frames)
    return Trajectory(track_id=track_id, text=text, confidence=1, vertical=False, frames=frames, quads=quads)


LINES = [line(0, "新品上币", (10, 10, 90, 30)), line(1, "新品上市", (10, 32, 90, 52))]


def poster(number=0, lines=LINES, compression=1):
    looks = Attributes(position="top", size="large", direction="horizontal", tilt=0)
    spans = [
        Span(
            track_id=e.track_id,
            text=e.text,
            confidence=1,
            box=(0, 0, 1, 1),
            quad=e.quads[0],
            attributes=looks,
        )
        for e in lines
    ]
    labels = InsertionSample(
        **ORIGIN,
        spans=spans,
        existing_boxes=[],
        prompts=insertion_prompts(spans, Wording(language="zh")),
        eraser="",
        judged_by="",
    )
    pixels = np.full((100, 200, 3), number, np.uint8)
    png = cv2.imencode(".png", pixels, [cv2.IMWRITE_PNG_COMPRESSION, compression])[1].tobytes()
    return Sample(f"abc-i{number:03d}", "insertion", labels, {"source.png": png, "target.png": png})


def empty_dataset(url):
    store.publish(Folder(url), Manifest(settings={}, models={}, fonts={}, glyphmill_version="1"), None)
    return url


@pytest.fixture
def url(tmp_path):
    return empty_dataset(tmp_path)


def decisions(url):
    return [(each.reviewer, each.decision) for each in open_reviews(url).verdicts]


@pytest.mark.parametrize("scheme", ["", "memory://"])
def test_reviewers_at_the_same_time_lose_nothing_even_beside_a_build(tmp_path, monkeypatch, scheme):
    monkeypatch.setattr(session, "VERDICTS_PER_FILE", 7)
    url = empty_dataset(f"{scheme}{tmp_path}/{uuid.uuid4().hex}")
    sittings = [open_reviews(url, name) for name in ("ana", "ana", "bo")]
    draw = Draw(method="random", seed=3, filter={"subset": "insertion"})

    def give(number):
        store.sweep(Folder(url), None)
        return sittings[number % 3].accept(poster(number), draw=draw)

    with ThreadPoolExecutor(6) as threads:
        saved = {each.id: each for each in threads.map(give, range(60))}
    assert {each.id: each for each in open_reviews(url).verdicts} == saved
    assert {each.draw.method for each in saved.values()} == {"random"}


def test_one_changes_and_takes_back_only_ones_own_verdicts(url):
    ana, bo = open_reviews(url, "ana"), open_reviews(url, "bo")
    rejected = ana.reject(poster(), "smear")
    bo.accept(poster())
    later = open_reviews(url, " ana ")
    changed = later.accept(poster())
    assert decisions(url) == [("bo", "accept"), ("ana", "accept")]
    later.undo(changed)
    assert later.own(poster()) == rejected
    assert decisions(url) == [("ana", "reject"), ("bo", "accept")]
    with pytest.raises(UsageError, match="ana's"):
        bo.undo(rejected)
    with pytest.raises(UsageError, match="name"):
        open_reviews(url).accept(poster())
    with pytest.raises(UsageError, match="reason"):
        ana.reject(poster(), " \n")


def test_copied_files_count_once_and_other_files_are_left_alone(url):
    open_reviews(url, "ana").reject(poster(), "smear")
    shutil.copytree(url / "reviews", url / "copy")
    (url / "copy").rename(url / "reviews/from the laptop")
    (url / "reviews/notes.json").write_text("mine")
    assert decisions(url) == [("ana", "reject")]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "damaged"),
        (b"{}", "damaged"),
        (b"\xff\x00", "damaged"),
        (b'{"format_version": 1, "verdicts": [{"decision": "reject"}]}', "damaged"),
        (b'{"format_version": 2}', "Upgrade"),
        (b'{"format_version": 2, "opinions": []}', "Upgrade"),
    ],
)
def test_a_file_that_cannot_be_used_is_named(url, data, message):
    Folder(url).write("reviews/verdicts-x.json", data)
    with pytest.raises(UsageError, match=f"verdicts-x.json.*{message}"):
        open_reviews(url)


def test_a_file_of_the_first_format_version_opens(url):
    verdict = {
        "id": "1", "reviewer": "ana", "time": "2027-01-01T00:00:00Z", "decision": "correct", "draw": {},
        "recipe": "r", "build": "b", "key": "abc-i000", "subset": "insertion", "source": "a.png",
        "content": "c", "texts": ["新品上币"],
        "corrections": [
            {"track_id": 9, "ocr_text": "新品上币", "text": "好", "places": {"0": LINES[0].quads[0]}}
        ],
    }  # fmt: skip
    text = json.dumps({"format_version": 1, "verdicts": [verdict], "undone": []})
    Folder(url).write("reviews/verdicts-x.json", text.encode("utf-8-sig"))
    assert Corrections(open_reviews(url).verdicts, LINES).texts == {0: "好"}


@pytest.mark.parametrize(
    ("typed", "label"),
    [(" 50%  OFF\r\n", "50% OFF"), ("\ufeff新品\u3000上市\u200b", "新品 上市"), ("cafe\u0301\t2", "café 2")],
)
def test_stray_spaces_are_tidied(typed, label):
    assert as_label(typed) == label


@pytest.mark.parametrize("typed", ["", " \u200b", "\u200d", "a\x00b", "a\x1bb", "a\nb", "\ud800", "a" * 501])
def test_what_cannot_be_a_line_is_refused(url, typed):
    with pytest.raises(UsageError):
        open_reviews(url, "ana").correct(poster(), {0: typed})
    assert decisions(url) == []


@given(st.text())
def test_a_label_is_one_tidy_line(typed):
    try:
        label = as_label(typed)
    except UsageError:
        return
    assert (label.splitlines(), label.strip(), as_label(label)) == ([label], label, label)


def test_corrections_add_up_and_outlast_accepting_the_corrected_sample(url):
    def corrections():
        return Corrections(open_reviews(url).verdicts, LINES)

    ana = open_reviews(url, "ana")
    for wrong in ("which line?", {7: "no such line"}, {0: f"{LINES[0].text} "}):
        with pytest.raises(UsageError):
            ana.correct(poster(), wrong)
    ana.correct(poster(), {0: "甲"})
    ana.correct(poster(), {1: "乙"})
    rebuilt = corrections().relabel(poster())
    ana.accept(rebuilt)
    assert corrections().texts == {0: "甲", 1: "乙"}
    ana.correct(rebuilt, {0: "丙", 1: LINES[1].text})
    assert (corrections().texts, corrections().disputed) == ({0: "丙"}, set())
    open_reviews(url, "bo").correct(poster(1), {0: "丁"})
    assert (corrections().texts, corrections().disputed) == ({}, {0})


def test_a_reject_knows_its_pictures_under_another_key_text_and_encoder(url):
    verdict = open_reviews(url, "ana").reject(poster(), "smear")
    again = replace(poster(lines=LINES[:1], compression=9), key="abc-i005")
    other = replace(poster(1), key=verdict.key)
    assert content_of(again) != verdict.content
    rejections = Rejections([verdict], {content_of(again), content_of(other)})
    assert rejections.refusal(rejections.pictures(again)).reason == "smear"
    assert rejections.refusal(rejections.pictures(other)) is None


@given(st.permutations(range(3)), st.floats(-3, 3))
def test_a_correction_follows_its_line_and_not_its_id(ids, shift):
    correction = correction_of(poster(), 0, "好")
    boxes = np.array([(10, 10, 90, 30), (10, 32, 90, 52), (100, 10, 180, 30)]) + shift
    lines = [line(track_id, LINES[0].text, tuple(box)) for track_id, box in zip(ids, boxes, strict=True)]
    assert matching_track_ids(correction, lines) == {ids[0]}
    assert matching_track_ids(correction, lines[1:]) == set()


@pytest.mark.parametrize(
    ("text", "right", "found"), [("新品上巾", 91, {5}), ("新品上币!", 96, set()), ("新品", 50, set())]
)
def test_a_line_that_reads_otherwise_must_have_the_same_extent(text, right, found):
    assert matching_track_ids(correction_of(poster(), 0, "好"), [line(5, text, (10, 10, right, 30))]) == found


def test_a_windows_line_is_found_in_the_sources_frames_and_pixels():
    seen = line(0, "OPEN", (10, 10, 90, 30), range(33)).model_dump(
        exclude={"partial_frames", "partial_quads", "role"}
    )
    labels = VideoSample(
        **ORIGIN, first_frame=100, frame_count=33, fps=25, source_frames=range(100, 166, 2),
        crop=(50, 20, 450, 220), trajectories=[seen],
    )  # fmt: skip
    correction = correction_of(Sample("abc-v000", "video", labels, {}), 0, "OVEN")
    place = (70, 40, 230, 80)
    earlier, meant = line(0, "OPEN", place, range(100)), line(1, "OPEN", place, range(100, 200))
    assert matching_track_ids(correction, [earlier, meant]) == {1}


def test_a_pairs_prompts_tell_its_line_from_one_that_is_corrected_to_the_same_text(url):
    quad = LINES[1].quads[0]
    labels = ReplacementSample(
        **ORIGIN, track_id=1, line=LINES[1].text, confidence=1, line_quad=quad, position=0, old="新",
        new="薪", box=(0, 0, 1, 1), quad=quad, font="f", style="reset", strokes=16, glyph_score=1,
        prompts=write_prompts(LINES[1], 0, "薪", LINES, Wording(language="zh")),
    )  # fmt: skip
    verdict = open_reviews(url, "ana").correct(poster(), {0: LINES[1].text})
    pair = Sample("abc-r000", "replacement", labels, {})
    corrected = Corrections([verdict], LINES).relabel(pair)
    assert all("从上往下第2处" in prompt for prompt in corrected.labels.prompts)
    assert Corrections([], LINES).relabel(corrected) == pair
