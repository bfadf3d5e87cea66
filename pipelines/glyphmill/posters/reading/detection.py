"""Running the detector over a poster of any size and shape, in bounded time and memory."""

import math

import cv2
import numpy as np

from glyphmill.geometry import Image, Quad, area, shared_area, upright_order
from glyphmill.ocr import Ocr

USUAL_SIDE = 800  # of a product image
GROWTH = 0.6  # large posters mostly have large text, so the detector's input grows by this power of the size
MAX_SCALE = 2.0
MAX_BREADTH = 1280  # of the short side as the detector sees it
TILE_PIXELS = 1280 * 1024  # the detector needs about 350 bytes for each
TILE_OVERLAP = 160  # more than the thickest line that the detector sees whole


def detection_scale(width: int, height: int, usual_size: int) -> float:
    """`usual_size` is the side at which an 800x800 picture is seen. A long page counts by its breadth."""
    breadth = min(width, height)
    side = min(math.sqrt(width * height), 1.3 * breadth)
    return min(usual_size * (side / USUAL_SIDE) ** GROWTH / side, MAX_BREADTH / breadth, MAX_SCALE)


def find_quads(image: Image, ocr: Ocr, scale: float) -> list[Quad]:
    """Detections in overlapping tiles along the long side, joined where the tiles cut them."""
    axis = int(image.shape[0] >= image.shape[1])  # as an index of (x, y)
    length, breadth = max(image.shape[:2]), min(image.shape[:2])
    overlap = TILE_OVERLAP / scale
    longest = min(TILE_PIXELS / max(breadth * scale, 32), 4096) / scale
    count = max(math.ceil((length - overlap) / (longest - overlap)), 1)
    step = (length - overlap) / count
    finished: list[Quad] = []
    previous: list[Quad] = []
    for number in range(count):
        start, stop = round(number * step), round((number + 1) * step + overlap)
        tile = image[start:stop] if axis else image[:, start:stop]
        offset = np.eye(2, dtype=np.float32)[axis] * start
        current = [each.quad + offset for each in ocr.detect(tile, scale)]
        for earlier in previous:
            twins = [i for i, quad in enumerate(current) if _same_line(earlier, quad, axis, start, overlap)]
            if twins:
                current[twins[0]] = _joined(earlier, current[twins[0]])
            else:
                finished.append(earlier)
        previous = current
    return finished + previous


def _same_line(earlier: Quad, later: Quad, axis: int, start: int, overlap: float) -> bool:
    """Whether two tiles' detections agree within the band that both tiles see."""
    if not (shared := shared_area(earlier, later)):
        return False
    in_band = []
    for quad in (earlier, later):
        clipped = quad.copy()
        clipped[:, axis] = clipped[:, axis].clip(start, start + overlap)
        in_band.append(area(clipped))
    return shared > min(in_band) / 2


def _joined(first: Quad, second: Quad) -> Quad:
    return upright_order(cv2.boxPoints(cv2.minAreaRect(np.concatenate([first, second]))))
