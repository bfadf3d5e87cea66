import io
import threading
from fractions import Fraction
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

from glyphmill.config.limits import Limits
from glyphmill.config.tracking import TrackingSettings
from glyphmill.errors import Rejected
from glyphmill.geometry import as_quad, iou
from glyphmill.media.clips import Clip, encode_clip, probe_clip
from glyphmill.synthetic.canvas import Canvas
from glyphmill.synthetic.text_lines import TextSpec, write
from glyphmill.video.tracking import track_text

CONTAINERS = [
    ("mp4", "libx264"),
    ("matroska", "libx264"),
    ("webm", "libvpx-vp9"),
    ("avi", "mpeg4"),
    ("flv", "libx264"),
]


def numbered(count):
    """Frames that show their number by the place of a bar."""
    for number in range(count):
        image = np.full((48, 128, 3), 40, np.uint8)
        image[:, 2 * number : 2 * number + 2] = 230
        yield image


def shown(frames):
    return [int(frame.grey.mean(0).argmax()) // 2 for frame in frames]


def mux(
    images, container_format="mp4", codec="libx264", layout="yuv420p", times=None, prepare=None, **options
):
    buffer = io.BytesIO()
    with av.open(buffer, "w", format=container_format, options=options) as container:
        stream = container.add_stream(codec, 25, options={"g": "12", "crf": "15", "threads": "1"})
        stream.pix_fmt = layout
        for number, image in enumerate(images):
            if number == 0:
                stream.height, stream.width = image.shape[:2]
                if prepare:
                    prepare(stream)
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24")
            frame.pts, frame.time_base = times[number] if times else number, Fraction(1, 25)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return buffer.getvalue()


def remux(data, container_format, edit):
    buffer = io.BytesIO()
    with av.open(io.BytesIO(data)) as source, av.open(buffer, "w", format=container_format) as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        for packet in edit([packet for packet in source.demux() if packet.size]):
            packet.stream = stream
            target.mux(packet)
    return buffer.getvalue()


@pytest.mark.parametrize(("container_format", "codec"), [*CONTAINERS, ("mpegts", "libx264")])
def test_any_stretch_has_exactly_its_frames(container_format, codec):
    clip = Clip(io.BytesIO(mux(numbered(50), container_format, codec)))
    assert (clip.info.frame_count, round(clip.info.fps)) == (50, 25)
    for start, stop in [(0, 50), (1, 5), (11, 14), (12, 13), (29, 50), (49, 50)]:
        assert shown(clip.frames(start, stop)) == list(range(start, stop))


def test_a_variable_rate_and_no_stated_count():
    times = np.cumsum([1, 1, 3, 2, 7] * 6).tolist()
    clip = Clip(io.BytesIO(mux(numbered(30), "matroska", times=times, live="1")))
    assert clip.info.frame_count == 30
    assert shown(clip.frames(17)) == list(range(17, 30))


def test_b_frames_stamped_in_decoding_order():
    def restamp(packets):
        assert [packet.pts for packet in packets] != sorted(packet.pts for packet in packets)
        for number, packet in enumerate(packets):
            packet.pts = packet.dts = number * packet.duration
        return packets

    clip = Clip(io.BytesIO(remux(mux(numbered(30)), "mp4", restamp)))
    assert shown(clip.frames()) == list(range(30))
    assert shown(clip.frames(20)) == list(range(20, 30))


def test_a_recording_that_begins_between_keyframes_starts_at_the_next():
    clip = Clip(io.BytesIO(remux(mux(numbered(40), "mpegts"), "mpegts", lambda packets: packets[5:])))
    numbers = shown(clip.frames())
    assert numbers == list(range(numbers[0], 40))
    assert shown(clip.frames(10)) == numbers[10:]


def test_a_time_with_no_picture_of_its_own_holds_the_last():
    clip = Clip(io.BytesIO(mux(numbered(20))))
    times = clip.info.timestamps
    info = clip.info.model_copy(update={"timestamps": sorted([*times, times[14] + 1]), "frame_count": 21})
    assert shown(Clip(clip.file, info).frames(13)) == [13, 14, 14, 15, 16, 17, 18, 19]


def stretch(stream):
    stream.codec_context.sample_aspect_ratio = Fraction(2)


STORED = {
    "turned left": (
        lambda image: np.rot90(image, -1),
        {"prepare": lambda stream: stream.set_display_rotation(90)},
    ),
    "turned right": (np.rot90, {"prepare": lambda stream: stream.set_display_rotation(-90)}),
    "upside down": (
        lambda image: image[::-1, ::-1],
        {"prepare": lambda stream: stream.set_display_rotation(180)},
    ),
    "mirrored": (np.fliplr, {"prepare": lambda stream: stream.set_display_rotation(0, hflip=True)}),
    "wide pixels": (lambda image: image[:, ::2], {"prepare": stretch}),
    "10 bits": (lambda image: image, {"layout": "yuv420p10le"}),
}


@pytest.mark.parametrize("kind", STORED)
def test_frames_and_quads_are_those_of_the_picture_that_a_player_shows(ocr, kind):
    canvas = Canvas((256, 96), 1)
    canvas.image[:] = (200, 190, 120)
    ink = write(canvas, TextSpec("EXIT 24", (100, 35), 34, (20, 20, 60), bold=True))
    store, options = STORED[kind]
    clip = Clip(io.BytesIO(mux([store(canvas.image)] * 5, **options)))
    assert (clip.info.width, clip.info.height) == (256, 96)
    assert np.abs(next(clip.frames()).rgb - canvas.image.astype(int)).mean() < 4
    [found] = track_text(clip, ocr, TrackingSettings()).trajectories
    assert found.text == "EXIT 24"
    assert iou(as_quad(found.quads[0]), ink) > 0.5


def test_colours_survive_encoding_without_bias_and_bytes_repeat():
    patches = np.random.default_rng(0).integers(30, 226, (12, 16, 3), np.uint8)
    image = patches.repeat(16, 0).repeat(16, 1)
    data = encode_clip([image] * 2, 25, quality=5)
    assert data == encode_clip([image] * 2, 25, quality=5)
    error = next(Clip(io.BytesIO(data)).frames()).rgb[8::16, 8::16] - patches.astype(int)
    assert np.abs(error.mean((0, 1))).max() < 0.4


PATCHES = np.array([[(200, 30, 30), (30, 180, 60), (40, 70, 200), (255, 255, 255), (224, 172, 140)]])


def patches_clip(codes, size, layout, matrix, **tags):
    """Five upright bands of these non-linear colours, from 0 to 1."""
    picture = cv2.resize(np.uint16(codes * 65535), size, interpolation=cv2.INTER_NEAREST)
    frame = av.VideoFrame.from_ndarray(picture, "rgb48le").reformat(
        format=layout, dst_colorspace=matrix, dst_color_range="MPEG"
    )
    buffer = io.BytesIO()
    with av.open(buffer, "w", format="mp4") as container:
        stream = container.add_stream("libx264", 25, width=size[0], height=size[1], pix_fmt=layout)
        for name, value in tags.items():
            setattr(stream.codec_context, name, value)
        container.mux(stream.encode(frame) + stream.encode())
    return Clip(buffer)


def bands(clip):
    picture = next(clip.frames()).rgb
    return picture[len(picture) // 2, picture.shape[1] // 10 :: picture.shape[1] // 5].astype(int)


@pytest.mark.parametrize(
    ("size", "matrix"), [((1280, 720), 1), ((720, 1280), 1), ((720, 576), 5), ((480, 640), 5)]
)
def test_an_untagged_clip_is_bt709_if_it_is_hd(size, matrix):
    assert np.abs(bands(patches_clip(PATCHES / 255, size, "yuv420p", matrix)) - PATCHES).max() <= 3


@pytest.mark.parametrize("transfer", ["pq", "hlg"])
def test_hdr_is_tone_mapped(transfer):
    to_2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]])
    nits = 203 * (PATCHES / 255) ** 2.4 @ to_2020.T
    if transfer == "pq":
        power = (nits / 10_000) ** 0.1593
        codes = ((0.8359 + 18.8516 * power) / (1 + 18.6875 * power)) ** 78.8438
    else:
        scene = nits / 1000 * (nits @ (0.2627, 0.678, 0.0593) / 1000)[..., None] ** (-1 / 6)
        codes = np.where(
            scene < 1 / 12, np.sqrt(3 * scene), 0.1788 * np.log(abs(12 * scene - 0.2847)) + 0.5599
        )
    tags = {"colorspace": 9, "color_primaries": 9, "color_trc": {"pq": 16, "hlg": 18}[transfer]}
    clip = patches_clip(codes, (160, 48), "yuv420p10le", 9, **tags)
    assert np.abs(bands(clip) - PATCHES).max() <= 15
    clip.maps_tones = False
    assert bands(clip)[3].max() < 200


def test_interlaced_frames_are_not_combed_wherever_the_stream_starts():
    fields = [np.roll(np.tile(np.uint8([40] * 12 + [220] * 12), (96, 6)), 4 * n, 1) for n in range(40)]
    woven = [np.where(np.arange(96)[:, None] % 2, fields[n + 1], fields[n]) for n in range(0, 40, 2)]

    def interlace(stream):
        stream.codec_context.options |= {"flags": "+ildct", "x264-params": "tff=1"}

    clip = Clip(io.BytesIO(mux((np.dstack([each] * 3) for each in woven), prepare=interlace)))
    frames = [frame.grey for frame in clip.frames()]
    assert len(frames) == 20
    for number, frame in enumerate(frames):
        assert min(cv2.absdiff(frame, field).mean() for field in fields[2 * number :][:2]) < 6
    assert np.array_equal([frame.grey for frame in clip.frames(13, 16)], frames[13:16])


@pytest.mark.parametrize(("container_format", "codec"), CONTAINERS)
def test_a_truncated_file_is_rejected(container_format, codec):
    images = np.random.default_rng(0).integers(256, size=(50, 48, 64, 3), dtype=np.uint8)
    data = mux(images, container_format, codec)
    with pytest.raises(Rejected, match="unreadable"):
        probe_clip(io.BytesIO(data[: len(data) // 2]), Limits())


def test_a_truncated_mp4_with_its_index_first_is_rejected(tmp_path):
    with (
        av.open(io.BytesIO(mux(numbered(50)))) as source,
        av.open(tmp_path / "a.mp4", "w", options={"movflags": "faststart"}) as target,
    ):
        stream = target.add_stream_from_template(source.streams.video[0])
        for packet in (packet for packet in source.demux() if packet.size):
            packet.stream = stream
            target.mux(packet)
    with pytest.raises(Rejected, match="truncated"):
        probe_clip(io.BytesIO((tmp_path / "a.mp4").read_bytes()[:-200]), Limits())


HLS = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n"


@pytest.fixture
def other_clip(tmp_path, monkeypatch):
    """The URL of `other.ts` in the current folder, and the requests that its server has had."""
    (tmp_path / "other.ts").write_bytes(mux(numbered(5), "mpegts"))
    monkeypatch.chdir(tmp_path)
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/other.ts", requests
        server.shutdown()


@pytest.mark.parametrize(
    ("name", "script", "is_remote"),
    [("a.mp4", "ffconcat version 1.0\nfile {}\n", False), ("a.m3u8", HLS, False), ("a.m3u8", HLS, True)],
)
def test_a_playlist_opens_no_other_file_or_url(other_clip, name, script, is_remote):
    url, requests = other_clip
    Path(name).write_text(script.format(url if is_remote else "other.ts"))
    with Path(name).open("rb") as file:
        with pytest.raises(Rejected, match="unreadable"):
            probe_clip(file, Limits())
        assert requests == []
        file.seek(0)
        with av.open(file, container_options={"protocol_whitelist": "file,http,tcp"}) as unguarded:
            assert len(list(unguarded.decode(video=0))) == 5
    assert bool(requests) == is_remote


@pytest.mark.parametrize(
    ("limits", "reason"),
    [(Limits(frame_pixels=1000), "too_many_pixels"), (Limits(duration_seconds=0.5), "too_long")],
)
def test_limits(limits, reason):
    with pytest.raises(Rejected, match=reason):
        probe_clip(io.BytesIO(mux(numbered(30))), limits)
