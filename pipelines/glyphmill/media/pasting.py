"""Pasting into a frame's own YUV planes, so that no other sample changes by so much as a rounding."""

from collections.abc import Iterator

import av
import cv2
import numpy as np
from av.video.plane import VideoPlane
from av.video.reformatter import Interpolation
from numpy.typing import NDArray

from glyphmill.geometry import Image
from glyphmill.media.clips import BT709, Clip, Frame
from glyphmill.records.clips import ClipInfo

CHROMAS = ("420", "422", "444")
KEPT_FORMATS = {
    f"yuv{j}{chroma}p{bits}" for chroma in CHROMAS for j, bits in (("", ""), ("j", ""), ("", "10le"))
}
CAREFUL = Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INP


def encodable(frame: Frame, like: av.VideoFrame | None) -> av.VideoFrame:
    """The frame as it is stored, or converted if x264 cannot take that or the clip began otherwise."""
    decoded = frame.decoded
    if like:
        target = like.width, like.height, like.format.name
    elif decoded.format.name in KEPT_FORMATS and not (decoded.width % 2 or decoded.height % 2):
        return decoded
    else:
        target = decoded.width, decoded.height, "yuv444p10le"  # fine enough to give back 8-bit colours
    if target == (decoded.width, decoded.height, decoded.format.name):
        return decoded
    return decoded.reformat(*target, dst_colorspace=BT709, dst_color_range="MPEG", interpolation=CAREFUL)


def stored_frames(clip: Clip, stop: int | None = None) -> Iterator[av.VideoFrame]:
    """All in one size and format that x264 takes."""
    first = None
    for frame in clip.frames(0, stop):
        stored = encodable(frame, first)
        first = first or stored
        yield stored


def pasted(stored: av.VideoFrame, image: Image, mask: Image | None, info: ClipInfo) -> av.VideoFrame:
    """`image`, of any size, in place of the frame where `mask` is white. Both are as a player shows them."""
    rgb = av.VideoFrame.from_ndarray(_as_stored(image, info), "rgb24")
    rgb.colorspace = stored.colorspace
    made = rgb.reformat(
        stored.width,
        stored.height,
        stored.format.name,
        dst_color_range=stored.color_range,
        interpolation=CAREFUL,
    )
    if mask is not None:
        mask, kind = _as_stored(mask, info), np.uint16 if stored.format.name.endswith("10le") else np.uint8
        for new, old in zip(made.planes, stored.planes, strict=True):
            # A colour sample that pixels outside the mask share is left alone.
            share = cv2.resize(mask, (new.width, new.height), interpolation=cv2.INTER_AREA)
            np.copyto(samples(new, kind), samples(old, kind), where=share < 255)
    return made


def samples(plane: VideoPlane, kind: type = np.uint8) -> NDArray:
    """A view of the plane, without the padding of its rows."""
    return np.frombuffer(memoryview(plane), kind).reshape(plane.height, -1)[:, : plane.width]


def _as_stored(image: Image, info: ClipInfo) -> Image:
    image = image[:: -1 if info.upside_down else 1, :: -1 if info.mirrored else 1]
    return np.ascontiguousarray(image.swapaxes(0, 1) if info.transposed else image)
