"""Fitting a detector's loose quad to the ink, and parting phrases that it took for one line.

The line is laid flat in a strip, and its ink is taken to be every outline that could belong to it. So a
quad shrinks only across ground that is empty or plainly something else's, and on busy ground it stands.
"""

import re
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphmill.geometry import Image, Quad, area, box_quad, grow, quad_size, rectify, transform
from glyphmill.glyphs.characters import is_han
from glyphmill.lettering.masks import outlines, strongest_channel
from glyphmill.ocr.orientation import OrientedLine
from glyphmill.ocr.readings import Character

THICKNESS = 48  # of the detected quad in the strip, whose pixels the next three lengths are in
SURROUND = 10  # of the strip, beyond the detected quad
OVERHANG = 5  # how far ink may stick out of the detected quad; an outline that goes further is not the line's
CORE = 10  # to each side of the middle, where every line has ink
FAINT = 0.35  # of a stroke's edge strength; higher trims more on textured ground, and risks faint ink
MARGIN = 0.07  # left round the ink, as a share of its height
PHRASE_GAP = 0.4  # of the ink's height: wider than a word space, narrower than a left-out character
SPACED_GAP = 0.2  # enough between two Chinese characters if the recognizer also read a space there
BULLET_SIZE = 0.7  # of the ink's height; more risks a first character that was read late
MAX_STRAIGHTENING = 0.2  # the tangent of the steepest tilt that may be the detector's error
BULLET = re.compile("[•·■-➿]")  # shapes, ticks and stars; one that leads a line is no part of its text


@dataclass(frozen=True)
class Phrase:
    quad: Quad
    characters: tuple[Character, ...]


def fit_phrases(image: Image, line: OrientedLine) -> list[Phrase]:
    """The phrases of a line that gave a reading; most lines are one."""
    flat = np.roll(line.quad, -int(line.vertical), axis=0)
    width, height = quad_size(flat)
    length = max(round(THICKNESS * width / height), 1)
    size = (length + 2 * SURROUND, THICKNESS + 2 * SURROUND)
    outer = grow(flat, SURROUND * width / length, SURROUND * height / THICKNESS)
    characters = line.reading.characters
    places = [SURROUND + round(each.position * length) for each in characters]
    ink = _line_edges(rectify(image, outer, size), characters, places)
    if not ink.any():
        return [Phrase(line.quad, characters)]
    to_picture = cv2.getPerspectiveTransform(box_quad((0, 0, *size)), outer)
    ink[:, : _unread_bullet_end(characters, places, ink)] = False
    splits = _phrase_starts(characters, places, ink)
    phrases = []
    for (first, left), (last, right) in pairwise([(0, 0), *splits, (len(characters), size[0])]):
        if splits and BULLET.fullmatch("".join(each.text for each in characters[first:last]).strip()):
            continue
        outline = cv2.convexHull(np.concatenate(outlines(ink[:, left:right])))
        points = outline.reshape(-1, 2) + np.array([left + 0.5, 0.5])
        quad = _enclosing(points, to_picture, size)
        phrases.append(Phrase(np.roll(quad, int(line.vertical), axis=0), characters[first:last]))
    return phrases


def _line_edges(strip: Image, characters: tuple[Character, ...], places: list[int]) -> NDArray[np.bool_]:
    """The edges that cross the line's core, and those that keep within its quad."""
    slopes = [cv2.Sobel(strip, cv2.CV_16S, dx, 1 - dx) for dx in (1, 0)]
    core = np.s_[len(strip) // 2 - CORE : len(strip) // 2 + CORE]
    steepness = strongest_channel(np.abs(slopes[0][core]) + np.abs(slopes[1][core]))
    # By the faintest character, so that a line in several colours loses none of them.
    solid = [x for each, x in zip(characters, places, strict=True) if each.text.isalnum()] or places
    ordered = np.sort([steepness[:, x - CORE : x + CORE].ravel() for x in solid])
    strength = float(ordered[:, round(0.92 * (ordered.shape[1] - 1))].min())
    edges = cv2.Canny(*slopes, FAINT * strength, FAINT * strength)
    count, labels, stats, _ = cv2.connectedComponentsWithStats(edges)
    corners, sizes = stats[:, :2], stats[:, 2:4]
    clearance = np.minimum(corners, strip.shape[1::-1] - corners - sizes).min(1)
    is_in_core = np.bincount(labels[core, places[0] : places[-1] + 1].ravel(), minlength=count) > 0
    is_within = clearance >= np.where(is_in_core, SURROUND - OVERHANG, SURROUND - 1)
    is_rule = sizes[:, 0] > 2 * THICKNESS  # an underline, or the edge of a panel
    is_in_core[0] = is_within[0] = False  # label 0 is what lies between the edges
    ink = (is_within & (is_in_core | ~is_rule)).take(labels)
    inner = np.s_[SURROUND:-SURROUND, SURROUND:-SURROUND]
    ink[inner] |= is_in_core.take(labels[inner])
    return ink


def _enclosing(points: NDArray[np.floating], to_picture: NDArray[np.floating], size: tuple[int, int]) -> Quad:
    """The rectangle round points of the strip: along the strip, or level if that is about as small."""
    start, end = points.min(0), points.max(0)
    margin = MARGIN * (end - start)[1] + 1
    # Where the ground is busy, the outlines reach the detected quad, which has its margin already.
    start = np.maximum(start - margin, np.minimum(start - 1, SURROUND))
    end = np.minimum(end + margin, np.maximum(end + 1, np.subtract(size, SURROUND)))
    quad = transform(box_quad((*start, *end)), to_picture)
    lesser, greater = sorted(np.abs(quad[1] - quad[0]))
    placed = transform(points, to_picture)
    margin *= quad_size(quad)[1] / (end - start)[1]
    level = box_quad((*(placed.min(0) - margin), *(placed.max(0) + margin)))
    if lesser <= MAX_STRAIGHTENING * greater and area(level) <= 1.03 * area(quad):
        turns = [np.roll(level, turn, axis=0) for turn in range(4)]
        return min(turns, key=lambda turned: float(np.abs(turned - quad).sum()))
    return quad


def _gaps(ink: NDArray[np.bool_]) -> list[range]:
    """The runs of empty columns between the line's ends."""
    changes = np.flatnonzero(np.diff(ink.any(0), prepend=False, append=False))
    return [range(*pair) for pair in changes[1:-1].reshape(-1, 2).tolist()]


def _unread_bullet_end(characters: tuple[Character, ...], places: list[int], ink: NDArray[np.bool_]) -> int:
    """Where a small mark ends that stands well apart before the first character; 0 if there is none."""
    first = next((x for each, x in zip(characters, places, strict=True) if not each.text.isspace()), 0)
    height, start = ink.any(1).sum(), ink.any(0).argmax()
    for gap in _gaps(ink):
        if (
            gap.stop <= first
            and len(gap) >= PHRASE_GAP * height
            and gap.start - start <= BULLET_SIZE * height
        ):
            return gap.start
    return 0


def _phrase_starts(
    characters: tuple[Character, ...], places: list[int], ink: NDArray[np.bool_]
) -> list[tuple[int, int]]:
    """Where a new phrase starts: the index of its first character, and a column of the gap before it.

    Chinese has no spaces between words, so a gap much wider than the line's others parts two phrases.
    """
    empty = _gaps(ink)
    inked = [index for index, each in enumerate(characters) if not each.text.isspace()]
    gaps = [
        max((gap for gap in empty if places[a] <= gap[len(gap) // 2] < places[b]), key=len, default=range(0))
        for a, b in pairwise(inked)
    ]
    usual, height = np.median([len(gap) for gap in gaps] or 0), ink.any(1).sum()
    starts, last = [], 0
    for count, gap in enumerate(gaps, 1):
        pair = characters[inked[count - 1]].text + characters[inked[count]].text
        han = sum(map(is_han, pair))
        is_spaced = han == 2 and inked[count] - inked[count - 1] > 1
        is_wide = len(gap) >= max((SPACED_GAP if is_spaced else PHRASE_GAP) * height, 2.2 * usual)
        parts_phrases = is_wide and han and pair.isalnum() and last + 2 <= count <= len(inked) - 2
        if parts_phrases or (count == 1 and gap and BULLET.match(pair)):
            starts.append((inked[count], gap.start))
            last = count
    return starts
