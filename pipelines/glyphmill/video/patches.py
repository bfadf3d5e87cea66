"""A line's pixels, laid flat and band-passed so that lighting does not matter, and the ways they can move."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphmill.geometry import Image
from glyphmill.video.camera_motion import Matrix

Patch = NDArray[np.float32]  # two cells high

# How far, in patch pixels, a corner is expected to stray from its forecast by each kind of motion:
# two shifts, turn, zoom, stretch, shear and two keystones. A thin line says little about the last four.
EXPECTED = np.array([3, 3, 1, 0.7, 0.15, 0.15, 0.25, 0.08])
SMOOTHING = cv2.getGaussianKernel(5, 0.9, cv2.CV_32F)
WARP = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP


def sample(luma: Image, pose: Matrix, size: tuple[int, int], cell: int) -> Patch:
    """`pose` carries the patch's pixels to the picture's."""
    # Warping does not average, so large text is warped to a multiple of the patch and then reduced.
    k = min(max(int(math.hypot(pose.item(0, 1), pose.item(1, 1)) / abs(pose.item(2, 2)) / 1.5 + 0.9), 1), 4)
    if k > 1:
        pose = pose @ np.array([[1 / k, 0, 0.5 / k - 0.5], [0, 1 / k, 0.5 / k - 0.5], [0, 0, 1]])
    flat = cv2.warpPerspective(luma, pose, (size[0] * k, size[1] * k), None, WARP, cv2.BORDER_REPLICATE)
    if k > 1:
        flat = cv2.resize(flat, size, interpolation=cv2.INTER_AREA)
    patch = cv2.sepFilter2D(flat, cv2.CV_32F, SMOOTHING, SMOOTHING)
    patch -= cv2.boxFilter(flat, cv2.CV_32F, (cell | 1, cell | 1))
    return patch


def split(patch: Patch) -> Patch:
    """(cells, pixels): each column of the line has an upper and a lower cell."""
    cell = len(patch) // 2
    return patch.reshape(2, cell, -1, cell).transpose(2, 0, 1, 3).reshape(-1, cell * cell)


def motion_basis(width: int, height: int) -> tuple[NDArray[np.float64], list[tuple[Patch, Patch]]]:
    """The eight motions of EXPECTED as changes of a homography, and as fields of displacement.

    Each moves the patch's corners by about a pixel.
    """
    a, b = width / 2, height / 2
    motions = np.zeros((8, 3, 3))
    motions[0, 0, 2] = motions[1, 1, 2] = 1
    motions[2, 0, 1], motions[2, 1, 0] = -1 / a, 1 / a
    motions[3, 0, 0] = motions[3, 1, 1] = 1 / a
    motions[4, 1, 1] = motions[5, 0, 1] = 1 / b
    motions[6, 2, 0], motions[7, 2, 1] = 1 / (a * a), 1 / (a * b)
    y, x = np.mgrid[0.5 - b : b, 0.5 - a : a].astype(np.float32)
    moved = np.tensordot(motions.astype(np.float32), np.stack([x, y, np.ones_like(x)]), 1)
    centre = np.array([[1, 0, a - 0.5], [0, 1, b - 0.5], [0, 0, 1]])
    fields = [(dx - x * dw, dy - y * dw) for dx, dy, dw in moved]
    return (centre @ motions @ np.linalg.inv(centre)).reshape(8, 9), fields
