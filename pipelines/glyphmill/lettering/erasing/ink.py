"""Which pixels a line of text has touched: strokes, outline, shadow, anti-aliasing and JPEG ringing."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from types import MappingProxyType

import cv2
import numpy as np

from glyphmill.geometry import Box, Image, Quad, bounding_box, grow, quad_size
from glyphmill.lettering.erasing.backdrop import backdrop
from glyphmill.lettering.erasing.halo import RINGING, halo_width
from glyphmill.lettering.erasing.strokes import share_out, without_strays
from glyphmill.lettering.erasing.surface import EDGE_STEP, colour_range, find_surface, with_halo
from glyphmill.lettering.masks import (
    Levels,
    Mask,
    distance_to,
    hull,
    parts_with,
    quad_mask,
    quantile,
    strongest_channel,
    widen,
)

MARGIN = 0.4  # of the line's height: room for a shadow, and for background to judge the fill by
MIN_CONTRAST = 24  # levels; fainter text cannot be told from the picture under it
SOLID = 0.2  # of the line's contrast; less takes in fainter outlines, and more of a busy background
STRONG = 0.65  # of the line's contrast; less joins neighbouring lines by their outlines
CONTACT = 0.3  # of the line's height: a longer border between two lines' ink would show as a cut
MAX_HALO = 0.25  # of the line's height; more follows longer shadows, and invents more background

Others = Mapping[int, Quad]  # the quads of other text, by any numbers
NO_OTHERS: Others = MappingProxyType({})


@dataclass(frozen=True)
class Ink:
    """One line's ink. All arrays, and `quad`, are in the patch."""

    box: Box
    """The patch's place in the picture."""
    patch: Image
    quad: Quad
    strokes: Mask
    """The line's solid ink, with any outline and hard shadow."""
    body: Mask
    """The convex hull of `strokes`."""
    mask: Mask
    """All that must be repainted: `strokes` and their halo."""
    halo: float
    """How far `mask` reaches beyond `strokes` where nothing stops it, in pixels."""
    distance: Levels
    """From `strokes`, in pixels."""
    neighbours: Mask
    """Other lines' solid ink."""
    foreign: Mask
    """Other lines, small things nearby, and their halo: neither to be repainted nor to be painted with."""
    surface: Mask
    """The background that the line stands on, as far as the nearest edges; it includes `mask`."""
    contrast: float
    """How far the strokes stand out, in levels."""
    touches: tuple[int, ...]
    """Which of the other lines have ink that runs into this one's."""

    @cached_property
    def height(self) -> float:
        return min(quad_size(self.quad))

    def painted(self, fill: Image) -> Image:
        """The patch with `fill` in its mask."""
        return cv2.copyTo(fill, self.mask.view(np.uint8), self.patch.copy())


def patch_box(image: Image, quad: Quad) -> Box:
    """All of the picture that erasing the line in `quad` looks at."""
    margin = MARGIN * min(quad_size(quad)) + RINGING + 2
    return bounding_box(grow(quad, margin, margin), image.shape[1], image.shape[0])


def find_ink(
    image: Image, quad: Quad, others: Others = NO_OTHERS, without: Image | None = None
) -> Ink | None:
    """The ink in `quad`, or None if nothing stands out there.

    `without` is the picture with its text removed by other means, to be used in place of a guess.
    """
    height = min(quad_size(quad))
    if height < 4:
        return None
    x1, y1, x2, y2 = box = patch_box(image, quad)
    if min(x2 - x1, y2 - y1) < 8:
        return None
    patch = image[y1:y2, x1:x2].copy()
    quad, near = quad - np.array([x1, y1], np.float32), in_patch(others, box)
    inside, elsewhere = quad_mask(patch.shape, quad), quad_mask(patch.shape, *near.values())
    their_ground = widen(elsewhere, 2)

    if without is None:
        behind = backdrop(patch, quad, height, their_ground)
    else:
        behind = np.ascontiguousarray(without[y1:y2, x1:x2])
    strength = strongest_channel(cv2.absdiff(patch, behind))
    contrast = quantile(strength[inside & ~elsewhere if (inside & ~elsewhere).any() else inside], 0.97)
    if contrast < MIN_CONTRAST:
        return None
    solid = strength > _least_ink(contrast, strength[~inside & ~elsewhere])
    strokes, theirs = share_out(solid, strength > STRONG * contrast, quad, list(near.values()))
    step = colour_range(behind)
    strokes = without_strays(strokes, step > 0.3 * contrast + EDGE_STEP, height)
    if not strokes.any():
        return None

    distance, body = distance_to(strokes), hull(strokes)
    reach = max(MAX_HALO * height, RINGING + 2)
    # An island that is not this line's is its shadow if it is faint and stays close. Else it is left alone.
    rest = solid & ~strokes & ~theirs
    neighbours = theirs & their_ground
    theirs |= parts_with(rest, (distance > reach) | (strength > 0.6 * contrast))
    foreign = with_halo(theirs, their_ground, distance, reach)
    surface = find_surface(behind, step, strokes, body, distance, reach, foreign)
    halo = halo_width(patch, distance, surface, reach, height)
    mask = (distance <= halo) & surface
    contact = neighbours & (distance < 1.5)
    touches = tuple(
        index
        for index, other in (near.items() if contact.any() else ())
        if np.count_nonzero(contact & quad_mask(patch.shape, other)) > CONTACT * height
    )
    return Ink(
        box, patch, quad, strokes, body, mask, halo, distance, neighbours, foreign, surface, contrast, touches
    )


def in_patch(quads: Others, box: Box) -> dict[int, Quad]:
    """Those of `quads` that reach into `box`, measured from its corner."""
    moved = np.reshape(list(quads.values()), (-1, 4, 2)).astype(np.float32) - np.array(box[:2], np.float32)
    reaching = (moved.max(1) > 0).all(1) & (moved.min(1) < (box[2] - box[0], box[3] - box[1])).all(1)
    return {index: quad for index, quad, reaches in zip(quads, moved, reaching, strict=True) if reaches}


def _least_ink(contrast: float, around: Image) -> float:
    """The strength above which a pixel is ink: clear of the texture `around`, and low enough for outlines."""
    texture = max(4 * quantile(around, 0.75), 1.5 * quantile(around, 0.88))
    return min(max(SOLID * contrast, texture, MIN_CONTRAST / 2), contrast / 2)
