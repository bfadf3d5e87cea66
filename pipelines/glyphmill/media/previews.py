"""Small views of a picture, with quads outlined on them."""

from collections.abc import Sequence

import cv2
import numpy as np

from glyphmill.geometry import Box, Image, Quad, as_quad, bounding_box, box_quad, grow, quad_size

Size = tuple[int, int]
MAX_ZOOM = 4
OUTLINE, OUTLINE_RIM = (0, 255, 170), (10, 30, 25)  # a light line in a dark one shows on any ground
SUBPIXEL_BITS = 4


def surroundings(quad: Quad, image: Image, margin: float, aspect: float | None = None) -> Box:
    """A box in `image` around `quad`, with `margin` times its thickness to spare. Never empty.

    As far as the image allows, it is widened or heightened to be `aspect` times as wide as high.
    """
    limit = np.array(image.shape[1::-1])
    inside = np.clip(quad, 0, limit)
    size = np.ptp(inside, axis=0) + 2 * max(margin * min(quad_size(quad)), 12)
    size = np.minimum(np.maximum(size, size[::-1] * (aspect, 1 / aspect)) if aspect else size, limit)
    corner = np.clip((inside.min(0) + inside.max(0) - size) / 2, 0, limit - size)
    return bounding_box(box_quad((*corner, *(corner + size))), *limit)


def view(image: Image, size: Size, box: Box | None = None, quads: Sequence[Quad] = ()) -> Image:
    """`box` of `image`, or all of it, scaled to fit `size`, with `quads` outlined."""
    x1, y1, x2, y2 = box or (0, 0, image.shape[1], image.shape[0])
    scale = min(size[0] / (x2 - x1), size[1] / (y2 - y1), MAX_ZOOM)
    step = max(int(0.25 / scale), 1)  # averaging every pixel of a huge poster would show no more
    shown = cv2.resize(
        image[y1:y2:step, x1:x2:step],
        (max(round((x2 - x1) * scale), 1), max(round((y2 - y1) * scale), 1)),
        interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC,
    )
    for quad in quads:
        outline(shown, as_quad((quad - (x1, y1)) * scale))
    return shown


def outline(image: Image, quad: Quad) -> None:
    """Draw just outside `quad`, so that nothing in it is hidden."""
    for colour, margin in ((OUTLINE_RIM, 2.2), (OUTLINE, 1.2), (OUTLINE, 0.5)):
        around = grow(quad, margin, margin) if min(quad_size(quad)) >= 1 else quad
        corners = np.round((around - 0.5) * 2**SUBPIXEL_BITS).astype(np.int32)
        cv2.polylines(image, [corners], True, colour, 1, cv2.LINE_AA, SUBPIXEL_BITS)
