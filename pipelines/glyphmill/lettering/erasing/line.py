"""Trying masks and fills on one line until the checks pass."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from glyphmill.geometry import Box, Image, Quad
from glyphmill.lettering.erasing.checks import ErasureChecks, find_flaw
from glyphmill.lettering.erasing.fills import grainy_fill, match_rim, ruled_fill, smooth_fill, with_texture
from glyphmill.lettering.erasing.halo import MIN_HALO, RINGING, shadow_width, tint_beyond
from glyphmill.lettering.erasing.ink import NO_OTHERS, Ink, Others, find_ink, in_patch
from glyphmill.lettering.erasing.zones import Relief
from glyphmill.lettering.masks import Mask, box_of, local_differences, quad_mask, quantile, widen, window_of
from glyphmill.records.base import Drop

# In levels. Between these misfits of the smooth fill, others are tried: a wider range costs time.
CLOSE_FIT, HOPELESS_FIT = 1.5, 20
HOPELESS_SEAM = 1.7  # times its limit: texture does not mend such a seam. More only costs time
VISIBLE_GRAIN = 3.0  # levels; a smooth fill shows on rougher ground, and copied noise on smoother
FAINT_TINT = 3.0  # levels of a shadow that may be painted with; more avoids seams, and leaves a glow
SOFT_SHADOW = 5  # pixels; a narrower halo is anti-aliasing, which neighbouring lines do not share


@dataclass(frozen=True)
class Erasure:
    ink: Ink
    filled: Image
    """`ink.patch` without the text."""
    flaw: Drop | None
    """Why the result is not clean, if it is not."""

    @property
    def severity(self) -> float:
        """How many times its limit the flaw measures: 0 without one, infinite for one that has no measure."""
        if self.flaw is None:
            return 0.0
        return self.flaw.value / self.flaw.limit if self.flaw.value and self.flaw.limit else np.inf

    @property
    def changed_box(self) -> Box:
        """The smallest box in the picture that holds every repainted pixel."""
        (x1, y1, x2, y2), (left, top, _, _) = box_of(self.ink.mask), self.ink.box
        return left + x1, top + y1, left + x2, top + y2

    def paste_into(self, image: Image) -> None:
        window = window_of(self.ink.box)
        image[window] = cv2.copyTo(self.filled, self.ink.mask.view(np.uint8), image[window].copy())


def erase_text(
    image: Image, quad: Quad, others: Others = NO_OTHERS, edited: Image | None = None
) -> Erasure | None:
    """The line in `quad` erased, or None if no ink is found there.

    `others` are the quads of the text around it, which is neither erased nor painted with.
    The background is inpainted, or taken from `edited`, an aligned picture without the text.
    """
    ink = find_ink(image, quad, others, edited)
    if ink is None:
        return None
    before = Relief(ink.patch)
    first = _first_clean(ErasureChecks(ink, before), edited)
    if first.flaw is None or first.flaw.reason == "not_only_text":
        return first
    # A generous mask is safest on plain ground. On any other, the less that is repainted the better.
    shadow = _shadow(ink)
    if shadow >= ink.halo - 1:
        return first
    tight = replace(ink, mask=ink.mask & (ink.distance <= shadow), halo=shadow)
    second = _first_clean(ErasureChecks(tight, before), edited)
    return first if second.flaw else second


def with_shared_shadows(erasure: Erasure, next_to_go: Others) -> Erasure:
    """`erasure`, passed if its only seam is where its soft shadow runs into that of a line `next_to_go`.

    The seam goes with that line, which is then named in the ink's `touches`.
    """
    ink = erasure.ink
    if erasure.flaw is None or erasure.flaw.reason != "seam":
        return erasure
    border = ink.foreign & widen(ink.mask, 1)
    zones = {
        index: widen(quad_mask(border.shape, other), 3) & ink.foreign
        for index, other in in_patch(next_to_go, ink.box).items()
    }
    shared = {index: zone for index, zone in zones.items() if (zone & border).any()}
    if not shared or _shadow(ink) < SOFT_SHADOW:
        return erasure
    neighbours = np.logical_or.reduce([ink.neighbours, *shared.values()])
    ink = replace(ink, neighbours=neighbours, touches=tuple(sorted({*ink.touches, *shared})))
    return erasure if find_flaw(ink, erasure.filled) else Erasure(ink, erasure.filled, None)


def _shadow(ink: Ink) -> float:
    return shadow_width(ink.patch, ink.distance, ink.surface, ink.halo) + 0.5


def _first_clean(inspection: ErasureChecks, edited: Image | None) -> Erasure:
    """The first fill that passes the checks, or else the first fill with its flaw."""
    ink = inspection.ink
    if flaw := inspection.mask_flaw():
        return Erasure(ink, ink.painted(smooth_fill(ink.patch, _rim(ink), rough=True)), flaw)
    if edited is None:
        attempts = _inpaintings(inspection)
        first = next(attempts)
        return next((each for each in attempts if each.flaw is None), first) if first.flaw else first
    return _checked(inspection, match_rim(ink.patch, _rim(ink), edited[window_of(ink.box)]))


def _inpaintings(inspection: ErasureChecks) -> Iterator[Erasure]:
    """With the fills that suit the background, the likeliest first."""
    ink = inspection.ink
    known, rim = ink.surface & ~ink.mask, _rim(ink)
    base = smooth_fill(ink.patch, rim)
    misfit = _misfit(ink, base)
    ruled = ruled_fill(ink.patch, known, ink.mask, base) if misfit > CLOSE_FIT else None
    if ruled is not None and _misfit(ink, ruled) < 0.8 * misfit:
        base = ruled
    plain = _checked(inspection, base)
    is_hopeless = misfit >= HOPELESS_FIT or (
        plain.flaw and plain.flaw.reason == "seam" and plain.severity > HOPELESS_SEAM
    )
    if inspection.grain > VISIBLE_GRAIN and base is not ruled and not is_hopeless:
        yield _checked(inspection, grainy_fill(ink.patch, known, ink.mask, rim))
    yield plain
    if inspection.grain > VISIBLE_GRAIN / 2 and not is_hopeless:
        yield _checked(inspection, with_texture(ink.patch, known, ink.mask, base, 3))


def _checked(inspection: ErasureChecks, fill: Image) -> Erasure:
    filled = inspection.ink.painted(fill)
    return Erasure(inspection.ink, filled, inspection.fill_flaw(filled))


def _misfit(ink: Ink, fill: Image) -> float:
    """In levels, against the background that still shows in the outer part of the mask."""
    showing = ink.mask & (ink.distance >= max(MIN_HALO - 0.1, 0.5 * ink.halo))
    return quantile(local_differences(fill, ink.patch, showing), 0.9)


def _rim(ink: Ink) -> Mask:
    """The background next to the mask. Pixels further off would only pull a fill towards their mean."""
    known = ink.surface & ~ink.mask
    near = known & widen(ink.mask, 5)
    # Where an edge or other text stops the mask, its own last pixels are all the background there is.
    least = max(3.5, 0.5 * ink.halo)
    last = ink.mask & widen(~ink.surface, 1) & (ink.distance >= least)
    if last.any() and (
        ink.halo <= RINGING or tint_beyond(ink.patch, ink.distance, ink.surface, least) < FAINT_TINT
    ):
        near |= last
    return near if near.any() else known
