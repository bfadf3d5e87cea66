"""What a player does to frames that are not plain video, by FFmpeg's filters."""

import threading
from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import chain

import av
from av.filter import Graph

PQ, HLG = 16, 18  # transfer functions
TO_SDR = "out_transfer=bt709:out_primaries=bt709:out_color_matrix=bt709:out_range=tv"
_tone_map_lock = threading.Lock()


def is_hdr(frame: av.VideoFrame) -> bool:
    return frame.color_trc in (PQ, HLG)


def tone_mapped(frame: av.VideoFrame) -> av.VideoFrame:
    """In BT.709, with HDR's reference white as white."""
    tags = (frame.colorspace, frame.color_range, frame.color_primaries, frame.color_trc)
    with _tone_map_lock:
        graph = _tone_map(frame.width, frame.height, frame.format.name, tags)
        graph.vpush(frame)
        return graph.vpull()


def deinterlaced(frames: Iterator[av.VideoFrame]) -> Iterator[av.VideoFrame]:
    """One frame for each. Those that are not marked as interlaced pass as they are."""
    if (first := next(frames, None)) is None:
        return
    graph = _graph(
        first.width, first.height, first.format.name, ("bwdif", "mode=send_frame:deint=interlaced")
    )
    for frame in chain([first], frames, [None]):
        graph.vpush(frame)
        try:
            while True:
                yield graph.vpull()
        except (av.BlockingIOError, av.EOFError):
            continue


@lru_cache(maxsize=4)  # its table of colours takes two seconds to make, and again for frames with other tags
def _tone_map(width: int, height: int, layout: str, tags: tuple[int, ...]) -> Graph:
    return _graph(width, height, layout, ("scale", TO_SDR), ("format", "yuv444p"))


def _graph(width: int, height: int, layout: str, *filters: tuple[str, str]) -> Graph:
    graph = Graph()
    graph.threads = 1
    source = graph.add_buffer(
        width=width, height=height, format=av.VideoFormat(layout), time_base=Fraction(1, 1000)
    )
    graph.link_nodes(source, *(graph.add(*each) for each in filters), graph.add("buffersink")).configure()
    return graph
