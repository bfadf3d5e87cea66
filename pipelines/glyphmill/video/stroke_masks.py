"""Recognizing text that stays in place while the picture behind it moves.

Correlation takes a busy background for something in front. The middles of the strokes, though, keep their
very pixels, and only something in front or another text changes them.
"""

import cv2
import numpy as np

from glyphmill.geometry import Image, Quad, bounding_box, grow, quad_size

SOLID = 0.2  # of the contrast; a pixel this near to the ink's level is the middle of a stroke
CHANGED = 0.3  # of the contrast; less is noise, or background that shows through a thin stroke
KEPT = 0.8  # of the stroke pixels in each piece of the line; the rest may be background that looked like ink
STANDS_OUT = 0.2  # of the pixels beside the strokes in each piece, so that something ink-coloured is no match


class StrokeMask:
    """The pixels of a line's strokes, and those beside them, in pieces half a character long."""

    def __init__(self, luma: Image, quad: Quad, ink: Quad) -> None:
        self.quad = quad
        length, height = quad_size(ink)
        x1, y1, x2, y2 = bounding_box(grow(ink, 3, 3), luma.shape[1], luma.shape[0])
        self._window = np.s_[y1 : max(y2, y1 + 1), x1 : max(x2, x1 + 1)]
        pixels = luma[self._window]
        inside = cv2.fillConvexPoly(np.zeros_like(pixels), np.round(ink - (x1, y1)).astype(np.int32), 1) > 0
        self._tones = []
        if inside.sum() < 16:
            return
        darkest, lightest = np.percentile(pixels[inside], (3, 97))
        self._contrast = lightest - darkest
        along = (ink[1] - ink[0]) / length
        y, x = np.indices(pixels.shape)
        pieces = np.maximum((x + x1 - ink[0, 0]) * along[0] + (y + y1 - ink[0, 1]) * along[1], 0) // (
            height / 2
        )
        thin = np.ones((round(height / 4) | 1,) * 2, np.uint8)
        # Which of light and dark is the ink shows only once the background has moved, so both are kept.
        for level, operation in ((lightest, cv2.MORPH_TOPHAT), (darkest, cv2.MORPH_BLACKHAT)):
            narrow = cv2.morphologyEx(pixels, operation, thin) > SOLID * self._contrast
            strokes = inside & narrow & (np.abs(pixels - level) < SOLID * self._contrast)
            beside = (cv2.dilate(strokes.astype(np.uint8), np.ones((5, 5))) > 0) & ~strokes
            if strokes.sum() > 0.05 * inside.sum():
                sets = [(np.flatnonzero(mask), pieces[mask].astype(int)) for mask in (strokes, beside)]
                self._tones.append((level, pixels[strokes].astype(np.float32), *sets))

    def fits(self, luma: Image) -> bool:
        pixels = luma[self._window].ravel()
        for level, values, (strokes, stroke_pieces), (beside, beside_pieces) in self._tones:
            limit = CHANGED * self._contrast
            kept = np.abs(pixels[strokes] - values) < limit
            if _least_share(kept, stroke_pieces) >= KEPT:
                return _least_share(np.abs(pixels[beside] - level) > limit, beside_pieces) >= STANDS_OUT
        return False


def _least_share(holds: np.ndarray, pieces: np.ndarray) -> float:
    """The lowest share of pixels for which something `holds`, over the pieces that have enough of them."""
    sizes = np.bincount(pieces)
    counted = sizes >= 0.4 * sizes[sizes > 0].mean()
    return float((np.bincount(pieces, holds)[counted] / sizes[counted]).min())
