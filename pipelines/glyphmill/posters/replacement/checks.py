"""Whether a character can be replaced, and whether that went well."""

import cv2
import numpy as np

from glyphmill.geometry import Image, Quad, flatten
from glyphmill.lettering.analysed_line import AnalysedLine
from glyphmill.lettering.char_segmentation import STRAY
from glyphmill.lettering.compositing import PatchEdit
from glyphmill.lettering.font_matching import MIN_ODD_SIZE_RESEMBLANCE, MIN_RESEMBLANCE
from glyphmill.lettering.line_frame import widened
from glyphmill.lettering.masks import Levels, median_colour, quad_mask, widen, window_of
from glyphmill.lettering.matte import length, opponent
from glyphmill.ocr import Ocr
from glyphmill.records.base import Drop

MIN_NEIGHBOUR_RESEMBLANCE = 0.25  # less passes a character whose neighbour may hold some of its ink
CLEARANCE = 0.08  # of the size, around a character; more refuses more that stand beside icons
MAX_SEVERED = 0.9  # pixels of ink at a cut; more leaves stubs of the old character on its neighbours
MIN_CONTRAST = 30.0  # levels
# As shares of the contrast. More uses lettering whose texture or effects are copied less well.
MAX_MOTTLING = 0.3
MAX_MISFIT = 0.14
MAX_LEFT = 0.4  # what may stand out where the character was; more lets a missed stroke stay
SPECK_WEIGHT = 2  # a speck passes for part of a stroke, where a patch passes for background
MAX_GHOST = 0.05  # the old character's posterior on the erased picture
BLANK = 3.0  # levels; where nothing stands out more, there is nothing for the recognizer to see


def check_shape(line: AnalysedLine, index: int) -> Drop | None:
    """Why this cell's ink cannot be trusted to be its character, all of it and nothing else."""
    sizes = sorted(line.size(at) for at, cell in enumerate(line.cells) if cell.is_han)
    is_odd = abs(line.size(index) / sizes[len(sizes) // 2] - 1) > 0.05
    own, nearby = line.resemblances[index], min(line.resemblances[max(index - 1, 0) : index + 2])
    if own < (MIN_ODD_SIZE_RESEMBLANCE if is_odd else MIN_RESEMBLANCE) or nearby < MIN_NEIGHBOUR_RESEMBLANCE:
        return character_drop("not_separable", line, index, f"resemblance {own:.2f}, {nearby:.2f} nearby")
    if _is_cluttered(line, index):
        return character_drop("not_separable", line, index, "something that is not text lies against it")
    return None


def check_paint(line: AnalysedLine, index: int) -> Drop | None:
    """Why this cell's paint cannot be taken off and laid on again."""
    if (contrast := line.colours.contrasts[index]) < MIN_CONTRAST:
        return character_drop("low_contrast", line, index, f"{contrast:.0f} levels", contrast, MIN_CONTRAST)
    if (mottling := line.colours.mottling[index]) > MAX_MOTTLING:
        return character_drop(
            "paint_not_copied", line, index, f"mottling {mottling:.2f}", mottling, MAX_MOTTLING
        )
    if (misfit := _misfit(line, index) / contrast) > MAX_MISFIT:
        return character_drop("paint_not_copied", line, index, f"misfit {misfit:.2f}", misfit, MAX_MISFIT)
    if (left := _ink_left(line, index) / contrast) > MAX_LEFT:
        drop = character_drop(
            "erased_badly", line, index, f"a mark of {left:.2f} of the contrast is left", left, MAX_LEFT
        )
        return drop.showing(line.erasure.ink.box, line.erasure.filled)
    return None


def check_cuts(line: AnalysedLine, index: int) -> Drop | None:
    if (severed := line.cells[index].severed) > MAX_SEVERED:
        return character_drop("touches_neighbour", line, index, f"{severed:.1f} pixels", severed, MAX_SEVERED)
    return None


def check_erasure(line: AnalysedLine, index: int) -> Drop | None:
    """A line that crosses a picture in one place may still be clean around this character."""
    if line.erasure.flaw is None:
        return None
    ink = line.erasure.ink
    stretch = widened(line.bodies[index], line.size(index) * np.roll([0.25, 0.55], line.frame.along))
    flaw = line.erasure.flaws.flaw(quad_mask(ink.mask.shape, line.frame.quad(stretch)))
    if flaw is None:
        return None
    drop = character_drop("erased_badly", line, index, flaw.detail, flaw.value, flaw.limit)
    return drop.showing(ink.box, line.erasure.filled)


def check_ghost(line: AnalysedLine, index: int, erased: Image, quad: Quad, ocr: Ocr) -> Drop | None:
    """`erased` is the picture before anything is drawn on it."""
    place = line.frame.straighten(erased, line.cells[index].rect)
    if _standing_out(place).max() <= BLANK:
        return None
    if (ghost := glyph_score(erased, quad, line.cells[index].text, ocr) or 0) > MAX_GHOST:
        drop = character_drop("old_character_remains", line, index, f"{ghost:.2f}", ghost, MAX_GHOST)
        return drop.showing(line.erasure.ink.box, erased)
    return None


def check_edit(line: AnalysedLine, index: int, edit: PatchEdit) -> Drop | None:
    change, box = edit.change, line.erasure.ink.box
    if harmed := np.count_nonzero(change[edit.neighbours]):
        return character_drop("neighbour_harmed", line, index, f"{harmed} pixels").showing(box, edit.target)
    if change.max() < MIN_CONTRAST:
        return character_drop("no_visible_change", line, index, f"in {edit.font}").showing(box, edit.target)
    return None


def glyph_score(image: Image, quad: Quad, character: str, ocr: Ocr) -> float | None:
    """The highest posterior of `character` at any step over `quad`; None if the recognizer lacks it."""
    if character not in ocr.alphabet:
        return None
    return float(ocr.read(image, quad).posterior[:, ocr.alphabet.id_of(character)].max())


def character_drop(
    reason: str,
    line: AnalysedLine,
    index: int,
    measure: str,
    value: float | None = None,
    limit: float | None = None,
) -> Drop:
    cell = line.cells[index]
    detail = f"{cell.text!r} in {line.trajectory.text!r}: {measure}"
    quad = flatten(line.frame.quad(cell.rect) + np.array(line.erasure.ink.box[:2], np.float32))
    return Drop(reason=reason, detail=detail, frame=0, quad=quad, value=value, limit=limit).about(
        line.trajectory
    )


def _is_cluttered(line: AnalysedLine, index: int) -> bool:
    """A part of an ornament that comes this close may have been taken for a stroke."""
    ink = line.erasure.ink
    around = widened(line.cells[index].rect, CLEARANCE * line.size(index))
    stray, kept = (
        line.frame.straighten(each.view(np.uint8), around).view(bool)
        for each in (line.segmentation.owners == STRAY, ~ink.mask & ~widen(ink.neighbours, 3))
    )
    if stray.any() or not kept.any():
        return bool(stray.any())
    marks = _standing_out(line.frame.straighten(line.erasure.filled, around))
    return bool((marks[kept] > MAX_LEFT * line.colours.contrasts[index]).any())


def _standing_out(place: Image) -> Levels:
    usual = (*median_colour(place.reshape(-1, 3)[::5]).tolist(), 0.0)
    return length(opponent(cv2.subtract(cv2.blur(place, (2, 2)).astype(np.float32), usual)))


def _ink_left(line: AnalysedLine, index: int) -> float:
    """The strongest mark in the character's erased place, in levels."""
    rect = line.cells[index].rect
    place = line.frame.straighten(line.erasure.filled, widened(rect, 0.02 * line.size(index)))
    specks = length(opponent(cv2.subtract(place, cv2.medianBlur(place, 5), dtype=cv2.CV_32F)))
    return float(max(_standing_out(place).max(), SPECK_WEIGHT * specks.max()))


def _misfit(line: AnalysedLine, index: int) -> float:
    """How far the poster is from the old character painted again, in levels."""
    window = window_of(line.box_around(line.cells[index].rect, line.reach))
    erasure = line.erasure
    repainted = line.paint(erasure.filled[window].astype(np.float32), line.coverage[window], window)
    errors = length(opponent(repainted - erasure.ink.patch[window]))[erasure.ink.mask[window]]
    return float(np.sqrt(np.square(errors).mean())) if errors.size else np.inf
