"""Reading and changing a part of a frame in its own YUV planes, which spares converting all the rest."""

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from glyphmill.geometry import Box
from glyphmill.media.pasting import samples
from glyphmill.records.clips import ClipInfo

Colours = NDArray[np.float32]  # RGB from 0 to 255, neither rounded nor clipped
# BT.709. A clip of another matrix looks a little off while it is edited, and that is undone on the way back.
_GAINS = np.array([[1.164384, 0, 1.792741], [1.164384, -0.213249, -0.532909], [1.164384, 2.112402, 0]])
YUV_TO_RGB = np.column_stack([_GAINS, -_GAINS @ (16, 128, 128)])
FULL_RANGE = 2
BLACK = 40  # the luma up to which a row is a black bar, which a codec leaves uneven beside the picture


def even_box(points: NDArray, frame: av.VideoFrame) -> Box:
    """The part of the frame around `points`, in whole colour samples."""
    limit = (frame.width, frame.height)
    x1, y1 = np.clip(np.floor(points.min(0) / 2) * 2, 0, limit).astype(int).tolist()
    x2, y2 = np.clip(np.ceil(points.max(0) / 2) * 2, 0, limit).astype(int).tolist()
    return x1, y1, x2, y2


def without_bars(frame: av.VideoFrame, box: Box) -> Box:
    """`box`, less the rows and columns at its sides that are black from edge to edge of the frame."""
    luma, (x1, y1, x2, y2) = _planes(frame, (0, 0, frame.width, frame.height))[0], box
    rows, columns = (
        np.flatnonzero(part.max(1) > BLACK * _depth(frame)) for part in (luma[y1:y2, ::8], luma[::8, x1:x2].T)
    )
    if not (len(rows) and len(columns)):
        return box  # a fade to black
    inner = np.add((x1, y1, x1, y1), (columns[0], rows[0], columns[-1] + 1, rows[-1] + 1))
    # Rounded inwards, as the row beside a bar is half black.
    left, top, right, bottom = (2 * ((inner + np.array([1, 1, 0, 0])) // 2)).tolist()
    return left, top, right, bottom


def read_region(frame: av.VideoFrame, box: Box) -> Colours:
    """`frame` is as `encodable` gives it, and `box` as `even_box` does."""
    size = (box[2] - box[0], box[3] - box[1])
    planes = [cv2.resize(each.astype(np.float32), size) for each in _planes(frame, box)]
    return cv2.transform(cv2.merge(planes), _to_rgb(frame)[:3])


def write_region(frame: av.VideoFrame, box: Box, colours: Colours, changed: NDArray[np.bool_]) -> None:
    """Only the samples under `changed` pixels are written."""
    values = cv2.split(cv2.transform(colours, np.linalg.inv(_to_rgb(frame))[:3]))
    for plane, new in zip(_planes(frame, box), values, strict=True):
        new, share = (
            cv2.resize(each, plane.shape[::-1], interpolation=cv2.INTER_AREA)
            for each in (new, changed.astype(np.float32))
        )
        np.copyto(plane, new.round().clip(0, 256 * _depth(frame) - 1), casting="unsafe", where=share > 0)


def copy_of(frame: av.VideoFrame) -> av.VideoFrame:
    """A decoder goes on using its own frames, so they may not be written to."""
    copy = av.VideoFrame(frame.width, frame.height, frame.format.name)
    whole = (0, 0, frame.width, frame.height)
    for new, old in zip(_planes(copy, whole), _planes(frame, whole), strict=True):
        new[:] = old
    for tag in "colorspace", "color_range", "color_primaries", "color_trc":
        setattr(copy, tag, getattr(frame, tag))
    return copy


def as_stored(points: NDArray[np.float32], info: ClipInfo, frame: av.VideoFrame) -> NDArray[np.float32]:
    """From a player's pixels to the frame's own, which may be turned, mirrored or not square."""
    shares = points / (info.width, info.height)
    shares = np.where((info.mirrored, info.upside_down), 1 - shares, shares)
    return ((shares[..., ::-1] if info.transposed else shares) * (frame.width, frame.height)).astype(
        np.float32
    )


def _planes(frame: av.VideoFrame, box: Box) -> list[NDArray]:
    views = []
    for plane in frame.planes:
        x1, y1, x2, y2 = np.floor_divide(box, (frame.width // plane.width, frame.height // plane.height) * 2)
        views.append(samples(plane, np.uint16 if _depth(frame) > 1 else np.uint8)[y1:y2, x1:x2])
    return views


def _depth(frame: av.VideoFrame) -> int:
    """Its steps for each of 8 bits."""
    return 4 if frame.format.name.endswith("10le") else 1


def _to_rgb(frame: av.VideoFrame) -> NDArray[np.float64]:
    matrix = YUV_TO_RGB
    if frame.color_range == FULL_RANGE or frame.format.name.startswith("yuvj"):
        gains = _GAINS * np.array([219, 224, 224]) / 255
        matrix = np.column_stack([gains, -gains @ (0, 128, 128)])
    return np.vstack([matrix / (*[_depth(frame)] * 3, 1), (0, 0, 0, 1)])
