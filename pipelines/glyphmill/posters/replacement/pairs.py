"""Choosing the character, the target, the style and the face of each of a poster's pairs."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from glyphmill.config.replacement import ReplacementSettings
from glyphmill.geometry import Box, flatten
from glyphmill.glyphs.characters import level, look_alikes, strokes
from glyphmill.glyphs.faces import Face
from glyphmill.glyphs.fonts import FontSet
from glyphmill.lettering.compositing import PatchEdit
from glyphmill.lettering.jpeg_compression import Compression, measure_compression
from glyphmill.lettering.masks import box_of
from glyphmill.lettering.target_characters import find_targets
from glyphmill.ocr import Ocr
from glyphmill.posters.poster import Poster
from glyphmill.posters.replacement.checks import check_edit, glyph_score
from glyphmill.posters.replacement.in_place import edit_in_place
from glyphmill.posters.replacement.line_search import search_poster
from glyphmill.posters.replacement.prompts import write_prompts
from glyphmill.posters.replacement.replaceable import Replaceable
from glyphmill.posters.replacement.reset import edit_by_resetting
from glyphmill.records.base import Drop
from glyphmill.records.prompts import LanguageChoice, Wording
from glyphmill.records.replacement import ReplacementLabels, ReplacementStyle
from glyphmill.records.samples import Draft

TRIES = 12  # draws of a character, a target and a face for one pair
MAX_FAILURES = 3  # pairs in a row, after which a style is given up on this poster


def make_replacements(
    poster: Poster,
    scorer: Ocr,
    fonts: FontSet,
    settings: ReplacementSettings,
    language: LanguageChoice,
    rng: np.random.Generator,
) -> Iterator[Draft[ReplacementLabels] | Drop]:
    """Up to `settings.pairs_per_poster` pairs, one at a time, and why lines or characters were refused.

    `scorer` gives each pair's `glyph_score`, which is a label and so needs an engine of full precision.
    """
    maker = _PairMaker(poster, scorer, fonts, settings, language, rng)
    candidates = yield from search_poster(poster, fonts, settings, rng)
    # Styles take turns from a random start, so that even a few pairs have the shares asked for.
    turns = np.floor(rng.random() + settings.reset_share * np.arange(settings.pairs_per_poster + 1))
    failures = dict.fromkeys(candidates, 0)
    for is_reset in np.diff(turns):
        style: ReplacementStyle = "reset" if is_reset else "in_place"
        if not candidates[style] and 0 < settings.reset_share < 1:
            style = "in_place" if is_reset else "reset"
        if not candidates[style]:
            return
        made = yield from maker.make_pair(candidates[style], style)
        failures[style] = 0 if made else failures[style] + 1
        if failures[style] == MAX_FAILURES:
            candidates[style].clear()


@dataclass
class _PairMaker:
    poster: Poster
    scorer: Ocr
    fonts: FontSet
    settings: ReplacementSettings
    language: LanguageChoice
    rng: np.random.Generator
    _faces_to_come: list[Face] = field(default_factory=list)

    @cached_property
    def _compression(self) -> Compression:
        return measure_compression(self.poster.image)

    def make_pair(
        self, candidates: list[Replaceable], style: ReplacementStyle
    ) -> Generator[Draft[ReplacementLabels] | Drop, None, bool]:
        """Returns whether one was made. Takes out of `candidates` those that turn out to be unusable."""
        wants_look_alike = self.rng.random() < self.settings.look_alike_share
        for attempt in range(TRIES):
            if not candidates:
                return False
            candidate, new = self._choose(candidates, style, wants_look_alike and attempt < TRIES // 2)
            if not new:
                continue
            if ghost := candidate.erase(self.poster.ocr):
                candidates.remove(candidate)
                yield ghost
            elif edit := self._edit(candidate, new, style):
                if failure := check_edit(candidate.line, candidate.index, edit):
                    yield failure
                    continue
                candidate.uses += 1
                candidate.done.add((style, new))
                yield self._draft(candidate, new, style, edit)
                return True
        yield Drop(reason="no_clear_glyph", detail=f"{TRIES} draws of a target and a font, for {style}")
        return False

    def _choose(
        self, candidates: list[Replaceable], style: ReplacementStyle, look_alike: bool
    ) -> tuple[Replaceable, str]:
        """The target is drawn first, so that small text does not tilt the draw to simple characters."""
        targets = find_targets(self.settings)
        order = np.argsort(
            [candidate.uses for candidate in candidates] + 1.5 * self.rng.random(len(candidates))
        )
        least_used = [candidates[index] for index in order]
        if look_alike:
            for candidate in least_used:
                if alike := [
                    each
                    for each in targets.like(candidate.old, candidate.size)
                    if (style, each) not in candidate.done
                ]:
                    return candidate, alike[self.rng.integers(len(alike))]
        fitting = targets.fitting(max(candidate.size for candidate in candidates))
        choice = self.rng.integers(len(fitting))
        new = fitting[choice]
        for candidate in least_used:
            if (
                candidate.size >= targets.sizes[choice]
                and candidate.old != new
                and (style, new) not in candidate.done
            ):
                return candidate, new
        return candidates[0], ""

    def _edit(self, candidate: Replaceable, new: str, style: ReplacementStyle) -> PatchEdit | None:
        if style == "in_place" and candidate.site:
            return edit_in_place(
                candidate.line, candidate.index, candidate.site, new, self._compression, self.rng
            )
        face = self._next_face(new + "".join(cell.text for cell in candidate.line.cells))
        return (
            edit_by_resetting(candidate.line, candidate.index, new, face, self._compression) if face else None
        )

    def _next_face(self, text: str) -> Face | None:
        """Faces take turns. One that lacks a character keeps its place, so small fonts get their share."""
        if not any(face.draws(text) for face in self._faces_to_come):
            others = [face for face in self.fonts.faces if face not in self._faces_to_come]
            self._faces_to_come += [others[index] for index in self.rng.permutation(len(others))]
        face = next((each for each in self._faces_to_come if each.draws(text)), None)
        if face:
            self._faces_to_come.remove(face)
        return face

    def _draft(
        self, candidate: Replaceable, new: str, style: ReplacementStyle, edit: PatchEdit
    ) -> Draft[ReplacementLabels]:
        trajectory, patch_box = candidate.line.trajectory, candidate.line.erasure.ink.box
        left, top = patch_box[:2]
        x1, y1, x2, y2 = box_of(edit.change > 0)
        box: Box = (left + x1, top + y1, left + x2, top + y2)
        position = candidate.line.cells[candidate.index].position
        score = glyph_score(edit.target, candidate.quad, new, self.scorer)
        wording = Wording.draw(self.language, self.rng)
        labels = ReplacementLabels(
            width=self.poster.image.shape[1],
            height=self.poster.image.shape[0],
            track_id=trajectory.track_id,
            line=trajectory.text,
            confidence=trajectory.confidence,
            line_quad=trajectory.quads[0],
            vertical=trajectory.vertical,
            position=position,
            old=candidate.old,
            new=new,
            box=box,
            quad=flatten(candidate.quad + np.array([left, top], np.float32)),
            font=edit.font,
            style=style,
            strokes=strokes(new) or 0,
            level=level(new),
            look_alike=new in look_alikes(candidate.old),
            glyph_score=None if score is None else float(f"{score:.4g}"),
            prompts=write_prompts(trajectory, position, new, self.poster.lines, wording),
            wording=wording,
        )
        source = self.poster.png.patched(patch_box, edit.source)
        target = source.patched(box, edit.target[y1:y2, x1:x2])
        return Draft(labels, {"source.png": source.encode(), "target.png": target.encode()})
