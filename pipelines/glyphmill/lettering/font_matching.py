"""How much ink looks like a character in a face: in shape, in weight and in the contrast of its strokes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphmill.glyphs.characters import is_han, strokes
from glyphmill.glyphs.faces import Face
from glyphmill.glyphs.shapes import describe
from glyphmill.lettering.glyph_outlines import outline
from glyphmill.lettering.matte import Coverage, as_coverage

SIDE = 32
SOFTNESS = 1.0  # pixels of SIDE; more forgives strokes that sit elsewhere, and tells faces apart less
# What a factor of e in stem weight, and in the ratio of bars to stems, costs against the correlations.
WEIGHT_COST = 0.4
CONTRAST_COST = 0.3
# Most lettering is plain, so where shapes barely tell, a plain face is the less likely to stand out.
# A rounded face scores almost as its square twin does, and is seldom the right one.
STYLE_BONUS = {"hei": 0.05, "song": 0.05, "rounded": -0.06, "kai": 0.02, "fangsong": 0.02}
FRINGE = 0.008  # of the size: by this much, noise at their edges makes the strokes in a picture seem thicker
# The faces nearest in weight are tried on one character, then the best of those on a few more.
LONGLIST = 24
SHORTLIST = 7
COMPARED_CHARACTERS = 4
TELLING_STROKES = 7  # simpler characters look the same in every face
BARE_LETTERS = "Iijl1oO0"
WEIGHED_CHARACTER = "洁"
# Ink must correlate this well with its text. Less uses fancier lettering, and cells that were cut wrongly.
MIN_RESEMBLANCE = 0.6
MIN_ODD_SIZE_RESEMBLANCE = 0.75  # a character unlike the rest in size may hold something that is not text
MIN_REST_RESEMBLANCE = 0.4  # of the characters that stay, where the line is set again


@dataclass(frozen=True)
class GlyphFeatures:
    shape: NDArray[np.float32]
    """A unit vector, so that a dot product is a correlation."""
    edges: NDArray[np.float32]
    """Another, of the directions of its edges, which tell serifs and round ends."""
    stem: float
    """The thickness of upright strokes, as a share of the width."""
    bar: float
    """The thickness of level strokes, as a share of the height."""


@dataclass(frozen=True)
class FontMatch:
    face: Face
    score: float
    weight_ratio: float
    """The ink's stems over the face's."""
    stem: float
    """The face's, as a share of a character's width."""
    lacking: float
    """How much thinner both its stems and its bars are than the ink's, as a share of a character's size."""


def features_of_ink(coverage: Coverage) -> GlyphFeatures:
    """Of upright ink, cropped to its extent."""
    # A lone bar, stretched to a square, would have no shape left.
    down, across = (max(max(coverage.shape) // 2 - side, 0) // 2 for side in coverage.shape)
    padded = cv2.copyMakeBorder(coverage, down, down, across, across, cv2.BORDER_CONSTANT, value=0)
    small = cv2.resize(padded, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    shape = cv2.GaussianBlur(small, (5, 5), SOFTNESS, borderType=cv2.BORDER_CONSTANT).ravel()
    shape -= cv2.mean(shape[None])[0]
    edges = describe(cv2.convertScaleAbs(padded, alpha=255))
    return GlyphFeatures(
        shape / max(cv2.norm(shape), 1e-6), edges, _thickness(coverage), _thickness(coverage.T)
    )


@lru_cache(maxsize=4096)  # 22 MB: a line asks for about 50, and posters share their commonest characters
def features_in_face(face: Face, text: str) -> GlyphFeatures:
    return features_of_ink(as_coverage(outline(face, text).coverage))


def resemblance(features: GlyphFeatures, text: str, faces: Sequence[Face], enough: float = 1) -> float:
    """The best correlation with `text` in `faces`, or the first that is `enough`; 0 if none draws it."""
    best = 0.0
    for face in faces:
        if best < enough and face.draws(text):
            best = max(best, float(features.shape @ features_in_face(face, text).shape))
    return best


def rank_faces(all_features: dict[str, GlyphFeatures], faces: Sequence[Face]) -> list[FontMatch]:
    """The faces most like these characters, best first. `all_features` has the surest first."""
    telling = sorted(all_features, key=_is_simple)[:COMPARED_CHARACTERS]
    if all(map(is_han, all_features)):
        stem = np.median([features.stem for features in all_features.values()])
        faces = sorted(faces, key=lambda face: abs(math.log(stem / _usual_stem(face))))[:LONGLIST]
    # One character may flatter a whole family, so the best sans and serif go on in any case.
    first = _ranked(faces, {each: all_features[each] for each in telling[:1]})
    best_of_style = {match.face.style: match for match in reversed(first)}
    going_on = [
        *first[:SHORTLIST],
        *(best_of_style[each] for each in ("hei", "song") if each in best_of_style),
    ]
    faces = list(dict.fromkeys(match.face for match in going_on)) or faces
    return _ranked(faces, {each: all_features[each] for each in telling})


def _is_simple(character: str) -> bool:
    return character in BARE_LETTERS or (strokes(character) or TELLING_STROKES) < TELLING_STROKES


def _ranked(faces: Sequence[Face], all_features: dict[str, GlyphFeatures]) -> list[FontMatch]:
    return sorted(
        filter(None, (_match(face, all_features) for face in faces)), key=lambda match: -match.score
    )


def _match(face: Face, all_features: dict[str, GlyphFeatures]) -> FontMatch | None:
    pairs = [
        (features, features_in_face(face, each))
        for each, features in all_features.items()
        if face.draws(each)
    ]
    if not pairs:
        return None
    correlation = sum(float(ink.shape @ own.shape + ink.edges @ own.edges) for ink, own in pairs) / len(pairs)
    sides = [(ink.stem, ink.bar, own.stem, own.bar) for ink, own in pairs]
    ink_stem, ink_bar, stem, bar = map(fmean, zip(*sides, strict=True))
    stems, bars = math.log(ink_stem / stem), math.log(ink_bar / bar)
    score = correlation - WEIGHT_COST * abs(stems) - CONTRAST_COST * abs(bars - stems)
    lacking = max(min(ink_stem - stem, ink_bar - bar) - FRINGE, 0)
    return FontMatch(face, score + STYLE_BONUS.get(face.style, 0), ink_stem / stem, stem, lacking)


@lru_cache(maxsize=1024)
def _usual_stem(face: Face) -> float:
    return features_in_face(face, WEIGHED_CHARACTER).stem if face.draws(WEIGHED_CHARACTER) else 0.08


def _thickness(coverage: Coverage) -> float:
    """The median ink in a run along a row. Most runs cross a stroke, and blur leaves their sum alone."""
    rows = np.zeros((coverage.shape[0], coverage.shape[1] + 1), np.float32)
    rows[:, 1:] = coverage
    flat = rows.ravel()
    inked = flat > 0.3
    starts = np.flatnonzero(inked[1:] > inked[:-1])
    if not len(starts):
        return 1.0
    return float(np.sort(np.add.reduceat(flat, starts))[len(starts) // 2]) / coverage.shape[1]
