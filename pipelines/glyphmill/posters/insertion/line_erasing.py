"""Erasing as many of a poster's lines as can be erased cleanly and named exactly."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from glyphmill.config.insertion import InsertionSettings
from glyphmill.geometry import Box, Image, Quad, as_quad, bounding_box, quad_size
from glyphmill.lettering.erasers import EraseLine
from glyphmill.lettering.erasing import Erasure, Ink
from glyphmill.lettering.erasing.ink import in_patch, patch_box
from glyphmill.lettering.ink_check import check_ink, confirm_reading
from glyphmill.lettering.leftover_text import read_leftover_text
from glyphmill.lettering.masks import strongest_channel, window_of
from glyphmill.posters.placement import MAX_OVERLAP, overlaps, share_on_product
from glyphmill.posters.poster import Poster
from glyphmill.records.base import Drop
from glyphmill.records.trajectories import Trajectory
from glyphmill.text import comparable

# From the first confidence, a line may reach `insertion.min_confidence` by a reading of its bare ink. Under
# the second it must then be all but certain, as both readings of such a line can make the same slip.
SECOND_CHANCE, DOUBTFUL, CERTAIN = 0.7, 0.85, 0.99
CUT_OFF = 0.08  # the share of a line's side that may lie on the poster's edge; less refuses flush lines


@dataclass(frozen=True)
class ErasedLine:
    line: Trajectory
    erasure: Erasure

    @property
    def quad(self) -> Quad:
        return as_quad(self.line.quads[0])

    def box(self, width: int, height: int) -> Box:
        return bounding_box(
            np.vstack([self.quad, np.reshape(self.erasure.changed_box, (2, 2))]), width, height
        )


def check_eligible(line: Trajectory, settings: InsertionSettings, product_mask: Image | None) -> Drop | None:
    """Why a line is not worth trying, if it is not."""
    quad, text = as_quad(line.quads[0]), comparable(line.text)
    if line.role and line.role not in settings.roles:
        detail = f"its role is {line.role}, which is not in insertion.roles"
        return Drop(reason=f"{line.role}_text", detail=detail, setting="insertion.roles")
    if line.confidence < min(settings.min_confidence, SECOND_CHANCE):
        return _unsure(line, settings.min_confidence)
    if (height := min(quad_size(quad))) < settings.min_height:
        return Drop(
            reason="too_small",
            detail=f"{height:.0f} px is under insertion.min_height",
            value=height,
            limit=settings.min_height,
            setting="insertion.min_height",
        )
    if not any(each.isalnum() for each in text) or (len(text) == 1 and (text.isascii() or text in "一口十")):
        return Drop(reason="not_only_text", detail="logos, rules and icons are often read as one plain sign")
    if product_mask is not None and (share := share_on_product(quad, product_mask)) >= MAX_OVERLAP:
        detail = f"{share:.0%} of it lies on the product"
        return Drop(reason="on_product", detail=detail, value=share, limit=MAX_OVERLAP)
    return None


def erase_lines(
    poster: Poster, wanted: list[int], erase_line: EraseLine, min_confidence: float
) -> tuple[Image, list[ErasedLine], dict[int, Drop]]:
    """The picture without the lines that passed every check, those lines, and the others' flaws by index.

    Each line is erased from the result of those before it, so it has their places as background.
    """
    lines, quads, source = list(poster.lines), poster.quads, poster.image.copy()
    erased: dict[int, Erasure] = {}
    flaws: dict[int, Drop] = {}
    for index in wanted:
        line, erasure = lines[index], _erase(poster, index, source, erased, erase_line)
        if erasure is None:
            flaws[index] = Drop(reason="no_ink", detail="no strokes were found in its quad")
            continue
        if line.confidence < min_confidence and not erasure.flaw:
            confidence = confirm_reading(erasure, line, poster.ocr)
            if confidence < max(min_confidence, CERTAIN * (line.confidence < DOUBTFUL)):
                flaws[index] = _unsure(line, min_confidence)
                continue
            lines[index] = line.model_copy(update={"confidence": confidence})
        if flaw := (
            erasure.flaw
            or _cut_off(erasure.ink, source)
            or poster.label_fault(index)
            or check_ink(erasure.ink, line.text, line.vertical, poster.second_reading(index))
        ):
            flaws[index] = flaw.showing(erasure.ink.box, erasure.filled)
        else:
            erasure.paste_into(source)
            erased[index] = erasure

    leftovers = read_leftover_text(source, [quads[each] for each in erased], poster.ocr)
    for (index, erasure), text in zip(erased.items(), leftovers, strict=True):
        if set(text) & set(lines[index].text):  # a texture or an edge is read as some other letter
            flaw = Drop(reason="leftover_text", detail=f"OCR still reads {text!r}")
            flaws[index] = flaw.showing(erasure.ink.box, erasure.filled)
    flaws |= _bound_to_kept(erased, quads, set(range(len(quads))) - (erased.keys() - flaws.keys()))
    for index in reversed(erased):
        if index in flaws:
            replace(erased[index], filled=erased[index].ink.patch).paste_into(source)
    return source, [ErasedLine(lines[each], erased[each]) for each in erased if each not in flaws], flaws


def check_unchanged_outside(original: Image, erased: Image, boxes: Iterable[Box]) -> Drop | None:
    """Any change at all outside the boxes."""
    changes = cv2.absdiff(original, erased)
    for box in boxes:
        changes[window_of(box)] = 0
    if not changes.max():
        return None
    count = np.count_nonzero(strongest_channel(changes))
    return Drop(reason="changed_elsewhere", detail=f"{count} pixels outside the boxes")


def _erase(
    poster: Poster, index: int, source: Image, erased: dict[int, Erasure], erase_line: EraseLine
) -> Erasure | None:
    """One line of `source`, which is the poster without the lines `erased`."""
    quads = poster.quads
    box = patch_box(source, quads[index])
    is_untouched = np.array_equal(source[window_of(box)], poster.image[window_of(box)])
    if is_untouched and not in_patch({each: quads[each] for each in erased}, box):
        return poster.erasure(index, erase_line)
    others = {other: quad for other, quad in enumerate(quads) if other != index and other not in erased}
    return erase_line(source, quads[index], others)


def _unsure(line: Trajectory, min_confidence: float) -> Drop:
    return Drop(
        reason="unsure_reading",
        detail=f"{line.confidence:.2f} is under insertion.min_confidence",
        value=line.confidence,
        limit=min_confidence,
        setting="insertion.min_confidence",
    )


def _cut_off(ink: Ink, image: Image) -> Drop | None:
    x1, y1, x2, y2 = ink.box
    # The network is unsure of the last pixels before an edge, so strokes are carried on along the line.
    along = (1, 5) if ink.face.shape[1] >= ink.face.shape[0] else (5, 1)
    face = cv2.dilate(ink.face, np.ones(along, np.uint8)) > 127
    borders = [(x1 == 0, face[:, 0], 1), (y1 == 0, face[0], 0)]
    borders += [(x2 == image.shape[1], face[:, -1], 1), (y2 == image.shape[0], face[-1], 0)]
    is_cut = any(is_edge and on.sum() > CUT_OFF * face.any(axis).sum() for is_edge, on, axis in borders)
    return Drop(reason="cut_off", detail="it runs off the poster") if is_cut else None


def _bound_to_kept(erased: dict[int, Erasure], quads: list[Quad], kept: set[int]) -> dict[int, Drop]:
    """Lines that run together stay or go together.

    The one that stayed would show the cut in its ink, or make the reward take the other for old text.
    """
    numbered, joined = dict(enumerate(quads)), defaultdict[int, set[int]](set)
    for index, erasure in erased.items():
        for other in in_patch(numbered, erasure.ink.box):
            if other in erasure.ink.touches or (other != index and overlaps(quads[index], quads[other])):
                joined[index].add(other)
                joined[other].add(index)
    bound, latest = set(kept), kept
    while latest := {other for each in latest for other in joined[each]} - bound:
        bound |= latest
    drop = Drop(reason="touches_text", detail="it runs into text that stays")
    return dict.fromkeys(bound - kept, drop)
