"""The band, button or badge that a line stands on."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphmill.geometry import Image, Quad, bounding_box, box_quad, extent, grow, quad_size
from glyphmill.lettering.masks import median_colour, outlines, pixels_in
from glyphmill.records.insertion import PanelShape

# In line heights; more finds the panels of whole paragraphs, and takes backgrounds for panels.
MAX_HEIGHT = 3.3
MAX_BADGE_HEIGHT = 6.0  # of a panel that is closed on all sides, and so cannot be a background
EDGE_STEP = 3  # levels between neighbouring pixels at which a panel ends
LINE_HEIGHT = 24  # pixels; the line is shrunk to this, which evens out JPEG noise
# Shares of an outline that a panel must fill.
CONVEX, CIRCLE = 0.9, 0.86
CORNER_GAP = 0.065  # of a panel's height: how far it may keep from a corner and still be square


class BackingPanel(NamedTuple):
    shape: PanelShape | None
    """None where the pixels do not settle whether there is one."""
    colour: NDArray | None = None


def find_panel(source: Image, quad: Quad) -> BackingPanel:
    """The plain area under a line that has been erased from `source`. The quad's first edge runs along it."""
    length, height = quad_size(quad)
    reach = MAX_BADGE_HEIGHT * height
    x1, y1, x2, y2 = bounding_box(
        grow(box_quad(extent(quad)), reach, reach), source.shape[1], source.shape[0]
    )
    size = [max(round(side * min(LINE_HEIGHT / height, 1)), 1) for side in (x2 - x1, y2 - y1)]
    window, scale = cv2.blur(cv2.resize(source[y1:y2, x1:x2], size), (3, 3)), size[1] / (y2 - y1)
    centre = np.clip((quad.mean(0) - (x1, y1)) * scale, 0, np.array(size) - 1).astype(int)
    flooded, steps = np.zeros((size[1] + 2, size[0] + 2), np.uint8), (EDGE_STEP,) * 3
    cv2.floodFill(window, flooded, centre.tolist(), 0, steps, steps, 4 | cv2.FLOODFILL_MASK_ONLY)
    area = flooded[1:-1, 1:-1] > 0
    outline = max(outlines(area), key=len)
    pixels, down = cv2.contourArea(outline), (quad[3] - quad[0]) / np.linalg.norm(quad[3] - quad[0])
    across = np.ptp(outline[:, 0] @ down) / (scale * height)
    if pixels < 0.5 * length * height * scale**2 or across > MAX_BADGE_HEIGHT or area.mean() > 0.95:
        return BackingPanel("none")  # a picture, or the poster's own background
    is_closed = not (area[[0, -1]].any() or area[:, [0, -1]].any())
    if across > MAX_HEIGHT and not is_closed:
        return BackingPanel("none" if area.mean() > 0.5 else None)
    shape = _shape(outline, pixels)
    if shape == "irregular" and pixels < CONVEX * cv2.contourArea(cv2.convexHull(outline)) and not is_closed:
        return BackingPanel(None)  # perhaps only a gap between other things
    return BackingPanel(shape, median_colour(pixels_in(window, area)))


def _shape(outline: NDArray[np.int32], pixels: float) -> PanelShape:
    rectangle = cv2.minAreaRect(outline)
    thickness, length = sorted(rectangle[1])
    if pixels > CIRCLE * np.pi * cv2.minEnclosingCircle(outline)[1] ** 2:
        return "circle"
    gaps = [-cv2.pointPolygonTest(outline, corner.tolist(), True) for corner in cv2.boxPoints(rectangle)]
    if pixels > 0.92 * thickness * length and max(gaps) < max(CORNER_GAP * thickness, 1.6):
        return "rectangle"
    convexity = pixels / cv2.contourArea(cv2.convexHull(outline))
    if convexity > 0.96 and pixels > 0.8 * thickness * length and min(gaps) > max(gaps) / 2.5:
        return "rounded"
    return "irregular"
