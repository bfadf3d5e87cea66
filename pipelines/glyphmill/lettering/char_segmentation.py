"""Cutting a line's ink into characters, guided by where the recognizer fired and how wide each should be."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphmill.glyphs.characters import is_han
from glyphmill.glyphs.faces import Face
from glyphmill.lettering.glyph_outlines import outline
from glyphmill.lettering.line_frame import LineFrame, Rect, pixel_centres
from glyphmill.lettering.matte import Coverage

NO_INK, STRAY = -1, -2  # owners of pixels that are no cell's
INKED = 0.35  # coverage from which a pixel counts as ink; more loses hairlines, less joins neighbours
# What a cutting costs. Widths and offsets are in character sizes and squared; ink is in character sizes.
WIDTH_COST = 8.0
OFFSET_COST = 3.0
SEVERED_INK_COST = 2.0
LEFT_OUT_INK_COST = 6.0
# A blot of ink with this much of itself between two cuts goes there whole, as a tail under a neighbour does.
WHOLE_BLOT = 0.85


@dataclass(frozen=True)
class Cell:
    """One Han character, or a run of other characters, or one of those if the line is cut by letter."""

    text: str
    position: int
    """Of its first character, in the line."""
    rect: Rect
    """Around its ink, in the line's frame."""
    severed: float
    """The most ink that either of its cuts went through, in pixels."""

    @property
    def is_han(self) -> bool:
        return is_han(self.text)


@dataclass(frozen=True)
class Segmentation:
    cells: tuple[Cell, ...]
    owners: NDArray[np.int16]
    """For each pixel of the patch, the index of the cell whose ink it is, NO_INK or STRAY."""


def split_line(text: str, by_letter: bool) -> list[tuple[int, str]]:
    """Each cell's position and text. Letters and digits run together, as they are kerned and may touch."""

    def run_of(item: tuple[int, str]) -> int:
        return -1 if item[1].isascii() and not item[1].isspace() and not by_letter else item[0]

    runs = (list(run) for _, run in groupby(enumerate(text), run_of))
    return [(run[0][0], "".join(each for _, each in run)) for run in runs if not run[0][1].isspace()]


def segment_line(
    coverage: Coverage,
    frame: LineFrame,
    text: str,
    fired: Sequence[float],
    reference: Face,
    by_letter: bool = False,
) -> Segmentation | None:
    """`fired` holds each character's CTC position along the frame. None if the ink is too little to cut."""
    runs = split_line(text, by_letter or frame.along == 1)
    inked = coverage > INKED
    if np.count_nonzero(inked) < 4 * len(runs):
        return None
    points = frame.locate(pixel_centres(inked))
    start = np.floor(points[:, frame.along].min())
    columns = (points[:, frame.along] - start).astype(int)
    size = float(np.ptp(np.quantile(points[:, frame.across], [0.005, 0.995]))) + 1
    profile = np.bincount(columns, coverage[inked]) / size
    centres = np.array([np.mean(fired[at : at + len(run)]) for at, run in runs]) - start
    ems = [outline(reference, run).size[frame.along] if reference.draws(run) else 0.5 for _, run in runs]
    widths = np.array(ems) * _em_along(size, centres, [is_han(run) for _, run in runs])
    if by_letter and not frame.along and reference.draws(text) and not any(map(is_han, text)):
        # Letters are often condensed or widened, and the recognizer fires off their middles.
        em_along, em_across = (len(profile), size) / outline(reference, text).size
        widths = np.array(ems) * min(em_along, 1.3 * em_across)
        centres += (len(profile) + (widths[0] - widths[-1]) / 2 - centres[0] - centres[-1]) / 2
    cuts = _cheapest_cuts(profile, centres, widths, size)
    if cuts is None:
        return None

    slots = _keep_blots_whole(inked, np.searchsorted(cuts, columns, side="right"))
    owners = np.full(coverage.shape, NO_INK, np.int16)
    owners[inked] = np.where((slots > 0) & (slots <= len(runs)), slots - 1, STRAY)
    severed = _severed(profile)[cuts]
    cells = []
    for index, (position, run) in enumerate(runs):
        own = points.T.compress(slots == index + 1, 1)
        if not own.size:
            return None
        rect = np.array([own.min(1) - 0.5, own.max(1) + 0.5], np.float64)
        cells.append(Cell(run, position, rect, size * float(severed[index : index + 2].max())))
    return Segmentation(tuple(cells), owners)


def _em_along(size: float, centres: NDArray, han: list[bool]) -> float:
    """Characters are as long as the line is thick, unless they stand closer than that."""
    steps = np.diff(centres)[np.logical_and(han[1:], han[:-1])]
    return min(size / 0.9, 1.05 * float(steps.mean())) if len(steps) > 1 else size / 0.9


def _severed(profile: NDArray) -> NDArray:
    """The ink that a cut before each column, or after the last, goes through."""
    return np.minimum(np.r_[0, profile], np.r_[profile, 0])


def _cheapest_cuts(profile: NDArray, centres: NDArray, widths: NDArray, size: float) -> NDArray | None:
    """The column before which each cell starts, and the one after the last cell, by dynamic programming."""
    severed = _severed(profile)
    padded = np.r_[np.inf, severed, np.inf]
    places = np.flatnonzero((severed < padded[:-2]) & (severed <= padded[2:]))
    columns = np.flatnonzero(profile)
    # From place i to place j, the ink runs from first[i] to last[j].
    first = np.r_[columns, len(profile)][np.searchsorted(columns, places)]
    last = np.r_[0, columns + 1][np.searchsorted(columns, places)]
    before = np.r_[0, np.cumsum(profile)][places] / size
    cost = LEFT_OUT_INK_COST * before + SEVERED_INK_COST * severed[places]
    choices = []
    for centre, width in zip(centres, widths, strict=True):
        starts = np.flatnonzero(np.abs(first - centre) < width + 1.5 * size)
        if not len(starts):
            return None
        spans = last - first[starts, None]
        misfit = WIDTH_COST * np.square((spans - width) / max(size, width))
        misfit += OFFSET_COST * np.square((first[starts, None] + spans / 2 - centre) / max(size, width))
        total = np.where(spans > 0, cost[starts, None] + misfit, np.inf)
        choices.append(starts[total.argmin(0)])
        cost = total.min(0) + SEVERED_INK_COST * severed[places]
    cost += LEFT_OUT_INK_COST * (profile.sum() / size - before)
    if not np.isfinite(cost.min()):
        return None
    path = [int(cost.argmin())]
    for choice in reversed(choices):
        path.append(choice[path[-1]])
    return places[path[::-1]]


def _keep_blots_whole(inked: NDArray[np.bool_], slots: NDArray) -> NDArray:
    count, labels = cv2.connectedComponents(inked.view(np.uint8))
    blots, width = labels[inked], slots.max() + 1
    shares = np.bincount(blots * width + slots, minlength=count * width).reshape(count, width)
    is_whole = shares.max(1) >= WHOLE_BLOT * shares.sum(1)
    return np.where(is_whole[blots], shares.argmax(1)[blots], slots)
