"""How far beyond its solid strokes a line has changed the picture."""

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphmill.geometry import Image
from glyphmill.lettering.erasing.fills import smooth_fill
from glyphmill.lettering.masks import Levels, Mask, quantile, roughness, stretch_of

MIN_HALO = 2.0  # pixels, for anti-aliasing
RINGING = 7  # pixels: how far a JPEG block spreads a stroke's error
# Levels at which a halo counts as ended. Less repaints more of the background; more leaves a faint rim.
CALM_TINT, CALM_NOISE, CALM_SLOPE = 0.7, 0.1, 0.8


def halo_width(patch: Image, distance: Levels, surface: Mask, reach: float, height: float) -> float:
    """A generous distance from the strokes, beyond which there is no tint and no ringing."""
    reach = min(reach, max(quantile(distance[surface], 0.95), MIN_HALO))
    beyond = surface & (distance > reach)
    band, rings = _rings(distance, surface, reach)
    if not beyond.any() or not len(band):
        return reach
    error = cv2.subtract(patch, smooth_fill(patch, beyond, rough=True), dtype=cv2.CV_16S)
    noise = roughness(patch)
    # A shadow falls to one side, so what lies below strokes is measured apart from what lies above.
    below = distance.take(band + surface.shape[1], mode="clip") > distance.take(band)
    values = [*error.reshape(-1, 3).take(band, 0).T, noise.take(band)]
    sides = _profiles(values, below, stretch_of(band, surface.shape, height), rings)
    tint, noisiness = np.abs(sides[:3] - sides[:3, :, -1:]).max((0, 1)), sides[3].mean(0)
    usual = noisiness[-1]
    return _end((tint <= CALM_TINT + 0.5 * usual) & (noisiness <= CALM_NOISE + 1.3 * usual), reach)


def shadow_width(patch: Image, distance: Levels, surface: Mask, reach: float) -> float:
    """The least distance that holds any shadow or glow, on ground that `halo_width` mistakes for one."""
    return _end(_both_ways(_fading(patch, distance, surface, reach)) <= CALM_SLOPE, reach)


def tint_beyond(patch: Image, distance: Levels, surface: Mask, halo: float) -> float:
    """In levels, how much of a shadow or glow is still to fade at the distance `halo`."""
    fading = _fading(patch, distance, surface & (distance > halo), halo + 8)
    return float(_both_ways(fading.sum(2))) / 2


def _fading(patch: Image, distance: Levels, surface: Mask, reach: float) -> NDArray[np.float64]:
    """(sideways or upwards, channel, ring): the slopes away from the strokes on opposite sides, added."""
    band, rings = _rings(distance, surface, reach)
    colours, size = np.reshape(cv2.split(patch), (3, -1)), int(reach) + 2
    fading = []
    for step in (1, surface.shape[1]):
        outwards = distance.take(band + step, mode="clip") - distance.take(band - step, mode="clip")
        facing = np.flatnonzero(np.abs(outwards) > 1.4)
        places, cells = band.take(facing), rings.take(facing) + size * (outwards.take(facing) < 0)
        ahead, behind = (colours.take(places + each, 1, mode="clip") for each in (step, -step))
        slopes = np.subtract(ahead, behind, dtype=np.int16).clip(-16, 16)
        totals = np.array([np.bincount(cells, each, 2 * size) for each in slopes])
        means = totals / (2 * np.maximum(np.bincount(cells, minlength=2 * size), 20))
        fading.append(means[:, :size] - means[:, size:])
    return np.array(fading)


def _both_ways(fading: NDArray[np.float64]) -> NDArray[np.float64]:
    """A halo fades both sideways and upwards. A gradient cancels out, and a button is shaded one way only."""
    return np.where(fading[0] * fading[1] > 0, np.abs(fading).min(0), 0).max(0)


def _rings(distance: Levels, surface: Mask, reach: float) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The flat indexes of the pixels near the strokes, and the ring of one pixel that each is in."""
    band = np.flatnonzero(surface & (distance > 0) & (distance <= int(reach) + 2))
    return band, np.ceil(distance.take(band)).astype(np.intp) - 1


def _end(calm: NDArray[np.bool_], reach: float) -> float:
    lasting = np.flatnonzero(calm[:-1] & calm[1:])
    return max(min(1.1 * float(lasting[0]) + 1.5 if len(lasting) else reach, reach), MIN_HALO)


def _profiles(values: list[NDArray], side: NDArray, stretch: NDArray, ring: NDArray) -> NDArray[np.float64]:
    """(value, side, ring): the median along the line of each stretch's mean.

    A halo goes with every character, and the background's own changes do not.
    """
    shape = (2, ring.max() + 1, stretch.max() + 1)
    cells = (side * shape[1] + ring) * shape[2] + stretch
    count = np.bincount(cells, minlength=np.prod(shape)).reshape(shape)
    totals = np.array([np.bincount(cells, each, count.size).reshape(shape) for each in values])
    means = np.sort(np.where(count > 0, totals / count.clip(1), np.inf))
    middle = np.count_nonzero(count, axis=2)[None, ..., None] // 2
    return np.where(count.any(2), np.take_along_axis(means, middle, 3)[..., 0], 0)
