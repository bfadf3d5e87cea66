"""What the role network sees of a poster: a thumbnail of the page, and each line's strip and shape."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphmill.geometry import Image, Quad, as_quad, quad_size, rectify

WORKING_SIDE = 512  # the longer side at which the network was trained; strips are cut at no more
THUMBNAIL = 128
STRIP = (96, 24)
STRIP_MARGIN = 0.2  # of a line's height. More shows more of the ground, and less of the strokes
MAX_ASPECT = 2.2  # a longer page is seen in square sections, as one thumbnail would squash its products
# Places along and across a line, where 0 and 1 are its edges: five inside it, then eight around it.
INSIDE = [(along, 0.5) for along in (0.1, 0.3, 0.5, 0.7, 0.9)]
AROUND = [(along, across) for along in (0.1, 0.5, 0.9) for across in (0, 1)] + [(0, 0.5), (1, 0.5)]
REACH = 0.04  # how far from the line the places around it lie, as a share of the page


@dataclass(frozen=True)
class View:
    """The network's inputs for N lines."""

    page: Image
    """(THUMBNAIL, THUMBNAIL, 4): the picture, and a mask of all its text."""
    strips: Image
    """(N, 24, 96, 3)"""
    places: NDArray[np.float32]
    """(N, 13, 2): where each line samples the page, from -1 to 1."""
    shapes: NDArray[np.float32]
    """(N, 7)"""


def page_views(image: Image, quads: NDArray[np.float32], count: int) -> Iterator[tuple[list[int], View]]:
    """Views that between them hold the first `count` quads once each, with the indexes of those in each."""
    size = np.array(image.shape[1::-1])
    if size.max() <= MAX_ASPECT * size.min():
        yield list(range(count)), view_of(image, quads[:count], quads)
        return
    axis, side = int(size.argmax()), int(size.min())
    # Sections overlap by half, so that each line is seen with what lies on both sides of it.
    halves = np.round(quads[:count, :, axis].mean(1) / side * 2) - 1
    starts = np.clip(halves * side / 2, 0, size[axis] - side).astype(int)
    for start in np.unique(starts):
        indexes = np.flatnonzero(starts == start)
        section = image[start : start + side] if axis else image[:, start : start + side]
        moved = quads - np.float32(start) * np.eye(2, dtype=np.float32)[axis]
        yield indexes.tolist(), view_of(section, moved[indexes], moved, is_section=True)


def view_of(
    image: Image, lines: NDArray[np.float32], all_text: NDArray[np.float32], is_section: bool = False
) -> View:
    size = np.array(image.shape[1::-1], np.float32)
    small = _reduced(image)
    scale = np.array(small.shape[1::-1], np.float32) / size
    text = np.zeros((THUMBNAIL, THUMBNAIL), np.uint8)
    for corners in np.round((all_text / size * THUMBNAIL - 0.5) * 16).astype(np.int32):
        cv2.fillConvexPoly(text, corners, 255, shift=4)
    page = np.dstack([cv2.resize(small, text.shape, interpolation=cv2.INTER_AREA), text])
    lying = [_lying(quad) for quad in lines]
    return View(
        page=page,
        strips=np.stack([_strip(small, quad * scale) for quad in lying]),
        places=np.stack([_places(quad / size) for quad in lying]) * 2 - 1,
        shapes=np.array([[*_shape(quad, size), is_section] for quad in lying], np.float32),
    )


def _reduced(image: Image) -> Image:
    height, width = image.shape[:2]
    scale = WORKING_SIDE / max(height, width)
    if scale >= 1:
        return image
    size = (max(round(width * scale), 1), max(round(height * scale), 1))
    if scale < 0.25:
        # Averaging every pixel of a huge picture would cost more than all the rest.
        image = cv2.resize(image, (2 * size[0], 2 * size[1]), interpolation=cv2.INTER_LINEAR)
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def _lying(quad: Quad) -> Quad:
    """With its first edge along the line, also where the characters stand in a column."""
    width, height = quad_size(quad)
    return np.roll(quad, -1, axis=0) if height > 1.5 * width else quad


def _strip(image: Image, quad: Quad) -> Image:
    """The middle of the line, with a margin; a short line is repeated to fill the strip."""
    width, height = (max(side, 1) for side in quad_size(quad))
    tall = height * (1 + 2 * STRIP_MARGIN)
    wide = min(width + 2 * STRIP_MARGIN * height, 1.5 * tall * STRIP[0] / STRIP[1])
    centre, along, across = quad.mean(0), *_axes(quad)
    corners = centre + np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) @ [along * wide, across * tall] / 2
    columns = int(np.clip(round(STRIP[1] * wide / tall), 1, STRIP[0]))
    strip = rectify(image, as_quad(corners), (columns, STRIP[1]))
    return cv2.copyMakeBorder(strip, 0, 0, 0, STRIP[0] - columns, cv2.BORDER_REFLECT)


def _axes(quad: Quad) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Unit vectors along the line and across it."""
    x, y = (quad[1] - quad[0] + quad[2] - quad[3]).tolist()
    angle = np.arctan2(y, x)
    return np.array([np.cos(angle), np.sin(angle)]), np.array([-np.sin(angle), np.cos(angle)])


def _places(quad: Quad) -> NDArray[np.float32]:
    shares = np.array(INSIDE + AROUND)
    points = quad[0] + shares @ [quad[1] - quad[0], quad[3] - quad[0]]
    outwards = (shares == 1).astype(float) - (shares == 0)
    return (points + REACH * outwards @ _axes(quad)).astype(np.float32)


def _shape(quad: Quad, size: NDArray[np.float32]) -> list[float]:
    """Height, length, tilt, direction, the gap to the page's edge and the page's aspect, each near 0 to 1."""
    width, height = (max(side, 1) / np.sqrt(size.prod()) for side in quad_size(quad))
    x, y = np.abs(_axes(quad)[0])
    tilt = np.degrees(np.arctan2(min(x, y), max(x, y)))
    gap = max(min((quad / size).min(), (1 - quad / size).min()), 0)
    aspect = np.log(size[0] / size[1])
    return [np.log(height / 0.04), np.log(width / 0.2), np.log1p(tilt) / 2, y > x, 2 * np.sqrt(gap), aspect]
