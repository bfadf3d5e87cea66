"""Setting a glyph where a cell's ink was, at the size, baseline and slant of its line."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphmill.geometry import Box, Image
from glyphmill.glyphs.faces import Face
from glyphmill.lettering.char_segmentation import Cell
from glyphmill.lettering.glyph_outlines import body_of, draw, outline
from glyphmill.lettering.line_frame import LineFrame, Rect, between_pixels, rect_to_rect
from glyphmill.lettering.matte import Coverage, as_coverage

# Characters this near in size, and in place across the line, are made equal: the rest is their own shape.
SAME_SIZE = 0.13
SAME_PLACE = 0.08
FULL_SIDE = 0.6  # ems; a shorter side, as the height of 一, says little about the type's size
OVERHANG = 0.04  # how far a glyph may stand out of its body, as a share of that
MAX_STRETCH = 1.25  # of letters and digits, to fill the old ones' place
NARROWEST_GAP = 0.025  # ems between strokes; more refuses more dense characters in heavy faces
MAX_GAIN = 1.4  # by which thin strokes are darkened, as the line's own were when its colour was measured


@dataclass(frozen=True)
class RenderedText:
    """Drawn strokes, and their place in the patch."""

    box: Box
    coverage: Coverage
    clarity: float
    """The share of the glyph's edges that is left at this size, weight and blur."""
    openness: float
    """The same at any size and blur, which leaves what its weight closes up."""

    def add_to(self, canvas: Coverage) -> None:
        x1, y1, x2, y2 = self.box
        np.maximum(canvas[y1:y2, x1:x2], self.coverage, out=canvas[y1:y2, x1:x2])


def find_bodies(
    cells: Sequence[Cell], trusted: Sequence[bool], faces: Sequence[Face], frame: LineFrame
) -> list[Rect]:
    """For each Han cell, the rectangle that a full character would fill there; for others, their ink's.

    `faces` are those most like the line: they tell how much of its body each character fills. A cell
    that is not `trusted` takes the size of the others.
    """
    known = {
        index: [face for face in faces if face.draws(cell.text)]
        for index, cell in enumerate(cells)
        if cell.is_han and any(face.draws(cell.text) for face in faces)
    }
    bodies = [cell.rect for cell in cells]
    if not known:
        return bodies
    # Each character's ink, as shares of its body.
    unit = np.array([(0.0, 0.0), (1.0, 1.0)])
    parts = np.array(
        [
            np.mean([_carry(outline(each, cells[index].text).rect, body_of(each), unit) for each in able], 0)
            for index, able in known.items()
        ]
    )
    inks = np.array([cells[index].rect for index in known])
    filled = parts[:, 1] - parts[:, 0]
    is_telling = (filled > FULL_SIDE) & np.array([[trusted[index]] for index in known])
    sizes = _even_sizes((inks[:, 1] - inks[:, 0]) / filled, is_telling)
    centres = inks.mean(1) + (0.5 - parts.mean(1)) * sizes
    places = centres[:, frame.across].copy()
    for index, centre, size in zip(known, centres, sizes, strict=True):
        in_line = np.abs(places - centre[frame.across]) < SAME_PLACE * size[frame.across]
        centre[frame.across] = np.median(places[in_line])
        bodies[index] = np.array([centre - size / 2, centre + size / 2])
    return bodies


def _even_sizes(sizes: NDArray, is_telling: NDArray) -> NDArray:
    """Each width and height becomes the median of those like it. One that tells nothing takes the usual."""
    even = sizes.copy()
    for axis, (sides, telling) in enumerate(zip(sizes.T, is_telling.T, strict=True)):
        told = sides[telling] if telling.any() else sizes[:, 1 - axis]
        for index, side in enumerate(sides):
            alike = np.abs(told / side - 1) < SAME_SIZE
            even[index, axis] = np.median(told[alike] if telling[index] else told)
    return even


def place_character(face: Face, character: str, body: Rect, room: Rect) -> Rect:
    """Where the ink goes when the face's body is laid on `body`, moved and shrunk to stay in `room`."""
    rect = _carry(outline(face, character).rect, body_of(face), body)
    margin = OVERHANG * (body[1] - body[0])
    low, high = np.maximum(body[0] - margin, room[0]), np.minimum(body[1] + margin, room[1])
    size = np.clip(high - low, 1, np.maximum(rect[1] - rect[0], 1))
    corner = np.clip(rect.mean(0) - size / 2, low, high - size)
    return np.array([corner, corner + size])


def place_run(face: Face, text: str, rect: Rect) -> Rect:
    """Where letters, digits or marks go: over the old ones, as far as they can without looking stretched."""
    natural = outline(face, text).size
    scales = (rect[1] - rect[0]) / natural
    size = natural * np.minimum(scales, scales.min() * np.array([MAX_STRETCH, MAX_STRETCH**2]))
    return rect.mean(0) + np.array([-size, size]) / 2


def render_text(
    face: Face,
    text: str,
    rect: Rect,
    frame: LineFrame,
    shape: tuple[int, ...],
    blur: float,
    bolder: float = 0,
    gain: float | None = None,
) -> RenderedText:
    """`text` with its ink filling `rect`, and its strokes `bolder` pixels thicker than the face's.

    Its coverage is multiplied by `gain`, or else so that its strokes reach 1.
    """
    em = float(((rect[1] - rect[0]) / outline(face, text).size).max())
    fineness = 3 if em < 48 else 2
    glyph = draw(face, text, fineness * em).coverage
    edges = _edge_length(as_coverage(glyph)) / np.array(glyph.shape) @ (rect[1] - rect[0])[::-1]
    if abs(bolder) * fineness > 0.1:
        glyph = _thickened(glyph, bolder * fineness)
    x1, y1, x2, y2 = box = frame.box(rect, 2 + 3 * blur, shape)
    size = np.array([x2 - x1, y2 - y1])
    to_patch = frame.to_patch @ rect_to_rect(np.array([(0, 0), glyph.shape[::-1]]), rect)
    to_fine = rect_to_rect(np.reshape(box, (2, 2)), np.array([(0, 0), fineness * size])) @ to_patch
    fine = as_coverage(cv2.warpAffine(glyph, between_pixels(to_fine), (fineness * size).tolist()))
    coverage = cv2.resize(fine, size.tolist(), interpolation=cv2.INTER_AREA)
    if blur:
        side = blur**2 / 2
        small = np.array([side, 1 - 2 * side, side])  # a sampled Gaussian this narrow would blur too little
        coverage = (
            cv2.sepFilter2D(coverage, -1, small, small)
            if blur < 0.7
            else cv2.GaussianBlur(coverage, (0, 0), blur)
        )
    if gain is None:
        inked = np.sort(coverage[coverage > 0.2 * coverage.max()])
        peak = max(float(inked[int(0.9 * len(inked))]) if len(inked) else 0, 1 / MAX_GAIN)
        coverage = np.minimum(coverage / np.float32(peak), 1)
    else:
        coverage = coverage * np.float32(gain)
    # In large type a hairline gap survives the pixels, and still reads as a blot.
    gap = np.ones((round(NARROWEST_GAP * em * fineness) + 1,) * 2, np.uint8)
    open_edges = _edge_length(cv2.morphologyEx(fine, cv2.MORPH_CLOSE, gap)).sum() / fineness
    return RenderedText(
        box,
        coverage,
        float(min(_edge_length(coverage).sum(), open_edges) / max(edges, 1)),
        float(open_edges / max(edges, 1)),
    )


def _thickened(glyph: Image, pixels: float) -> Image:
    """Or thinned, by a fraction of a pixel too. Cropped to its ink."""
    whole, part = divmod(abs(pixels), 1)
    padded, change = np.pad(glyph, int(whole) + 2), cv2.dilate if pixels > 0 else cv2.erode
    less = change(padded, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (int(whole) + 1,) * 2))
    glyph = cv2.addWeighted(less, 1 - part / 2, change(less, np.ones((3, 3), np.uint8)), part / 2, 0)
    x, y, width, height = cv2.boundingRect((glyph > glyph.max() / 4).view(np.uint8))
    return glyph[y : y + height, x : x + width] if width else padded


def edge_variance(coverage: Coverage) -> float:
    """The square of the edges' blur in pixels, that of the pixel grid included."""
    dx, dy = np.diff(coverage, axis=1)[:-1], np.diff(coverage, axis=0)[:, :-1]
    slopes = cv2.magnitude(dx, dy)
    steepness = float(np.square(slopes).sum() / max(slopes.sum(), 1e-6))
    return 1 / (4 * np.pi * max(steepness, 0.05) ** 2)


def _edge_length(coverage: Coverage) -> np.ndarray:
    """Of upright edges, and of level ones."""
    padded = cv2.copyMakeBorder(coverage, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=0)
    return np.array(
        [cv2.norm(padded[:, 1:], padded[:, :-1], cv2.NORM_L1), cv2.norm(padded[1:], padded[:-1], cv2.NORM_L1)]
    )


def _carry(rect: Rect, source: Rect, target: Rect) -> Rect:
    return target[0] + (rect - source[0]) * (target[1] - target[0]) / (source[1] - source[0])
