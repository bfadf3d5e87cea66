"""Erasing one line: finding its ink, filling it, and checking the result."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import cv2
import numpy as np

from glyphmill.geometry import Box, Image, Quad, bounding_box, box_quad, grow
from glyphmill.lettering.erasing.checks import FlawMaps, find_flaws, find_stain
from glyphmill.lettering.erasing.fills import match_rim, smooth_fill
from glyphmill.lettering.erasing.ink import NO_OTHERS, Ink, Others, find_ink, in_patch
from glyphmill.lettering.erasing.inpainting import learned_fill, made_exact
from glyphmill.lettering.erasing.plain_ground import plain_fill
from glyphmill.lettering.erasing.texture import TILE, grain_of, lacks_texture, with_texture
from glyphmill.lettering.masks import (
    Levels,
    Mask,
    box_of,
    hull,
    quad_mask,
    strongest_channel,
    widen,
    window_of,
)
from glyphmill.records.base import Drop

CLEAN = 0.3  # the severity under which no other fill is tried; less costs time
EDITOR_MARGIN = 3  # pixels; an editing model invents the ground anyway, so its mask can be generous
SMOOTH = 0.5  # levels of grain
MISSED = 0.25  # a ghost's likelihood from which its place is added to the ink, for a second try
REMAINS_REACH, GLOW_REACH = 0.08, 0.22  # of the line's height, around such a place
# A second try may take this share of the strokes' area that stands out by these levels. More takes frames.
MAX_REMAINS, SOLID = 0.03, 60
OTHER_GROUND = 30  # levels from the colours behind a line, at which its panel or surface has ended


@dataclass(frozen=True)
class Erasure:
    ink: Ink
    filled: Image
    """`ink.patch` without the text."""
    stain: Drop | None = None
    """What `find_stain` says of an editing model's fill."""

    @cached_property
    def flaws(self) -> FlawMaps:
        return find_flaws(self.ink, self.filled)

    @cached_property
    def flaw(self) -> Drop | None:
        """Why the result is not clean, if it is not."""
        return self.stain or self.flaws.flaw()

    @cached_property
    def ground(self) -> Mask:
        """Where other strokes could go: behind these, and as far around as the colours there reach."""
        behind = hull(self.ink.strokes)
        apart = cv2.absdiff(cv2.blur(self.filled, (5, 5)), smooth_fill(self.filled, behind, rough=True))
        return widen(behind, 1) | (strongest_channel(apart) < OTHER_GROUND)

    @property
    def changed_box(self) -> Box:
        """The smallest box in the picture that holds every repainted pixel."""
        (x1, y1, x2, y2), (left, top, _, _) = box_of(self.ink.mask), self.ink.box
        return left + x1, top + y1, left + x2, top + y2

    def paste_into(self, image: Image) -> None:
        window = window_of(self.ink.box)
        image[window] = cv2.copyTo(self.filled, self.ink.mask.view(np.uint8), image[window].copy())


def erase_text(
    image: Image, quad: Quad, others: Others = NO_OTHERS, edited: Image | None = None, is_fused: bool = False
) -> Erasure | None:
    """The line in `quad` erased, or None if no ink is found there.

    `others` are the quads of the text around it, which is neither erased nor painted with.
    The background is inpainted, or taken from `edited`, an aligned picture without the text.
    `is_fused` is for a mean of many frames, whose ground is never exactly plain and has no noise to copy.
    """
    ink = find_ink(image, quad, others)
    if ink is None:
        return None
    if edited is not None:
        ink = replace(ink, mask=widen(ink.mask, EDITOR_MARGIN) & ~ink.neighbours & ~ink.others | ink.mask)
        rim = widen(ink.mask, 5) & ~ink.mask & ~ink.neighbours
        filled = ink.painted(match_rim(ink.patch, rim, edited[window_of(ink.box)]))
        return Erasure(ink, filled, find_stain(ink, filled))
    first = [Erasure(ink, ink.painted(learned_fill(ink)[0]))] if is_fused else []
    best = _cleanest(chain(first, inpaintings(image, ink, others)))
    return _without_remains(image, ink, best, others) if best.flaws.ghost.max() > MISSED else best


def _without_remains(image: Image, ink: Ink, first: Erasure, others: Others) -> Erasure:
    """What the ink network missed, such as the skirt of a glow, is plain to see once the rest is gone."""
    reach = GLOW_REACH if ink.style.effect == "glow" else REMAINS_REACH
    missed = widen(first.flaws.ghost_mask(MISSED / 2), round(reach * ink.height) + 1)
    missed &= ~ink.neighbours & ~ink.others
    more = replace(ink, tinted=ink.tinted | missed, mask=ink.mask | missed)
    second = _cleanest(chain([first], inpaintings(image, more, others)))
    taken = (strongest_channel(cv2.absdiff(second.filled, first.filled)) > SOLID) & ~first.ink.mask
    # Beyond the strokes, a solid thing is a frame or a sign such as ®, which no label names.
    beyond = taken & ~widen(hull(ink.strokes), ink.fringe)
    is_too_much = np.count_nonzero(taken) > MAX_REMAINS * np.count_nonzero(ink.strokes)
    return first if is_too_much or np.count_nonzero(beyond) > 0.2 * ink.height else second


def _cleanest(erasures: Iterable[Erasure]) -> Erasure:
    tried = []
    for erasure in erasures:
        if erasure.flaws.severity < CLEAN:
            return erasure
        tried.append(erasure)
    return min(tried, key=lambda each: each.flaws.severity)


def inpaintings(image: Image, ink: Ink, others: Others = NO_OTHERS) -> Iterator[Erasure]:
    """The exact fill if the ground is plain, then the network's, with texture and without."""
    if plain := plain_fill(ink):
        wide, spread = replace(ink, mask=plain.mask), np.full(plain.mask.shape, 2 * plain.grain, np.float32)
        yield _textured(image, wide, plain.fill, spread, ~plain.surface & ~plain.mask, others)
    learned, spread = learned_fill(ink)
    grain = grain_of(ink.patch, ~widen(ink.mask | ink.neighbours, 6))
    unseen = np.maximum(spread * max(ink.strip.scale, 1), grain)  # a shrunk strip hides fine texture
    unseen *= grain > SMOOTH  # on smooth ground, the only detail to copy is print and ornaments
    fill = made_exact(ink, learned, spread)
    yield _textured(image, ink, fill, unseen, ink.neighbours, others)
    if lacks_texture(unseen, ink.mask):
        yield Erasure(ink, ink.painted(fill))


def _textured(image: Image, ink: Ink, fill: Image, spread: Levels, unusable: Mask, others: Others) -> Erasure:
    """Texture comes from a little beyond the patch too, as a small line's margins hold no whole tile."""
    filled = ink.painted(fill)
    if not lacks_texture(spread, ink.mask):
        return Erasure(ink, filled)
    margin = max(2.5 * TILE - ink.height / 2, 0)
    x1, y1, x2, y2 = box = bounding_box(grow(box_quad(ink.box), margin, margin), *image.shape[1::-1])
    left, top, right, bottom = ink.box
    patch = window_of((left - x1, top - y1, right - x1, bottom - y1))
    picture, hole = image[window_of(box)].copy(), np.zeros((y2 - y1, x2 - x1), bool)
    avoided, spreads = (
        quad_mask(hole.shape, *in_patch(others, box).values()),
        np.zeros(hole.shape, np.float32),
    )
    picture[patch], hole[patch], spreads[patch] = filled, ink.mask, spread
    avoided[patch] |= unusable
    textured = with_texture(picture, hole, ~widen(hole, 1) & ~widen(avoided, 3), spreads)
    return Erasure(ink, textured[patch].copy())
