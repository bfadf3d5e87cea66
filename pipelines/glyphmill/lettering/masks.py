"""Boolean masks of a patch, and quick measures of the pixels in them."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphmill.geometry import Box, Image, Quad

Mask = NDArray[np.bool_]
Levels = NDArray[np.float32]  # colours or differences, on the scale of 0 to 255
Window = tuple[slice, slice]


def window_of(box: Box) -> Window:
    return np.s_[box[1] : box[3], box[0] : box[2]]


def box_of(mask: Mask) -> Box:
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    return x, y, x + width, y + height


def quad_mask(shape: tuple[int, ...], *quads: Quad) -> Mask:
    canvas = np.zeros(shape[:2], np.uint8)
    for quad in quads:
        cv2.fillConvexPoly(canvas, np.round((quad - 0.5) * 16).astype(np.int32), 1, shift=4)
    return canvas.view(bool)


def widen(mask: Mask, pixels: int) -> Mask:
    return cv2.dilate(mask.view(np.uint8), _square(2 * pixels + 1)).view(bool)


def outlines(mask: Mask) -> Sequence[NDArray[np.int32]]:
    return cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]


def hull(mask: Mask) -> Mask:
    canvas = np.zeros(mask.shape, np.uint8)
    return cv2.fillConvexPoly(canvas, cv2.convexHull(np.concatenate(outlines(mask))), 1).view(bool)


def local_mean(values: Levels, where: Mask, size: int) -> tuple[Levels, Levels]:
    """The mean of the `values` in `where` around each pixel, and the share of that square that they fill."""
    share = cv2.boxFilter(where.view(np.uint8), cv2.CV_32F, (size, size))
    total = cv2.blur(cv2.copyTo(values, where.view(np.uint8)), (size, size))
    divisor = cv2.max(share, 1e-4)
    total /= divisor if values.ndim == 2 else in_colour(divisor)
    return total, share


def local_differences(first: Image, second: Image, where: Mask) -> Levels:
    """For pixels of `where`, how two pictures differ on average nearby, in the channel that differs most."""
    count = cv2.boxFilter(where.view(np.uint8), -1, (7, 7), normalize=False)
    difference = cv2.copyTo(cv2.subtract(first, second, dtype=cv2.CV_16S), where.view(np.uint8))
    places = np.flatnonzero(where & (count > 4))
    places = places[:: len(places) // 4000 + 1]
    totals = cv2.boxFilter(difference, -1, (7, 7), normalize=False).reshape(-1, 3).take(places, 0)
    return np.abs(totals.T, order="C").max(0) / count.take(places)


def distance_to(mask: Mask) -> Levels:
    return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 3)


def parts_with(mask: Mask, marks: Mask, share: float = 0.0, connectivity: int = 8) -> Mask:
    """The connected parts of `mask` in which more than `share` of the pixels are `marks`."""
    if not (mask & marks).any():
        return np.zeros_like(mask)
    count, labels = cv2.connectedComponents(mask.view(np.uint8), connectivity=connectivity)
    marked = np.bincount(labels[mask & marks], minlength=count)
    chosen = marked > (share * np.bincount(labels[mask], minlength=count) if share else 0)
    return mask.copy() if chosen[1:].all() else chosen.take(labels)


def stretch_of(pixels: NDArray[np.intp], shape: tuple[int, ...], length: float) -> NDArray[np.intp]:
    """For flat indexes, the number of the stretch of this `length` along the patch that each lies in."""
    y = pixels // shape[1]
    return ((pixels - y * shape[1] if shape[1] >= shape[0] else y) / length).astype(np.intp)


def pixels_in(colours: NDArray, mask: Mask, every: int = 1) -> NDArray:
    """`colours[mask][::every]`, several times as fast."""
    return colours.reshape(-1, 3).take(np.flatnonzero(mask)[::every], 0)


def median_colour(colours: NDArray) -> NDArray:
    """`np.median(colours, axis=0)`, several times as fast."""
    ordered = np.sort(colours.T.astype(np.float32, order="C"))
    return (ordered[:, (len(colours) - 1) // 2] + ordered[:, len(colours) // 2]) / 2


def in_colour(plane: NDArray) -> NDArray:
    """The plane in three channels: NumPy is slow to broadcast over so short an axis."""
    return cv2.cvtColor(plane, cv2.COLOR_GRAY2RGB)


def strongest_channel(values: NDArray) -> NDArray:
    red, green, blue = cv2.split(values)
    return cv2.max(cv2.max(red, green), blue)


def quantile(values: NDArray, share: float) -> float:
    """Of at most a few thousand of `values`, evenly picked; 0 if there are none."""
    picked = values[:: len(values) // 4000 + 1]
    rank = int(share * (len(picked) - 1))
    return float(np.partition(picked, rank)[rank]) if len(picked) else 0.0


@cache
def _square(side: int) -> Image:
    return np.ones((side, side), np.uint8)
