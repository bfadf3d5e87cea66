"""A network's fill of the ground behind a line, made exact wherever a simple fill agrees with it."""

import cv2
import numpy as np

from glyphmill.geometry import Image
from glyphmill.lettering.erasing.fills import first_guesses, ruled_fill, smooth_fill
from glyphmill.lettering.erasing.ink import Ink
from glyphmill.lettering.erasing.networks import run_network
from glyphmill.lettering.masks import Levels, quantile, strongest_channel, widen

# In levels. An exact fill is used up to the first distance from the network's, and not beyond the second.
# Higher hides more of the network's noise on plain ground, and more of the shading that it finds.
AGREES, DIFFERS = 3.0, 6.0


def learned_fill(ink: Ink) -> tuple[Image, Levels]:
    """A fill without fine texture, and by how many levels it is likely to miss the true ground.

    The network sees the ground right up to the ink, and has learned to see through the ringing there.
    """
    strip = ink.strip
    hole = strip.take_masks(widen(ink.tinted | ink.neighbours, 1)) > 40
    guesses = first_guesses(ink.flat, hole)
    colours, (log_spread,) = run_network("fill", *guesses, hole.view(np.uint8) * np.uint8(255))
    fill = cv2.convertScaleAbs(cv2.merge(list(np.maximum(colours, 0))), alpha=255)
    spread = 255 * np.exp(np.minimum(log_spread, 0))
    return strip.put_back(fill, ink.patch.shape, sharp=True), strip.put_back(spread, ink.patch.shape)


def made_exact(ink: Ink, learned: Image, spread: Levels) -> Image:
    """The network sees a large line shrunk, so it blurs an edge that straight lines keep sharp."""
    unknown = ink.mask | widen(ink.neighbours, 1)
    if unknown.all():
        return learned
    smooth = smooth_fill(ink.patch, ~unknown & widen(unknown, 5))
    distance = _distance(smooth, learned, ink)
    fill = _blend(smooth, learned, distance)
    if (ruled := ruled_fill(ink.patch, ~unknown, ink.mask, smooth)) is not None:
        from_ruled = _distance(ruled, learned, ink)
        if quantile(from_ruled[ink.mask], 0.95) < 0.6 * quantile(distance[ink.mask], 0.95):
            fill = _blend(ruled, fill, from_ruled - 2 * cv2.dilate(spread, np.ones((9, 9), np.uint8)))
    return fill


def _distance(exact: Image, learned: Image, ink: Ink) -> Levels:
    """The greatest difference nearby, in what the network can resolve."""
    side, inside = 2 * round(ink.strip.scale) + 1, ink.mask.view(np.uint8)
    difference = cv2.copyTo(cv2.subtract(exact, learned, dtype=cv2.CV_16S), inside)
    sizes = strongest_channel(cv2.convertScaleAbs(cv2.blur(difference, (side, side))))
    reach = (2 * side + 1,) * 2
    return cv2.boxFilter(cv2.dilate(sizes, np.ones(reach, np.uint8)), cv2.CV_32F, reach)


def _blend(exact: Image, learned: Image, distance: Levels) -> Image:
    share = np.clip((distance - AGREES) / (DIFFERS - AGREES), 0, 1)
    return cv2.blendLinear(learned, exact, share, 1 - share)
