"""Whether an erasure shows. A network judges the pixels alone, so one check serves every eraser."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphmill.geometry import Image
from glyphmill.lettering.erasing.ink import Ink
from glyphmill.lettering.erasing.networks import probabilities, run_network
from glyphmill.lettering.erasing.plain_ground import plain_fill
from glyphmill.lettering.masks import Mask, quad_mask, widen
from glyphmill.records.base import Drop

# Likelihoods of a visible flaw from which a line stays. Higher erases more lines, and lets more traces in.
MAX_GHOST, MAX_SMEAR = 0.62, 0.8  # at the worst spot
MAX_MEAN_SMEAR = 0.12  # over all that was repainted
MAX_SMEAR_UNDER_TEXT = 0.18  # the same where new text will break up the fill
MAX_STAIN = 8  # levels; less refuses fills that are truer than the plain one
REACH = 0.25  # of the line's height: how far from its ink a flaw is still its own
SPOT = 3  # pixels of the strip over which a likelihood is averaged; fewer refuses lines for a speck


class _Measure(NamedTuple):
    reason: str
    words: str
    value: float
    limit: float


@dataclass(frozen=True)
class FlawMaps:
    """For each pixel of a line's strip, how likely each kind of flaw is to show there."""

    ink: Ink
    ghost: NDArray[np.float32]
    smear: NDArray[np.float32]
    repainted: Mask

    def ghost_mask(self, likelihood: float) -> Mask:
        """Where in the patch a ghost is more likely than this."""
        return self.ink.strip.put_back(self.ghost, self.ink.patch.shape) > likelihood

    @cached_property
    def severity(self) -> float:
        """How many times its limit the worst flaw measures."""
        return max(each.value / each.limit for each in self._measures(None))

    def flaw(self, within: Mask | None = None, is_overwritten: bool = False) -> Drop | None:
        """In all the patch, or `within` a part of it."""
        for reason, words, value, limit in self._measures(within, is_overwritten):
            if value > limit:
                return Drop(reason=reason, detail=words.format(f"{value:.0%}"), value=value, limit=limit)
        return None

    def _measures(self, within: Mask | None, is_overwritten: bool = False) -> list[_Measure]:
        where = ... if within is None else self.ink.strip.take_masks(within) > 127
        ghost, smear, repainted = self.ghost[where], self.smear[where], self.repainted[where]
        mean = smear[repainted].sum() / max(np.count_nonzero(repainted), 1)
        return [
            _Measure(
                "ghost", "a trace of the line is {} likely to show", float(ghost.max(initial=0)), MAX_GHOST
            ),
            _Measure(
                "smear",
                "a stain or a broken edge is {} likely to show",
                float(smear.max(initial=0)),
                MAX_SMEAR,
            ),
            _Measure(
                "smear",
                "about {} of the fill looks smeared",
                float(mean),
                MAX_SMEAR_UNDER_TEXT if is_overwritten else MAX_MEAN_SMEAR,
            ),
        ]


def find_flaws(ink: Ink, filled: Image) -> FlawMaps:
    """`filled` is `ink.patch` with `ink.mask` repainted."""
    inputs = flaw_inputs(ink, filled)
    (logits,) = run_network("flaws", *inputs)
    # Other text is no flaw of this line's, and nor is what a strip repeats beyond the picture's edge.
    own = widen(ink.mask | quad_mask(ink.mask.shape, ink.quad), round(REACH * ink.height)) & ~ink.others
    where = ink.strip.take_masks(own) / np.float32(255)
    ghost, smear = (cv2.blur(each * where, (SPOT, SPOT)) for each in probabilities(logits))
    return FlawMaps(ink, ghost, smear, inputs[-1][..., 0] > 127)


def find_stain(ink: Ink, filled: Image) -> Drop | None:
    """Where a model has drawn on a plain ground. The network could take that for an ornament."""
    if (plain := plain_fill(ink)) is None:
        return None
    added = cv2.copyTo(
        cv2.subtract(filled, plain.fill, dtype=cv2.CV_32F), (ink.mask & plain.mask).view(np.uint8)
    )
    patch, *lines = (float(np.abs(cv2.blur(added, size)).max()) for size in ((7, 7), (1, 9), (9, 1)))
    depth, limit = max(patch, max(lines) / 2), MAX_STAIN + 2 * plain.grain  # a thin line shows less
    detail = f"the fill is {depth:.0f} levels off the plain ground around it"
    return Drop(reason="smear", detail=detail, value=depth, limit=limit) if depth > limit else None


def flaw_inputs(ink: Ink, filled: Image) -> list[Image]:
    """The strip after and before, what was repainted, where the strokes were, and the text that stays."""
    return [ink.strip.take(filled), ink.flat, ink.strip.take_masks(ink.mask, ink.strokes, ink.neighbours)]
