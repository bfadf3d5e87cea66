"""The thumbnails that a worker keeps. The steps run in this process, where the time allowed can be set."""

import cv2
import numpy as np
import PIL.Image
import pytest

import glyphmill
from glyphmill.records.sources import Job
from glyphmill.report.reject_thumbnails import read_thumbnails
from glyphmill.stages import annotate, identify, judge, make, thumbnails
from glyphmill.synthetic.canvas import Canvas
from glyphmill.synthetic.clips import small_clip
from glyphmill.synthetic.text_lines import write
from support.builds import quick, write_posters
from support.servers import ChatServer, amended
from support.signs import line


@pytest.fixture(autouse=True)
def ample_time(monkeypatch):
    monkeypatch.setattr(thumbnails, "TIME_SHARE", 1)


@pytest.fixture
def patterned(tmp_path):
    """A line on a pattern that no fill can continue."""
    canvas = Canvas((400, 140), 1)
    blots = cv2.resize(np.random.default_rng(0).random((14, 40)), (400, 140), interpolation=cv2.INTER_CUBIC)
    canvas.image[:] = np.where(blots[..., None] > 0.5, (250, 240, 200), (170, 200, 235))
    write(canvas, line("新品上市", (200, 70), 56, bold=True))
    PIL.Image.fromarray(canvas.image).save(tmp_path / "patterned.png")
    return tmp_path / "patterned.png"


def kept(path, **settings):
    run = glyphmill.prepare(path.parent / "out", quick(**settings), workers=1)
    (job,) = annotate.split_segments(identify.identify(run, Job(*glyphmill.discover(path))))
    for step in (annotate.annotate_segment, make.make_samples, judge.judge):
        job = step(run, job)
    assert job.status == "used"
    return {each.stage: each for each in read_thumbnails(run.folder)}


def darkest(jpeg):
    return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE).min()


def test_a_failed_erasure_is_shown_beside_its_place(patterned):
    thumbnail = kept(patterned, subsets="insertion")["insertion"]
    assert thumbnail.text == "新品上市"
    assert darkest(thumbnail.place) < 50 < 100 < darkest(thumbnail.attempt)


def test_a_pair_that_the_vlm_refused_is_shown(tmp_path):
    with ChatServer(script=[amended(flaw="ghost")]) as chat:
        thumbnail = kept(write_posters(tmp_path, [0])[0], subsets="insertion", vlm__url=chat.url)["judge"]
    assert thumbnail.reason == "vlm_ghost"
    assert thumbnail.attempt not in (None, thumbnail.place)


def test_a_trajectory_that_is_in_no_window_is_shown(tmp_path):
    (tmp_path / "clip.mp4").write_bytes(small_clip(1, frame_count=12).mp4)
    assert kept(tmp_path / "clip.mp4", subsets="video")["video"].quad


def test_nothing_is_kept_past_the_time_allowed_and_a_failure_costs_no_source(patterned, monkeypatch, caplog):
    with monkeypatch.context() as patch:
        patch.setattr(thumbnails, "_spent", {"poster": 1e9})
        assert kept(patterned, subsets="insertion") == {}
    monkeypatch.setattr(thumbnails, "keep_thumbnail", lambda *_: 1 / 0)
    assert kept(patterned, subsets="insertion", seed=1) == {}
    assert "patterned.png: ZeroDivisionError" in caplog.text
