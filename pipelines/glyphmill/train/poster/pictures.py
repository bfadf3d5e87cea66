"""Pictures for the log."""

from collections.abc import Mapping

import cv2
import numpy as np

from glyphmill.geometry import Image, bounding_box, grow, quad_size
from glyphmill.train.poster.pairs import Pair, Replacement, resized

SIDE = 320  # larger shows smaller print, and fills the log faster
CAPTION = 20


def log_view(pair: Pair, picture: Image) -> Image:
    """What matters of `picture`: the whole poster, or the replaced character with its neighbours."""
    if isinstance(pair.goal, Replacement):
        margin = 1.5 * max(quad_size(pair.goal.quad))
        x1, y1, x2, y2 = bounding_box(grow(pair.goal.quad, margin, margin), *pair.request.size)
        picture = picture[y1:y2, x1:x2]
    height, width = picture.shape[:2]
    scale = SIDE / max(width, height)
    return resized(picture, (max(round(width * scale), 1), max(round(height * scale), 1)))


def side_by_side(pictures: Mapping[str, Image]) -> Image:
    """Each below its ASCII caption."""
    sheet = np.full((CAPTION + SIDE, len(pictures), SIDE + 4, 3), 255, np.uint8)
    for column, (caption, picture) in enumerate(pictures.items()):
        panel = np.ascontiguousarray(sheet[:, column])
        panel[CAPTION : CAPTION + picture.shape[0], : picture.shape[1]] = picture
        cv2.putText(
            panel, caption, (2, CAPTION - 6), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (0, 0, 0), 1, cv2.LINE_AA
        )
        sheet[:, column] = panel
    return sheet.reshape(len(sheet), -1, 3)
