"""Which of the solid ink in a patch is one line's, and which its neighbours' or an ornament's."""

from functools import reduce

import cv2
import numpy as np

from glyphmill.geometry import Quad, quad_size
from glyphmill.lettering.erasing.halo import RINGING
from glyphmill.lettering.masks import Levels, Mask, distance_to, parts_with


def share_out(solid: Mask, strong: Mask, quad: Quad, others: list[Quad]) -> tuple[Mask, Mask]:
    """The ink that is this line's, and that which is other lines'."""
    own_depth = _depth(solid.shape, quad)
    inside = own_depth >= 0
    if not others:
        return parts_with(solid, inside, 0.5), np.zeros_like(solid)
    # Small print often lies within the quad of a headline, so its own quad counts for more.
    height = min(quad_size(quad))
    sizes = [min(quad_size(other)) / height for other in others]
    bonuses = [1.0 if size < 0.5 else -1.0 if size > 2 else 0.0 for size in sizes]
    depths = [_depth(solid.shape, other) for other in others]
    elsewhere = reduce(cv2.max, depths) >= 0
    claims = [
        each + np.float32(bonus) * (each >= 0) if bonus else each
        for each, bonus in zip(depths, bonuses, strict=True)
    ]
    nearer = (own_depth >= reduce(cv2.max, claims)) & (inside | ~elsewhere)
    solid = parts_with(solid, inside | elsewhere, 0.5)
    strong = strong & solid
    # Quads overlap, so whole strokes are dealt out first, and the outlines that join them follow the strokes.
    wholly = parts_with(strong, nearer, 0.75)
    ours = wholly | (parts_with(strong & ~wholly, nearer & inside, 0.25) & nearer)
    if (strong & ~ours).any():
        to_ours, to_theirs = distance_to(ours), distance_to(strong & ~ours)
        close = cv2.min(to_ours, to_theirs) < RINGING
        nearer = (close & (to_ours <= to_theirs)) | (~close & nearer)
    return parts_with(solid & nearer, inside, 0.5), solid & ~nearer


def without_strays(strokes: Mask, edges: Mask, height: float) -> Mask:
    """Without underlines, dividers, and the slivers that compression leaves along a panel's edge."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats(strokes.view(np.uint8))
    sides, areas = stats[:, 2:4], stats[:, 4]
    is_rule = (sides.max(1) > 2 * height) & (sides.min(1) < 0.2 * height)
    is_sliver = (areas < 0.03 * height**2) & (
        np.bincount(labels[strokes & edges], minlength=count) > 0.6 * areas
    )
    is_stray = is_rule | is_sliver
    return strokes & ~is_stray.take(labels) if is_stray[1:].any() else strokes


def _depth(shape: tuple[int, ...], quad: Quad) -> Levels:
    """For each pixel: 1 on the line's axis, 0 on the quad's outline, and less outside."""
    rows, columns = (np.arange(side, dtype=np.float32) + np.float32(0.5) for side in shape[:2])
    edges = quad[[1, 2, 3, 0]] - quad
    x, y = edges.T / np.maximum(np.hypot(*edges.T) * np.float32(min(quad_size(quad)) / 2), np.float32(1e-3))
    down, across = (rows - quad[:, 1:]) * x[:, None], (columns - quad[:, :1]) * y[:, None]
    return reduce(cv2.min, map(np.subtract.outer, down, across))
