"""How a line is set and painted, in a form that any other text can take on."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphmill.geometry import Image, Quad, quad_size
from glyphmill.glyphs.faces import Face
from glyphmill.lettering.analysed_line import AnalysedLine
from glyphmill.lettering.char_segmentation import Cell
from glyphmill.lettering.colours import STOPS
from glyphmill.lettering.effects import Effect
from glyphmill.lettering.erasing import Erasure
from glyphmill.lettering.line_frame import LineFrame, Rect, fit_frames, pixel_centres
from glyphmill.lettering.masks import Levels, median_colour, pixels_in, quad_mask
from glyphmill.lettering.matte import TO_OPPONENT, candidate_mattes
from glyphmill.lettering.typesetting import edge_variance

WEIGHTS = {"light": 300, "regular": 400, "bold": 700}
CRISP = 0.2  # the edge variance of a freshly drawn glyph
LIGHT_GROUND = 105  # the brightness from which dark paint shows better than light
# Sign paints: the share of the light that dark ones reflect, and the colours of light ones.
DARK_PAINTS = ((0.12, 0.12, 0.13), (0.62, 0.1, 0.1), (0.1, 0.18, 0.48), (0.08, 0.32, 0.2), (0.33, 0.18, 0.1))
LIGHT_PAINTS = ((238, 238, 234), (240, 214, 110), (236, 226, 200))
FILL = 0.8  # of a blank place's thickness, which added text takes


@dataclass(frozen=True)
class LineStyle:
    frame: LineFrame
    extent: Rect
    """Around the ink."""
    faces: Sequence[Face]
    """The likest first."""
    blur: float
    colours: Sequence[Levels]
    """For each cell, or else once, the colour at each of `STOPS`."""
    effects: tuple[Effect, ...] = ()
    cells: tuple[Cell, ...] = ()
    """One for each character but spaces, if the text is known."""
    inks: Sequence[tuple[float, float]] = ()
    """For each cell, the sums of its strokes' coverage and of the square of that."""


def measured_style(line: AnalysedLine) -> LineStyle:
    """In the picture that `line` was erased from."""
    extent, colours = extent_of(line.cells), []
    for cell in line.cells:
        top, foot = (cell.rect if line.frame.along else extent)[:, 1]
        places = np.stack([np.full_like(STOPS, cell.rect[:, 0].mean()), top + STOPS * (foot - top)], 1)
        x, y = (places @ line.frame.to_patch[:2, :2].T + line.frame.to_patch[:2, 2]).astype(int).T
        rows, columns = line.coverage.shape
        colours.append(line.colours.field[y.clip(0, rows - 1), x.clip(0, columns - 1)])
    owners = cv2.dilate(line.segmentation.owners, np.ones((3, 3), np.uint8))
    owned, count = line.coverage[owners >= 0], len(line.cells)
    inks = list(
        zip(*(np.bincount(owners[owners >= 0], owned**power, count) for power in (1, 2)), strict=True)
    )
    faces = [match.face for match in line.matches]
    frame = _in_picture(line.frame, line.erasure)
    return LineStyle(frame, extent, faces, line.blur, colours, line.effects, line.cells, inks)


def plain_style(erasure: Erasure, vertical: bool, faces: Sequence[Face]) -> LineStyle | None:
    """One colour, and the ink network's idea of the face: for text that cannot be cut into characters."""
    ink, coverage = erasure.ink, candidate_mattes(erasure)[0]
    if ink.style.effect not in (None, "none") or not (coverage > 0.8).any():
        return None
    frame = fit_frames(coverage, ink.quad, vertical)[0]
    extent = np.quantile(frame.locate(pixel_centres(coverage > 0.5)), (0.002, 0.998), axis=0).astype(float)
    colour = median_colour(pixels_in(ink.patch, coverage > 0.8))
    blur = float(np.sqrt(max(edge_variance(coverage) - CRISP, 0)))
    ranked = _by_look(faces, ink.style.font_style == "serif", WEIGHTS[ink.style.weight or "regular"])
    return LineStyle(_in_picture(frame, erasure), extent, ranked, blur, [np.tile(colour, (len(STOPS), 1))])


def blank_style(
    picture: Image, quad: Quad, vertical: bool, faces: Sequence[Face], blur: float, paint: int
) -> LineStyle:
    """A paint that stands out on the surface in `quad`, and takes its light. `paint` chooses among them."""
    ground = median_colour(pixels_in(picture, quad_mask(picture.shape, quad)))
    if (brightness := float(ground @ TO_OPPONENT[0])) >= LIGHT_GROUND:
        colour = np.multiply(DARK_PAINTS[paint % len(DARK_PAINTS)], (ground + brightness) / 2)
    else:
        colour = ground + (LIGHT_PAINTS[paint % len(LIGHT_PAINTS)] - ground) * min(0.65 + brightness / 300, 1)
    size = np.array(quad_size(quad))
    corners = np.array([(0, 0), (size[0], 0), size, (0, size[1])], np.float32)
    to_picture = np.vstack([cv2.estimateAffine2D(corners, quad, method=cv2.LMEDS)[0], (0, 0, 1)])
    margin = (1 - FILL) / 2 * size.min()
    extent = np.array([(margin, margin), size - margin])
    colours = [np.tile(colour, (len(STOPS), 1))]
    return LineStyle(LineFrame(to_picture, int(vertical)), extent, _by_look(faces, False, 600), blur, colours)


def extent_of(cells: Sequence[Cell]) -> Rect:
    return bounds_of([cell.rect for cell in cells])


def bounds_of(rects: Sequence[NDArray]) -> Rect:
    corners = np.concatenate(rects)
    return np.array([corners.min(0), corners.max(0)])


def _by_look(faces: Sequence[Face], serif: bool, weight: int) -> list[Face]:
    style = "song" if serif else "hei"
    return sorted(faces, key=lambda face: (face.style != style, abs(face.weight - weight)))


def _in_picture(frame: LineFrame, erasure: Erasure) -> LineFrame:
    to_picture = frame.to_patch.copy()
    to_picture[:2, 2] += erasure.ink.box[:2]
    return LineFrame(to_picture, frame.along)
