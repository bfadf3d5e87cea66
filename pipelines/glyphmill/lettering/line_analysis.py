"""Measuring a line's characters, paint and likest faces, which is done once however many pairs it gives."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from glyphmill.geometry import Quad
from glyphmill.glyphs.faces import Face
from glyphmill.glyphs.fonts import FontSet, load_fonts
from glyphmill.lettering.analysed_line import AnalysedLine
from glyphmill.lettering.char_segmentation import Cell, Segmentation, segment_line
from glyphmill.lettering.colours import fit_colours
from glyphmill.lettering.effects import Effect, apply_effects, fit_effects
from glyphmill.lettering.erasing import Erasure
from glyphmill.lettering.font_matching import (
    MIN_ODD_SIZE_RESEMBLANCE,
    MIN_RESEMBLANCE,
    MIN_REST_RESEMBLANCE,
    GlyphFeatures,
    features_of_ink,
    rank_faces,
    resemblance,
)
from glyphmill.lettering.line_frame import LineFrame, fit_frames
from glyphmill.lettering.masks import window_of
from glyphmill.lettering.matte import Coverage, candidate_mattes, matte_over
from glyphmill.lettering.second_reading import SecondReading, reading_quad
from glyphmill.lettering.typesetting import edge_variance, find_bodies, render_text
from glyphmill.records.base import Drop
from glyphmill.records.trajectories import Trajectory
from glyphmill.text import unspaced

BARE = 0.12  # coverage under which a pixel shows only the background and the effects
SAMPLE_LENGTH = 130  # pixels of the line that effects are fitted on; more is steadier and slower
CONSULTED_FACES = 3  # whose proportions tell the size of the line's type


@dataclass(frozen=True)
class _Hypothesis:
    """One idea of which pixels are the strokes and how they stand, and how like the text that looks."""

    coverage: Coverage
    frame: LineFrame
    segmentation: Segmentation
    all_features: list[GlyphFeatures]
    scores: list[float]

    @property
    def clearest(self) -> Cell:
        cells = self.segmentation.cells
        return cells[max(range(len(cells)), key=lambda index: (cells[index].is_han, self.scores[index]))]


def analyse_line(
    trajectory: Trajectory, erasure: Erasure, reading: SecondReading, fonts: FontSet, by_letter: bool = False
) -> AnalysedLine | Drop:
    """With `by_letter`, Latin words are cut into letters too."""
    text = trajectory.text
    ink = erasure.ink
    if unspaced(reading.text) != unspaced(text):
        return Drop(reason="unsure_reading", detail=f"{text!r} was then read as {reading.text!r}")
    fired = _where_read(trajectory, ink.quad, reading)
    mattes = candidate_mattes(erasure)
    is_outlined = ink.style.effect == "outline"
    hypotheses = (
        _hypothesis(matte, frame, text, fired, by_letter)
        for matte in (mattes[1:] if is_outlined else mattes)  # all the ink would take the outline for strokes
        if (matte > 0.5).any()
        for frame in fit_frames(matte, ink.quad, trajectory.vertical)
    )
    hypothesis = max(filter(None, hypotheses), key=lambda each: sum(each.scores), default=None)
    if hypothesis is None or max(hypothesis.scores) < MIN_REST_RESEMBLANCE:
        return Drop(reason="not_separable", detail=f"{text!r}: its ink does not look like its text")
    effects = _effects(erasure, hypothesis)
    if any(effect.spread for effect in effects) and hypothesis.coverage is not mattes[0]:
        # The strokes' edges lie on their outline, not on the background.
        under = apply_effects(effects, erasure.filled.astype(np.float32), hypothesis.coverage)
        matte = matte_over(erasure, under, hypothesis.coverage)
        hypothesis = _hypothesis(matte, hypothesis.frame, text, fired, by_letter) or hypothesis
        effects = _effects(erasure, hypothesis)
    if ink.style.effect in ("outline", "shadow", "glow", "3d") and not effects:
        return Drop(
            reason="paint_not_copied", detail=f"{text!r}: its {ink.style.effect} could not be measured"
        )
    return _complete(trajectory, erasure, hypothesis, effects, fonts)


def _where_read(trajectory: Trajectory, quad: Quad, reading: SecondReading) -> NDArray[np.float32]:
    """The point at which the recognizer fired for each character of the line in `quad`."""
    # Readings differ in their spaces, which have no ink and so need no position.
    positions = iter(reading.positions)
    shares = np.array([0 if character.isspace() else next(positions) for character in trajectory.text])
    quad = reading_quad(quad, trajectory.vertical)
    start, end = quad[[0, 3]].mean(0), quad[[1, 2]].mean(0)
    return start + shares[:, None] * (end - start)


def _plain_faces() -> tuple[Face, ...]:
    """A sans and a serif that are always installed, to know characters by whatever fonts a job draws with."""
    return load_fonts("starter").faces


def _hypothesis(
    coverage: Coverage, frame: LineFrame, text: str, fired: NDArray[np.float32], by_letter: bool
) -> _Hypothesis | None:
    segmentation = segment_line(
        coverage, frame, text, frame.locate(fired)[:, frame.along].tolist(), _plain_faces()[0], by_letter
    )
    if segmentation is None:
        return None
    all_features = [features_of_ink(frame.straighten(coverage, cell.rect)) for cell in segmentation.cells]
    scores = [
        resemblance(a, b.text, _plain_faces()) for a, b in zip(all_features, segmentation.cells, strict=True)
    ]
    return _Hypothesis(coverage, frame, segmentation, all_features, scores)


def _effects(erasure: Erasure, hypothesis: _Hypothesis) -> tuple[Effect, ...]:
    sample = hypothesis.clearest.rect.copy()
    size = float((sample[1] - sample[0]).max())
    sample[:, hypothesis.frame.along] += np.array([-0.5, 0.5]) * max(SAMPLE_LENGTH - size, 0)
    window = window_of(hypothesis.frame.box(sample, 0.25 * size, hypothesis.coverage.shape))
    picture, background = (each[window].astype(np.float32) for each in (erasure.ink.patch, erasure.filled))
    strokes = hypothesis.coverage[window]
    return fit_effects(picture, background, strokes, erasure.ink.mask[window] & (strokes < BARE), size)


def _complete(
    trajectory: Trajectory,
    erasure: Erasure,
    hypothesis: _Hypothesis,
    effects: tuple[Effect, ...],
    fonts: FontSet,
) -> AnalysedLine:
    coverage, frame, segmentation = hypothesis.coverage, hypothesis.frame, hypothesis.segmentation
    cells = list(zip(segmentation.cells, hypothesis.all_features, hypothesis.scores, strict=True))
    # Cells that were cut wrongly, or that something crosses, would mislead.
    han = [each for each in cells if each[0].is_han]
    surest = sorted(
        han or [each for each in cells if each[0].text.isalnum()] or cells, key=lambda each: -each[2]
    )
    all_features = {cell.text: features for cell, features, score in surest if score >= 0.7 * surest[0][2]}
    matches = rank_faces(all_features, fonts.faces)
    likest = [match.face for match in matches]
    resemblances = [
        score
        if score >= MIN_ODD_SIZE_RESEMBLANCE
        else max(score, resemblance(features, cell.text, likest, MIN_ODD_SIZE_RESEMBLANCE))
        for cell, features, score in cells
    ]
    consulted = likest[:CONSULTED_FACES] or list(_plain_faces())
    blur = _blur(hypothesis, [*consulted, *_plain_faces()])
    underlay = apply_effects(effects, erasure.filled.astype(np.float32), coverage)
    colours = fit_colours(erasure.ink.patch, underlay, coverage, frame, segmentation)
    bodies = find_bodies(
        segmentation.cells, [each >= MIN_RESEMBLANCE for each in resemblances], consulted, frame
    )
    return AnalysedLine(
        trajectory,
        erasure,
        coverage,
        frame,
        segmentation,
        bodies,
        resemblances,
        matches,
        colours,
        effects,
        blur,
    )


def _blur(hypothesis: _Hypothesis, faces: Sequence[Face]) -> float:
    """How much softer a character's edges are than those of the same one, freshly drawn."""
    cell = hypothesis.clearest
    face = next((each for each in faces if each.draws(cell.text)), None)
    if face is None:
        return 0.0
    fresh = render_text(face, cell.text, cell.rect, hypothesis.frame, hypothesis.coverage.shape, blur=0)
    excess = edge_variance(hypothesis.coverage[window_of(fresh.box)]) - edge_variance(fresh.coverage)
    return float(np.sqrt(max(excess, 0)))
