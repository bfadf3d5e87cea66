"""The background that a line stands on, as far as the nearest edges and other things."""

import cv2
import numpy as np

from glyphmill.geometry import Image
from glyphmill.lettering.erasing.halo import RINGING
from glyphmill.lettering.masks import (
    Levels,
    Mask,
    distance_to,
    median_colour,
    parts_with,
    pixels_in,
    quantile,
    strongest_channel,
    widen,
)

EDGE_STEP = 14  # levels across 3 px; less protects fainter panel edges, and takes more shadows for edges
OTHER_COLOUR = 35  # levels; less cuts steep gradients short


def colour_range(behind: Image) -> Image:
    """How far the backdrop's colour changes around each pixel."""
    softened = cv2.blur(behind, (3, 3))
    return strongest_channel(cv2.morphologyEx(softened, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)))


def with_halo(theirs: Mask, their_quads: Mask, distance: Levels, reach: float) -> Mask:
    """Others' ink and the pixels around it, as far as halfway to this line's strokes."""
    if not theirs.any():
        return theirs
    to_theirs = distance_to(theirs)
    return ((to_theirs <= 3) | (their_quads & (to_theirs <= reach))) & (to_theirs < distance)


def find_surface(
    behind: Image, step: Image, strokes: Mask, hull: Mask, distance: Levels, reach: float, foreign: Mask
) -> Mask:
    """`step` is the `colour_range` of `behind`, and `hull` that of the strokes."""
    on_ink = distance < 1.5
    edges = step > max(EDGE_STEP, 3 * quantile(step[~on_ink & ~foreign], 0.5))
    body = ~widen(~hull, 2)
    ground = strokes | (body & (distance > 2.5) & (distance < 6) & ~foreign)
    # Soft or broken edges leak, so a colour far from all that is behind the line is an edge too.
    usual = median_colour(pixels_in(behind, ground, every=5))
    apart = strongest_channel(cv2.absdiff(behind, (*usual.tolist(), 0.0)))
    edges |= apart > OTHER_COLOUR + 2 * quantile(apart[ground], 0.95)
    # The edge of a shadow stays near the strokes; that of a panel or a product goes on.
    edges = parts_with(edges & ~foreign, distance > reach, 0.1)
    surface = parts_with(~edges & ~foreign, ground, connectivity=4) | on_ink
    if edges.any():
        between = ~widen(~widen(surface, 3), 3)
        surface |= parts_with(edges & between, body & (distance < 3))  # these run behind the text
        # An edge that is cut off close to the strokes is their ringing, and would stay as a speck.
        surface = ~parts_with(~surface, foreign | (distance > RINGING), connectivity=4)
    return surface & ~foreign
