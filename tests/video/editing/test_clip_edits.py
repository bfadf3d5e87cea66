import io

import av
import cv2
import numpy as np
import pytest

from glyphmill.errors import Rejected
from glyphmill.geometry import as_quad, box_quad, flatten, grow
from glyphmill.glyphs.fonts import load_fonts
from glyphmill.glyphs.reference import quad_mask
from glyphmill.media.clips import Clip
from glyphmill.media.remuxing import write_clip
from glyphmill.records.benchmark import Edit
from glyphmill.synthetic.text_lines import TextSpec
from glyphmill.video.editing import typeset_clip
from support import twins
from support.footage import Footage, scenery
from support.twins import SIZE, decoded, shot

EVENTS = [twins.still, twins.shadow, twins.glare, twins.smear, twins.passer]


def edited(mp4, edits, ocr, lines=(), margin=None):
    clip, file = Clip(io.BytesIO(mp4)), io.BytesIO()
    frames = typeset_clip(clip, edits, lines, ocr, load_fonts("starter"), margin)
    write_clip(frames, clip.info, io.BytesIO(mp4), file, "mp4", 0)
    return decoded(file.getvalue())


def tones(panel):
    """Of the ink and of the ground, in each third of the text."""
    return np.array(
        [np.percentile(part, (4, 90), (0, 1)) for part in np.array_split(panel[20:-20, 50:-50], 3, 1)]
    )


def sharpness(panel):
    return np.log(np.square(np.diff(panel.astype(float), axis=1)).mean())


@pytest.mark.parametrize("befalls", EVENTS)
def test_a_removal_is_the_shot_without_its_text(befalls, ocr):
    source, twin = shot("新品上市", befalls), shot("", befalls)
    ours, true = edited(source.mp4, [source.edit("")], ocr), decoded(twin.mp4)
    scores = [cv2.PSNR(source.panel(ours, n), source.panel(true, n)) for n in range(len(true))]
    assert np.mean(scores) > 38
    assert min(scores) > 32


@pytest.mark.parametrize("befalls", EVENTS)
def test_a_new_text_has_each_frames_light_and_blur_and_stays_behind_things(befalls, ocr):
    source, twin = shot("新品上市", befalls), shot("欢迎光临", befalls)
    ours, true = edited(source.mp4, [source.edit("欢迎光临")], ocr), decoded(twin.mp4)
    panels = [(source.panel(ours, n), source.panel(true, n)) for n in range(len(true))]
    assert max(np.abs(tones(one) - tones(other)).mean() for one, other in panels) < 7
    assert np.std([sharpness(one) - sharpness(other) for one, other in panels]) < 0.1
    assert ocr.read(ours[0], twin.quads[0]).text == "欢迎光临"
    if befalls is twins.passer:
        behind = np.s_[:, 34 * 6 - 27 : 34 * 6 - 7]
        assert np.abs(ours[6][behind].astype(int) - decoded(source.mp4)[6][behind]).max() <= 3


def test_a_longer_text_fits_its_sign_and_all_else_is_untouched(ocr):
    source = shot("OPEN")
    ours, before = edited(source.mp4, [source.edit("CLOSED TODAY")], ocr), decoded(source.mp4)
    assert ocr.read(ours[0], box_quad((76, 90, 324, 134))).text == "CLOSED TODAY"
    rows, columns = np.nonzero((ours[0] != before[0]).any(2))
    x1, y1, x2, y2 = twins.PANEL
    assert x1 < columns.min() < columns.max() < x2 and y1 < rows.min() < rows.max() < y2


def test_with_a_margin_nothing_changes_beyond_it(ocr):
    source = shot("OPEN")
    ours, before = edited(source.mp4, [source.edit("营业中")], ocr, margin=2), decoded(source.mp4)
    for frame, old, quad in zip(ours, before, source.quads, strict=True):
        assert np.array_equal(*(each[quad_mask([quad], SIZE, 4) == 0] for each in (frame, old)))
    assert ocr.read(ours[5], source.quads[5]).text == "营业中"


def test_a_line_that_leaves_the_picture_is_edited_to_its_last_sliver(ocr):
    source, twin = shot("新品上市", speed=-24), shot("", speed=-24)
    ours, true = edited(source.mp4, [source.edit("")], ocr), decoded(twin.mp4)
    assert source.quads[-1][0, 0] < -100 and source.quads[-1][1, 0] > 10
    for number in range(len(true)):
        assert cv2.absdiff(source.panel(ours, number), source.panel(true, number)).max() < 30


def test_a_quad_that_has_slipped_still_finds_its_line(ocr):
    source, twin = shot("新品上市"), shot("")
    edit = source.edit("")
    edit.quads[-1] = flatten(source.quads[-1] + (17, -9))
    ours = edited(source.mp4, [edit], ocr)
    assert cv2.PSNR(source.panel(ours, -1), source.panel(decoded(twin.mp4), -1)) > 35


def test_a_subtitle_keeps_its_colour_whatever_passes_behind_it(ocr):
    def subtitle(number):
        return [TextSpec("傍晚人就多了", (144, 120), 26, (255, 255, 255), bold=True, outline=(0, 0, 0))]

    def camera(number):
        return (scenery()[:, 9 * number :][:, :288] * (0.9, 0.3 + number / 30, 0.8 - number / 30)).astype(
            np.uint8
        )

    footage = Footage(16, subtitle, camera)
    (line,) = lines = footage.track(ocr).trajectories
    edit = Edit(text="我们进去坐坐", old=line.text, frames=line.frames, quads=line.quads)
    for frame in edited(footage.clip.file.getvalue(), [edit], ocr, lines)[::5]:
        assert ocr.read(frame, grow(as_quad(line.quads[0]), 3, 3)).text == edit.text
        strokes = frame[108:132][frame[108:132].sum(2) > 680]
        assert len(strokes) > 300 and np.ptp(strokes.mean(0)) < 16


def test_text_is_added_to_a_blank_surface_under_its_shadow(ocr):
    blank = shot("", twins.shadow)
    ours = edited(blank.mp4, [blank.edit("Bakery")], ocr)
    assert [ocr.read(ours[n], blank.quads[n]).text for n in (0, 6, 11)] == ["Bakery"] * 3
    lit, shaded = (np.ptp(blank.panel(ours, n)[30:-30, 70:-70, 0]) for n in (0, 11))
    assert shaded < 0.65 * lit


@pytest.mark.parametrize(("layout", "turn"), [("yuv420p10le", 0), ("yuvj422p", 0), ("yuv420p", 90)])
def test_deep_full_range_and_turned_clips_are_edited_as_a_player_shows_them(layout, turn, ocr):
    source, file = shot("OPEN"), io.BytesIO()
    with av.open(file, "w", format="mp4") as container:
        width, height = SIZE[::-1] if turn else SIZE
        stream = container.add_stream(
            "libx264", 25, {"crf": "10"}, width=width, height=height, pix_fmt=layout
        )
        stream.set_display_rotation(turn)
        for image in source.frames:
            stored = np.ascontiguousarray(np.rot90(image, -turn // 90))
            container.mux(stream.encode(av.VideoFrame.from_ndarray(stored, "rgb24")))
        container.mux(stream.encode())
    ours = edited(file.getvalue(), [source.edit("SALE")], ocr)
    assert ocr.read(ours[3], grow(source.quads[3], 6, 0)).text == "SALE"
    true = decoded(shot("SALE").mp4)
    assert np.abs(tones(source.panel(ours, 3)) - tones(source.panel(true, 3)))[1].mean() < 7


@pytest.mark.parametrize(
    ("text", "changes", "reason"),
    [
        ("OPEN", {"text": "A sentence that is far too long for so small a sign"}, "no_room"),
        ("OPEN", {"text": "مفتوح"}, "cannot_draw"),
        ("OPEN", {"old": None}, "not_blank"),
        ("", {"old": "OPEN"}, "no_ink"),
        ("OPEN", {"frames": [99], "quads": [flatten(box_quad((0, 0, 50, 20)))]}, "beyond_the_clip"),
        ("OPEN", {"frames": [0], "quads": [flatten(box_quad((-90, 0, 50, 20)))]}, "not_whole"),
        ("OPEN", {"frames": [0], "quads": [[0, 0, 50, 20, 50, 0, 0, 20]]}, "bad_quad"),
    ],
)
def test_what_cannot_be_done_well_is_refused(text, changes, reason, ocr):
    with pytest.raises(Rejected) as refusal:
        edited(shot(text).mp4, [shot(text).edit("SALE").model_copy(update=changes)], ocr)
    assert refusal.value.reason == reason
