"""`edit video typeset` and `edit poster typeset`, as users type them."""

import io

import av
import numpy as np
import PIL.Image
import pytest

import glyphmill
from glyphmill.cli import main
from glyphmill.config.reading import ReadingSettings
from glyphmill.geometry import flatten, grow
from glyphmill.media.images import decode_image, encode_png
from glyphmill.posters.reading import read_poster
from support.benchmarks import write_benchmark
from support.builds import run_cli, with_hook
from support.signs import line, sign
from support.twins import SIZE, decoded, shot

NO_TORCH = "if event == 'import' and args[0] == 'torch':\n    raise ImportError('torch')"


def edit(kind, *arguments):
    return main(["edit", kind, "typeset", *map(str, arguments), "--fonts", "starter"])


def with_sound(frames):
    file = io.BytesIO()
    with av.open(file, "w", format="mp4") as container:
        pictures = container.add_stream("libx264", 25, {"crf": "12"}, width=SIZE[0], height=SIZE[1])
        sound = container.add_stream("aac", 48000, layout="mono")
        for image in frames:
            container.mux(pictures.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
        tone = av.AudioFrame.from_ndarray(np.sin(np.arange(23000, dtype="f4") / 20)[None], "flt", "mono")
        tone.sample_rate, tone.pts = 48000, 0
        container.mux(pictures.encode() + sound.encode(tone) + sound.encode())
    return file.getvalue()


def sound_of(path):
    with av.open(path) as container:
        return [bytes(packet) for packet in container.demux(audio=0)]


@pytest.fixture
def street(tmp_path):
    (tmp_path / "street.mp4").write_bytes(with_sound(shot("OPEN").frames))
    return tmp_path / "street.mp4"


@pytest.fixture
def poster(tmp_path):
    picture, _ = sign((480, 400), line("男童外套", (240, 200), 48), line("SALE", (240, 320), 40))
    PIL.Image.fromarray(picture).save(tmp_path / "poster.jpg", quality=85)
    return tmp_path / "poster.jpg"


def read(path, ocr):
    return sorted(
        each.text
        for each in read_poster(decode_image(path.read_bytes()), ocr, ReadingSettings()).trajectories
    )


def test_a_clip_is_edited_without_torch_and_keeps_its_sound(street, tmp_path, ocr):
    out, env = tmp_path / "edited.mp4", with_hook(tmp_path / "hook", NO_TORCH)
    result = run_cli(
        "edit",
        "video",
        "typeset",
        street,
        "--replace",
        "open",
        "营业中",
        "--out",
        out,
        "--fonts",
        "starter",
        env=env,
    )
    assert result.returncode == 0, result.stderr
    assert "'OPEN' becomes '营业中' on frames 0 to 11." in result.stderr
    frames, quads = decoded(out.read_bytes()), shot("OPEN").quads
    assert {ocr.read(frame, grow(quad, 12, 4)).text for frame, quad in zip(frames, quads, strict=True)} == {
        "营业中"
    }
    assert sound_of(out) == sound_of(street)


@pytest.mark.parametrize(
    ("text", "flags", "reads"),
    [
        ("OPEN", ["--remove", "OPEN"], ""),
        ("OPEN", ["--box", 5, 140, 86, 272, 138, "--replace", "OPEN", "SALE"], "SALE"),
        ("OPEN", ["--box", 5, 140, 86, 272, 138, "--remove", "OPEN"], ""),
        ("", ["--box", 5, 140, 90, 272, 134, "--add", "茶馆"], "茶馆"),
    ],
)
def test_removing_and_boxes(text, flags, reads, tmp_path, ocr):
    (tmp_path / "in.mp4").write_bytes(shot(text).mp4)
    assert edit("video", tmp_path / "in.mp4", *flags, "--out", tmp_path / "out.mp4") == 0
    frames = decoded((tmp_path / "out.mp4").read_bytes())
    assert [ocr.read(frames[n], grow(shot(text).quads[n], 4, 4)).text for n in (0, 11)] == [reads] * 2


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ([], "Say what to change"),
        (["--replace", "SHUT", "x"], "The nearest lines are 'OPEN'"),
        (
            ["--replace", "OPEN", "A sentence that is far too long for so small a sign"],
            "would have to shrink",
        ),
        (["--add", "x"], "--add needs a place"),
        (["--box", 0, 140, 86, 272, 138], "exactly one of"),
        (["--box", 40, 140, 86, 272, 138, "--add", "x"], "the clip has 0 to 11"),
        (["--box", 0, 140, 86, 132, 52, "--add", "x"], "within 400x224"),
        (["--box", 0, 140, 86, 272, 138, "--add", "SALE"], "holds 'OPEN'"),
        (["--box", 0, 140, 86, 272, 138, "--remove", "OP"], "name all of that"),
        (["--remove", "OPEN", "--steps", 4], "--steps is only for a checkpoint"),
    ],
)
def test_a_refusal_names_its_cause_and_leaves_no_file(flags, cause, street, tmp_path, capsys):
    assert edit("video", street, *flags, "--out", tmp_path / "out.mp4") == 2
    assert cause in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [street]


@pytest.mark.parametrize(
    ("flags", "lines"),
    [
        (["--replace", "男童", "女孩"], ["SALE", "女孩外套"]),
        (["--remove", "sale", "--add", "Winter", "--replace", "外套", "羽绒服"], ["Winter", "男童羽绒服"]),
        (["--box", 180, 296, 300, 346, "--replace", "SALE", "NEW"], ["NEW", "男童外套"]),
    ],
)
def test_a_poster_is_edited(flags, lines, poster, tmp_path, ocr):
    assert edit("poster", poster, *flags, "--out", tmp_path / "out.png") == 0
    assert read(tmp_path / "out.png", ocr) == lines
    before, after = (decode_image(each.read_bytes()) for each in (poster, tmp_path / "out.png"))
    assert np.array_equal(before[:, :60], after[:, :60])


def test_benchmarks_are_edited_and_scored_as_the_baseline_is(poster, tmp_path, capsys):
    source, quad = shot("OPEN"), flatten(shot("OPEN").quads[0])
    video = {"task": "video_replacement", "source": "a.mp4", "margin": 2}
    cases = [
        video | {"id": "good", "edits": [source.edit("SALE").model_dump()]},
        video | {"id": "bad", "edits": [{"text": "مفتوح", "old": "OPEN", "frames": [0], "quads": [quad]}]},
        {"id": "r", "task": "replacement", "source": "p.png", "new": "钒", "box": [192, 176, 240, 224]},
        {"id": "i", "task": "insertion_simple", "source": "p.png", "spans": ["新品上市"]},
    ]
    files = {"a.mp4": source.mp4, "p.png": encode_png(decode_image(poster.read_bytes()))}
    write_benchmark(tmp_path / "bench", cases, files)
    assert [edit(kind, tmp_path / "bench", "--out", tmp_path / "ours") for kind in ("video", "poster")] == [
        1,
        0,
    ]
    assert "bad failed: cannot_draw" in capsys.readouterr().err
    results = glyphmill.evaluate_predictions(
        tmp_path / "bench", tmp_path / "ours", baselines=True, flow="none", workers=1
    )
    ours, baseline = (
        {each.case: each.scores for each in results.cases if each.method == name}
        for name in ("ours", "(typeset)")
    )
    assert ours == baseline
    assert (ours["good"]["Sen.ACC"], ours["r"]["Accuracy"], ours["i"]["Match rate"]) == (1, 1, 1)
