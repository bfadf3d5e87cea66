"""A line of a clip laid flat, and fused from its best frames into one clean picture."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from glyphmill.errors import Rejected
from glyphmill.geometry import Image, Quad, box_quad, iou, quad_size, transform
from glyphmill.glyphs.fonts import FontSet
from glyphmill.lettering.masks import Levels, window_of
from glyphmill.lettering.rewriting import LineRewriter
from glyphmill.media.regions import even_box, read_region
from glyphmill.ocr import Ocr
from glyphmill.video.editing.alignment import band_pass, local_shifts, shifted

# Of the line in the strip. Thinner text is enlarged, as fusing resolves more than one frame does.
THICKNESSES = (44, 200)
MAX_LENGTH = 2400
EDGE_BLUR = 0.55  # pixels of a frame
SAME_LINE = 0.4  # IoU
MIN_THICKNESS = 7  # on its largest frame
MARGIN = 1.0  # thicknesses around the line: for the eraser, and to see the sign's border and other rows
LOOKED_AT, FUSED = 25, 13  # frames; more cost time, and average out little more
SHARP = 0.7  # of the sharpest frames' fine detail. Less fuses more frames, and softer ones
LIKE = 0.12  # how much less than the best frames one may correlate with the usual look, and be uncovered


class LineStrip:
    """`quads` are by frame, in the frames' own pixels. `spare` lengths of the line are added at each end."""

    def __init__(self, quads: Mapping[int, Quad], vertical: bool, spare: float = 0) -> None:
        self.quads, self.vertical = quads, vertical
        if not all(cv2.isContourConvex(quad) for quad in quads.values()):
            raise Rejected("bad_quad", "one of its quads has no area, or crosses itself")
        sizes = np.array([quad_size(quad) for quad in quads.values()])
        size = sizes[sizes.prod(1).argmax()]
        if size.min() < MIN_THICKNESS:
            raise Rejected("too_small", f"it is never more than {size.min():.0f} px thick")
        self._enlargement = float(
            min(np.clip(size.min(), *THICKNESSES) / size.min(), MAX_LENGTH / size.max())
        )
        size = np.round(size * self._enlargement)
        margins = np.round(MARGIN * size.min() + spare * size * (not vertical, vertical))
        self.thickness = float(size.min())
        self.quad = box_quad((*margins, *(margins + size)))
        self.size = tuple((size + 2 * margins).astype(int).tolist())
        self._corners = box_quad((0, 0, self.size[0], self.size[1]))
        self._looks: list[Levels] = []
        self._ends_outside: list[NDArray] = []
        numbers = sorted(quads)
        self.wanted = {numbers[at] for at in np.linspace(0, len(numbers) - 1, LOOKED_AT).round().astype(int)}

    def to_frame(self, number: int) -> NDArray[np.floating]:
        return cv2.getPerspectiveTransform(self.quad, self.quads[number])

    def look(self, number: int, frame: av.VideoFrame) -> None:
        """To be called with at least the frames in `wanted`, before `picture` is asked for."""
        if number not in self.wanted:
            return
        quad, limits = self.quads[number], (frame.width, frame.height)
        slack = 2 + 0.2 * min(quad_size(quad))  # a quad has a margin around its ink
        if not ((quad > -slack) & (quad - slack < limits)).all():
            return
        box = even_box(np.vstack([transform(self._corners, self.to_frame(number)), quad]), frame)
        region, scale = read_region(frame, box), min(quad_size(quad)) / self.thickness
        if scale > 1.2:  # a warp does not average
            region = cv2.GaussianBlur(region, (0, 0), 0.4 * np.sqrt(scale**2 - 1))
        matrix = cv2.getPerspectiveTransform(quad - np.array(box[:2], np.float32) - 0.5, self.quad - 0.5)
        self._looks.append(
            cv2.warpPerspective(region, matrix, self.size, None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
        )
        middle = np.tile(self.quad.mean(0), (self.size[self.vertical], 1))
        middle[:, int(self.vertical)] = np.arange(len(middle))
        seen = transform(middle, self.to_frame(number))
        self._ends_outside.append(((seen < 0) | (seen > limits)).sum(1) > 0)

    @cached_property
    def picture(self) -> Image:
        """The median of frames that are sharp and uncovered, so that what passes over the sign is gone."""
        looks, self._looks = self._looks, []
        if not looks:
            raise Rejected("not_whole", "it is never wholly in the picture")
        line = window_of((*self.quad[0].astype(int), *self.quad[2].astype(int)))
        bands = np.array([band_pass(flat, self.thickness) for flat in looks])
        chosen = _best_frames(bands[(slice(None), *line)])
        usual = np.median(bands[chosen], 0)
        weights = np.zeros_like(usual)
        weights[line] = 1
        aligned = [
            shifted(looks[at], local_shifts(bands[at], usual, weights, self.thickness)) for at in chosen
        ]
        ordered = np.sort(np.array(aligned), 0)
        middle = ordered[len(ordered) // 3 : len(ordered) - len(ordered) // 3].mean(0)
        return cv2.convertScaleAbs(np.maximum(middle, 0))

    @property
    def softness(self) -> float:
        """The blur, in the strip's pixels, of an edge that is as sharp as footage gets."""
        return EDGE_BLUR * self._enlargement

    def rewriter(
        self,
        old: str | None,
        lines: Sequence[Mapping[int, Quad]],
        ocr: Ocr,
        fonts: FontSet,
        confined: bool = False,
    ) -> LineRewriter:
        """`lines` are the places of the clip's text, by frame."""
        picture, others = self.picture, self._obstacles(lines)
        return LineRewriter(
            picture, self.quad, self.vertical, others, ocr, fonts, old, confined, is_fused=True
        )

    def _obstacles(self, lines: Sequence[Mapping[int, Quad]]) -> list[Quad]:
        """What a new text must keep clear of: the picture's edge, and other `lines` that stay beside it."""
        found = self._beyond_the_picture()
        for other in lines:
            if shared := sorted(other.keys() & self.quads.keys()):
                numbers = shared[:: len(shared) // LOOKED_AT + 1]
                places = np.array([transform(other[n], np.linalg.inv(self.to_frame(n))) for n in numbers])
                usual = np.median(places, 0).astype(np.float32)
                is_near = (usual.max(0) > 0).all() and (usual.min(0) < self.size).all()
                is_steady = np.median(np.abs(places - usual)) < 0.2 * self.thickness
                if is_near and is_steady and cv2.isContourConvex(usual) and iou(usual, self.quad) < SAME_LINE:
                    found.append(usual)
        return found

    def _beyond_the_picture(self) -> list[Quad]:
        """The strip's ends that are outside it on some of the frames which show the whole line."""
        along, found = int(self.vertical), []
        outside = np.flatnonzero(np.mean(self._ends_outside, 0) > 0.2)
        for part in (outside[outside < self.quad[0, along]], outside[outside > self.quad[2, along]]):
            if len(part):
                corners = np.array([(0, 0), self.size])
                corners[:, along] = part[0], part[-1] + 1
                found.append(box_quad(tuple(corners.ravel())))
        return found


def _best_frames(bands: Levels) -> NDArray[np.intp]:
    flat, usual = bands.reshape(len(bands), -1), np.median(bands, 0).ravel()
    sizes = np.linalg.norm(flat, axis=1) + 1e-6
    likeness = flat @ usual / (sizes * np.linalg.norm(usual) + 1e-6)
    chosen = np.flatnonzero(likeness >= np.quantile(likeness, 0.75) - LIKE)
    # What is softest in one direction shows motion blur, which leaves the other sharp.
    details = np.array([np.diff(bands[chosen], axis=axis).std((1, 2)) / sizes[chosen] for axis in (1, 2)])
    sharpness = (details / (details.max(1, keepdims=True) + 1e-9)).min(0) ** 2
    chosen = chosen[sharpness >= SHARP * np.quantile(sharpness, 0.9)]
    return chosen[np.unique(np.linspace(0, len(chosen) - 1, FUSED).round().astype(int))]
