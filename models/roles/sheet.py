"""A picture being drawn, with the lines of text on it and their roles."""

from dataclasses import dataclass, field
from random import Random

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from glyphmill.geometry import Image, Quad, as_quad, box_quad, shared_area, transform
from glyphmill.records.trajectories import Role
from models.roles.materials import Colour, gradient

Rect = tuple[float, float, float, float]  # left, top, width, height


@dataclass(frozen=True)
class Style:
    fill: Colour
    second_fill: Colour | None = None
    outline: Colour | None = None
    shadow: Colour | None = None
    """Soft and offset, or if it is bright a glow."""
    opacity: float = 1


@dataclass
class Sheet:
    image: Image
    rng: Random
    lines: list[tuple[Quad, Role]] = field(default_factory=list)
    taken: list[Quad] = field(default_factory=list)
    """Where a designer has put something."""

    def __post_init__(self) -> None:
        self.height, self.width = self.image.shape[:2]
        self.unit = float(np.sqrt(self.width * self.height))
        self.products = np.zeros((self.height, self.width), np.uint8)

    def blend(self, mask: Image, corner: tuple[int, int], paint: Colour | Image, opacity: float = 1) -> None:
        left, top = corner
        x1, y1 = max(left, 0), max(top, 0)
        x2, y2 = min(left + mask.shape[1], self.width), min(top + mask.shape[0], self.height)
        if x2 <= x1 or y2 <= y1:
            return
        part = np.s_[y1 - top : y2 - top, x1 - left : x2 - left]
        over = paint[part] if isinstance(paint, np.ndarray) else flat(paint, x2 - x1, y2 - y1)
        alpha = mask[part] * np.float32(opacity / 255)
        self.image[y1:y2, x1:x2] = cv2.blendLinear(over, self.image[y1:y2, x1:x2], alpha, 1 - alpha)

    def fill(self, outline: ArrayLike, colours: list[Colour], opacity: float = 1) -> None:
        points = np.asarray(outline, np.float32)
        left, top, width, height = cv2.boundingRect(points)
        mask = polygon_mask(points - (left, top), width + 1, height + 1)
        self.blend(mask, (left, top), gradient(self.rng, colours, width + 1, height + 1), opacity)

    def write(self, line: Image, quad: Quad, style: Style, role: Role) -> None:
        """Stretch a line's coverage over `quad`."""
        length, height = (max(round(float(np.hypot(*(quad[end] - quad[0])))), 2) for end in (1, 3))
        margin = height // 3 + 2
        left, top, columns, rows = cv2.boundingRect(quad)
        corner, size = (left - margin, top - margin), (columns + 2 * margin, rows + 2 * margin)
        small = cv2.resize(line, (length, height), interpolation=cv2.INTER_AREA)
        to_quad = cv2.getAffineTransform(box_quad((0, 0, length, height))[:3], as_quad(quad - corner)[:3])
        mask = edge = cv2.warpAffine(small, to_quad, size)
        if style.outline:
            reach = 2 * max(round(height * self.rng.uniform(0.03, 0.12)), 1) + 1
            edge = cv2.dilate(mask, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (reach, reach)))
        if style.shadow:
            shift, spread = (round(height * self.rng.uniform(0, most)) for most in (0.1, 0.3))
            soft = cv2.convertScaleAbs(cv2.blur(edge, (spread + 1, spread + 1)), alpha=1.5)
            self.blend(soft, (corner[0] + shift, corner[1] + shift), style.shadow, 0.8 * style.opacity)
        if style.outline:
            self.blend(cv2.subtract(edge, mask), corner, style.outline, style.opacity)
        fills = [style.fill, style.second_fill or style.fill]
        self.blend(mask, corner, gradient(self.rng, fills, *size), style.opacity)
        self.add_line(quad, role)

    def add_line(self, quad: Quad, role: Role) -> None:
        """Earlier lines that it covers could not be read, and are forgotten."""
        self.lines = [each for each in self.lines if not _covers(quad, each[0])] + [(quad, role)]

    def cover(self, quad: Quad) -> None:
        self.lines = [each for each in self.lines if not _covers(quad, each[0])]

    def colour_in(self, quad: Quad) -> Colour:
        red, green, blue, _ = cv2.mean(self.image[self._window(quad)])
        return red, green, blue

    def product_share(self, quad: Quad) -> float:
        return cv2.mean(self.products[self._window(quad)])[0] / 255

    def is_free(self, quad: Quad) -> bool:
        return not any(shared_area(quad, other) for other in self.taken)

    def _window(self, quad: Quad) -> tuple[slice, slice]:
        left, top, width, height = cv2.boundingRect(quad)
        left, top = min(left, self.width - 1), min(top, self.height - 1)
        return np.s_[max(top, 0) : max(top + height, 1), max(left, 0) : max(left + width, 1)]


def flat(colour: Colour, width: int, height: int) -> Image:
    picture = np.empty((height, width, 3), np.uint8)
    return cv2.rectangle(picture, (0, 0), (width, height), colour, cv2.FILLED)


def polygon_mask(points: ArrayLike, width: int, height: int) -> Image:
    corners = np.round(np.asarray(points) * 16).astype(np.int32)
    return cv2.fillPoly(np.zeros((height, width), np.uint8), [corners], 255, cv2.LINE_AA, 4)


def rectangle(rect: Rect) -> Quad:
    left, top, width, height = rect
    return box_quad((left, top, left + width, top + height))


def rounded(rect: Rect, power: float, teeth: float = 0) -> NDArray[np.float32]:
    """An ellipse at `power` 2, and nearer a rectangle above it. With `teeth` it is a starburst."""
    angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    circle = np.stack([np.cos(angles), np.sin(angles)], 1)
    points = np.sign(circle) * np.abs(circle) ** (2 / power) * (1 + teeth * (np.arange(48) % 2))[:, None]
    return ((points + 1) / 2 * rect[2:] + rect[:2]).astype(np.float32)


def turned(points: ArrayLike, degrees: float, centre: ArrayLike) -> NDArray[np.float32]:
    x, y = np.asarray(centre, float)
    return transform(points, np.vstack([cv2.getRotationMatrix2D((x, y), -degrees, 1), (0, 0, 1)]))


def _covers(over: Quad, under: Quad) -> bool:
    return shared_area(over, under) > 0.3 * cv2.contourArea(under)
