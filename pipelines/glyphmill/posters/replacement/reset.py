"""The `reset` style: the whole line is erased and set again in one face, once with each character."""

import numpy as np

from glyphmill.glyphs.faces import Face
from glyphmill.lettering.analysed_line import AnalysedLine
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
from glyphmill.lettering.glyph_outlines import body_of
from glyphmill.lettering.jpeg_compression import Compression
from glyphmill.lettering.masks import distance_to, window_of
from glyphmill.lettering.typesetting import RenderedText, place_character, place_run, render_text

HALF_GAP = 0.015  # of the size, on each side of a character
MAX_DISTORTION = 1.2  # by which a narrow or flat face is stretched to the line's square characters


def edit_by_resetting(
    line: AnalysedLine, index: int, new: str, face: Face, compression: Compression
) -> PatchEdit | None:
    """None if `face` does not show the line and `new` clearly there."""
    replacement = _set(line, index, new, face)
    if replacement.clarity < MIN_CLARITY:
        return None
    stamps = [_set(line, at, cell.text, face) for at, cell in enumerate(line.cells)]
    if any(each.clarity < MIN_CLARITY for each, cell in zip(stamps, line.cells, strict=True) if cell.is_han):
        return None
    others, old, changed = (np.zeros_like(line.coverage) for _ in range(3))
    for at, each in enumerate(stamps):
        each.add_to(old if at == index else others)
    replacement.add_to(changed)
    ink, neighbours, whole = line.erasure.ink, others > FAINT, np.s_[:, :]
    everything = np.maximum(others, old)
    if collides(line, np.maximum(everything, changed), whole, np.zeros_like(neighbours)):
        return None

    background = line.erasure.filled.astype(np.float32)
    source = ink.patch.copy()
    painted = match_compression(line, line.paint(background, everything, whole), whole, compression)
    np.copyto(source, painted, where=((ink.mask | touched_by(line, everything)) & ~ink.neighbours)[..., None])

    window = window_of(line.box_around(line.bodies[index], 0.05 * line.size(index) + line.reach + RINGING))
    both = np.maximum(old, changed)[window]
    if ((both > 0.5) & neighbours[window]).any():
        return None
    strokes = np.maximum(others[window], changed[window])
    painted = match_compression(line, line.paint(background[window], strokes, window), window, compression)
    free = line.within(window, *_slot(line, index)) | (distance_to(both > FAINT) <= line.reach)
    free &= touched_by(line, both) & ~neighbours[window] & ~ink.neighbours[window]
    target = source.copy()
    np.copyto(target[window], painted, where=free[..., None])
    return PatchEdit(source, target, face.id, neighbours)


def _slot(line: AnalysedLine, index: int) -> tuple[float, float]:
    """From midway to the cell before, to midway to the next."""
    spans = [body[:, line.frame.along] for body in line.bodies]
    low = (spans[index - 1][1] + spans[index][0]) / 2 if index else -np.inf
    high = (spans[index][1] + spans[index + 1][0]) / 2 if index + 1 < len(spans) else np.inf
    return low, high


def _set(line: AnalysedLine, index: int, text: str, face: Face) -> RenderedText:
    low, high = _slot(line, index)
    gap = 0.4 + HALF_GAP * line.size(index)
    room, body = room_between(line, low + gap, high - gap), line.bodies[index]
    if line.cells[index].is_han:
        natural = np.diff(body_of(face), axis=0)[0]
        half = (body[1] - body[0]) / 2 * np.minimum(MAX_DISTORTION * natural / natural.max(), 1)
        rect = place_character(face, text, body.mean(0) + np.array([-half, half]), room)
    else:
        rect = place_run(face, text, body)
    return render_text(face, text, rect, line.frame, line.coverage.shape, line.blur)
