"""Clips, decoded frame by frame to the picture that a player shows."""

import io
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cached_property
from itertools import chain, islice, takewhile
from typing import BinaryIO

import av
import cv2
import numpy as np
from av.video.reformatter import Interpolation, VideoReformatter

from glyphmill.config.limits import Limits
from glyphmill.errors import Rejected
from glyphmill.geometry import Image
from glyphmill.media.containers import (
    CHECKED_FRAMES,
    decode,
    decode_at,
    open_container,
    picture_stream,
    read_timeline,
)
from glyphmill.media.filters import deinterlaced, is_hdr, tone_mapped
from glyphmill.records.clips import ClipInfo

# Without the last two flags, swscale darkens every conversion to RGB by a level or two.
EXACT = Interpolation.AREA | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
LUMA_FIRST = ("yuv420p", "yuvj420p", "yuv422p", "yuvj422p", "yuv444p", "yuvj444p", "nv12", "gray")
BT709, UNTAGGED = 1, 2


class Frame:
    """A decoded frame. Its pixels are converted only when they are asked for."""

    def __init__(self, number: int, decoded: av.VideoFrame, clip: "Clip") -> None:
        self.number = number
        self.decoded = decoded
        if decoded.colorspace == UNTAGGED and not decoded.format.is_rgb:
            decoded.colorspace = clip.untagged_matrix
        self._clip = clip

    @cached_property
    def rgb(self) -> Image:
        return self.pixels("rgb24")

    @cached_property
    def grey(self) -> Image:
        return self.pixels("gray")

    def pixels(self, layout: str, size: tuple[int, int] | None = None, exact: bool = True) -> Image:
        """The picture as `rgb24` or `gray`, at `size` (width, height) or else in full.

        If not `exact`, the conversion is several times quicker, and colours may be two levels off.
        """
        width, height = self.stored_size(size)
        key = (layout, width, height, exact)
        reformatter = self._clip.reformatters.setdefault(key, VideoReformatter())
        flags = EXACT if exact else Interpolation.AREA
        is_mapped = layout != "gray" and self._clip.maps_tones and is_hdr(self.decoded)
        source = tone_mapped(self.decoded) if is_mapped else self.decoded
        converted = reformatter.reformat(source, width, height, layout, interpolation=flags, threads=1)
        return self._as_shown(np.asarray(converted.to_ndarray(), np.uint8))

    def luma(self, size: tuple[int, int]) -> Image:
        """Brightness in whichever range the clip stores it, which usually needs no conversion."""
        decoded = self.decoded
        width, height = self.stored_size(size)
        if decoded.format.name not in LUMA_FIRST or decoded.planes[0].line_size <= 0:
            return self.pixels("gray", size, exact=False)
        rows = np.frombuffer(memoryview(decoded.planes[0]), np.uint8).reshape(decoded.height, -1)
        # At equal sizes this is a copy, which lets the decoder have its buffer back.
        plane = cv2.resize(rows[:, : decoded.width], (width, height), interpolation=cv2.INTER_AREA)
        return self._as_shown(plane)

    def stored_size(self, size: tuple[int, int] | None) -> tuple[int, int]:
        info = self._clip.info
        width, height = size or (info.width, info.height)
        return (height, width) if info.transposed else (width, height)

    def _as_shown(self, image: Image) -> Image:
        info = self._clip.info
        if info.transposed:
            image = cv2.transpose(image)
        if info.mirrored:
            image = cv2.flip(image, 1)
        if info.upside_down:
            image = cv2.flip(image, 0)
        return np.ascontiguousarray(image, np.uint8)


class Clip:
    """A clip in a seekable file. Frames are numbered from 0, in display order.

    An editor that writes into HDR frames switches `maps_tones` off, and so sees their own colours.
    With `skips_damage`, damaged frames are left out of a stream instead of ending it, where that is possible.
    """

    def __init__(
        self,
        file: BinaryIO,
        info: ClipInfo | None = None,
        maps_tones: bool = True,
        skips_damage: bool = False,
    ) -> None:
        self.file, self.maps_tones, self._skips_damage = file, maps_tones, skips_damage
        self.info = info or probe_clip(file, Limits())
        shorter, longer = sorted((self.info.width, self.info.height))
        self.untagged_matrix = BT709 if longer >= 1280 or shorter > 576 else UNTAGGED
        """As players assume: BT.709 for HD, and else FFmpeg's BT.601."""
        self.reformatters: dict[tuple[str, int, int, bool], VideoReformatter] = {}

    def frames(self, start: int = 0, stop: int | None = None) -> Iterator[Frame]:
        """Stream frames `start` to `stop`. The file has one position, so use one stream at a time."""
        stop = self.info.frame_count if stop is None else min(stop, self.info.frame_count)
        if start >= stop:
            return
        times, is_interlaced = self.info.timestamps, self.info.interlaced
        skips = self._skips_damage and bool(times) and not is_interlaced
        # The fields of a frame are joined with the help of the frame before, wherever the stream starts.
        first = max(start - is_interlaced, 0)
        with open_container(self.file) as container:
            decoded = (
                decode_at(container, times, first, skips) if times else islice(decode(container), first, None)
            )
            if is_interlaced:
                decoded = islice(deinterlaced(filter(None, takewhile(bool, decoded))), start - first, None)
            for number in range(start, stop):
                if (frame := next(decoded, None)) and not frame.is_corrupt:
                    yield Frame(number, frame, self)
                elif not skips:
                    raise Rejected("unreadable", f"damaged clip: frame {number} cannot be decoded")


def probe_clip(file: BinaryIO, limits: Limits) -> ClipInfo:
    """Size, rate and timeline, from the packets and the first few frames."""
    with open_container(file) as container:
        stream = picture_stream(container)
        tick = float(stream.time_base or 1)
        _check_limits(stream.width, stream.height, (container.duration or 0) / av.time_base, limits)
        frames = decode(container)
        frame = next(frames, None)
        if frame is None:
            raise Rejected("unreadable", "damaged or truncated: no picture can be decoded")
        marks = [(each.pts, each.interlaced_frame) for each in islice(chain([frame], frames), CHECKED_FRAMES)]
        pixel_shape = stream.sample_aspect_ratio or 1
        stated_rate = float(stream.average_rate or stream.guessed_rate or 25)
    count, times = read_timeline(file, [time for time, _ in marks])
    fps = (count - 1) / ((times[-1] - times[0]) * tick) if times and count > 1 else stated_rate
    width, height = round(frame.width * pixel_shape), frame.height
    _check_limits(width, height, count / fps, limits)
    side_data = frame.side_data.get("DISPLAYMATRIX")
    xx, xy, _, yx, yy = (
        np.frombuffer(bytes(side_data), np.int32)[:5].tolist() if side_data else (1, 0, 0, 0, 1)
    )
    transposed = abs(xy) > abs(xx)
    return ClipInfo(
        width=height if transposed else width,
        height=width if transposed else height,
        fps=stated_rate if abs(fps / stated_rate - 1) < 0.01 else fps,
        frame_count=count,
        timestamps=times,
        seconds_per_tick=tick,
        interlaced=any(is_interlaced for _, is_interlaced in marks),
        transposed=transposed,
        mirrored=(yx if transposed else xx) < 0,
        upside_down=(xy if transposed else yy) < 0,
    )


def encode_clip(
    images: Iterable[Image | av.VideoFrame], fps: float, quality: int = 17, preset: str = "veryfast"
) -> bytes:
    """Frames of even size as H.264 in MP4, the same bytes every time. `quality` is x264's CRF."""
    buffer = io.BytesIO()
    reformatter = VideoReformatter()
    with av.open(buffer, "w", format="mp4", options={"fflags": "+bitexact"}) as container:
        rate = Fraction(fps).limit_denominator(1001)
        # Without cpu-independent, x264's AVX-512 code makes the bytes depend on uninitialized memory.
        options = {"crf": str(quality), "preset": preset, "x264-params": "cpu-independent=1"}
        stream = container.add_stream("libx264", rate, options=options)
        context = stream.codec_context
        context.thread_count = 1
        context.colorspace = context.color_primaries = context.color_trc = BT709
        for number, image in enumerate(images):
            frame = image if isinstance(image, av.VideoFrame) else _as_frame(image)
            if number == 0:
                stream.height, stream.width = frame.height, frame.width
            frame = reformatter.reformat(
                frame, format="yuv420p", dst_colorspace=BT709, dst_color_range="MPEG", threads=1
            )
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return buffer.getvalue()


def encode_masks(masks: Iterable[Image], fps: float) -> bytes:
    """Pictures that are 0 or 255, without loss."""
    return encode_clip((cv2.cvtColor(mask, cv2.COLOR_GRAY2RGB) for mask in masks), fps, 0, "ultrafast")


def _as_frame(image: Image) -> av.VideoFrame:
    return av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24")


def _check_limits(width: int, height: int, seconds: float, limits: Limits) -> None:
    if width * height > limits.frame_pixels:
        raise Rejected(
            "too_many_pixels", f"{width}x{height} is over limits.frame_pixels ({limits.frame_pixels})"
        )
    if seconds > limits.duration_seconds:
        detail = f"{seconds:.0f} s is over limits.duration_seconds ({limits.duration_seconds:.0f})"
        raise Rejected("too_long", detail)
