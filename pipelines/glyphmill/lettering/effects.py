"""Outlines, glows and shadows: copies of the strokes, spread, moved and blurred, that lie under them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from glyphmill.lettering.masks import Levels, Mask, in_colour, local_mean, pixels_in
from glyphmill.lettering.matte import Coverage

MAX_EFFECTS = 2  # an outline and a shadow
# What is tried, as spread and softness in fiftieths of the character size, or in pixels for smaller text.
CENTRED = (*product((1, 1.5, 2, 2.5, 3, 4, 5), (0, 1)), (6.5, 0), (8, 0), (2, 2.5), (4, 2.5))
SHIFTED = ((0, 0), (0, 1), (0, 2.5), (2, 0.7), (2, 2))
MAX_SHIFT = 7
MAX_BOOST = 1.3
# An effect must remove this much error, in levels and as a share; less would copy JPEG ringing as a glow.
MIN_LEVELS = 2.5
MIN_SHARE = 0.25


@dataclass(frozen=True)
class Effect:
    spread: float
    softness: float
    shift: tuple[int, int]
    opacity: float
    tint: Levels
    """Its colour times its opacity."""

    @property
    def reach(self) -> float:
        """How far from the strokes it shows, in pixels."""
        return self.spread + 2.5 * self.softness + float(np.hypot(*self.shift))

    def coverage(self, strokes: Coverage) -> Coverage:
        return _shape(strokes, self.spread, self.softness, self.shift)

    def lay(self, under: Levels, strokes: Coverage) -> Levels:
        change = cv2.transform(under, np.column_stack([-self.opacity * np.eye(3), self.tint]))
        return under + in_colour(self.coverage(strokes)) * change


def fit_effects(
    picture: Levels, background: Levels, strokes: Coverage, around: Mask, size: float
) -> tuple[Effect, ...]:
    """The effects that best turn `background` into `picture` on the pixels `around` the strokes."""
    effects: list[Effect] = []
    error = _detail(picture - background, around, size)
    while len(effects) < MAX_EFFECTS and error > MIN_LEVELS**2:
        visible = around.copy()
        for solid in (each for each in effects if not each.softness):
            visible &= solid.coverage(strokes) < 0.1
        if not visible.any():
            break
        under = apply_effects(effects, background, strokes)
        effect = _best_effect(picture, under, strokes, visible, max(size / 50, 1))
        left = _detail(picture - apply_effects([*effects, effect], background, strokes), around, size)
        if error - left < max(MIN_LEVELS**2, MIN_SHARE * error):
            break
        effects.append(effect)
        error = left
    return tuple(effects)


def _detail(errors: Levels, around: Mask, size: float) -> float:
    """The mean square error, less its broad part: that is the background's, which was only guessed."""
    broad, _ = local_mean(errors, around, 2 * round(0.12 * size) + 1)
    return float(np.square(pixels_in(errors - broad, around)).mean()) if around.any() else 0.0


def _best_effect(picture: Levels, background: Levels, strokes: Coverage, around: Mask, unit: float) -> Effect:
    errors, under = pixels_in(picture - background, around), pixels_in(background, around)
    # The shape is found in the one direction of colour that holds most of the error.
    direction = np.linalg.eigh(errors.T @ errors)[1][:, -1]
    weights, signal = around.astype(np.float32), np.zeros_like(strokes)
    signal[around] = errors @ direction
    usual = under.mean(0)
    # No paint is darker than black or lighter than white.
    ends = np.array([-usual * direction, (255 - usual) * direction])
    weakest, strongest = ends.min(0).sum(), ends.max(0).sum()
    distance = _distance(strokes)
    trials = []
    for shapes, limit in ((CENTRED, 0), (SHIFTED, round(MAX_SHIFT * unit))):
        for spread, softness in unit * np.array(shapes):
            shape = _soften(_spread(distance, spread) if spread else strokes, softness)
            padded = cv2.copyMakeBorder(shape, *[limit] * 4, cv2.BORDER_CONSTANT, value=0)
            overlap, energy = _correlate(padded, signal), _correlate(padded * padded, weights)
            amount = np.clip(overlap / np.maximum(energy, 1), weakest, strongest)
            if not spread and not softness:
                amount[limit, limit] = 0  # it would be hidden under the strokes
            _, gain, _, (x, y) = cv2.minMaxLoc(amount * (2 * overlap - amount * energy))
            trials.append((gain, float(spread), float(softness), (limit - x, limit - y)))
    _, spread, softness, shift = max(trials)

    coverage = _shape(strokes, spread, softness, shift)[around][:, None]
    if spread >= 2 and not softness:
        coverage = coverage * (distance[around][:, None] > 1)  # the strokes' colour bleeds this far into it
    weight = max(float(np.square(coverage).sum()), 1.0)
    # Opacity shows only where the background varies; on a flat one every value paints the same.
    usual = (coverage**2 * under).sum(0) / weight
    variation, failure = coverage * (under - usual), 100 * weight
    expected = 0.7 if softness else 1.0
    opacity = np.clip(
        (expected * failure - (variation * errors).sum()) / (np.square(variation).sum() + failure), 0, 1
    )
    change = (coverage * errors).sum(0) / weight
    if spread and not softness:
        # Least squares fades a thin outline wherever its edge is a little off; its energy tells its strength.
        seen = np.sqrt((coverage * errors**2).sum() / max(float(coverage.sum()), 1))
        change *= np.clip(seen / max(float(np.linalg.norm(change)), 1), 1, MAX_BOOST)
    tint = change + opacity * usual
    return Effect(spread, softness, shift, float(opacity), tint.astype(np.float32))


def _correlate(padded: Coverage, plane: Levels) -> Levels:
    """The sum of their products, for each place of `plane` within `padded`."""
    if padded.shape == plane.shape:
        return np.array([[np.vdot(padded, plane)]])
    return cv2.matchTemplate(padded, plane, cv2.TM_CCORR)


def _shape(strokes: Coverage, spread: float, softness: float, shift: tuple[int, int]) -> Coverage:
    coverage = _soften(_spread(_distance(strokes), spread) if spread else strokes, softness)
    matrix = np.array([[1.0, 0, shift[0]], [0, 1, shift[1]]])
    return cv2.warpAffine(coverage, matrix, coverage.shape[::-1], flags=cv2.INTER_NEAREST)


def _distance(strokes: Coverage) -> Levels:
    """From the strokes' edge, to a fraction of a pixel."""
    outside = cv2.resize(strokes, None, fx=2, fy=2) < 0.4
    doubled = cv2.distanceTransform(outside.view(np.uint8), cv2.DIST_L2, 5)
    return cv2.resize(np.minimum(doubled, 1e4), strokes.shape[::-1], interpolation=cv2.INTER_AREA) / 2


def _spread(distance: Levels, radius: float) -> Coverage:
    return np.clip(np.float32(radius + 0.5) - distance, 0, 1)


def _soften(coverage: Coverage, softness: float) -> Coverage:
    return (
        cv2.GaussianBlur(coverage, (0, 0), softness, borderType=cv2.BORDER_CONSTANT) if softness else coverage
    )


def apply_effects(effects: Sequence[Effect], under: Levels, strokes: Coverage) -> Levels:
    """The widest first, so that an outline lies over a shadow."""
    for effect in sorted(effects, key=lambda each: -each.reach):
        under = effect.lay(under, strokes)
    return under
