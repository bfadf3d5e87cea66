"""How one look at a line differs from another in place and in sharpness, whatever the light."""

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphmill.lettering.masks import Levels

Shifts = NDArray[np.float32]  # (rows, columns, 2)
Kernel = NDArray[np.float32]

BEND = 0.5  # thicknesses over which a shift is shared. Less follows finer creases, and more noise
MAX_SHIFT = 0.12  # thicknesses
STIFFNESS = 0.04  # of the usual edge strength: what holds a place with no edges still
KERNEL_RIDGE = 0.002  # of the signal's power. More keeps a kernel nearer to none; less lets it fit noise
FOUND = 0.5  # the correlation from which a line is taken to be elsewhere than the tracker said
MAX_RADIUS = 12


def band_pass(picture: Levels, thickness: float) -> Levels:
    """Brightness relative to that nearby."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    around = smoothed(grey, 0.2 * thickness)
    return (grey - around) / (np.abs(around) + 16)


def smoothed(values: Levels, sigma: float) -> Levels:
    """About a Gaussian, in a time that does not grow with `sigma`."""
    side = (2 * round(1.2 * sigma) + 1,) * 2
    return cv2.blur(cv2.blur(values, side), side)


def local_shifts(moving: Levels, fixed: Levels, weights: Levels, thickness: float) -> Shifts:
    """Where to sample `moving` so that it meets `fixed`: Lucas-Kanade, for surfaces that are not flat."""
    step = max(int(thickness / 24), 1)
    size, small = fixed.shape[::-1], (max(fixed.shape[1] // step, 2), max(fixed.shape[0] // step, 2))
    moving, fixed, weights = (
        cv2.resize(each, small, interpolation=cv2.INTER_AREA) for each in (moving, fixed, weights)
    )
    moving, fixed = (cv2.GaussianBlur(each, (0, 0), 0.8) for each in (moving, fixed))
    dx, dy = (cv2.Sobel(fixed, -1, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    scale, shifts = thickness / step, np.zeros((*fixed.shape, 2), np.float32)
    spread = float((weights * fixed**2).sum() / (weights.sum() + 1e-6)) + 1e-9
    for _ in range(2):
        moved = shifted(moving, shifts)
        gain = (smoothed(moved**2, scale / 4) + spread / 10) / (smoothed(fixed**2, scale / 4) + spread / 10)
        error = fixed - moved / np.sqrt(gain)
        trust = weights / (1 + cv2.blur(error**2, (5, 5)) / (0.3 * spread)) ** 2
        xx, xy, yy, x, y = (
            smoothed(trust * a * b, BEND * scale)
            for a, b in ((dx, dx), (dx, dy), (dy, dy), (dx, error), (dy, error))
        )
        ridge = STIFFNESS * float((xx + yy).max()) + 1e-12
        xx, yy = xx + ridge, yy + ridge
        shifts += cv2.merge([yy * x - xy * y, xx * y - xy * x]) / (xx * yy - xy**2 + 1e-30)[..., None]
    return cv2.resize(shifts.clip(-MAX_SHIFT * scale, MAX_SHIFT * scale), size) * step


def shifted(layer: Levels, shifts: Shifts) -> Levels:
    if not shifts.any():
        return layer
    places = shifts.copy()
    places[..., 0] += np.arange(layer.shape[1], dtype=np.float32)
    places[..., 1] += np.arange(layer.shape[0], dtype=np.float32)[:, None]
    return cv2.remap(layer, places, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def find_slip(sharp: Levels, seen: Levels, reach: int) -> NDArray[np.float32] | None:
    """How far `sharp` must move to meet `seen`, if it plainly must. `seen` is `reach` larger all round."""
    weights = (cv2.blur(np.abs(sharp), (5, 5)) > 0.1 * np.abs(sharp).max()).astype(np.float32)
    shared, theirs = (cv2.matchTemplate(a, b, cv2.TM_CCORR) for a, b in ((seen, sharp), (seen**2, weights)))
    likeness = shared / (cv2.norm(sharp) * np.sqrt(np.maximum(theirs, 0.05 * theirs.max())) + 1e-6)
    _, best, _, place = cv2.minMaxLoc(likeness)
    return (
        np.subtract(place, reach, dtype=np.float32)
        if best > max(FOUND, likeness[reach, reach] + 0.2)
        else None
    )


def fit_kernel(sharp: Levels, seen: Levels, weights: Levels, thickness: float) -> Kernel:
    """The filter, of sum 1, that best turns `sharp` into `seen`: motion, defocus or sharpening."""
    sharp, seen = sharp * weights, seen * weights
    # Glare that takes the contrast from one end must not pass for blur.
    own, theirs = (smoothed(each**2, thickness / 3) for each in (sharp, seen))
    sharp = sharp * np.sqrt((theirs / (theirs.mean() + 1e-12) + 0.2) / (own / (own.mean() + 1e-12) + 0.2))
    kept = min(_detail(seen, axis) / _detail(sharp, axis) for axis in (0, 1))
    radius = 2 if kept > 0.8 else int(np.clip(thickness * (0.9 - kept) / 2.2, 3, MAX_RADIUS))
    size = [cv2.getOptimalDFTSize(side + 2 * radius) for side in sharp.shape]
    first, second = (
        cv2.dft(np.pad(each, [(0, n - m) for n, m in zip(size, each.shape, strict=True)]))
        for each in (sharp, seen)
    )
    own, shared = (
        cv2.idft(cv2.mulSpectrums(first, each, 0, conjB=True), flags=cv2.DFT_REAL_OUTPUT)
        for each in (first, second)
    )
    y, x = (np.indices((2 * radius + 1,) * 2) - radius).reshape(2, -1)
    ridge = KERNEL_RIDGE * (own[0, 0] + 1e-6) * (1 + np.hypot(x, y) / 2)
    normal = own[(y[:, None] - y) % size[0], (x[:, None] - x) % size[1]] + np.diag(ridge)
    taps = np.linalg.solve(normal, shared[y, x] + ridge * ((x == 0) & (y == 0)) * min(kept, 1) ** 2)
    if taps.sum() < 0.2:  # hardly any of the line shows
        taps = (x == 0) & (y == 0)
    return (taps / taps.sum()).reshape(2 * radius + 1, -1).astype(np.float32)


def _detail(band: Levels, axis: int) -> float:
    return (cv2.norm(np.diff(cv2.blur(band, (2, 2)), axis=axis)) + 1e-6) / (cv2.norm(band) + 1e-6)
