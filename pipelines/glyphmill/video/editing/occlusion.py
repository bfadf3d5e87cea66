"""Which pixels show something in front of the sign. That hides its strokes, as shadow and glare do not."""

import cv2
import numpy as np

from glyphmill.lettering.masks import (
    Levels,
    Mask,
    distance_to,
    in_colour,
    parts_with,
    quantile,
    strongest_channel,
    widen,
)
from glyphmill.video.editing.alignment import smoothed
from glyphmill.video.editing.lighting import BLACK, Light, fit_light, interpolated

PROBE_REACH = 0.06  # thicknesses over which a stroke is sought; less finds thinner things, and more noise
GONE, FAINT, SHOWN = 0.3, 0.6, 0.85  # correlations of a frame's edges with the strip's
RIM = 0.06  # thicknesses to each side of a thing's edge in which the sign may show through
OFF_COLOUR = 1.45  # between the gains of two colours; coloured light does less, and so do some passers-by
MIN_DIFFERENCE = 12  # levels by which a thing must stand out from the sign


def find_cover(
    seen: Levels, ground: Levels, ink: Levels, light: Light, trust: Levels, near: Mask, thickness: float
) -> Mask:
    """`light` is fitted as if nothing were in front. `trust` is 0 where the strip says nothing.

    Only things that reach into `near` are sought.
    """
    is_sign = trust > 0.3
    gone, faint, shown = _probe(seen, ground + ink, thickness)
    tinted = _hiding(_is_off_colour(light, seen, is_sign), gone, faint)
    seeds = _opened((gone | tinted) & near & ~shown, thickness / 30)
    if not seeds.any():
        return seeds
    whole = ground + ink
    clear = is_sign & ~widen(seeds, round(0.15 * thickness) + 1)
    if not clear.any():
        return np.ones_like(seeds)
    shade = np.median(light.shade[clear][:: np.count_nonzero(clear) // 500 + 1], 0)
    odd = _apart(seen, shade * (whole + BLACK) - BLACK) > MIN_DIFFERENCE
    suspect = parts_with(_closed(odd, thickness / 12) & ~widen(shown, round(0.1 * thickness)) | seeds, seeds)
    suspect = widen(suspect, round(0.12 * thickness) + 1)
    light = fit_light(seen, ground, ink, trust * ~suspect + 1e-9, thickness)
    apart = _apart(seen, light.ground + light.on(ink))
    limit = max(
        MIN_DIFFERENCE, 2 * quantile(apart[is_sign & ~suspect], 0.95), 0.25 * quantile(apart[seeds], 0.5)
    )
    things = _opened(_closed((apart > limit) & suspect, thickness / 12), thickness / 40)
    return _hiding(parts_with(things, seeds), gone, faint)


def cover_matte(seen: Levels, sign: Levels, covered: Mask, thickness: float) -> tuple[Levels, Levels]:
    """How much of the `sign` shows in each pixel, and the colours of what is in front.

    The edge of a passing thing is soft, so each pixel there is taken for a mixture of the two.
    """
    rim = max(round(RIM * thickness), 2)
    depth = distance_to(~covered)
    front = interpolated(seen, np.minimum(depth / (rim + 1), 1) ** 4 + np.float32(1e-12), rim)
    apart, found = sign - front, seen - front
    shared, own = (cv2.transform(each, np.ones((1, 3))) for each in (apart * found, apart**2))
    # Where the two are alike, the next pixels decide.
    shared, own = (each + cv2.blur(each, (3, 5)) / 4 for each in (shared, own))
    prior = cv2.blur((~covered).astype(np.float32), (3, 3))
    visible = np.clip((shared + MIN_DIFFERENCE**2 * prior) / (own + MIN_DIFFERENCE**2), 0, 1)
    visible = np.clip((visible - 0.08) / 0.8, 0, 1)
    visible[depth > rim], visible[~widen(covered, rim)] = 0, 1
    return visible, front


def _probe(seen: Levels, sign: Levels, thickness: float) -> tuple[Mask, Mask, Mask]:
    """Where the sign's edges should be and are not, where they can be made out, and where they plainly are.

    They are judged by local correlation, which no light changes.
    """
    reach = max(PROBE_REACH * thickness, 1.3)
    found, expected = (cv2.blur(each, (2, 2)) - smoothed(each, reach) for each in (seen, sign))
    shared, own, theirs = (
        smoothed(cv2.transform(each, np.ones((1, 3))), reach)
        for each in (found * expected, expected**2, found**2)
    )
    is_edge = own > 0.12 * quantile(own[own > 30], 0.9) + 30
    likeness = shared / np.sqrt(np.abs(own * theirs) + 1)
    return is_edge & (likeness < GONE), is_edge & (likeness > FAINT), is_edge & (likeness > SHOWN)


def _hiding(places: Mask, gone: Mask, faint: Mask) -> Mask:
    """The connected parts that do not let the strokes through, as a deep or coloured shadow does."""
    count, parts = cv2.connectedComponents(places.view(np.uint8))
    hidden, seen = (np.bincount(parts[each], minlength=count) for each in (gone, faint))
    return places & (seen <= 2 * hidden + 4).take(parts)


def _is_off_colour(light: Light, seen: Levels, is_sign: Mask) -> Mask:
    if not is_sign.any():
        return is_sign
    change = light.shade / (
        np.median(light.shade[is_sign][:: np.count_nonzero(is_sign) // 500 + 1], 0) + 1e-3
    )
    most, least = strongest_channel(change), -strongest_channel(-change)
    # Glare raises every colour, and the weakest most. A colour that is nearly absent has no steady gain.
    size = strongest_channel(
        np.abs(light.ground - light.ground / (change * in_colour(2 / (most + least + 1e-3)) + 1e-3))
    )
    return is_sign & (most > OFF_COLOUR * least) & (least < 0.9) & (size > 2 * MIN_DIFFERENCE)


def _apart(seen: Levels, expected: Levels) -> Levels:
    """In levels, beyond what half a pixel's slip would explain."""
    near = np.ones((3, 3), np.uint8)
    high, low = ((expected + each(expected, near)) / 2 for each in (cv2.dilate, cv2.erode))
    return strongest_channel(np.maximum(seen - high, low - seen))


def _opened(mask: Mask, radius: float) -> Mask:
    return cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, _disc(radius)).view(bool)


def _closed(mask: Mask, radius: float) -> Mask:
    return cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_CLOSE, _disc(radius)).view(bool)


def _disc(radius: float) -> np.ndarray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * max(round(radius), 1) + 1,) * 2)
