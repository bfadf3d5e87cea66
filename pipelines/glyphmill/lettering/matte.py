"""How much of each pixel the characters' own strokes cover, leaving out any outline, glow or shadow."""

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphmill.geometry import Image
from glyphmill.lettering.erasing import Erasure
from glyphmill.lettering.masks import Levels, Mask, median_colour, pixels_in, quantile, widen

Coverage = NDArray[np.float32]  # from 0 to 1

# Brightness, and two colour differences at half weight: JPEG smears those, so they place edges badly.
TO_OPPONENT = np.array([[0.299, 0.587, 0.114], [0.25, -0.21, -0.04], [-0.085, -0.165, 0.25]], np.float32)
PEAK_WINDOW = 0.3  # of the line's height; less takes hairlines for pale ink, more misses a gradient
# The share of the ink that must be of another colour before an outline or shadow is looked for.
SECOND_COLOUR_SHARE = 0.1
FAINTEST = 0.5  # of the contrast; less takes marks in the background for strokes
SPECK = 0.025  # of the line's height: a lone mark smaller than this is noise, and not a dot
OTHER_COLOUR = 0.2  # of the contrast; half of it where the line has a rim
RIM = 1.15  # solid ink over face; less takes anti-aliasing for an outline


def candidate_mattes(erasure: Erasure) -> list[Coverage]:
    """All the ink; each of two colours alone; the network's face within an outline. Shapes decide."""
    ink = erasure.ink
    excess = opponent(cv2.subtract(ink.patch, erasure.filled, dtype=cv2.CV_32F))
    near = widen(ink.strokes, 1) & ink.mask
    mattes = [_coverage(excess, near, ink.height)]
    samples = pixels_in(excess, ink.strokes, every=int(ink.strokes.sum()) // 3000 + 1)[None]
    first = _extreme(samples, samples)
    remainder = _beyond(samples, first)
    has_rim = np.count_nonzero(ink.strokes) > RIM * np.count_nonzero(ink.face > 127)
    apart = OTHER_COLOUR / 2 if has_rim else OTHER_COLOUR
    if np.mean(length(remainder) > apart * np.linalg.norm(first)) > SECOND_COLOUR_SHARE:
        second = _extreme(samples, remainder)
        mattes += [_coverage(_beyond(excess, layer), near, ink.height) for layer in (second, first)]
    if ink.style.effect == "outline":
        mattes.append(as_coverage(ink.face))
    return mattes


def matte_over(erasure: Erasure, under: Levels, rough: Coverage) -> Coverage:
    """The `rough` strokes again, once it is known what lies under their edges."""
    return _coverage(opponent(erasure.ink.patch - under), widen(rough > 0.3, 1), erasure.ink.height)


def as_coverage(grey: Image) -> Coverage:
    return np.divide(grey, 255, dtype=np.float32)


def opponent(colours: Levels) -> Levels:
    return cv2.transform(colours, TO_OPPONENT)


def length(colours: Levels) -> Levels:
    return cv2.sqrt(_dot(colours, colours))


def _dot(first: Levels, second: Levels) -> Levels:
    return cv2.transform(first * second, np.ones((1, 3), np.float32))


def _extreme(samples: Levels, measured: Levels) -> Levels:
    """The usual colour of the samples for which `measured` is longest."""
    lengths = length(measured)
    return median_colour(pixels_in(samples, lengths >= quantile(lengths[0], 0.92)))


def _beyond(excess: Levels, layer: Levels) -> Levels:
    """What no blend of the background with the colour `layer` accounts for."""
    share = np.clip(cv2.transform(excess, layer[None] / max(float(layer @ layer), 1.0)), 0, 1)
    return excess - cv2.merge([share * level for level in layer])


def _coverage(excess: Levels, near: Mask, height: float) -> Coverage:
    """Each pixel's part of the full colour of the strokes around it."""
    strength = length(excess) * near
    side = 2 * round(PEAK_WINDOW * height / 2) + 1
    peak = cv2.dilate(strength, np.ones((side, side), np.uint8))
    core = strength > np.maximum(0.8 * peak, FAINTEST * quantile(strength[near], 0.95))
    # The sum over the cores nearby and their number, whose ratio is the full colour.
    total = cv2.boxFilter(cv2.copyTo(excess, core.view(np.uint8)), -1, (2 * side + 1,) * 2, normalize=False)
    count = cv2.boxFilter(core.view(np.uint8), cv2.CV_32F, (2 * side + 1,) * 2, normalize=False)
    coverage = np.clip(_dot(excess, total) * count / np.maximum(_dot(total, total), 1), 0, 1)
    inked = near & (coverage > 0.3)
    blots = cv2.connectedComponents(inked.view(np.uint8))[1][inked]
    inked[inked.copy()] = (np.bincount(blots) >= (SPECK * height) ** 2).take(blots)
    return coverage * (widen(inked, 1) & near)
