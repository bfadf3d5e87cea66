"""A line laid flat at the size that the networks were trained on, with the ground around it."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphmill.geometry import Quad, box_quad, quad_size, rectify, transform
from glyphmill.lettering.masks import Mask

LINE_HEIGHT = 32  # of the line's quad, in the strip's pixels
MARGIN = 16  # on every side: room for a shadow, and for ground to fill from
STRIDE = 16  # the networks' input sides are multiples of this
MAX_LENGTH = 4096  # a longer line is squeezed, which bounds the networks' memory
COLUMN = 1.3  # a quad this much higher than wide is a column of text, and is laid on its side


@dataclass(frozen=True)
class Strip:
    corners: Quad
    """In the picture."""
    size: tuple[int, int]
    line: tuple[int, int]
    """The columns between which the line's quad lies."""

    @classmethod
    def around(cls, quad: Quad, below: int = MARGIN) -> "Strip":
        length, height = quad_size(quad)
        if height > COLUMN * length:
            quad, length, height = quad[[1, 2, 3, 0]], height, length
        inner = min(max(round(LINE_HEIGHT * length / height), 8), MAX_LENGTH)
        columns = -(-(inner + 2 * MARGIN) // STRIDE) * STRIDE
        start, size = (columns - inner) // 2, (columns, MARGIN + LINE_HEIGHT + below)
        place = box_quad((start, MARGIN, start + inner, MARGIN + LINE_HEIGHT))
        corners = transform(box_quad((0, 0, *size)), cv2.getPerspectiveTransform(place, quad))
        return cls(corners, size, (start, start + inner))

    @property
    def scale(self) -> float:
        """Pixels of the picture to one of the strip."""
        return quad_size(self.corners)[1] / self.size[1]

    def moved(self, right: float, down: float) -> "Strip":
        return Strip(self.corners + np.array([right, down], np.float32), self.size, self.line)

    def line_mask(self) -> NDArray[np.uint8]:
        mask = np.zeros(self.size[::-1], np.uint8)
        mask[MARGIN : MARGIN + LINE_HEIGHT, self.line[0] : self.line[1]] = 255
        return mask

    def take(self, picture: NDArray) -> NDArray:
        """The strip of a picture. Beyond the picture's edge its last pixels repeat."""
        return rectify(picture, self.corners, self.size)

    def take_masks(self, *masks: Mask) -> NDArray[np.uint8]:
        """Up to four, as the channels of one strip, from 0 to 255. They are 0 beyond the picture's edge."""
        planes = cv2.merge([mask.view(np.uint8) for mask in masks]) * np.uint8(255)
        if self.scale > 1.5:  # a warp does not average
            planes = cv2.blur(planes, (round(self.scale),) * 2)
        return cv2.warpPerspective(
            planes, self._to_picture, self.size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        )

    def put_back(self, layer: NDArray, shape: tuple[int, ...], sharp: bool = False) -> NDArray:
        """Up to four layers of the strip, in a picture of this shape. It is 0 beyond the strip."""
        flags = cv2.INTER_CUBIC if sharp else cv2.INTER_LINEAR
        return cv2.warpPerspective(layer, self._to_picture, shape[1::-1], flags=flags)

    @property
    def _to_picture(self) -> NDArray[np.floating]:
        return cv2.getPerspectiveTransform(box_quad((0, 0, *self.size)) - 0.5, self.corners - 0.5)
