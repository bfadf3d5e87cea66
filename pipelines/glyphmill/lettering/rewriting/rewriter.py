"""One place on one picture: its text is erased and measured once, and may then be rewritten many times."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from glyphmill.errors import Rejected
from glyphmill.geometry import Image, Quad, flatten, quad_size
from glyphmill.glyphs.characters import is_han
from glyphmill.glyphs.faces import Face
from glyphmill.glyphs.fonts import FontSet
from glyphmill.lettering.analysed_line import AnalysedLine
from glyphmill.lettering.compositing import FAINT, MIN_CLARITY
from glyphmill.lettering.effects import apply_effects
from glyphmill.lettering.erasing import Erasure, erase_text
from glyphmill.lettering.line_analysis import analyse_line
from glyphmill.lettering.line_frame import Rect, widened
from glyphmill.lettering.masks import Levels, Mask, distance_to, strongest_channel, window_of
from glyphmill.lettering.rewriting.layout import Layout, lay_out, measure_type
from glyphmill.lettering.rewriting.painting import Lettered, StrokeWeight, letter, match_weight, paint
from glyphmill.lettering.rewriting.reading_back import Legibility, read_back
from glyphmill.lettering.rewriting.room import find_anchor, find_room, inside
from glyphmill.lettering.rewriting.spans import ChangedSpan, changed_spans
from glyphmill.lettering.rewriting.style import (
    LineStyle,
    blank_style,
    bounds_of,
    extent_of,
    measured_style,
    plain_style,
)
from glyphmill.lettering.second_reading import SecondReading, read_again
from glyphmill.ocr import Ocr
from glyphmill.records.base import Drop
from glyphmill.records.trajectories import Trajectory
from glyphmill.text import caseless, length_of, unspaced

MIN_SCALE = 0.4  # of a text that had to shrink to fit; less no longer looks like the sign's own
# A part of a line must fill its gap about this well, or the rest of the line is set again too.
MIN_PART_SCALE, MIN_PART_FILL = 0.8, 0.75
SURELY_TEXT = 0.8  # the confidence of a reading; less takes bricks and railings for text
MAX_STRAY = 0.3  # less refuses a line for an underline or a ®, and more erases badges with their text
FACES_TRIED = 5  # each costs a reading
QUAD_MARGIN = 0.12  # of the thickness, around the ink


@dataclass(frozen=True)
class Rewrite:
    """All arrays are the size of the picture."""

    source: Image
    ground: Levels
    """Without the old text."""
    target: Levels
    hole: Mask
    """What the old text had touched."""
    quad: Quad
    """Around both the old line and the new."""
    font: str | None = None
    opacity: Levels | None = None
    """How much of the ground the new text hides."""


class LineRewriter:
    """Its methods raise Rejected for what cannot be done well. `others` are the quads of other text.

    With `confined`, new text stays inside `quad`. Otherwise it may take the room that the sign has.
    `is_fused` says that the picture is a mean of a clip's frames.
    """

    def __init__(
        self,
        picture: Image,
        quad: Quad,
        vertical: bool,
        others: Sequence[Quad],
        ocr: Ocr,
        fonts: FontSet,
        old: str | None = None,
        confined: bool = False,
        is_fused: bool = False,
    ) -> None:
        self.picture, self.quad, self.vertical, self.others = picture, quad, vertical, others
        self._ocr, self._fonts, self._confined, self._is_fused = ocr, fonts, confined, is_fused
        self.old = old or ""

    @cached_property
    def erasure(self) -> Erasure:
        if (
            erasure := erase_text(
                self.picture, self.quad, dict(enumerate(self.others)), is_fused=self._is_fused
            )
        ) is None:
            raise Rejected("no_ink", "no strokes were found there")
        return erasure

    @cached_property
    def reading(self) -> SecondReading:
        return read_again(self.picture, self._line, self._ocr)

    @property
    def resemblance(self) -> float:
        """How well the ink of the old text's usual character correlates with that character in print."""
        return float(np.median(line.resemblances)) if isinstance(line := self._analysis, AnalysedLine) else 0

    def rewrite(self, new: str, blur: float = 0, face: Face | None = None) -> Rewrite:
        """Whichever of the next three the old text and the `new` call for."""
        if not self.old:
            return self.add(new, face, blur)
        read, named = caseless(self.reading.text), caseless(self.old)
        if named in read and length_of("".join(filter(str.isalnum, read.replace(named, "", 1)))) > 1:
            raise Rejected("not_only_text", f"its place holds {self.reading.text!r}; name all of that")
        return self.replace(new, face) if new else self.remove()

    def remove(self) -> Rewrite:
        ground, hole = self._erased(None)
        return Rewrite(self.picture, ground, ground, hole, self.quad)

    def replace(self, new: str, face: Face | None = None) -> Rewrite:
        """Words that `new` shares with the old text's ends are left alone, unless a `face` is named."""
        style, whole = self._style, ChangedSpan(0, len(self.old), new)
        spans = list(changed_spans(self.old, new)) if style.cells and not face else []
        for span in (each for each in spans if each != whole):
            try:
                return self._replace(style, span, new, face)
            except Rejected as refusal:
                if refusal.reason != "no_room":
                    raise
        return self._replace(style, whole, new, face)

    def add(self, new: str, face: Face | None = None, blur: float = 0, colour: int = 0) -> Rewrite:
        """On a blank surface. `blur` is the picture's own, and `colour` chooses among the paints."""
        there = self._ocr.read(self.picture, self.quad, self.vertical)
        if there.confidence > SURELY_TEXT and sum(map(str.isalnum, there.text)) > 1:
            raise Rejected("not_blank", f"its place holds {there.text!r}; name that as the old text")
        style = blank_style(self.picture, self.quad, self.vertical, self._fonts.faces, blur, colour)
        ground, hole = self.picture.astype(np.float32), np.zeros(self.picture.shape[:2], bool)
        blank = Rewrite(self.picture, ground, ground, hole, self.quad)
        tries = self._tries(style, range(0), new, face, style.extent, 0.5, min_scale=0)
        return self._best(blank, style, tries, [style.colours[0]] * len(unspaced(new)), new)

    @cached_property
    def _line(self) -> Trajectory:
        quads = [flatten(self.quad)]
        return Trajectory(
            track_id=0, text=self.old, confidence=1, vertical=self.vertical, frames=[0], quads=quads
        )

    @cached_property
    def _analysis(self) -> AnalysedLine | Drop:
        if not self.old:
            return Drop(reason="unsure_reading", detail="the old text is not known")
        reading = self.reading
        if unspaced(reading.text) != unspaced(
            self.old
        ):  # the caller knows better; only the places are wanted
            count = len(unspaced(self.old))
            places = (
                reading.positions if len(reading.positions) == count else (np.arange(count) + 0.5) / count
            )
            reading = SecondReading(self.old, places)
        return analyse_line(self._line, self.erasure, reading, self._fonts, by_letter=True)

    @cached_property
    def _style(self) -> LineStyle:
        if isinstance(line := self._analysis, AnalysedLine):
            return measured_style(line)
        if style := plain_style(self.erasure, self.vertical, self._fonts.faces):
            return style
        raise Rejected(line.reason, line.detail)

    def _erased(self, cells: range | None, is_overwritten: bool = False) -> tuple[Levels, Mask]:
        """The picture without these cells of the line, or without all of it, and what was repainted."""
        erasure, ink = self.erasure, self.erasure.ink
        filled, mask = erasure.filled.astype(np.float32), ink.mask
        if isinstance(line := self._analysis, AnalysedLine) and _stray_share(line) > MAX_STRAY:
            raise Rejected("not_only_text", "its ink cannot be told from a badge or a drawing around it")
        if cells is not None and isinstance(line, AnalysedLine):
            owners = line.segmentation.owners
            own = (owners >= cells.start) & (owners < cells.stop)
            to_own, to_kept = distance_to(own), distance_to((owners >= 0) & ~own)
            kept = line.coverage * (to_kept < to_own)
            mask = mask & ((to_own <= to_kept) | (to_own <= line.reach + 1)) & (kept <= FAINT)
            filled = apply_effects(line.effects, filled, kept)
        if flaw := erasure.flaws.flaw(None if cells is None else mask, is_overwritten):
            raise Rejected(flaw.reason, f"it cannot be erased cleanly: {flaw.detail}")
        ground, hole = self.picture.astype(np.float32), np.zeros(self.picture.shape[:2], bool)
        hole[window_of(ink.box)] = mask
        ground[hole] = filled[mask]
        return ground, hole

    def _replace(self, style: LineStyle, span: ChangedSpan, new: str, face: Face | None) -> Rewrite:
        cells = range(len(unspaced(self.old[: span.start])), len(unspaced(self.old[: span.stop])))
        cells = cells if style.cells else range(0)
        has_head, has_tail = cells.start > 0, cells.stop < len(style.cells)
        ground, hole = self._erased(cells if has_head or has_tail else None, bool(span.text.strip()))
        erased, text = Rewrite(self.picture, ground, ground, hole, self.quad), span.text.strip()
        if not text:
            return erased
        frame, room = style.frame, self._room(style)
        anchor = find_anchor(frame, self.quad, self.others)
        if has_head or has_tail:
            style = replace(style, extent=extent_of(style.cells[cells.start : cells.stop]))
            for end in np.flatnonzero((has_head, has_tail)):
                room[end, frame.along] = style.extent[end, frame.along]
            anchor = 0.5 + (has_tail - has_head) / 2
        least = MIN_PART_SCALE if has_head or has_tail else MIN_SCALE
        tries = self._tries(style, cells, text, face, room, anchor, least, must_fill=has_head and has_tail)
        count = len(unspaced(text))
        sources = cells.start + (np.arange(count) + 0.5) * len(cells) // count
        return self._best(erased, style, tries, [style.colours[int(at)] for at in sources], new)

    def _room(self, style: LineStyle) -> Rect:
        ground = self.picture.copy()
        self.erasure.paste_into(ground)
        room = find_room(ground, style.frame, style.extent, self.others)
        low, high = inside(self.quad, style.frame, style.extent) if self._confined else room
        return np.array([np.maximum(room[0], low), np.minimum(room[1], high)])

    def _tries(
        self,
        style: LineStyle,
        cells: range,
        text: str,
        named: Face | None,
        room: Rect,
        anchor: float,
        min_scale: float,
        must_fill: bool = False,
    ) -> Iterator[tuple[Face, Lettered]]:
        """The text in the likest faces that show it clearly. Raises Rejected if there is none."""
        along, shape = style.frame.along, self.picture.shape
        plain = sorted(self._fonts.faces, key=lambda face: (face.style != "hei", abs(face.weight - 450)))
        faces = [named] if named else dict.fromkeys([*style.faces[:3], *plain[:3], *style.faces, *plain])
        if not (able := [face for face in faces if face.draws(unspaced(text))]):
            raise Rejected("cannot_draw", f"no font has all the characters of {text!r}")
        is_any_clear = False
        for face in able[:FACES_TRIED]:
            metrics = measure_type(face, style.cells[cells.start : cells.stop], style.extent, text, along)
            layout = lay_out(face, text, metrics, along, style.extent, room, anchor)
            _check_fit(layout, room, along, min_scale, must_fill)
            bolder, gain = StrokeWeight() if named else match_weight(style, face, cells, shape)
            for thicker in dict.fromkeys((bolder, min(bolder / 2, bolder), min(bolder, 0))):
                lettered = letter(
                    style, face, text, layout, StrokeWeight(thicker * layout.scale, gain), shape
                )
                # Letters stay legible when their counters are all but closed, and characters do not.
                if lettered.openness >= MIN_CLARITY or not any(map(is_han, text)):
                    is_any_clear = True
                    yield face, lettered
                    break
        if not is_any_clear:
            raise Rejected("too_small", f"the strokes of {text!r} would run together at this size")

    def _best(
        self,
        erased: Rewrite,
        style: LineStyle,
        tries: Iterator[tuple[Face, Lettered]],
        colours: Sequence[Levels],
        line: str,
    ) -> Rewrite:
        """The first that reads exactly as `line`, or else the first that reads best."""
        results = []
        for face, lettered in tries:
            target = paint(style, lettered, colours, erased.ground)
            quad = self._quad_with(style, lettered.layout.extent)
            shown = cv2.convertScaleAbs(np.maximum(target, 0))
            legibility = read_back(shown, quad, self.vertical, line, self._ocr)
            results.append((legibility, replace(erased, target=target, quad=quad, font=face.id), lettered))
            if legibility is Legibility.EXACT:
                break
        legibility, best, lettered = max(results, key=lambda each: each[0])
        if legibility is Legibility.MISREAD:
            raise Rejected("illegible", f"{line!r} does not read as itself at this size and on this ground")
        lifted = paint(style, lettered, colours, erased.ground + 1) - best.target
        return replace(best, opacity=np.clip(1 - lifted[..., 1], 0, 1))

    def _quad_with(self, style: LineStyle, ink: Rect) -> Quad:
        """The line's quad, stretched in its own plane to hold `ink` too."""
        if self._confined:
            return self.quad
        width, height = quad_size(self.quad)
        own = np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32)
        to_own = cv2.getPerspectiveTransform(self.quad, own)
        around = style.frame.quad(widened(ink, QUAD_MARGIN * np.ptp(ink[:, style.frame.across])))
        (x1, y1), (x2, y2) = bounds_of([own, cv2.perspectiveTransform(around[None], to_own)[0]])
        corners = np.array([[(x1, y1), (x2, y1), (x2, y2), (x1, y2)]], np.float32)
        return cv2.perspectiveTransform(corners, np.linalg.inv(to_own))[0]


def _stray_share(line: AnalysedLine) -> float:
    """What erasing takes beyond the characters and their effects, as a share of their strokes."""
    own, erasure = line.segmentation.owners >= 0, line.erasure
    taken = strongest_channel(cv2.absdiff(erasure.ink.patch, erasure.filled)) > 40
    return float((taken & (distance_to(own) > line.reach + 2)).sum() / (own.sum() + 1))


def _check_fit(layout: Layout, room: Rect, along: int, min_scale: float, must_fill: bool) -> None:
    if layout.scale < min_scale:
        raise Rejected("no_room", f"the new text would have to shrink to {layout.scale:.0%} to fit there")
    if must_fill and np.ptp(layout.extent[:, along]) < MIN_PART_FILL * np.ptp(room[:, along]):
        raise Rejected("no_room", "the new text would leave a gap in its line")
