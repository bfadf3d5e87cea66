"""A first guess at what lies behind a line, which keeps the background's edges where they are.

Ink is whatever cannot be reached from around the line without crossing a change of colour. Morphological
reconstruction levels all such islands, light or dark and of any number of colours, and leaves alone
whatever runs on beyond the line: panels, rules, gradients, the product.
"""

import cv2
import numpy as np

from glyphmill.geometry import Image, Quad, grow
from glyphmill.lettering.masks import Mask, strongest_channel

CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
SAME_COLOUR = 14  # levels; more lets a stroke that pokes out of the quad pass for background
DIRECT_HEIGHT = 32  # a taller line is solved at half the size first, which keeps the time linear in its area
MAX_ROUNDS = 24  # of 6 px each; only a maze of fine detail needs more


def backdrop(patch: Image, quad: Quad, height: float, other_text: Mask) -> Image:
    seeds = _seeds(patch, quad, height)
    if (seeds & ~other_text).any():
        seeds &= ~other_text
    dark = ~_reconstruct(cv2.copyTo(patch, seeds.view(np.uint8)), patch, height)
    return ~_reconstruct(cv2.copyTo(dark, seeds.view(np.uint8)), dark, height)


def _seeds(patch: Image, quad: Quad, height: float) -> Mask:
    """Sure background: the patch's border, and the quad's outline but for where strokes cross it."""
    seeds = np.ones(patch.shape[:2], bool)
    seeds[1:-1, 1:-1] = False
    # Where the patch ends early, at the picture's edge, strokes may run into its border.
    corners = np.clip(grow(quad, 1, 1), 0, np.array(patch.shape[1::-1]) - 1)
    sides = zip(corners, np.roll(corners, -1, axis=0), strict=True)
    outline = np.concatenate([np.linspace(a, b, int(np.abs(b - a).max()) + 1) for a, b in sides])
    x, y = outline.astype(int).T
    colours = patch[y, x]
    stride = max(int(height / 8), 1)
    nearby = np.arange(0, len(colours), stride)[:, None] + stride * np.arange(-8, 9)
    usual = np.sort(colours.take(nearby, 0, mode="wrap"), axis=1)[:, 8].repeat(stride, 0)[: len(colours)]
    seeds[y, x] = strongest_channel(cv2.absdiff(colours[None], usual[None]))[0] <= SAME_COLOUR
    return seeds


def _reconstruct(marker: Image, ceiling: Image, height: float) -> Image:
    """`marker`, spread as far as it goes without ever rising above `ceiling`."""
    if height > DIRECT_HEIGHT and min(marker.shape[:2]) > 8:
        block = np.ones((2, 2), np.uint8)
        low = np.ascontiguousarray(cv2.erode(ceiling, block, anchor=(0, 0))[::2, ::2])
        high = np.ascontiguousarray(cv2.dilate(marker, block, anchor=(0, 0))[::2, ::2])
        coarse = _reconstruct(cv2.min(high, low), low, height / 2)
        coarse = cv2.resize(coarse, None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)
        marker = cv2.max(marker, coarse[: marker.shape[0], : marker.shape[1]])
    for _ in range(MAX_ROUNDS):
        before = marker
        for _ in range(6):
            marker = cv2.min(cv2.dilate(marker, CROSS), ceiling)
        if cv2.norm(marker, before, cv2.NORM_INF) <= SAME_COLOUR:
            break
    return marker
