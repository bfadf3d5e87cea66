"""Which pixels a line of text has touched: strokes, outline, shadow, glow, reflection and JPEG ringing."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from types import MappingProxyType
from typing import TypeVar, get_args

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphmill.geometry import Box, Image, Quad, area, bounding_box, grow, quad_size, shared_area
from glyphmill.lettering.erasing.networks import probabilities, run_network
from glyphmill.lettering.erasing.strip import LINE_HEIGHT, MARGIN, Strip
from glyphmill.lettering.masks import Mask, parts_with, pixels_in, quad_mask, strongest_channel, widen
from glyphmill.records.insertion import EffectName, FontStyle, Weight

# Probabilities from which a pixel is repainted. Lower leaves fewer traces, and invents more ground.
TINTED, TOUCHED = 0.3, 0.35
MIN_CONTRAST = 16  # levels; told that a line is there, the network finds one on a blank ground too
CONTACT = 0.3  # of the smaller line's height: a longer border between two lines' ink would show as a cut
SHARP = 60  # levels from one pixel to the next
SURE_STYLE = 0.6  # a less probable style is left unknown; lower names more, and more wrongly
REFLECTION = 0.15  # the share of a line's length over which ink at the strip's foot asks for a deeper strip

Others = Mapping[int, Quad]  # the quads of other text, by any numbers
NO_OTHERS: Others = MappingProxyType({})
Name = TypeVar("Name")


@dataclass(frozen=True)
class TypeStyle:
    """None where the network is not sure."""

    effect: EffectName | None
    font_style: FontStyle | None
    weight: Weight | None


@dataclass(frozen=True)
class Ink:
    """One line's ink. All arrays, `quad` and `strip` are in the patch."""

    box: Box
    """The patch's place in the picture."""
    patch: Image
    quad: Quad
    strip: Strip
    flat: Image
    """The strip's own pixels."""
    face: Image
    """How much of each pixel the characters' own strokes cover, from 0 to 255."""
    strokes: Mask
    """The solid ink: the face, with any outline and extrusion."""
    tinted: Mask
    """All that the line colours: also its shadow, glow and reflection."""
    mask: Mask
    """All that must be repainted: also the JPEG ringing, where the ground is plain enough to show it."""
    neighbours: Mask
    """What other text colours. It is neither repainted nor painted with."""
    others: Mask
    """The other lines' quads, where this one neither lies nor is repainted."""
    touches: tuple[int, ...]
    """Which of the other lines have ink that runs into this one's."""
    style: TypeStyle

    @cached_property
    def height(self) -> float:
        return min(quad_size(self.quad))

    @property
    def fringe(self) -> int:
        """The pixels by which the edge of `tinted` may be off."""
        return _fringe(self.strip)

    def painted(self, fill: Image) -> Image:
        """The patch with `fill` in its mask."""
        return cv2.copyTo(fill, self.mask.view(np.uint8), self.patch.copy())


def find_ink(image: Image, quad: Quad, others: Others = NO_OTHERS) -> Ink | None:
    """The ink of the line in `quad`, or None if there is none."""
    if min(quad_size(quad)) < 4:
        return None
    strip = Strip.around(quad)
    layers, style = _segment(flat := strip.take(image), strip)
    if np.mean(layers[2, -3, slice(*strip.line)] > 0.5) > REFLECTION:
        strip = Strip.around(quad, below=MARGIN + LINE_HEIGHT)
        layers, style = _segment(flat := strip.take(image), strip)
    x1, y1, x2, y2 = box = bounding_box(strip.corners, image.shape[1], image.shape[0])
    if min(x2 - x1, y2 - y1) < 8:
        return None
    patch, strip, quad = (
        image[y1:y2, x1:x2].copy(),
        strip.moved(-x1, -y1),
        quad - np.array([x1, y1], np.float32),
    )
    *own, theirs = (cv2.convertScaleAbs(layer, alpha=255) for layer in layers)
    face, solid, tinted, touched = cv2.split(strip.put_back(cv2.merge(own), patch.shape))
    theirs = strip.put_back(theirs, patch.shape)
    near = in_patch(others, box)
    elsewhere = quad_mask(patch.shape, *near.values()) & ~quad_mask(patch.shape, quad)
    strokes = cv2.max(solid, face) > 127
    neighbours = (theirs > 127) & (theirs > tinted) & ~strokes | (face > 127) & elsewhere
    face[neighbours] = strokes[neighbours] = 0
    if not strokes.any() or np.ptp(pixels_in(patch, widen(strokes, 3)), axis=0).max() < MIN_CONTRAST:
        return None
    neighbours |= _print_beside(patch, quad, near, widen(strokes, _fringe(strip)))
    coloured = parts_with((tinted > 255 * TINTED) | strokes, solid > 80) & ~neighbours
    mask = parts_with(widen(coloured, _fringe(strip)) | (touched > 255 * TOUCHED), coloured) & ~neighbours
    contact = neighbours & widen(strokes, 1)
    touches = tuple(index for index, other in near.items() if _runs_into(other, strokes, contact, quad))
    return Ink(
        box,
        patch,
        quad,
        strip,
        flat,
        face,
        strokes,
        coloured,
        mask,
        neighbours,
        elsewhere & ~mask,
        touches,
        style,
    )


def patch_box(image: Image, quad: Quad) -> Box:
    """The part of the picture in which the ink of the line in `quad` is sought."""
    return bounding_box(Strip.around(quad).corners, image.shape[1], image.shape[0])


def in_patch(quads: Others, box: Box) -> dict[int, Quad]:
    """Those of `quads` that reach into `box`, measured from its corner."""
    moved = np.reshape(list(quads.values()), (-1, 4, 2)).astype(np.float32) - np.array(box[:2], np.float32)
    reaching = (moved.max(1) > 0).all(1) & (moved.min(1) < (box[2] - box[0], box[3] - box[1])).all(1)
    return {index: quad for index, quad, reaches in zip(quads, moved, reaching, strict=True) if reaches}


def _fringe(strip: Strip) -> int:
    return max(round(0.4 + 0.5 * strip.scale), 1)


def _print_beside(patch: Image, quad: Quad, near: Others, own: Mask) -> Mask:
    """The network can take a neighbour's strokes for a shadow. No shadow has such sharp edges."""
    beside = [each for each in near.values() if shared_area(each, quad) < area(quad) / 2]
    if not beside:
        return np.zeros_like(own)
    steps = strongest_channel(cv2.morphologyEx(patch, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)))
    return widen((steps > SHARP) & widen(quad_mask(own.shape, *beside), 1) & ~widen(own, 1), 1) & ~own


def _runs_into(other: Quad, strokes: Mask, contact: Mask, own: Quad) -> bool:
    """Whether the ink borders on that of the line in `other`, or lies where its strokes are."""
    margin = 0.15 * min(quad_size(other))
    around, core = (quad_mask(strokes.shape, grow(other, each, each)) for each in (margin, -margin))
    shared = np.count_nonzero(contact & around | strokes & core)
    return bool(shared > CONTACT * min(*quad_size(own), *quad_size(other)))


def _segment(flat: Image, strip: Strip) -> tuple[NDArray[np.float32], TypeStyle]:
    """The probabilities of face, solid, tinted, touched and other text's ink."""
    scale = np.full(strip.size[::-1], min(round(127.5 * strip.scale), 255), np.uint8)
    layers, style = run_network("ink", flat, strip.line_mask(), scale)
    kinds = [get_args(kind) for kind in (EffectName, FontStyle, Weight)]
    logits = np.split(style, np.cumsum([len(names) for names in kinds[:-1]]))
    return probabilities(layers), TypeStyle(*map(_likeliest, kinds, logits))


def _likeliest(names: tuple[Name, ...], logits: NDArray[np.float32]) -> Name | None:
    return names[logits.argmax()] if 1 / np.exp(logits - logits.max()).sum() >= SURE_STYLE else None
