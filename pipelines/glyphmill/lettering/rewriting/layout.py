"""Where the glyphs of a new text go: at the old one's size, baseline and spacing, as far as there is room."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations, pairwise

import numpy as np
from numpy.typing import NDArray

from glyphmill.glyphs.characters import is_han
from glyphmill.glyphs.faces import Face
from glyphmill.lettering.char_segmentation import Cell
from glyphmill.lettering.glyph_outlines import STUDY_SIZE, body_of, outline
from glyphmill.lettering.line_frame import Rect
from glyphmill.lettering.rewriting.style import bounds_of

TELLING_SIDE = 0.35  # ems; a shorter side, as the width of an i, says little about the type's size
STRETCHES = (0.6, 1.5)  # of a face, to take the old text's proportions; more looks distorted
UNSTRETCHED = 0.06  # a smaller stretch is the measure's noise
SPACE = 0.32  # ems; less runs words together for a reader and for OCR
KERNING, MAX_KERNING = 0.5, 0.09  # the share of a pair's spare room that is closed, and the most in ems
MIN_TRACKING = -0.03  # ems; less makes letters touch
MAX_CONDENSING = 0.82  # of a text that is too long, before it is made smaller too
# The height of another script, as a share of the old ink's: characters need more than capitals do.
HAN_FOR_LATIN, LATIN_FOR_HAN = 1.2, 0.95
MAX_RISE = 0.12  # a steeper baseline comes of letters that were cut wrongly
OPEN_TRACKING = 0.04  # ems, where the old text has no spacing to copy


@dataclass(frozen=True)
class TypeMetrics:
    em: NDArray[np.float64]
    """Its width and height in pixels."""
    baseline: float
    """Across the line. In a column, the characters' middle."""
    tracking: float
    """In ems, beyond the face's own spacing."""
    rise: float = 0
    """Of the baseline, for each pixel along the line. A word that begins tall and ends low seems tilted."""


@dataclass(frozen=True)
class Layout:
    rects: list[Rect]
    """Of each character but spaces, in the line's frame."""
    scale: float
    """The share of its natural length that the room left it."""

    @property
    def extent(self) -> Rect:
        return bounds_of(self.rects)


def measure_type(face: Face, cells: Sequence[Cell], extent: Rect, text: str, along: int) -> TypeMetrics:
    """The size at which `face` would have set `cells`, from those in the script of the new `text`."""
    han, rise = any(map(is_han, text)), 0 if along else _rise(face, cells)
    alike = [each for each in cells if each.is_han == han and each.text.isalnum() and face.draws(each.text)]
    glyphs = np.array([outline(face, each.text).rect for each in alike]).reshape(-1, 2, 2)
    sides = glyphs[:, 1] - glyphs[:, 0]
    if not (sides[:, 1] > TELLING_SIDE).any():
        return replace(_borrowed(face, extent, text, along, bool(cells)), rise=rise)
    inks = np.array([each.rect for each in alike])
    ems, telling = (inks[:, 1] - inks[:, 0]) / sides, sides > TELLING_SIDE
    height = np.median(ems[telling[:, 1], 1])
    stretch = np.clip(np.median(ems[telling[:, 0], 0]) / height, *STRETCHES) if telling[:, 0].any() else 1
    em = height * np.array([1 if abs(stretch - 1) < UNSTRETCHED else stretch, 1])
    feet = inks.mean(1)[:, 0] if along else inks[:, 1, 1] - height * glyphs[:, 1, 1]
    places = inks.mean(1)[:, along] - extent[:, along].mean()
    baseline = np.median(feet - rise * places)
    spare = [
        (second.rect - first.rect)[:, along].mean() / em[along]
        - np.diff([rect[:, along].mean() for rect in _natural(face, first.text + second.text, along, 0)])[0]
        for first, second in pairwise(alike)
        if second.position == first.position + 1
    ]
    return TypeMetrics(em, float(baseline), max(float(np.median(spare or [0])), MIN_TRACKING), rise)


def lay_out(
    face: Face, text: str, metrics: TypeMetrics, along: int, old: Rect, room: Rect, anchor: float
) -> Layout:
    """`anchor` is the point of the `old` text that stays put: 0 for its start, 0.5 or 1 for its end."""
    space, across = room[1] - room[0], 1 - along
    natural = _size(face, text, metrics, along)[along]
    if natural > space[along] and len(text) > 1:  # wide spacing is given up first
        tighter = metrics.tracking - (natural - space[along]) / metrics.em[along] / (len(text) - 1)
        metrics = replace(metrics, tracking=max(tighter, min(metrics.tracking, 0)))
    fit = np.minimum(space / _size(face, text, metrics, along), 1)
    fit = np.minimum(fit, fit[::-1] / MAX_CONDENSING)
    rects = np.array(_natural(face, text, along, metrics.tracking)) * metrics.em
    rects[..., across] += metrics.baseline
    middle = bounds_of(list(rects)).mean(0)
    rects = middle + (rects - middle) * fit
    low, high = bounds_of(list(rects))
    start = low.copy()
    start[along] = old[0, along] + anchor * (old[1] - old[0] - high + low)[along]
    start = np.clip(start, room[0], np.maximum(room[1] - high + low, room[0]))
    rects += start - low
    rects[..., across] += metrics.rise * (rects.mean(1)[:, along] - old[:, along].mean())[:, None]
    return Layout(list(rects), float(fit.min()))


def _rise(face: Face, cells: Sequence[Cell]) -> float:
    """The median slope between the feet of any two letters that have no descender."""
    letters = [
        each for each in cells if each.text.isascii() and each.text.isalnum() and face.draws(each.text)
    ]
    feet = [(e.rect[:, 0].mean(), e.rect[1, 1]) for e in letters if outline(face, e.text).rect[1, 1] < 0.05]
    slopes = [(y2 - y1) / max(x2 - x1, 1) for (x1, y1), (x2, y2) in combinations(feet, 2)]
    return float(np.clip(np.median(slopes), -MAX_RISE, MAX_RISE)) if len(feet) > 2 else 0


def _borrowed(face: Face, extent: Rect, text: str, along: int, is_other_script: bool) -> TypeMetrics:
    across = 1 - along
    ink = body_of(face) if any(map(is_han, text)) else bounds_of(_natural(face, text + "H", along, 0))
    share = (HAN_FOR_LATIN if any(map(is_han, text)) else LATIN_FOR_HAN) if is_other_script else 1
    em = share * np.ptp(extent[:, across]) / np.ptp(ink[:, across])
    baseline = extent[:, across].mean() - (0 if along else em * ink[:, 1].mean())
    return TypeMetrics(np.array([em, em]), float(baseline), OPEN_TRACKING)


def _size(face: Face, text: str, metrics: TypeMetrics, along: int) -> NDArray[np.float64]:
    return np.ptp(bounds_of(_natural(face, text, along, metrics.tracking)), axis=0) * metrics.em


def _natural(face: Face, text: str, along: int, tracking: float) -> list[Rect]:
    """In ems from the pen's start. In a column every character stands upright, on the middle."""
    rects, pen = [], 0.0
    for previous, character in pairwise(" " + text):
        if character.isspace():
            pen += SPACE + tracking
            continue
        rect = outline(face, character).rect
        if along:
            rects.append(rect + np.array([-rect[:, 0].mean(), pen]))
            pen += (1 if is_han(character) else 0.85) + tracking
        else:
            pen -= _kerning(face, previous, character)
            rects.append(rect + np.array([pen, 0]))
            pen += _advance(face, character) + tracking
    return rects


@lru_cache(maxsize=4096)
def _advance(face: Face, character: str) -> float:
    return face.render(character, STUDY_SIZE).advance / STUDY_SIZE


@lru_cache(maxsize=4096)
def _kerning(face: Face, first: str, second: str) -> float:
    """By the outlines, as FreeType does not read the tables in which today's fonts keep it."""
    if not (first + second).isascii() or not (first + second).isalpha():
        return 0.0
    gaps = np.zeros(3 * STUDY_SIZE)
    for character, direction in ((first, -1), (second, 1)):
        glyph, margins = outline(face, character), np.full_like(gaps, np.inf)
        inked, top = glyph.coverage[:, ::direction] > 127, round((glyph.rect[0, 1] + 1.5) * STUDY_SIZE)
        margins[top : top + len(inked)] = np.where(inked.any(1), inked.argmax(1), np.inf)
        gaps += margins
    return min(KERNING * float(gaps.min()) / STUDY_SIZE, MAX_KERNING)
