import io
import json
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from glyphmill import UsageError, VideoEditor, evaluate_predictions
from glyphmill.cli import main
from glyphmill.editing.edit_requests import edits_for
from glyphmill.geometry import box_quad, flatten
from glyphmill.glyphs.reference import quad_mask
from glyphmill.media.clips import Clip, encode_clip
from glyphmill.media.pasting import encodable, pasted
from glyphmill.media.remuxing import container_for, write_clip
from glyphmill.records.benchmark import Edit
from glyphmill.records.trajectories import Trajectory
from glyphmill.train.seeds import generator_for
from glyphmill.train.video.chunks import OVERLAP, EditedFrame, plan_chunks, with_edit
from support.benchmarks import write_benchmark
from support.video_training import sign_frames

pytestmark = pytest.mark.xdist_group("video-training")
QUAD = flatten(box_quad((10, 10, 50, 30)))


@pytest.fixture(scope="module")
def editor(video_run):
    return VideoEditor(video_run, steps=1, guidance=1)


def shown(data):
    return np.array([frame.rgb for frame in Clip(io.BytesIO(data)).frames()]).astype(int)


def planes(data):
    """Y, then U and V at its size."""
    packed = [frame.decoded.to_ndarray() for frame in Clip(io.BytesIO(data)).frames()]
    return np.array([[*each[:64], *each[64:].reshape(64, 48).repeat(2, 1)] for each in packed])


def changed(first, second):
    return (shown(first) != shown(second)).any(3)


def grown(quads, size, margin):
    """A player's smoothing of the colour planes reaches this little past the mask."""
    return quad_mask(quads, size, margin + 1) > 0


def footage(kind="mp4", codec="libx264", layout="yuv420p", size=(96, 64), sound=None, times=range(6), **tags):
    file, turn = io.BytesIO(), tags.pop("turn", None)
    with av.open(file, "w", format=kind) as container:
        stream = container.add_stream(codec, 25, width=size[0], height=size[1], pix_fmt=layout)
        if turn:
            stream.set_display_rotation(*turn)
        for name, value in tags.items():
            setattr(stream.codec_context, name, value)
        audio = container.add_stream(sound, 48000, layout="mono") if sound else None
        for time, image in zip(times, sign_frames("OPEN", size, len(times))[0], strict=True):
            frame = av.VideoFrame.from_ndarray(image, "rgb24")
            frame.pts, frame.time_base = time, Fraction(1, 25)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
        if audio:
            tone = av.AudioFrame.from_ndarray(np.sin(np.arange(12000, dtype="f4") / 20)[None], "flt", "mono")
            tone.sample_rate, tone.pts = 48000, 0
            container.mux(audio.encode(tone) + audio.encode())
    return file.getvalue()


def sound_and_times(data):
    with av.open(io.BytesIO(data)) as container:
        packets = [each for each in container.demux() if each.size]
        sound = [bytes(each) for each in packets if each.stream.type == "audio"]
        return sound, sorted(
            float(each.pts * each.time_base) for each in packets if each.stream.type == "video"
        )


FORMS = {
    "plain": {},
    "sound": {"sound": "aac"},
    "turned": {"turn": (90,)},
    "turned back and mirrored": {"turn": (270, True)},
    "upside down": {"turn": (180,)},
    "wide pixels": {"sample_aspect_ratio": Fraction(4, 3)},
    "variable rate": {"times": [0, 1, 2, 7, 8, 20]},
    "full range 709": {"layout": "yuvj420p", "colorspace": 1, "color_range": 2},
    "10 bits": {"layout": "yuv420p10le", "colorspace": 9, "color_primaries": 9},
    "webm": {"kind": "webm", "codec": "libvpx-vp9", "sound": "libopus"},
    "motion jpeg": {"kind": "avi", "codec": "mjpeg", "layout": "yuvj420p"},
    "odd size": {"kind": "matroska", "codec": "ffv1", "size": (97, 65), "layout": "bgr0"},
    "gif": {"kind": "gif", "codec": "gif", "layout": "rgb8"},
}


@pytest.mark.parametrize("form", FORMS)
def test_pasting_changes_the_box_alone_and_keeps_sound_and_timing(form):
    source, out = footage(**FORMS[form]), io.BytesIO()
    clip, colour = Clip(io.BytesIO(source)), (200, 60, 30)
    size = (clip.info.width, clip.info.height)
    image = np.zeros((size[1] // 2, size[0] // 2, 3), np.uint8)
    image[:20, :30] = colour
    frames = (
        pasted(encodable(each, None), image, quad_mask([QUAD], size), clip.info) for each in clip.frames()
    )
    write_clip(frames, clip.info, io.BytesIO(source), out, container_for("a.mp4", io.BytesIO(source)), 0)
    before, after = shown(source), shown(out.getvalue())
    assert np.abs(after[:, 12:28, 12:48] - colour).max() <= 3
    # Only what x264 cannot store is converted. Stretching wide pixels reaches one further.
    outside = ~grown([QUAD], size, 2 + (form == "wide pixels"))
    if form == "webm":  # players place its colour samples otherwise than H.264's, so compare the samples
        assert np.array_equal(*(planes(each)[:, :, 56:] for each in (source, out.getvalue())))
    else:
        assert np.abs(after - before)[:, outside].max() <= (form in ("odd size", "gif"))
    (sound, times), (own_sound, own_times) = sound_and_times(source), sound_and_times(out.getvalue())
    assert own_sound == sound and np.diff(own_times) == pytest.approx(np.diff(times))


@given(st.sets(st.integers(0, 199), min_size=1) | st.just(set(range(3, 200))), st.sampled_from([13, 49, 201]))
def test_passages_hold_each_wanted_frame_once(wanted, longest):
    chunks = plan_chunks(list(wanted), 200, longest)
    fresh = [number for each in chunks for number in each.frames[each.known :]]
    assert fresh == sorted(set(fresh)) and wanted <= set(fresh) <= set(range(200))
    assert all(0 < len(each.frames) - each.known <= longest - each.known for each in chunks)
    for before, after in zip(chunks, chunks[1:], strict=False):  # noqa: RUF007
        assert list(after.frames[: after.known]) == list(before.frames[len(before.frames) - after.known :])


def test_a_long_edit_goes_on_from_the_frames_already_made():
    pictures = [EditedFrame(None, np.full((1, 1, 3), number, np.uint8)) for number in range(40)]
    edit, calls = Edit(text="a", frames=list(range(5, 24)), quads=[QUAD] * 19), []

    def paint(frames, quads, known):
        calls.append((frames[:, 0, 0, 0].tolist(), len(quads), known))
        return frames + 100

    made = list(with_edit(iter(pictures), edit, plan_chunks(edit.frames, 40, 17), (1, 1), paint))
    assert [each.edited[0, 0, 0] for each in made] == [n + 100 * (5 <= n < 24) for n in range(40)]
    assert calls[1] == ([*range(113, 122), 22, 23, 23, 23], 13, OVERLAP)


def test_sampling_keeps_the_opening_that_it_is_given(editor):
    editor.model.texts.encode(["a"], [], editor.log)
    opening, sampling = torch.randn(1, 8, 3, 2, 2), editor.settings.sampling.model_copy(update={"steps": 3})
    made = editor.model.sample(torch.zeros(1, 9, 4, 2, 2), "a", "", sampling, generator_for(0), opening)
    assert torch.allclose(made[:, :, :3], opening, atol=1e-5)


def line(text, **more):
    return Trajectory(track_id=0, text=text, confidence=1, vertical=False, frames=[1], quads=[QUAD], **more)


def test_which_text_becomes_what():
    lines = [
        line("Big SALE", partial_frames=[0, 2], partial_quads=[QUAD] * 2),
        line("sale"),
        line("全场八折"),
    ]
    notes = []

    def texts(*pairs):
        return [edit.text for edit in edits_for(lines, pairs, notes.append)]

    assert texts(("SALE", "OPEN")) == ["OPEN"] and "'Big SALE' on frames 0 to 2 is left" in notes[0]
    assert texts(("八", "九"), ("全场", "八\\1")) == ["八\\1九折"]
    assert texts(("sale", " ")) == [""] and texts(("Big", "")) == ["SALE"]
    assert edits_for(lines, [("bigsale", "x")], notes.append)[0].frames == [0, 1, 2]
    for pairs, message in [
        ([("全场七折", "x")], "nearest lines are '全场八折'"),
        ([("", "x")], "did not find"),
        ([("八折", "x"), ("场八", "y")], "same part"),
    ]:
        with pytest.raises(UsageError, match=message):
            texts(*pairs)


def test_a_whole_word_comes_before_a_part_and_a_number_is_never_cut():
    lines = [line("TEA AND STEAK"), line("was $199, now $99 or 99.5"), line("USFIGURE")]
    edits = edits_for(lines, [("tea", "PIE"), ("99", "49"), ("FIGURE", " TEAM")], print)
    assert [edit.text for edit in edits] == ["PIE AND STEAK", "was $199, now $49 or 99.5", "US TEAM"]
    with pytest.raises(UsageError, match="did not find"):
        edits_for(lines, [("19", "1")], print)


def test_a_model_that_saw_no_pairs_refuses_to_remove(video_run, tmp_path):
    (tmp_path / "in.mp4").write_bytes(footage())
    removal = Edit(text="", old="OPEN", frames=[0], quads=[QUAD])
    with pytest.raises(UsageError, match="cannot only erase"):
        VideoEditor(video_run).edit_clip(tmp_path / "in.mp4", tmp_path / "out.mp4", edits=[removal])


def test_the_command_replaces_the_text_that_it_is_told_to(video_run, tmp_path, capsys):
    frames, quads = sign_frames("OPEN", (288, 160), 14)
    for frame in frames:
        cv2.putText(frame, "EXIT", (100, 150), cv2.FONT_HERSHEY_SIMPLEX, 0.9, (0, 0, 0), 2)
    source, out = tmp_path / "招牌 [1].mp4", tmp_path / "new" / "out.MP4"
    source.write_bytes(encode_clip(frames, 25))
    command = ["edit", "video", str(video_run), str(source), "--out", str(out), "--replace", "open", "营业中"]
    assert main(command) == 0 and "'OPEN' becomes '营业中' on frames 0 to 13" in capsys.readouterr().err
    for difference, quad in zip(changed(source.read_bytes(), out.read_bytes()), quads, strict=True):
        assert difference[grown([quad], (288, 160), 0)].mean() > 0.95
        assert not difference[~grown([quad], (288, 160), 16)].any()
    assert main(command) == 2 and "--overwrite" in capsys.readouterr().err
    assert [each.name for each in out.parent.iterdir()] == ["out.MP4"]


def test_a_long_clip_is_edited_only_where_each_edit_is(editor, tmp_path):
    source, other = footage(times=range(70), sound="aac"), flatten(box_quad((60, 40, 90, 60)))
    (tmp_path / "in.mp4").write_bytes(source)
    edits = [
        Edit(text="a", frames=list(range(4, 56)), quads=[QUAD] * 52),
        Edit(text="b", frames=[30], quads=[other]),
    ]
    editor.edit_clip(tmp_path / "in.mp4", tmp_path / "out.mkv", edits=edits)
    made = (tmp_path / "out.mkv").read_bytes()
    difference = changed(source, made)
    assert np.flatnonzero(difference[:, 10:30, 10:50].any((1, 2))).tolist() == edits[0].frames
    assert np.flatnonzero(difference[:, 40:60, 60:90].any((1, 2))).tolist() == [30]
    assert not difference[:, ~grown([QUAD, other], (96, 64), 2)].any()
    assert sound_and_times(made)[0] == sound_and_times(source)[0]


def test_what_cannot_work_is_refused_and_leaves_no_file(video_run, tmp_path, capsys):
    (tmp_path / "in.mkv").write_bytes(footage("matroska", sound="pcm_u8"))
    (tmp_path / "notes.mp4").write_text("no clip")
    for name, text, frame in ("good", "a", 0), ("late", "a", 6), ("arabic", "م", 0), ("blank", " ", 0):
        (tmp_path / name).write_text(json.dumps([{"text": text, "frames": [frame], "quads": [QUAD]}]))
    for source, out, edits, message in [
        ("in.mkv", "a.mp4", "good", "end in .mkv"),
        ("in.mkv", "a.avi", "good", "must end in"),
        ("in.mkv", "a.mkv", "late", "the last is 5"),
        ("in.mkv", "a.mkv", "arabic", "cannot draw"),
        ("in.mkv", "a.mkv", "blank", "0.text"),
        ("in.mkv", "a.mkv", None, "Say what to change"),
        ("notes.mp4", "a.mp4", "good", "Cannot edit"),
        ("absent.mp4", "a.mp4", "good", "no file or benchmark"),
    ]:
        flags = ["--out", tmp_path / "out" / out, *(["--edits", tmp_path / edits] if edits else [])]
        assert main(list(map(str, ["edit", "video", video_run, tmp_path / source, *flags]))) == 2
        assert message in capsys.readouterr().err
    assert not list((tmp_path / "out").iterdir())


def test_a_benchmark_is_edited_for_eval_and_a_rerun_only_adds(editor, video_run, tmp_path):
    def case(name, text):
        edit = {"text": text, "frames": [0, 1], "quads": [QUAD] * 2}
        return {"id": name, "task": "video_addition", "source": "a.mp4", "edits": [edit], "margin": 2}

    source, out = footage(times=range(2)), tmp_path / "ours"
    cases = [case("first", "OPEN"), case("arabic", "م"), case("second", "OPEN")]
    bench = write_benchmark(tmp_path / "bench", cases, {"a.mp4": source})
    result = editor.edit_benchmark(bench, out)
    assert (result.made, list(result.failed)) == (2, ["arabic"])
    second = (out / "second.mp4").read_bytes()
    assert second != (out / "first.mp4").read_bytes()
    (out / "second.mp4").unlink()
    assert editor.edit_benchmark(bench, out).kept == 1 and (out / "second.mp4").read_bytes() == second

    whole = VideoEditor(video_run, steps=1, guidance=1, whole_frame=True)
    with pytest.raises(UsageError, match="another checkpoint, benchmark or settings"):
        whole.edit_benchmark(bench, out)
    whole.edit_benchmark(bench, tmp_path / "whole")
    results = evaluate_predictions(bench, [out, tmp_path / "whole"], workers=1, flow="none")
    scores = {each.method: each.scores["PSNR_bg"] for each in results.cases if each.case == "first"}
    assert scores["ours"] > 50 > 30 > scores["whole"]
