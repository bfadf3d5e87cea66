"""TextRefine's rule for where new text counts: clear of the poster's old text, and off the product.

The reward discards a detection that breaks it, so a pair must have no span that does.
"""

from collections.abc import Iterable

import numpy as np

from glyphmill.geometry import Image, Quad, area, bounding_box, shared_area
from glyphmill.lettering.masks import quad_mask

MAX_OVERLAP = 0.5  # of the smaller of two lines, or of a line on the product


def overlaps(first: Quad, second: Quad) -> bool:
    shared = shared_area(first, second)
    return shared > 0 and shared >= MAX_OVERLAP * min(area(first), area(second))


def share_on_product(quad: Quad, product: Image) -> float:
    """`product` is not 0 on the product."""
    x1, y1, x2, y2 = bounding_box(quad, *product.shape[::-1])
    under = product[y1:y2, x1:x2]
    inside = under[quad_mask(under.shape, quad - (x1, y1))] if under.size else under
    return np.count_nonzero(inside) / max(inside.size, 1)


def is_free(quad: Quad, existing: Iterable[Quad], product: Image | None = None) -> bool:
    if not area(quad) or any(overlaps(quad, other) for other in existing):
        return False
    return product is None or share_on_product(quad, product) < MAX_OVERLAP
