"""Where on a poster a new line can go."""

from collections.abc import Sequence

import cv2
import numpy as np

from glyphmill.geometry import Image, Quad, box_quad
from glyphmill.lettering.masks import quad_mask, strongest_channel
from glyphmill.lettering.new_texts import aspect_of

SEARCH_SIDE = 240  # the shorter side at which places are looked for
THICKNESSES = (0.11, 0.085, 0.065, 0.05, 0.04, 0.03)  # of the line, as shares of that side
MIN_THICKNESS = 16  # pixels of the poster
BLANK = 12  # levels within three pixels of the search; more writes over soft patterns and shadows
CLEARANCE = 0.25  # thicknesses around the line


def find_blank_place(image: Image, text: str, taken: Sequence[Quad]) -> Quad | None:
    """The largest level place for `text`. Of those, one near the top and the middle, where copy is set."""
    scale = min(SEARCH_SIDE / min(image.shape[:2]), 1)
    small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    steps = cv2.morphologyEx(cv2.blur(small, (2, 2)), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    blocked = (strongest_channel(steps) > BLANK) | quad_mask(small.shape, *(each * scale for each in taken))
    for share in THICKNESSES:
        if (thickness := share * min(small.shape[:2])) < MIN_THICKNESS * scale:
            break
        size = thickness * np.array([aspect_of(text), 1])
        clear = np.ones(np.ceil(size + 2 * CLEARANCE * thickness).astype(int)[::-1], np.uint8)
        free = np.argwhere(cv2.dilate(blocked.view(np.uint8), clear, borderValue=1) == 0)[:, ::-1]
        if len(free):
            centre = free[np.abs(free - (small.shape[1] / 2, thickness)).sum(1).argmin()] + 0.5
            return box_quad((*(centre - size / 2) / scale, *(centre + size / 2) / scale))
    return None
