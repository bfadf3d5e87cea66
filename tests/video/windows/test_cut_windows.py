import io
import tracemalloc

import cv2
import numpy as np
import pytest

from glyphmill.config.windows import WindowSettings
from glyphmill.geometry import as_quad, box_quad, flatten, grow
from glyphmill.media.clips import Clip, encode_clip
from glyphmill.records.base import Drop
from glyphmill.records.trajectories import Annotation, Trajectory
from glyphmill.synthetic.clips import small_clip
from glyphmill.video.windows import cut_windows
from support.signs import line, sign


def cut(ocr, mp4, annotation, **settings):
    results = list(cut_windows(Clip(io.BytesIO(mp4)), annotation, ocr, WindowSettings(**settings)))
    drafts = [each for each in results if not isinstance(each, Drop)]
    drops = {int(each.detail.split()[1]): each.reason for each in results if isinstance(each, Drop)}
    used = {each.track_id for draft in drafts for each in draft.labels.trajectories}
    assert sorted([*used, *drops]) == [each.track_id for each in annotation.trajectories]
    for drop in (each for each in results if isinstance(each, Drop)):
        line = next(each for each in annotation.trajectories if each.track_id == drop.track_id)
        assert (drop.text, drop.quad) == (line.text, line.quads[line.frames.index(drop.frame)])
        if drop.reason in ("unsure_reading", "too_few_characters", "too_small", "blurred"):
            assert drop.limit == getattr(WindowSettings(**settings), drop.setting.removeprefix("windows."))
            assert drop.value > drop.limit if drop.reason == "blurred" else drop.value < drop.limit
    return drafts, drops


def stored(draft):
    return [frame.rgb for frame in Clip(io.BytesIO(draft.files["mp4"])).frames()]


def trajectory(text, quads, track_id=0, **fields):
    """`quads` by frame."""
    fields = {"confidence": 1.0, "vertical": False} | fields
    flat = [flatten(grow(as_quad(quad), 2, 2)) for quad in quads.values()]
    return Trajectory(track_id=track_id, text=text, frames=list(quads), quads=flat, **fields)


def swaying_sign(count, fps=25, size=(256, 144), text=lambda frame: "欢迎光临"):
    """A clip whose line jumps by pixels on every frame, so that a quad on the wrong frame shows."""
    made = [sign(size, line(text(n), (size[0] / 2 + 4 * (n % 7), size[1] / 2), 24)) for n in range(count)]
    return encode_clip((image for image, _ in made), fps), {n: quads[0] for n, (_, quads) in enumerate(made)}


def assert_quads_sit_on_the_ink(draft, tolerance=1.5):
    pictures, (found,) = stored(draft), draft.labels.trajectories
    assert len(pictures) == draft.labels.frame_count == len(found.quads)
    assert pictures[0].shape[:2] == (draft.labels.height, draft.labels.width)
    for picture, quad in zip(pictures, found.quads, strict=True):
        x, y, width, height = cv2.boundingRect((picture[..., 0] < 150).astype(np.uint8))
        assert np.allclose(as_quad(quad).mean(0), (x + width / 2, y + height / 2), atol=tolerance)


@pytest.fixture(scope="module")
def long_sign():
    return swaying_sign(300)


def test_windows_beside_a_cut_decode_whole_with_quads_on_their_frames(ocr, long_sign):
    mp4, quads = long_sign
    # One trajectory across the cuts, as a channel's logo is. The clip's keyframes are 0 and 250.
    annotation = Annotation(trajectories=[trajectory("欢迎光临", quads)], cuts=[20, 61, 215, 266])
    drafts, _ = cut(ocr, mp4, annotation)
    spans = [(each.labels.first_frame, each.labels.first_frame + each.labels.frame_count) for each in drafts]
    assert spans[0] == (20, 61)
    assert spans[-1][0] >= 266
    assert not any(start < frame < stop for start, stop in spans for frame in annotation.cuts)
    for draft in drafts:
        assert draft.labels.frame_count in (33, 37, 41, 45, 49)
        assert_quads_sit_on_the_ink(draft)


def test_the_cap_spreads_windows_over_the_clip(ocr, long_sign):
    mp4, quads = long_sign
    parts = [{n: quads[n] for n in range(start, start + 50)} for start in range(0, 300, 50)]
    annotation = Annotation(trajectories=[trajectory("欢迎光临", part, n) for n, part in enumerate(parts)])
    drafts, drops = cut(ocr, mp4, annotation, max_per_source=2)
    assert [each.labels.first_frame for each in drafts] == [50, 200]
    assert set(drops.values()) == {"source_cap"}


def test_a_failed_window_gives_its_place_under_the_cap_to_another(ocr, long_sign):
    mp4, quads = long_sign
    wrong, right = ({n: quads[n] for n in span} for span in (range(49), range(200, 233)))
    annotation = Annotation(trajectories=[trajectory("欢迎光顾", wrong), trajectory("欢迎光临", right, 1)])
    drafts, drops = cut(ocr, mp4, annotation, max_per_source=1)
    assert [each.labels.first_frame for each in drafts] == [200]
    assert drops == {0: "reads_differently"}


def test_each_unfit_trajectory_is_dropped_with_its_reason(ocr, long_sign):
    mp4, quads = long_sign
    first = {n: quads[n] for n in range(40)}
    trajectories = [
        trajectory("欢迎光临", first, 0, confidence=0.6),
        trajectory("欢迎光临", {n: quads[n] for n in range(32)}, 1),
        trajectory("欢迎光临", {n: quads[n] for n in first if n != 20}, 2, partial_frames=[20]),
        trajectory("欢迎光临", dict.fromkeys(first, box_quad((10, 10, 40, 10.1))), 3),
        trajectory("欢迎光临", first, 4, overlay=True),
        trajectory("欢", first, 5),
        trajectory("迎光临", {n: first[n] + [[25, 0], [0, 0], [0, 0], [25, 0]] for n in first}, 6),
    ]
    drafts, drops = cut(ocr, mp4, Annotation(trajectories=trajectories))
    assert drafts == []
    reasons = "unsure_reading too_short not_whole too_small overlay_only too_few_characters fragment"
    assert list(drops.values()) == reasons.split()
    (draft,), _ = cut(ocr, mp4, Annotation(trajectories=trajectories), overlay_only=True)
    assert [each.track_id for each in draft.labels.trajectories] == [4]


@pytest.mark.parametrize(("y", "em"), [(83, 13), (84, 13), (85, 13), (86, 13), (85, 12), (86, 14), (87, 14)])
def test_a_quad_that_takes_in_a_smaller_row_below_is_dropped(ocr, y, em):
    image, (upper, lower) = sign((256, 144), line("SKATE", (128, 60), 34), line("ice arena", (128, y), em))
    quads = [upper, box_quad((*upper[0], upper[2, 0], lower[2, 1]))]
    lines = [trajectory("SKATE", dict.fromkeys(range(33), quad), n) for n, quad in enumerate(quads)]
    assert ocr.read(image, as_quad(lines[1].quads[0])).text == "SKATE"
    assert cut(ocr, encode_clip([image] * 33, 25), Annotation(trajectories=lines))[1] == {
        1: "reads_differently"
    }


@pytest.mark.parametrize(("changed", "expected"), [({24}, []), ({45, 46}, [(0, 33)]), ({3}, [(16, 33)])])
def test_frames_on_which_the_text_differs_are_kept_out(ocr, changed, expected):
    mp4, quads = swaying_sign(49, text=lambda frame: "欢迎再来" if frame in changed else "欢迎光临")
    drafts, _ = cut(ocr, mp4, Annotation(trajectories=[trajectory("欢迎光临", quads)]))
    assert [(each.labels.first_frame, each.labels.frame_count) for each in drafts] == expected


def test_a_street_gives_the_same_window_every_time_and_none_when_out_of_focus(ocr):
    sharp, soft = small_clip(1), small_clip(1, defocus=1.5)
    drafts, _ = cut(ocr, sharp.mp4, sharp.truth.annotation())
    assert [each.text for each in drafts[0].labels.trajectories] == [
        "海风咖啡",
        "Coffee Roasters",
        "自家烘豆",
    ]
    assert cut(ocr, sharp.mp4, sharp.truth.annotation())[0] == drafts
    drafts, drops = cut(ocr, soft.mp4, soft.truth.annotation())
    assert (drafts, set(drops.values())) == ([], {"blurred"})


def test_fast_portrait_footage_is_thinned_and_stays_portrait(ocr):
    mp4, quads = swaying_sign(100, fps=60, size=(180, 256))
    (draft,), _ = cut(ocr, mp4, Annotation(trajectories=[trajectory("欢迎光临", quads)]))
    assert (draft.labels.fps, draft.labels.width, draft.labels.height) == (30, 180, 256)
    assert draft.labels.source_frames == list(range(0, 98, 2))
    assert_quads_sit_on_the_ink(draft)


def test_4k_is_cropped_towards_small_text_and_never_held_whole(ocr):
    image, (quad,) = sign((3840, 2160), line("欢迎光临", (3300, 300), 40))
    mp4 = encode_clip([image] * 33, 25, preset="ultrafast")
    annotation = Annotation(trajectories=[trajectory("欢迎光临", dict.fromkeys(range(33), quad))])
    tracemalloc.start()
    (draft,), _ = cut(ocr, mp4, annotation)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 33 * image.nbytes / 4
    assert draft.labels.crop == (2560, 0, 3840, 720)
    assert_quads_sit_on_the_ink(draft)
