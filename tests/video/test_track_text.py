import io
import tracemalloc

import numpy as np
import pytest

from glyphmill.config.tracking import TrackingSettings
from glyphmill.errors import Rejected
from glyphmill.geometry import area, as_quad, shared_area
from glyphmill.media.clips import Clip, encode_clip
from glyphmill.synthetic.canvas import Canvas
from glyphmill.synthetic.clips import small_clip
from glyphmill.synthetic.text_lines import TextSpec, write
from glyphmill.video.segments import join_segments
from glyphmill.video.tracking import track_text
from support.footage import (
    DARK,
    LIGHT,
    WIDTH,
    Footage,
    keeps_corner_order,
    panning,
    places,
    scenery,
    spans,
    wander,
)


def sign(text, x, y=60, em=26, **style):
    return TextSpec(text, (x, y), em, DARK, **style)


def subtitle(text, **style):
    return TextSpec(text, (WIDTH / 2, 135), 22, LIGHT, **{"bold": True, "outline": DARK} | style)


@pytest.mark.parametrize("camera", ["orbit", "shake"])
def test_quads_follow_a_street_to_a_fraction_of_a_pixel_and_hold_the_ink(ocr, camera):
    street = small_clip(1, camera=camera, frame_count=26)
    found = track_text(Clip(io.BytesIO(street.mp4)), ocr, TrackingSettings())
    by_text = {each.text.replace(" ", ""): each for each in found.trajectories}
    always_whole = [track for track in street.truth.tracks if sum(track.whole) == 26]
    assert len(always_whole) >= 2
    for track in always_whole:
        trajectory = by_text[track.text.replace(" ", "")]
        ink = {number: as_quad(quad) for number, quad in track.places(whole=True).items()}
        assert len(trajectory.frames) >= 25
        assert (trajectory.vertical, trajectory.overlay) == (track.vertical, False)
        assert wander(trajectory, ink) < 0.6
        assert all(shared_area(quad, ink[n]) > 0.995 * area(ink[n]) for n, quad in places(trajectory).items())


def test_a_leaning_vertical_sign_keeps_its_corners(ocr):
    footage = Footage(21, lambda n: [sign("重庆火锅", 140, 80, 28, vertical=True, degrees=n / 2 - 5)])
    [found] = footage.track(ocr).trajectories
    assert (found.text, found.vertical, len(found.frames)) == ("重庆火锅", True, 21)
    assert keeps_corner_order(found, footage.ink["重庆火锅"])


def test_corners_stay_with_text_that_turns_upside_down(ocr):
    footage = Footage(
        46, lambda n: [sign("OPEN 24", 140, 80, degrees=4 * n)], panning(lambda _: 0, contrast=20)
    )
    [found] = footage.track(ocr).trajectories
    assert (found.text, found.vertical, len(found.frames)) == ("OPEN 24", False, 46)
    assert keeps_corner_order(found, footage.ink["OPEN 24"])


def test_one_tall_character_is_read_upright(ocr):
    footage = Footage(8, lambda n: [sign("目", 140 + n, 80, 54, bold=True)])
    [found] = footage.track(ocr).trajectories
    assert (found.text, found.vertical) == ("目", False)
    assert keeps_corner_order(found, footage.ink["目"])


def test_a_cut_ends_trajectories_even_of_a_logo_that_stays(ocr):
    streets = scenery(0)[:, :WIDTH], scenery(1)[:, :WIDTH]
    footage = Footage(
        20,
        lambda n: [sign("入口" if n < 9 else "出口", 90, 100), sign("NEWS", 220, 30)],
        lambda n: streets[n >= 9],
    )
    found = footage.track(ocr)
    assert found.cuts == [9]
    assert spans(found) == [("NEWS", 0, 8), ("入口", 0, 8), ("NEWS", 9, 19), ("出口", 9, 19)]
    assert all(each.overlay for each in found.trajectories if each.text == "NEWS")


def test_a_fast_pan_is_no_cut_and_blank_scenery_has_no_text(ocr):
    found = Footage(20, lambda _: [], panning(lambda n: n * n // 2)).track(ocr)
    assert (found.cuts, found.trajectories) == ([], [])


@pytest.mark.parametrize(
    "texts",
    [
        ("今天天气很好", "我们出去走走"),
        ("Platform 8 closed", "Platform 9 closed"),
        ("欢迎收看", "欢迎收看本期节目"),
        ("欢迎收看本期节目", "欢迎收看"),
    ],
)
def test_a_subtitle_that_changes_in_place_starts_a_new_trajectory(ocr, texts):
    def lines(number):
        return [TextSpec(texts[number >= 17], (40, 135), 22, LIGHT, bold=True, outline=DARK, from_left=True)]

    found = Footage(34, lines, panning(lambda n: 2 * n)).track(ocr)
    assert spans(found) == [(texts[0], 0, 16), (texts[1], 17, 33)]
    assert all(
        each.overlay and each.confidence > 0.9 and not each.partial_frames for each in found.trajectories
    )


def test_a_bare_subtitle_stays_whole_and_still_over_moving_scenery(ocr):
    dim = panning(lambda n: 5 * n, contrast=200)
    footage = Footage(26, lambda _: [subtitle("我们出去走走", outline=None)], lambda n: dim(n) // 2)
    [found] = footage.track(ocr).trajectories
    assert (found.frames, found.overlay) == (list(range(26)), True)
    assert np.ptp(found.quads, axis=0).max() == 0


def test_scene_text_is_no_overlay_but_a_ticker_is(ocr):
    footage = Footage(
        26,
        lambda n: [sign("书店", 200 - 2 * n), sign("Storm ahead", 190 - 4 * n, 135, 20)],
        panning(lambda n: 2 * n, contrast=50),
    )
    assert {each.text: each.overlay for each in footage.track(ocr).trajectories} == {
        "书店": False,
        "Storm ahead": True,
    }


@pytest.mark.parametrize("first", [1, 8, 13])
def test_text_that_shows_for_twelve_frames_is_found_with_all_of_them(ocr, first):
    footage = Footage(
        28, lambda n: [sign("今日特价", 170 - n)] * (first <= n < first + 12), panning(lambda n: n)
    )
    assert spans(footage.track(ocr)) == [("今日特价", first, first + 11)]


def test_covered_text_keeps_its_id_and_its_place(ocr):
    def post(number, image):
        image[:, max(8 * number - 60, 0) : max(8 * number - 20, 0)] = (90, 60, 40)

    footage = Footage(44, lambda n: [sign("安全出口", 160 - n)], panning(lambda n: n), post)
    [found] = footage.track(ocr).trajectories
    ink = footage.ink["安全出口"]
    overlap = {n: min(quad[1, 0], 8 * n - 20) - max(quad[0, 0], 8 * n - 60) for n, quad in ink.items()}
    assert {n for n in ink if overlap[n] < -6} <= set(found.frames)
    assert {n for n in ink if overlap[n] > 4} <= set(found.partial_frames)
    for number, quad in zip(found.partial_frames, found.partial_quads, strict=True):
        assert shared_area(as_quad(quad), ink[number]) > 0.98 * area(ink[number])


def test_text_is_whole_again_after_an_obstacle_that_grazed_it_for_a_while(ocr):
    def post(number, image):
        if 8 <= number < 18:
            image[:, 60 : 111 - number + 40 * (number > 13)] = (90, 60, 40)

    footage = Footage(30, lambda n: [sign("安全出口", 160 - n)], panning(lambda n: n), post)
    [found] = footage.track(ocr).trajectories
    assert found.frames[-12:] == list(range(18, 30))


def test_text_that_leaves_the_picture_returns_under_its_id(ocr):
    def offset(number):
        return round(260 * np.sin(np.pi * number / 59) ** 2)

    footage = Footage(60, lambda n: [sign("社区药房", 110 - offset(n))], panning(offset))
    [found] = footage.track(ocr).trajectories
    inside = [number for number, quad in footage.ink["社区药房"].items() if quad[0, 0] >= 0]
    assert len(set(found.frames) ^ set(inside)) <= 2
    assert wander(found, footage.ink["社区药房"]) < 1


def test_text_that_is_never_wholly_in_the_picture_gives_no_trajectory(ocr):
    footage = Footage(26, lambda n: [sign("光明照相馆", 250 + n // 2)], panning(lambda n: 20 - n // 2))
    assert footage.track(ocr).trajectories == []


def test_the_last_character_of_a_line_that_lies_outside_is_no_line(ocr):
    footage = Footage(16, lambda n: [sign("店", 26 - abs(n - 2) * 1.2, em=30), sign("茶", 130 - n, em=30)])
    found = footage.track(ocr)
    assert [each.text for each in found.trajectories] == ["茶"]
    assert [(drop.text, drop.reason) for drop in found.drops] == [("店", "fragment")]


def test_identical_neighbours_never_swap_while_one_is_covered(ocr):
    def board(number, image):
        if 8 <= number < 20:
            image[30:68] = (90, 60, 40)

    footage = Footage(
        32, lambda n: [sign("EXIT 24", 170 - 2 * n, y) for y in (50, 88)], panning(lambda n: 2 * n), board
    )
    upper, lower = sorted(footage.track(ocr).trajectories, key=lambda each: each.quads[0][1])
    assert upper.frames == [*range(8), *range(20, 32)]
    assert lower.frames == list(range(32))
    assert all(np.ptp(np.array(each.quads)[:, 1]) < 1.5 for each in (upper, lower))


def test_segments_join_to_what_one_pass_finds(ocr):
    def lines(number):
        return [sign("中山北路", 200 - number), subtitle("今天天气很好" if number < 22 else "我们出去走走")]

    footage = Footage(48, lines, panning(lambda n: n))
    joined = join_segments([(span, footage.track(ocr, *span)) for span in [(16, 48), (0, 30)]])
    assert spans(joined) == [("中山北路", 0, 47), ("今天天气很好", 0, 21), ("我们出去走走", 22, 47)]
    [street] = [each for each in joined.trajectories if each.text == "中山北路"]
    assert street.frames == list(range(48))
    assert wander(street, footage.ink["中山北路"]) < 0.6


def test_results_repeat_exactly_and_drops_have_reasons(ocr):
    footage = Footage(16, lambda n: [sign("书店", 80)] + [sign("HOTEL", 200)] * (11 <= n <= 12))
    found = footage.track(ocr)
    assert found == footage.track(ocr)
    (drop,) = found.drops
    assert (drop.reason, drop.text, len(drop.quad)) == ("too_brief", "HOTEL", 8)
    assert drop.value < drop.limit


def test_a_clip_of_one_frame_is_read(ocr):
    assert spans(Footage(1, lambda _: [sign("书店", 140)]).track(ocr)) == [("书店", 0, 0)]


@pytest.mark.parametrize("size", [(2, 2), (16, 16), (1200, 8), (8, 600)])
def test_odd_sizes_give_nothing(ocr, size):
    images = np.random.default_rng(0).integers(256, size=(14, size[1], size[0], 3), dtype=np.uint8)
    assert track_text(Clip(io.BytesIO(encode_clip(images, 25))), ocr, TrackingSettings()).trajectories == []


def test_too_many_lines_reject_the_clip(ocr):
    footage = Footage(2, lambda _: [sign("EXIT", 140, y) for y in (30, 80, 130)])
    with pytest.raises(Rejected, match="too_many_lines"):
        footage.track(ocr, max_lines=2)


def test_4k_is_streamed_and_its_quads_are_in_its_own_pixels(ocr):
    canvas = Canvas((3840, 2160), 1)
    canvas.image[:] = 200
    ink = write(canvas, TextSpec("中山北路", (2900, 1500), 130, DARK))
    count = 14
    clip = Clip(io.BytesIO(encode_clip([canvas.image] * count, 25, preset="ultrafast")))
    tracemalloc.start()
    try:
        [found] = track_text(clip, ocr, TrackingSettings()).trajectories
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 0.2 * count * canvas.image.nbytes
    assert 0.995 * area(ink) < shared_area(as_quad(found.quads[0]), ink) > 0.5 * area(as_quad(found.quads[0]))


def test_memory_does_not_grow_with_length(ocr):
    picture = np.full((160, 288, 3), 128, np.uint8)
    clip = Clip(io.BytesIO(encode_clip([picture] * 400, 25, preset="ultrafast")))
    peaks = []
    for stop in (130, 400):
        tracemalloc.start()
        track_text(clip, ocr, TrackingSettings(), 0, stop)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.1 * peaks[0]
