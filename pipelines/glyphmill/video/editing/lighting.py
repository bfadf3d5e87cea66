"""The light on a line in one frame: what its ground looks like there, and how strongly its ink shows."""

from dataclasses import dataclass

import cv2
import numpy as np

from glyphmill.lettering.masks import Levels, in_colour, strongest_channel
from glyphmill.video.editing.alignment import smoothed

BLACK = 10  # levels added to both sides of a ratio, so that a dark ground's noise is not taken for light
# In thicknesses: over what distance the ground's light is averaged, and the ink's contrast.
# Less follows harder shadows and smaller glints, and prints the old strokes on the result.
GROUND_REACH, INK_REACH = 0.045, 0.14
FAINT_INK = 0.08  # of the ink's contrast: where it is fainter than this, the ground shows
STROKE_WEIGHT = 0.01  # of a stroke's pixel in judging the light, where the ground's is 1
LIGHT_DETAIL = 3.0  # levels; finer light that is fainter than this is the codec's ringing
WORKING_THICKNESS = 36  # pixels; a line of twice this or more is shrunk for the fit, which saves time
MAX_CONTRAST = 1.6


@dataclass(frozen=True)
class Light:
    ground: Levels
    shade: Levels
    """The ground's brightness over the strip's, in each colour."""
    contrast: Levels
    """What is left of ink's contrast beyond that: less than 1 in glare, and 0 behind something."""

    def on(self, ink: Levels) -> Levels:
        """`ink` is a difference from the strip's ground."""
        return self.shade * self.contrast * ink


def fit_light(seen: Levels, ground: Levels, ink: Levels, trust: Levels, thickness: float) -> Light:
    """`ground` and `ink` are the strip's, placed and blurred as on this frame. `trust` is from 0 to 1."""
    size, step = trust.shape[::-1], max(int(thickness / WORKING_THICKNESS), 1)
    small = (-(-size[0] // step), -(-size[1] // step))
    seen, less, ink, trust = (
        cv2.resize(e, small, interpolation=cv2.INTER_AREA) for e in (seen, ground, ink, trust)
    )
    shade, contrast = (cv2.resize(each, size) for each in _fit(seen, less, ink, trust, thickness / step))
    return Light(shade * (ground + BLACK) - BLACK, shade, contrast)


def _fit(seen: Levels, ground: Levels, ink: Levels, trust: Levels, thickness: float) -> tuple[Levels, Levels]:
    strength = strongest_channel(np.abs(ink))
    bare = trust / (1 + (cv2.dilate(strength, np.ones((3, 3))) / (FAINT_INK * strength.max() + 1e-3)) ** 4)
    reach = max(GROUND_REACH * thickness, 1.3)
    broad = interpolated(cv2.divide(seen + BLACK, np.maximum(ground + ink + BLACK, BLACK)), bare, 3 * reach)
    contrast = _contrast(
        seen - broad * (ground + BLACK) + BLACK, broad * ink, trust, 2 * INK_REACH * thickness
    )
    # With their contrast known, strokes say something too, where a dense character leaves no ground to see.
    ratio = (seen + BLACK) / np.maximum(ground + contrast * ink + BLACK, BLACK)
    weights = bare + STROKE_WEIGHT * trust
    detail = interpolated(ratio.clip(0, 5) - broad, weights, reach)
    size = smoothed(cv2.cvtColor(detail * ground, cv2.COLOR_RGB2GRAY) ** 2, 2 * reach)
    shade = broad + detail * in_colour(size**2 / (size**2 + LIGHT_DETAIL**4))
    lit = shade * (ground + BLACK) - BLACK
    return shade, _contrast(seen - lit, shade * ink, trust, INK_REACH * thickness)


def interpolated(values: Levels, weights: Levels, reach: float) -> Levels:
    """A weighted mean of the `values` nearby, which reaches further where there is little weight."""
    weighted = cv2.merge([values * in_colour(weights), weights])
    total, size = smoothed(weighted, reach), weights.shape[::-1]
    step = max(round(reach), 1)
    coarse = cv2.resize(weighted, (-(-size[0] // step), -(-size[1] // step)), interpolation=cv2.INTER_AREA)
    wide = 0.05 * smoothed(coarse, 2.5) + 1e-3 * smoothed(coarse, 8) + 1e-5 * np.float32(cv2.mean(coarse))
    total += cv2.resize(wide, size)
    return cv2.cvtColor(total, cv2.COLOR_RGBA2RGB) / in_colour(cv2.extractChannel(total, 3) + 1e-20)


def _contrast(seen: Levels, expected: Levels, trust: Levels, reach: float) -> Levels:
    """Each colour's own where the ink has enough of it, else all colours', else that further along."""
    size, step = trust.shape[::-1], max(int(reach / 2), 1)
    small, weighted = (-(-size[0] // step), -(-size[1] // step)), in_colour(trust) * expected
    shared, own = (
        cv2.resize(weighted * each, small, interpolation=cv2.INTER_AREA) for each in (seen, expected)
    )
    floor = 0.02 * float(smoothed(own, reach / step).max()) + 1
    contrast = np.array((shared.sum() + floor) / (own.sum() + floor), np.float32)
    for sigma, is_joint in ((4 * reach, True), (reach, True), (reach, False)):
        above, below = (smoothed(each, sigma / step) for each in (shared, own))
        if is_joint:
            above, below = above.mean(2, keepdims=True), below.mean(2, keepdims=True)
        ridge = floor * (1 if is_joint else 3)
        contrast = (above + ridge * contrast) / (below + ridge)
    return cv2.resize(np.clip(contrast, 0, MAX_CONTRAST), size)
