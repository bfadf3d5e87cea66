from itertools import pairwise
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from glyphmill.config.tracking import TrackingSettings
from glyphmill.geometry import area, box_quad, flatten, grow, quad_size, shared_area
from glyphmill.ocr import Detection
from glyphmill.records.clips import ClipInfo
from glyphmill.records.trajectories import Annotation, Trajectory
from glyphmill.synthetic.canvas import Canvas
from glyphmill.synthetic.text_lines import TextSpec, write
from glyphmill.video.change_detection import ChangeDetector
from glyphmill.video.detection import detect_new
from glyphmill.video.quad_fitting import fit_ink, straighten
from glyphmill.video.segments import join_segments, plan_segments
from glyphmill.video.smoothing import smooth_quads
from glyphmill.video.text_voting import FrameReading, TextVote
from support.footage import DARK, HEIGHT, WIDTH, scenery


def segments_of(frame_count, segment_frames=100):
    info = ClipInfo.model_construct(frame_count=frame_count)
    return plan_segments(info, TrackingSettings(segment_frames=segment_frames))


def moving(text, frames, margin=0.0, y=0):
    quads = [flatten(box_quad((n - margin, y - margin, n + 80 + margin, y + 20 + margin))) for n in frames]
    return Trajectory(track_id=0, text=text, confidence=0.9, vertical=False, frames=list(frames), quads=quads)


@given(st.integers(1, 100_000), st.integers(100, 3000))
def test_segments_cover_the_clip_and_overlap_only_their_neighbours(frame_count, segment_frames):
    segments = segments_of(frame_count, segment_frames)
    assert (segments[0][0], segments[-1][1]) == (0, frame_count)
    assert all(earlier[0] < later[0] < earlier[1] for earlier, later in pairwise(segments))
    assert all(first[1] <= third[0] for first, third in zip(segments, segments[2:], strict=False))
    assert len(segments) == 1 or frame_count > segment_frames


@given(st.lists(st.tuples(st.integers(0, 399), st.integers(1, 400)), max_size=4))
def test_joining_restores_lines_with_the_corners_they_began_with(lives):
    lines = [range(first, min(first + length, 400)) for first, length in lives]
    parts = []
    for index, (start, stop) in enumerate(segments_of(400)):
        seen = [(row, [n for n in frames if start <= n < stop]) for row, frames in enumerate(lines)]
        found = [moving("EXIT", frames, index / 2, 40 * row) for row, frames in seen if frames]
        parts.append(((start, stop), Annotation(trajectories=found, cuts=[110] * (start < 110 < stop))))
    joined = join_segments(parts[::-1])
    assert joined.cuts == [110]
    assert [each.track_id for each in joined.trajectories] == list(range(len(lines)))
    by_row = sorted(joined.trajectories, key=lambda each: each.quads[0][1])
    assert [each.frames for each in by_row] == [list(frames) for frames in lines]
    assert all(np.allclose(np.diff(each.quads, axis=0), [1, 0] * 4, atol=0.02) for each in by_row)


def test_two_readings_of_one_place_are_neither_joined_nor_doubled():
    first = Annotation(trajectories=[moving("已经", range(132))])
    second = Annotation(trajectories=[moving("己经", range(100, 200))])
    joined = join_segments([((0, 132), first), ((100, 200), second)])
    assert [(each.text, each.frames) for each in joined.trajectories] == [
        ("已经", list(range(132))),
        ("己经", list(range(132, 200))),
    ]


def ballot_of(*readings):
    text_vote = TextVote()
    for text, probability in readings:
        text_vote.add(FrameReading(text, (probability,) * len(text)))
    return text_vote


def test_sharp_readings_outvote_more_numerous_unsure_ones():
    text_vote = ballot_of(("HOTEI", 0.5), ("HOTEL", 0.99), ("HOTEI", 0.4), ("HOTEI", 0.5), ("HOTEL", 0.99))
    assert text_vote.text == "HOTEL"
    assert text_vote.confidence > 0.9


@pytest.mark.parametrize("other", ["GATE9", "GATE", "GATE81"])
def test_one_sure_dissent_lowers_the_confidence(other):
    assert ballot_of(("GATE8", 0.99), ("GATE8", 0.99), (other, 0.99)).confidence < 0.9


def written(text, **style):
    canvas = Canvas((WIDTH, HEIGHT), 1)
    canvas.image[:] = 210
    ink = write(canvas, TextSpec(text, (WIDTH / 2, HEIGHT / 2), 32, DARK, **style))
    return np.ascontiguousarray(canvas.image[..., 1]), ink


@given(st.floats(-2, 14), st.floats(-2, 12), st.floats(-20, 20))
def test_a_tight_or_loose_quad_is_fitted_to_the_ink(sideways, upwards, degrees):
    luma, ink = written("安全出口", degrees=degrees)
    fitted = fit_ink(luma, grow(ink, sideways, upwards)).quad
    assert shared_area(fitted, ink) > 0.999 * area(ink)
    assert quad_size(fitted)[1] < 1.7 * quad_size(ink)[1]


def test_a_tilted_quad_is_turned_to_the_baseline():
    luma, _ = written("Bakery")
    across, down = np.diff(straighten(luma, grow(written("Bakery", degrees=4)[1], 6, 6))[:2], axis=0)[0]
    assert abs(np.degrees(down / across)) < 1


def test_only_what_motion_does_not_explain_is_searched():
    strip = scenery(contrast=200)
    changes = ChangeDetector((WIDTH, HEIGHT))
    assert changes.regions(strip[:, :WIDTH, 0].copy(), np.eye(3), [], [], [])
    pan = np.array([[1, 0, -8], [0, 1, 0], [0, 0, 1.0]])
    assert changes.regions(strip[:, 8 : 8 + WIDTH, 0].copy(), pan, [], [], []) == []
    canvas = Canvas((WIDTH, HEIGHT), 1)
    canvas.image = strip[:, 16 : 16 + WIDTH].copy()
    ink = write(canvas, TextSpec("出口", (100, 60), 24, DARK))
    [region] = changes.regions(canvas.image[..., 0].copy(), pan, [], [], [])
    assert shared_area(box_quad(region), ink) > 0.99 * area(ink)
    assert area(box_quad(region)) < WIDTH * HEIGHT / 4


def test_steadying_smooths_shape_and_keeps_shake():
    rng = np.random.default_rng(0)
    true = box_quad((0, 0, 200, 30)) + rng.normal(0, 5, (60, 1, 2))
    noisy = true + rng.normal(0, 0.3, (60, 1, 1)) * np.array([[1, 0], [1, 0], [-1, 0], [-1, 0]])
    assert np.abs(smooth_quads(list(range(60)), noisy) - true).mean() < 0.5 * np.abs(noisy - true).mean()


@pytest.mark.parametrize(
    ("left", "known", "is_widened"),
    [(20, [], True), (-6, [], False), (-6, [box_quad((40, 40, 80, 70))], True)],
    ids=["inside", "cut off", "cut off, over a known line"],
)
def test_the_rest_of_a_line_is_sought_only_where_it_can_matter(left, known, is_widened):
    luma = np.full((128, 640), 220, np.uint8)
    cv2.putText(luma, "HARBOUR MARKET", (left, 66), cv2.FONT_HERSHEY_SIMPLEX, 1, 20, 2)
    widths = []

    def detect(image, scale):
        widths.append(image.shape[1])
        return [Detection(box_quad((max(left - 3, -1), 40, min(image.shape[1], 280), 70)), 0.9)]

    detect_new(SimpleNamespace(detect=detect), np.dstack([luma] * 3), luma, 1, [(0, 0, 128, 128)], known)
    assert (max(widths) > 128) == is_widened
