"""A line's own coordinates, in which its characters stand upright and unslanted."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from glyphmill.geometry import Box, Quad, bounding_box, quad_size, transform
from glyphmill.lettering.matte import Coverage

Rect = NDArray[np.float64]  # [[x1, y1], [x2, y2]] in a frame

TILTS = np.radians(np.arange(-6, 6.1, 0.5))  # how far a detector's quad may be from the ink's direction
SLANTS = np.arange(-0.4, 0.41, 0.025)
# Most lines are level and upright, and a few strokes can suggest otherwise: a tilt must make the line this
# much thinner, and a slant must line its stems up this much better.
TILT_GAIN = 1.04
SLANT_GAIN = 1.1
SAMPLED_POINTS = 2500


@dataclass(frozen=True)
class LineFrame:
    to_patch: NDArray[np.float64]
    """3x3. It turns and shears but does not scale."""
    along: int
    """The axis that the text runs on: 0, or 1 for a vertical line."""

    @property
    def across(self) -> int:
        return 1 - self.along

    @cached_property
    def from_patch(self) -> NDArray[np.floating]:
        return np.linalg.inv(self.to_patch)

    def locate(self, points: NDArray) -> NDArray[np.float32]:
        """Points of the patch, in the frame."""
        return transform(points, self.from_patch)

    def quad(self, rect: Rect) -> Quad:
        """A rectangle of the frame, in the patch."""
        (x1, y1), (x2, y2) = rect
        return transform([[x1, y1], [x2, y1], [x2, y2], [x1, y2]], self.to_patch)

    def box(self, rect: Rect, margin: float, shape: tuple[int, ...]) -> Box:
        """The pixels of a patch of this shape that hold `rect` with a margin."""
        return bounding_box(self.quad(widened(rect, margin)), shape[1], shape[0])

    def straighten(self, plane: NDArray, rect: Rect) -> NDArray:
        """What lies in `rect`, upright."""
        size = np.maximum(np.round(rect[1] - rect[0]), 1).astype(int)
        matrix = between_pixels(self.to_patch @ rect_to_rect(np.array([(0, 0), size]), rect))
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(plane, matrix, size.tolist(), flags=flags, borderMode=cv2.BORDER_REPLICATE)


def widened(rect: Rect, margin: ArrayLike) -> Rect:
    return np.array([rect[0] - margin, rect[1] + margin])


def rect_to_rect(source: Rect, target: Rect) -> NDArray[np.float64]:
    scale = (target[1] - target[0]) / (source[1] - source[0])
    shift = target[0] - scale * source[0]
    return np.array([[scale[0], 0, shift[0]], [0, scale[1], shift[1]], [0, 0, 1]], np.float64)


def between_pixels(matrix: NDArray[np.float64]) -> NDArray[np.float64]:
    """An affine map as OpenCV takes it, with whole numbers at the pixels' centres."""
    shift = matrix[:2, 2] + matrix[:2, :2].sum(1) / 2 - 0.5
    return np.column_stack([matrix[:2, :2], shift])


def pixel_centres(mask: NDArray[np.bool_]) -> NDArray[np.float32]:
    points = cv2.findNonZero(mask.view(np.uint8)) if mask.any() else np.empty(0)
    return points.reshape(-1, 2).astype(np.float32) + 0.5


def fit_frames(coverage: Coverage, quad: Quad, vertical: bool) -> list[LineFrame]:
    """The direction in which the ink makes the thinnest band; and if its stems seem to lean, that sheared."""
    points = pixel_centres(coverage > 0.4)
    points = points[:: len(points) // SAMPLED_POINTS + 1]
    side = quad[3] + quad[2] - quad[0] - quad[1] if vertical else quad[1] + quad[2] - quad[0] - quad[3]
    rough = np.arctan2(-side[0], side[1]) if vertical else np.arctan2(side[1], side[0])
    level = np.round(rough / (np.pi / 2)) * np.pi / 2
    angles = np.array([level, *(rough + TILTS)])
    normals = [np.cos(angles), np.sin(angles)] if vertical else [-np.sin(angles), np.cos(angles)]
    offsets = np.sort(np.array(normals, np.float32).T @ points.T, axis=1)
    rim = len(points) // 50 + 1
    thickness = offsets[:, -rim:].mean(1) - offsets[:, :rim].mean(1)
    thickness[0] /= TILT_GAIN
    angle = angles[thickness.argmin()]
    turn = np.array([[np.cos(angle), -np.sin(angle), 0], [np.sin(angle), np.cos(angle), 0], [0, 0, 1]])
    upright = LineFrame(turn, along=int(vertical))
    slant = 0 if vertical else _slant(coverage, upright, min(quad_size(quad)))
    if not slant:
        return [upright]
    return [upright, LineFrame(turn @ [[1, slant, 0], [0, 1, 0], [0, 0, 1]], along=0)]


def _slant(coverage: Coverage, frame: LineFrame, height: float) -> float:
    # The left and right edges of stems, signed, so that each piles up in one column at the right shear.
    direction = frame.to_patch[:2, 0]
    dx, dy = (cv2.Sobel(coverage, -1, *order) for order in ((1, 0), (0, 1)))
    edges = dx * np.float32(direction[0]) + dy * np.float32(direction[1])
    strong = np.abs(edges) > 0.8
    if not strong.any():
        return 0.0
    x, y = frame.locate(pixel_centres(strong)).T
    weights = edges[strong]
    sharpness = []
    for slant in SLANTS:
        # Quarter columns, then smoothed: whole ones would favour the shear that leaves pixels in step.
        columns = 4 * (x - slant * y) / max(height / 50, 1)
        piled = np.bincount((columns - columns.min()).astype(int), weights)
        sharpness.append(np.square(cv2.GaussianBlur(piled[None], (0, 0), 3)).sum())
    best = int(np.argmax(sharpness))
    is_slanted = abs(SLANTS[best]) > 0.06 and sharpness[best] > SLANT_GAIN * sharpness[len(SLANTS) // 2]
    return float(SLANTS[best]) if is_slanted else 0.0
