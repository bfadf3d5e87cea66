"""Video containers: opening them safely, learning which frames they hold, and seeking to one exactly."""

import io
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, pairwise
from typing import BinaryIO

import av
from av.container import InputContainer

from glyphmill.errors import Rejected

# Playlists and concat scripts are demuxers too, and would open whatever files or URLs they name.
SELF_CONTAINED = {
    "format_whitelist": "mov,matroska,avi,gif,mpegts,mpeg,flv,asf,ogg,mxf",
    "protocol_whitelist": "none",
}
CHECKED_FRAMES = 8  # decoded to learn whether the packets' timestamps are those of the frames
MAX_HELD_FRAMES = 4  # a packet may hold no picture; more in a row than this is damage
MISSING_SECONDS = 0.5  # of a stated duration; less than this is a muxer's rounding, not a cut-off file


@contextmanager
def open_container(file: BinaryIO) -> Iterator[InputContainer]:
    file.seek(0)
    try:
        with av.open(file, "r", container_options=SELF_CONTAINED, metadata_errors="ignore") as container:
            yield container
    except av.FFmpegError as error:
        raise Rejected("unreadable", f"damaged, or not a clip in a known format: {error.strerror}") from None


def picture_stream(container: InputContainer) -> av.VideoStream:
    for stream in container.streams.video:
        if stream.codec_context and not stream.disposition & av.stream.Disposition.attached_pic:
            return stream
    raise Rejected("unreadable", "the file has no video stream that can be decoded")


def decode(container: InputContainer, skips_damage: bool = False) -> Iterator[av.VideoFrame]:
    """The frames from the container's position on, in display order.

    With `skips_damage`, a damaged frame is left out, and so are those built on it, up to the next keyframe.
    """
    stream = picture_stream(container)
    if not stream.codec_context.is_open:
        stream.codec_context.thread_count = 1
    started = is_damaged = False
    for packet in container.demux(stream):
        try:
            frames = stream.decode(packet)
        except av.InvalidDataError:
            # A recording, or a seek, may begin between keyframes. Players wait for the next one.
            if started and not skips_damage:
                raise
            is_damaged = started
            continue
        started = started or bool(frames)
        for frame in frames:
            is_damaged = skips_damage and (frame.is_corrupt or (is_damaged and not frame.key_frame))
            if not is_damaged:
                yield frame


def decode_at(
    container: InputContainer, times: list[int], start: int, skips_damage: bool = False
) -> Iterator[av.VideoFrame | None]:
    """What a player shows at each of `times`, from index `start` on. None where the clip is damaged."""
    frames = _seek(container, times, start, skips_damage)
    shown, coming = None, next(frames, None)
    for time in times[start:]:
        while coming and (coming.pts or 0) <= time:
            shown, coming = coming, next(frames, None)
        if shown and shown.pts != time:
            last = bisect_left(times, coming.pts or 0) if coming else len(times)
            shown = None if last - bisect_right(times, shown.pts or 0) > MAX_HELD_FRAMES else shown
        yield shown


def read_timeline(file: BinaryIO, leading: list[int | None]) -> tuple[int, list[int] | None]:
    """The number of frames, and their times if these allow seeking. `leading` has the first few."""
    size = file.seek(0, io.SEEK_END)
    with open_container(file) as container:
        stamps = _packet_times(container, size)
        is_mp4 = "mp4" in container.format.name
    times = sorted({time for time in stamps if time is not None})
    if len(times) == len(stamps):
        if leading == times[:CHECKED_FRAMES]:
            return len(times), times
        # Some muxers stamp B-frames in decoding order. The times are then useless, but the count is right.
        if is_mp4 and leading[0] == times[0] and _increasing(leading) is None:
            return len(times), None
    # Packets and frames differ, as with VP9's hidden reference frames. Only decoding tells.
    with open_container(file) as container:
        decoded = [frame.pts for frame in decode(container)]
    return len(decoded), _increasing(decoded)


def _increasing(stamps: list[int | None]) -> list[int] | None:
    times = [time for time in stamps if time is not None]
    return times if len(times) == len(stamps) and all(a < b for a, b in pairwise(times)) else None


def _packet_times(container: InputContainer, file_size: int) -> list[int | None]:
    """The times of the picture's packets. Rejects a file that holds less than its header promises."""
    stream = picture_stream(container)
    stamps, seconds = [], 0.0
    for packet in container.demux():
        if packet.size:
            end = (packet.pts or packet.dts or 0) + (packet.duration or 0)
            seconds = max(seconds, float(end * packet.time_base))
            if packet.stream_index == stream.index and not packet.is_discard:
                stamps.append(packet.pts)
    promised = {
        "matroska,webm": (container.duration or 0) / av.time_base,
        "flv": (container.duration or 0) / av.time_base,
        "avi": float(stream.frames * (stream.time_base or 0)),
    }.get(container.format.name, 0)
    lacks_data = "mp4" in container.format.name and any(
        each.pos + each.size > file_size for each in stream.index_entries
    )
    if lacks_data or promised - seconds > MISSING_SECONDS:
        raise Rejected("unreadable", f"truncated clip: the file ends after {seconds:.1f} s")
    return stamps


def _seek(
    container: InputContainer, times: list[int], start: int, skips_damage: bool
) -> Iterator[av.VideoFrame]:
    """Frames from one at or before `times[start]`."""
    # Some containers seek past the time asked for, so aim earlier and earlier.
    target, step = start, 8
    while True:
        if start:
            early = 0 if target else times[-1] - times[0]
            container.seek(times[target] - early, stream=picture_stream(container))
        frames = decode(container, skips_damage)
        first = next(frames, None)
        if first and (target == 0 or (first.key_frame and (first.pts or 0) <= times[start])):
            return chain([first], frames)
        if target == 0:
            return frames
        target, step = max(target - step, 0), step * 4
