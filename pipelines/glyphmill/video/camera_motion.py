"""How the picture as a whole moves from one frame to the next, judged on thumbnails."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphmill.geometry import Image

Matrix = NDArray[np.floating]  # a 3x3 homography

THUMBNAIL_SIDE = 200  # at most; larger follows finer texture, more slowly
PROBES = 60  # points that are followed, on a grid
WINDOW = (9, 9)
MIN_PROBES = 6  # fewer cannot tell the camera's motion from an object's
MIN_TEXTURE = 1.0  # mean detail, in grey levels, around a probe that is worth following
MAX_ERROR = 0.55  # of a probe's texture; unrelated pictures leave about 1
AT_REST = 0.04  # thumbnail pixels; if most probes move less, the others are on moving objects
GOOD_LIKENESS = 0.7  # below this, a second guess is worth its time


@dataclass(frozen=True)
class Thumbnail:
    detail: Image
    """Without its coarse shading, so that a change of exposure is not taken for motion."""
    texture: NDArray[np.float32]
    """The amount of detail around each probe."""
    reduction: int

    @classmethod
    def of(cls, luma: Image) -> "Thumbnail":
        reduction = 1
        while max(luma.shape) > THUMBNAIL_SIDE and min(luma.shape) >= 4:
            luma, reduction = halve(luma), reduction * 2
        luma = cv2.GaussianBlur(luma, (3, 3), 0)
        shading = cv2.blur(luma, (15, 15))
        x, y = _probes(luma.shape).astype(int).T
        texture = cv2.boxFilter(cv2.absdiff(luma, shading), cv2.CV_32F, WINDOW)[y, x]
        return cls(cv2.addWeighted(luma, 1, shading, -1, 128), texture, reduction)


@dataclass(frozen=True)
class CameraStep:
    motion: Matrix
    """From the earlier frame's pixels to the later one's."""
    likeness: float
    """The share of the textured places that were found again; 1 if neither picture has any."""


def halve(image: Image) -> Image:
    height, width = (side // 2 for side in image.shape[:2])
    return cv2.resize(image[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)


def measure_step(before: Thumbnail, after: Thumbnail, guess: Matrix) -> CameraStep:
    """`guess` is the previous step's motion, which lets a fast pan be followed."""
    step = _follow_probes(before, after, guess)
    if step.likeness < GOOD_LIKENESS:  # a shaking camera turns back
        return max(step, _follow_probes(before, after, np.eye(3)), key=lambda each: each.likeness)
    return step


def _follow_probes(before: Thumbnail, after: Thumbnail, guess: Matrix) -> CameraStep:
    textured = before.texture >= MIN_TEXTURE
    points, scale = _probes(before.detail.shape)[textured], before.reduction
    places = max(len(points), int(np.count_nonzero(after.texture >= MIN_TEXTURE)))
    if len(points) < MIN_PROBES:
        return CameraStep(np.eye(3), 1.0 if places < 2 * MIN_PROBES else 0.0)
    expected = cv2.transform(points[None], guess[:2] / (1, 1, scale))[0]
    moved, status, error = cv2.calcOpticalFlowPyrLK(
        before.detail,
        after.detail,
        points,
        expected,
        winSize=WINDOW,
        maxLevel=2,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03),
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        minEigThreshold=1e-6,
    )
    found = (status.ravel() == 1) & (error.ravel() < MAX_ERROR * before.texture[textured])
    return CameraStep(_motion(points[found], moved[found], scale), np.count_nonzero(found) / places)


def _motion(sources: NDArray[np.float32], targets: NDArray[np.float32], scale: int) -> Matrix:
    """The shift, turn and zoom that most probes agree on, in the pixels of the picture."""
    resting = np.count_nonzero(np.abs(targets - sources).max(1) < AT_REST)
    if len(sources) < MIN_PROBES or resting >= 0.6 * len(sources):
        return np.eye(3)
    # OpenCV refines by iterating, which takes five times as long as its search. The fit is linear.
    inliers = cv2.estimateAffinePartial2D(sources, targets, None, cv2.RANSAC, 0.4, 60, refineIters=0)[1]
    if (count := np.count_nonzero(inliers)) < MIN_PROBES:
        return np.eye(3)
    start, end = (
        each.view(np.complex64)[inliers > 0] + np.complex128(0.5 + 0.5j) for each in (sources, targets)
    )
    offsets = start - (centre := start.sum() / count)
    turn = np.vdot(offsets, end) / np.vdot(offsets, offsets)
    shift = (end.sum() / count - turn * centre) * scale
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag], [0, 0, 1]])


@cache
def _probes(shape: tuple[int, int]) -> NDArray[np.float32]:
    height, width = shape
    spacing = (height * width / PROBES) ** 0.5
    rows, columns = (max(round(side / spacing), 1) for side in shape)
    y, x = np.mgrid[:rows, :columns] + 0.5
    return np.floor(np.stack([x.ravel() * width / columns, y.ravel() * height / rows], 1)).astype(np.float32)
