"""Writing an edited clip with its source's size, timing, orientation, colours and sound."""

import heapq
import io
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain
from pathlib import PurePath
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer, OutputContainer
from av.video.frame import PictureType

from glyphmill.errors import UsageError
from glyphmill.media.containers import open_container, picture_stream
from glyphmill.records.clips import ClipInfo

CONTAINERS = {".mp4": "mp4", ".mov": "mov", ".mkv": "matroska"}
WORST_CRF = 51


def container_for(name: str, source: BinaryIO) -> str:
    """The format for a file of this name, if it can hold the source's sound."""
    if (kind := CONTAINERS.get(PurePath(name).suffix.lower())) is None:
        raise UsageError(f"The edited clip's name must end in one of {', '.join(CONTAINERS)}.")
    with open_container(source) as original:
        try:
            with av.open(io.BytesIO(), "w", format=kind) as trial:
                if [trial.add_stream_from_template(each, opaque=True) for each in original.streams.audio]:
                    trial.start_encoding()
        except (ValueError, av.FFmpegError):
            fix = "Convert its sound to AAC first" if kind == "matroska" else "Let --out end in .mkv"
            raise UsageError(
                f"The clip's sound cannot be copied into {PurePath(name).name}. {fix}."
            ) from None
    return kind


def write_clip(
    frames: Iterator[av.VideoFrame],
    info: ClipInfo,
    source: BinaryIO,
    out: BinaryIO,
    kind: str,
    crf: int,
    has_sound: bool = True,
) -> None:
    """`frames` stand for the source's. `source` is a handle of its own, from which the sound is copied."""
    first = next(frames)
    with open_container(source) as original, av.open(out, "w", format=kind) as container:
        start = Fraction(original.start_time or 0, av.time_base)
        stream = _add_picture_stream(container, picture_stream(original), first, info, crf)
        copies = {}
        for each in original.streams.audio if has_sound else ():
            copies[each.index] = container.add_stream_from_template(each, opaque=True)
            copies[each.index].metadata.update(each.metadata)
        pictures = _encoded(stream, chain([first], frames), info, start)
        sounds = _copied(original, copies, start) if copies else ()
        for packet in heapq.merge(pictures, sounds, key=lambda each: (each.dts or 0) * each.time_base):
            container.mux(packet)


def _add_picture_stream(
    container: OutputContainer, original: av.VideoStream, first: av.VideoFrame, info: ClipInfo, crf: int
) -> av.VideoStream:
    rate = Fraction(info.fps).limit_denominator(1001)
    # For 10 bits a CRF of 0 is not yet lossless.
    quality = {"crf": str(crf)} if crf else {"qp": "0"}
    # JPEG's colour samples lie between two pixels, and those of video on the left one.
    siting = {"chroma_sample_location": "center"} if original.codec_context.name == "mjpeg" else {}
    stream = container.add_stream("libx264", rate, options=quality | siting | {"preset": "veryfast"})
    context = stream.codec_context
    context.width, context.height, context.pix_fmt = first.width, first.height, first.format.name
    context.time_base = stream.time_base = (original.time_base if info.timestamps else None) or 1 / rate
    for tag in "colorspace", "color_range", "color_primaries", "color_trc":
        setattr(context, tag, getattr(first, tag))
    context.sample_aspect_ratio = original.sample_aspect_ratio or Fraction(1)
    if info.transposed or info.mirrored or info.upside_down:
        across, down = (-1 if each else 1 for each in (info.mirrored, info.upside_down))
        matrix = np.diag([across << 16, down << 16, 1 << 30])
        stream.set_display_matrix((matrix[[1, 0, 2]] if info.transposed else matrix).ravel().tolist())
    return stream


def _encoded(
    stream: av.VideoStream, frames: Iterable[av.VideoFrame], info: ClipInfo, start: Fraction
) -> Iterator[av.Packet]:
    tick = stream.codec_context.time_base
    assert tick
    for number, frame in enumerate(frames):
        time = frame.pts  # a decoder's own frame is lent, and it goes by this to find the next
        frame.pts = info.timestamps[number] - round(start / tick) if info.timestamps else number
        frame.time_base, frame.pict_type = tick, PictureType.NONE
        packets = stream.encode(frame)
        frame.pts = time
        yield from packets
    yield from stream.encode()


def _copied(
    original: InputContainer, copies: dict[int, av.AudioStream], start: Fraction
) -> Iterator[av.Packet]:
    for packet in original.demux(original.streams.audio):
        if packet.dts is not None:
            shift = round(start / packet.time_base)
            packet.pts, packet.dts = (
                (packet.dts if packet.pts is None else packet.pts) - shift,
                packet.dts - shift,
            )
            packet.stream = copies[packet.stream_index]
            yield packet
