"""Setting a block of lines in a rectangle."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from glyphmill.geometry import Quad
from glyphmill.records.trajectories import Role
from models.roles.materials import Materials, line_mask
from models.roles.sheet import Rect, Sheet, Style, rectangle, turned

MIN_HEIGHT = 4  # pixels; a lower line is a smudge


def set_block(
    sheet: Sheet,
    materials: Materials,
    rect: Rect,
    heights: list[float],
    style_at: Callable[[Quad], Style | None],
    role: Role,
    han_share: float,
    degrees: float = 0,
    pivot: ArrayLike | None = None,
) -> None:
    """Lines of these heights, as many as fit. `style_at` may draw under a line, or refuse its place."""
    rng, (left, top, width, height) = sheet.rng, rect
    centre = (left + width / 2, top + height / 2) if pivot is None else pivot
    face, align, leading = (
        rng.choice(materials.faces),
        rng.choice([0, 0.5, 0.5, 0.5, 0, 1]),
        rng.uniform(1.2, 1.9),
    )
    while len(heights) > 1 and sum(heights[:-1]) * leading + heights[-1] > height:
        heights = heights[:-1]
    y = top + (height - sum(heights[:-1]) * leading - heights[-1]) / 2
    for tall in heights:
        face = rng.choice(materials.faces) if rng.random() < 0.3 else face
        length = width * (rng.uniform(0.8, 1) if tall == max(heights) else rng.uniform(0.45, 1))
        aspect = min(length / tall, rng.uniform(8, 30))
        mask = line_mask(rng, face, rng.random() < han_share, aspect, vertical=degrees == 90)
        length = min(tall * mask.shape[1] / mask.shape[0] * rng.uniform(0.85, 1.15), width)
        quad = turned(rectangle((left + align * (width - length), y, length, tall)), degrees, centre)
        if min(tall, length) >= MIN_HEIGHT and (style := style_at(quad)):
            sheet.write(mask, quad, style, role)
        y += tall * leading


def falling_heights(sheet: Sheet, tallest: float, count: int) -> list[float]:
    """A heading and smaller lines, of which one may stand above it; or a list of equal lines."""
    rng = sheet.rng
    if rng.random() < 0.2:
        return [tallest * rng.uniform(0.6, 1)] * count
    heights = [tallest, *sorted((tallest * rng.uniform(0.25, 0.9) for _ in range(count - 1)), reverse=True)]
    return np.roll(heights, int(rng.random() < 0.3)).tolist()
