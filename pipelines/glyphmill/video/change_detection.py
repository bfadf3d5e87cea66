"""Deciding where to run the detector: on detail that motion since the last look does not explain."""

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphmill.geometry import Box, Image, Quad
from glyphmill.video.camera_motion import Matrix, halve

Region = tuple[float, float, float, float]  # a box in the detector's pixels

REDUCTION = 2  # of the detector's picture, at which detail is compared
MIN_CORNERNESS = 3.0  # grey levels a pixel, in the weaker direction; flat areas and lone edges hold no text
FLOW_NOISE = 0.4  # the share of the detail that imperfect flow leaves unexplained anyway
DUE = 0.45  # the unexplained share, summed over looks, at which a place is searched again
AGEING = 0.04  # added at every look, so that text which was missed, or sharpens slowly, gets another chance
ZOOM_DUE = 1.4  # so does text that the camera has enlarged this much
RIM = 6  # pixels at that reduction; a strip that enters the picture waits until it is wider than this
CELL = 8  # detector pixels
PADDING = 2  # cells of context around what is new


class ChangeDetector:
    """Keeps account, through a shot, of how much each place has changed since it was last searched."""

    def __init__(self, size: tuple[int, int]) -> None:
        self._size = size
        self._small = (max(size[0] // REDUCTION, 32), max(size[1] // REDUCTION, 32))
        self._previous: Image | None = None
        self._debt = np.full(self._small[::-1], DUE, np.float32)
        self._grid = np.dstack(np.meshgrid(*(np.arange(side, dtype=np.float32) for side in self._small)))
        self._flow = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._flow.setFinestScale(1)
        self._flow.setPatchStride(6)

    def regions(
        self, luma: Image, motion: Matrix, known: list[Quad], lost: list[Quad], crowded: list[Quad]
    ) -> list[Region]:
        """Where to search `luma`, given the camera's `motion` since the last call.

        Lines that are `known` need no search, and places where one was `lost` do. So do known ones that
        are `crowded`, as more of them may have come into view. All are in pixels of `luma`.
        """
        scale = np.array(self._small) / luma.shape[::-1]
        small = _reduce(luma, self._small)
        if self._previous is not None:
            to_small = np.diag([*scale, 1])
            self._add_change(self._previous, small, to_small @ motion @ np.linalg.inv(to_small))
        due = (self._debt >= DUE).astype(np.uint8)
        if self._previous is not None:
            due = cv2.copyMakeBorder(due[RIM:-RIM, RIM:-RIM], RIM, RIM, RIM, RIM, cv2.BORDER_CONSTANT)
        self._previous = small
        for quads, value in ((lost, 1), (known, 0), (crowded, 1)):
            for quad in quads:
                cv2.fillConvexPoly(due, np.round(quad * scale).astype(np.int32), value)
                cv2.polylines(due, [np.round(quad * scale).astype(np.int32)], True, value, 5)
        # With these sizes, cornerMinEigenVal gives 4 * (slope / 255) ** 2.
        due &= cv2.cornerMinEigenVal(small, 5) > (2 * MIN_CORNERNESS / 255) ** 2
        regions = self._cover(due)
        for x1, y1, x2, y2 in np.array(regions, int).reshape(-1, 4) // REDUCTION:
            self._debt[y1:y2, x1:x2] = 0
        return regions

    def revisit(self, quad: Quad, size: tuple[int, int]) -> None:
        """Search this place, in a picture of this size, again at the next look."""
        cv2.fillConvexPoly(self._debt, np.round(quad * self._small / size).astype(np.int32), 2 * DUE)

    def _add_change(self, previous: Image, current: Image, motion: Matrix) -> None:
        def carry(image: NDArray, outside: float) -> NDArray:
            return cv2.warpAffine(image, motion[:2], self._small, borderValue=outside)

        carried = carry(previous, float(current.mean()))
        sources = self._flow.calc(current, carried, None)
        sources += self._grid
        then, debt = (
            cv2.remap(each, sources, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            for each in (carried, carry(self._debt, DUE))
        )
        old, new = _detail(then), _detail(current)
        unexplained = cv2.blur(np.abs(new - old), (9, 9)) / (cv2.blur(np.abs(new), (9, 9)) + 1)
        zoom = max(np.log(np.linalg.det(motion[:2, :2])) / 2, 0) / np.log(ZOOM_DUE)
        self._debt = debt + np.maximum(unexplained - FLOW_NOISE, 0) + np.float32(AGEING + DUE * zoom)

    def _cover(self, due: Image) -> list[Region]:
        """A few boxes that hold all clusters of `due`."""
        width, height = self._size
        grid = (max(width // CELL, 1), max(height // CELL, 1))
        cells = (cv2.resize(due * np.uint8(255), grid, interpolation=cv2.INTER_AREA) > 80).astype(np.uint8)
        # A few cells, as at the corner of any object, are too small for a line of text.
        cells &= cv2.boxFilter(cells, -1, (3, 3), normalize=False) >= 5
        cells = cv2.dilate(cells, np.ones((2 * PADDING + 1, 2 * PADDING + 1), np.uint8))
        across, down = width / grid[0], height / grid[1]
        return [(x1 * across, y1 * down, x2 * across, y2 * down) for x1, y1, x2, y2 in enclose(cells)]


def enclose(mask: Image) -> list[Box]:
    """Boxes that hold all of `mask` and do not touch each other."""
    mask = mask.copy()
    while True:
        stats = cv2.connectedComponentsWithStats(mask)[2][1:].tolist()
        if all(width * height == area for _, _, width, height, area in stats):
            return [(x, y, x + width, y + height) for x, y, width, height, _ in stats]
        for x, y, width, height, _ in stats:
            mask[y : y + height, x : x + width] = 1


def _reduce(luma: Image, size: tuple[int, int]) -> Image:
    while luma.shape[1] >= 2 * size[0] and luma.shape[0] >= 2 * size[1]:
        luma = halve(luma)
    return cv2.resize(luma, size)


def _detail(image: Image) -> NDArray[np.float32]:
    return cv2.GaussianBlur(image.astype(np.float32), (3, 3), 0) - cv2.boxFilter(image, cv2.CV_32F, (7, 7))
