"""Replacing, removing and adding lines of a poster, with no model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from glyphmill.errors import Rejected
from glyphmill.geometry import Box, Image, Quad, as_quad, bounding_box, flatten, grow, quad_size
from glyphmill.glyphs.faces import Face
from glyphmill.glyphs.fonts import FontSet
from glyphmill.lettering.compositing import RINGING
from glyphmill.lettering.erasing.ink import in_patch
from glyphmill.lettering.jpeg_compression import Compression, measure_compression
from glyphmill.lettering.masks import box_of, strongest_channel, widen, window_of
from glyphmill.lettering.rewriting import LineRewriter, Rewrite, room_needed
from glyphmill.ocr import Ocr
from glyphmill.posters.blank_places import find_blank_place
from glyphmill.posters.placement import overlaps
from glyphmill.records.benchmark import Edit

MARGIN = 1.5  # thicknesses around a line that are looked at


@dataclass(frozen=True)
class RewrittenLine:
    box: Box
    """Holds every pixel that changed."""
    pixels: Image
    quad: Quad
    font: str | None


class PosterLine:
    """One place on a poster. `spare` lengths of the line at each end are offered to a longer text."""

    def __init__(
        self, image: Image, edit: Edit, others: Sequence[Quad], ocr: Ocr, fonts: FontSet, spare: float
    ) -> None:
        quad = as_quad(edit.quads[0])
        size = np.array(quad_size(quad))
        margins = MARGIN * size.min() + spare * size * (not edit.vertical, edit.vertical)
        self._image, self._box = image, bounding_box(grow(quad, *margins), *image.shape[1::-1])
        self._corner = np.array(self._box[:2], np.float32)
        beside = {at: other for at, other in enumerate(others) if not overlaps(other, quad)}
        patch, near = image[window_of(self._box)].copy(), list(in_patch(beside, self._box).values())
        self.rewriter = LineRewriter(patch, quad - self._corner, edit.vertical, near, ocr, fonts, edit.old)

    def rewritten(self, new: str, face: Face | None = None) -> RewrittenLine:
        """Raises Rejected for what cannot be done well."""
        return self._composited(self.rewriter.rewrite(new, face=face))

    @cached_property
    def _compression(self) -> Compression:
        return measure_compression(self._image)

    def _composited(self, rewrite: Rewrite) -> RewrittenLine:
        """New paint gets the noise that the poster's own compression would have given it."""
        painted = widen(strongest_channel(np.abs(rewrite.target - rewrite.ground)) > 0.5, RINGING - 1)
        pixels = cv2.convertScaleAbs(np.maximum(rewrite.target, 0))
        cv2.copyTo(self._compression.apply(pixels, self._box[:2]), painted.view(np.uint8), pixels)
        x1, y1, x2, y2 = changed = box_of((pixels != rewrite.source).any(2))
        left, top = self._box[:2]
        box = (left + x1, top + y1, left + x2, top + y2)
        return RewrittenLine(box, pixels[window_of(changed)], rewrite.quad + self._corner, rewrite.font)


def typeset_poster(
    image: Image,
    edits: Sequence[Edit],
    additions: Sequence[str],
    lines: Sequence[Quad],
    ocr: Ocr,
    fonts: FontSet,
) -> Image:
    """The poster after `edits`, and with `additions` on blank places. `lines` are the quads of all its text.

    Raises Rejected for what cannot be done well.
    """
    edited, taken = image.copy(), list(lines)
    wishes: list[Edit | str] = [*edits, *sorted(additions, key=len, reverse=True)]
    for wish in wishes:
        try:
            edit = wish if isinstance(wish, Edit) else _placed(edited, wish, taken)
            line = PosterLine(edited, edit, taken, ocr, fonts, room_needed(edit.old, edit.text)).rewritten(
                edit.text
            )
        except Rejected as refusal:
            name = wish.old or wish.text if isinstance(wish, Edit) else wish
            raise Rejected(refusal.reason, f"{name!r}: {refusal.detail}") from None
        edited[window_of(line.box)] = line.pixels
        taken.append(line.quad)
    return edited


def _placed(image: Image, text: str, taken: Sequence[Quad]) -> Edit:
    if (quad := find_blank_place(image, text, taken)) is None:
        raise Rejected("no_room", "no blank place is large enough for it")
    return Edit(text=text, frames=[0], quads=[flatten(quad)])
