"""The verdict on one erased line. The checks see only pixels, so every eraser goes through the same ones.

Each measure is held against what the background around the line shows anyway.
"""

from collections.abc import Iterator
from functools import cached_property

import cv2
import numpy as np

from glyphmill.geometry import Image, grow
from glyphmill.lettering.erasing import traces
from glyphmill.lettering.erasing.halo import tint_beyond
from glyphmill.lettering.erasing.ink import Ink
from glyphmill.lettering.erasing.zones import Relief, Zones
from glyphmill.lettering.masks import Mask, local_differences, outlines, quad_mask, quantile, widen
from glyphmill.records.base import Drop

# The levels that each measure may reach on a perfectly flat background. Lower keeps fewer lines, and cleaner.
SEAM = 6.5
LONG_SEAM = 2.5
CUT = 10.0
NOTCH = 20.0
RESIDUE = 6.0
SLIVER = 16.0
SMEAR = 5.0
LOST_GRAIN = 1.0
LOST_EDGE = 3.0
GHOST = 1.0
GLOW = 3.0
BLOTCH = 2.5
RINGING_NOISE = 6.0  # levels; ringing at the rim excuses a seam as grain does, up to this much
SHARP_EDGE = 20  # levels; a stronger edge would hide every stain, so stains are sought away from it
MAX_SOLIDITY = 0.9  # share of its hull that one blob of ink may cover; less loses thickly outlined text
MAX_OVERHANG = 0.02  # share of the ink that may lie well outside the quad: more is something else's
MIN_BACKGROUND = 20  # pixels; with fewer there is nothing to fill from or to compare with


def find_flaw(ink: Ink, erased: Image, repainted: Mask | None = None) -> Drop | None:
    """What shows in `erased`, a version of `ink.patch` in which `repainted` (`ink.mask`) was painted over."""
    inspection = ErasureChecks(ink, Relief(ink.patch), repainted)
    return inspection.mask_flaw() or inspection.fill_flaw(erased)


class ErasureChecks:
    """The checks of one line, prepared once for all of its fills. `before` is of the ink's patch."""

    def __init__(self, ink: Ink, before: Relief, repainted: Mask | None = None) -> None:
        self.ink, self._before = ink, before
        self._zones = Zones(ink, ink.mask if repainted is None else repainted)

    @cached_property
    def grain(self) -> float:
        """The background's own roughness, in levels."""
        return quantile(self._before.steepness[self._zones.around], 0.5)

    def mask_flaw(self) -> Drop | None:
        """What is wrong with the ink itself, which no fill can mend."""
        ink = self.ink
        allowed = quad_mask(ink.patch.shape, grow(ink.quad, 0.2 * ink.height + 1, 0.12 * ink.height + 1))
        inked, body = np.count_nonzero(ink.strokes), np.count_nonzero(ink.body)
        if (overhang := np.count_nonzero(ink.strokes & ~allowed) / inked) > MAX_OVERHANG:
            return Drop(reason="not_only_text", detail=f"{overhang:.0%} of its ink lies outside the line")
        if inked > 0.65 * body and max(map(cv2.contourArea, outlines(ink.strokes))) > MAX_SOLIDITY * body:
            return Drop(reason="not_only_text", detail="its ink is one blob, such as a badge")
        if (ink.foreign & (ink.distance < 1.5) & ~widen(ink.neighbours, 3)).any():
            return Drop(reason="not_only_text", detail="its ink runs into something that is not text")
        if np.count_nonzero(self._zones.around) < MIN_BACKGROUND:
            return Drop(reason="no_background", detail="too little background shows around it")
        return None

    def fill_flaw(self, erased: Image) -> Drop | None:
        """What shows in `erased`, a version of the ink's patch."""
        for reason, value, limit in self._measures(Relief(erased)):
            if value > limit:
                return Drop(
                    reason=reason, detail=f"{value:.1f} levels is over {limit:.1f}", value=value, limit=limit
                )
        return None

    def _measures(self, after: Relief) -> Iterator[tuple[str, float, float]]:
        """Each flaw's name, size and limit, worked out only when asked for."""
        ink, zones, before, grain = self.ink, self._zones, self._before, self.grain
        seams = local_differences(after.colours, before.colours, zones.clear_rim)
        noise = max(grain, min(quantile(before.steepness[zones.clear_rim], 0.5), RINGING_NOISE))
        yield "seam", quantile(seams, 0.99), SEAM + 0.5 * noise
        yield "seam", quantile(seams, 0.8), LONG_SEAM + 0.3 * noise
        yield "seam", traces.new_edge(zones, before, after), CUT + 2 * grain
        yield "seam", traces.notch(zones, after), NOTCH + 2 * grain
        yield "leftover_ink", *self._residue(after)
        yield "leftover_ink", traces.sliver(zones, after), SLIVER + 2 * grain
        yield "smear", traces.detail_lost(zones, after), SMEAR + 0.25 * grain
        yield "smear", traces.grain_lost(zones, after), LOST_GRAIN
        yield "smear", traces.edge_lost(zones, after), LOST_EDGE + 0.5 * grain
        # Texture lines up with the strokes by chance, and the less so the more of their edge there is.
        for step, error in zip(*traces.ghosts(zones, before, after), strict=True):
            yield "ghost", float(step), GHOST + 6 * float(error)
        yield "ghost", tint_beyond(after.patch, ink.distance, zones.seen, ink.halo), GLOW + grain
        soft = zones.seen & ~widen(after.steepness > SHARP_EDGE + 3 * grain, 1)
        for bend, usual in traces.blotches(zones, after, soft):
            yield "smear", bend, BLOTCH + 1.5 * usual

    def _residue(self, after: Relief) -> tuple[float, float]:
        """The sharpest thing left in the line's place, and its limit."""
        sharp = traces.sharpness(self._zones, after)
        sharpest, around = float(sharp[self._zones.site].max(initial=0)), sharp[self._zones.around]
        limit = RESIDUE + 1.5 * quantile(around, 0.98)
        if limit < sharpest < 1.2 * around.max(initial=0):
            # An edge that passes behind the line is as sharp outside it, and unlike ink it has no corners.
            return traces.sharpest_corner(self._zones, after, sharp), 0.6 * limit
        return sharpest, limit
