"""How far a new text may reach on the old one's sign, and to which end it keeps."""

from collections.abc import Sequence

import cv2
import numpy as np

from glyphmill.geometry import Image, Quad
from glyphmill.lettering.line_frame import LineFrame, Rect, widened
from glyphmill.lettering.masks import quad_mask, quantile, strongest_channel
from glyphmill.text import length_of

# In thicknesses of the line: how far it may grow across, and what it keeps clear along and across.
MAX_RISE, END_MARGIN, SIDE_MARGIN = 0.3, 0.4, 0.12
EDGE = 11  # levels over a tenth of the thickness, beyond the ground's own; more runs over faint borders
MAX_GROWTH = 2  # lengths of the old line, at each end
FLUSH = 0.25  # thicknesses within which two rows start or end together


def room_needed(old: str | None, new: str) -> float:
    """The lengths of the old line that are worth looking at beyond each of its ends."""
    return float(np.clip(length_of(new) / length_of(old) - 0.9, 0, MAX_GROWTH)) if old else 0


def find_room(ground: Image, frame: LineFrame, extent: Rect, others: Sequence[Quad]) -> Rect:
    """`extent`, grown as far as `ground` has no edge, other text or end. Gaps to other text are shared."""
    thickness = float(np.ptp(extent[:, frame.across]))
    side = 2 * max(round(thickness / 20), 1) + 1
    smooth = cv2.blur(ground, (side, side))
    steps = strongest_channel(cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, np.ones((side, side), np.uint8)))
    edges = steps > EDGE + quantile(frame.straighten(steps, extent).ravel(), 0.9)
    edges[[0, -1]] = edges[:, [0, -1]] = True
    obstacles = cv2.merge([edges.view(np.uint8), quad_mask(ground.shape, *others).view(np.uint8)])
    room = extent.copy()
    for axis, reach, margin in (
        (frame.along, max(ground.shape), END_MARGIN),
        (frame.across, 2 * (MAX_RISE + SIDE_MARGIN) * thickness, SIDE_MARGIN),
    ):
        for end, sign in enumerate((-1, 1)):
            beyond = extent.copy()
            beyond[:, axis] = sorted((extent[end, axis], extent[end, axis] + sign * reach))
            blocked = np.asarray(frame.straighten(obstacles, beyond).any(axis))[::sign]
            to_edge, to_text = np.vstack([blocked, (True, True)]).argmax(0)
            room[end, axis] += sign * max(min(to_edge, to_text / 2) - margin * thickness, 0)
    return room


def inside(quad: Quad, frame: LineFrame, extent: Rect) -> Rect:
    """The rectangle within `quad`, but no less than `extent`."""
    corners = np.sort(frame.locate(quad), axis=0).astype(float)
    low, high = widened(corners[1:3], -0.08 * np.ptp(extent[:, frame.across]))
    return np.array([np.minimum(low, extent[0]), np.maximum(high, extent[1])])


def find_anchor(frame: LineFrame, quad: Quad, others: Sequence[Quad]) -> float:
    """0 if the rows beside it start where it does, 1 if they end there, and else 0.5."""
    own = frame.locate(quad)
    thickness, votes = np.ptp(own[:, frame.across]), np.zeros(2)
    for other in map(frame.locate, others):
        if abs((other - own)[:, frame.across].mean()) < 3 * thickness:
            apart = np.sort(other[:, frame.along])[[0, -1]] - np.sort(own[:, frame.along])[[0, -1]]
            votes += (np.abs(apart) < FLUSH * thickness) & (abs(apart.mean()) > FLUSH * thickness)
    return 0.5 + float(np.sign(votes[1] - votes[0])) / 2
