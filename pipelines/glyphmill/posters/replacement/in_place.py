"""The `in_place` style: one character of the untouched poster is erased, and another painted there."""

from dataclasses import dataclass

import numpy as np

from glyphmill.geometry import Image
from glyphmill.lettering.analysed_line import AnalysedLine
from glyphmill.lettering.char_segmentation import NO_INK
from glyphmill.lettering.compositing import (
    FAINT,
    MIN_CLARITY,
    RINGING,
    PatchEdit,
    collides,
    match_compression,
    room_between,
    touched_by,
)
from glyphmill.lettering.effects import apply_effects
from glyphmill.lettering.font_matching import FontMatch
from glyphmill.lettering.jpeg_compression import Compression
from glyphmill.lettering.line_frame import Rect
from glyphmill.lettering.masks import Levels, Mask, Window, distance_to, widen, window_of
from glyphmill.lettering.matte import Coverage
from glyphmill.lettering.typesetting import place_character, render_text

# Faces whose score is this near the best are drawn from. More gives variety, and faces that stand out.
NEAR_BEST = 0.05
MOST_FACES = 4
MAX_BOLDER = 0.035  # of the size: how much a face's strokes may be thickened to match the line's
HEAVY = 0.13  # of the size: stems this thick gain no more, as their counters would close
MAX_WEIGHT_RATIO = 1.4  # between the line's stems and the new ones; more shows at a glance
MIN_GAP = 1.0  # pixels to a neighbour's ink


@dataclass(frozen=True)
class ErasedCharacter:
    """One erased character, in the part `window` of its line's patch."""

    window: Window
    erased: Levels
    hole: Mask
    others: Coverage
    """The strokes of the rest of the line."""
    free: Mask
    """What may be repainted."""
    room: Rect


def erase_character(line: AnalysedLine, index: int) -> ErasedCharacter:
    cell, along, ink = line.cells[index], line.frame.along, line.erasure.ink
    extent = np.array(
        [np.minimum(cell.rect[0], line.bodies[index][0]), np.maximum(cell.rect[1], line.bodies[index][1])]
    )
    window = window_of(line.box_around(extent, max(line.reach + RINGING, 0.2 * line.size(index))))
    owners = line.segmentation.owners[window]
    to_own, to_others = distance_to(owners == index), distance_to((owners != index) & (owners != NO_INK))
    others = line.coverage[window] * (to_others < to_own)
    before = line.cells[index - 1].rect[1, along] if index else -np.inf
    after = line.cells[index + 1].rect[0, along] if index + 1 < len(line.cells) else np.inf
    # A tail or a shadow may reach past the start of a neighbour; nothing else does.
    free = line.within(window, before, after) | (to_own <= line.reach + 0.5)
    free &= ~((others > FAINT) | ink.neighbours[window])
    hole = ink.mask[window] & free & ((to_own <= to_others) | (to_own <= line.reach + 1))
    # The neighbours' outlines and shadows went with the old character's, and are laid again.
    background = apply_effects(line.effects, line.erasure.filled[window].astype(np.float32), others)
    erased = np.where(hole[..., None], background, ink.patch[window])
    free &= hole | ~widen(ink.neighbours[window], 1)
    return ErasedCharacter(
        window, erased, hole, others, free, room_between(line, before + MIN_GAP, after - MIN_GAP)
    )


def erased_patch(line: AnalysedLine, site: ErasedCharacter) -> Image:
    patch = line.erasure.ink.patch.copy()
    patch[site.window] = site.erased.clip(0, 255).round()
    return patch


def matching_faces(line: AnalysedLine, index: int) -> list[tuple[FontMatch, float]]:
    """The faces that could pass for the line's, each with the pixels that its strokes must gain."""
    fitting = []
    for match in line.matches:
        bolder = max(min(match.lacking, HEAVY - match.stem, MAX_BOLDER), 0)
        if abs(np.log(match.stem * match.weight_ratio / (match.stem + bolder))) < np.log(MAX_WEIGHT_RATIO):
            fitting.append((match, bolder * line.size(index)))
    best = line.matches[0] if line.matches else None
    return [
        (match, bolder)
        for match, bolder in fitting
        if best and match.face.style == best.face.style and match.score >= best.score - NEAR_BEST
    ][:MOST_FACES]


def edit_in_place(
    line: AnalysedLine,
    index: int,
    site: ErasedCharacter,
    new: str,
    compression: Compression,
    rng: np.random.Generator,
) -> PatchEdit | None:
    """None if no face that is like the line shows `new` clearly there."""
    faces, patch = matching_faces(line, index), line.erasure.ink.patch
    neighbours = np.zeros(patch.shape[:2], bool)
    neighbours[site.window] = (site.others > FAINT) | line.erasure.ink.neighbours[site.window]
    for match, bolder in (faces[choice] for choice in rng.permutation(len(faces))):
        if not match.face.draws(new):
            continue
        rect = place_character(match.face, new, line.bodies[index], site.room)
        glyph = render_text(match.face, new, rect, line.frame, patch.shape, line.blur, bolder)
        strokes = np.zeros_like(line.coverage)
        glyph.add_to(strokes)
        strokes = strokes[site.window]
        if glyph.clarity < MIN_CLARITY or collides(line, strokes, site.window, site.others > FAINT):
            continue
        painted = match_compression(
            line, line.paint(site.erased, strokes, site.window), site.window, compression
        )
        target = patch.copy()
        changed = site.hole | (touched_by(line, strokes) & site.free)
        np.copyto(target[site.window], painted, where=changed[..., None])
        return PatchEdit(patch, target, match.face.id, neighbours)
    return None
