"""What lettering is laid on: photographs, flat colours, patterns, clip art, panels and ornaments."""

from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from glyphmill.geometry import Image
from models.lettering.paint import (
    HEIGHT,
    WIDTH,
    Layer,
    X,
    Y,
    along,
    any_colour,
    blur,
    colour_apart,
    flat,
    log_uniform,
    near,
    noise,
    over,
    pick,
)

Bounds = tuple[float, float, float, float]
CLIP_ART = ("animals", "buildings", "containers", "decorations", "food", "plants", "shapes", "tools")


class Grounds:
    def __init__(self, photos: Path, clip_art: Path) -> None:
        self.photos = [cv2.imread(str(path), cv2.IMREAD_COLOR_RGB) for path in sorted(photos.glob("*.jpg"))]
        self.photos += [cv2.pyrDown(each) for each in self.photos[::2]]
        rng = np.random.default_rng(0)
        self.textures = [_dead_leaves(rng, pick(rng, self.photos)) for _ in range(240)]
        paths = sorted(path for folder in CLIP_ART for path in (clip_art / folder).rglob("*.png"))
        small = [path for path in paths if path.stat().st_size < 60_000]  # some unpack to gigabytes
        pictures = (cv2.imread(str(path), cv2.IMREAD_UNCHANGED) for path in small[::2])
        self.clip_art = [
            cv2.resize(each, (160, 160), interpolation=cv2.INTER_AREA)
            for each in pictures
            if each is not None and each.dtype == np.uint8 and each.shape[2:] == (4,)
        ]

    def draw(self, rng: Generator, scale: float) -> Layer:
        """`scale` is the number of the poster's pixels to one of the scene's."""
        ground = self._surface(rng, scale)
        if rng.random() < 0.22:
            bend = rng.normal(0, 0.002) * (rng.random() < 0.4) * (X - WIDTH / 2) ** 2
            angle = pick(rng, (0, np.pi / 2, np.pi / 2, rng.uniform(0, np.pi), rng.uniform(0, np.pi)))
            edge = (along(angle) + bend - rng.normal(0, 35)) / pick(rng, (1, 1, 1.5, 3, 10))
            ground = over(ground, self._surface(rng, scale), (edge * pick(rng, (-1, 1)) + 0.5).clip(0, 1))
        for _ in range(rng.integers(1, 3) if rng.random() < 0.16 else 0):
            ground = over(ground, self._surface(rng, scale), _cut_out(rng))
        for _ in range(rng.integers(1, 4) if rng.random() < 0.15 else 0):
            place = rng.uniform(0, WIDTH), rng.uniform(0, HEIGHT)
            ground = self.icon(rng, ground, place, log_uniform(rng, 25, 330), pick(rng, (1, 1, 0.3)))
        return ground

    def icon(
        self, rng: Generator, ground: Layer, centre: tuple[float, float], size: float, opacity: float = 1
    ) -> Layer:
        move = cv2.getRotationMatrix2D((80, 80), rng.uniform(-30, 30), size / 160)
        move[:, 2] += np.subtract(centre, 80)
        art = np.float32(cv2.warpAffine(pick(rng, self.clip_art), move, (WIDTH, HEIGHT)))
        paint = any_colour(rng) if rng.random() < 0.3 else cv2.cvtColor(art, cv2.COLOR_BGRA2RGB)
        return over(ground, paint, art[..., 3] * (opacity / 255))

    def _surface(self, rng: Generator, scale: float) -> Layer:
        kind, colour = rng.random(), any_colour(rng)
        if kind < 0.16:
            return flat(colour)
        if kind < 0.3:
            ramp = along(rng.uniform(0, 7)) / rng.uniform(80, 400) if kind < 0.24 else noise(rng, 120, 90) / 4
            return over(flat(colour), near(rng, colour, 45), (ramp + 0.5).clip(0, 1))
        if kind < 0.46:
            return _pattern(rng, colour)
        return _crop(rng, pick(rng, self.textures if kind < 0.64 else self.photos), scale)


def _cut_out(rng: Generator) -> Layer:
    """The outline of a product or a block of colour, whose corner or curve reaches into the scene."""
    turns = np.sort(rng.uniform(0, 2 * np.pi, rng.integers(3, 7)))
    if rng.random() < 0.6:
        turns = np.arange(sides := pick(rng, (4, 4, 60))) * 2 * np.pi / sides + np.pi / 4
    corners = np.stack([np.cos(turns), np.sin(turns)], 1) * (
        log_uniform(rng, 30, 260),
        log_uniform(rng, 30, 200),
    )
    angle = pick(rng, (0, rng.uniform(0, np.pi)))
    corners = corners @ [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]
    corners += np.array([rng.uniform(0, WIDTH), rng.uniform(0, HEIGHT * 2 / 3)]) - pick(rng, corners) * 0.9
    alpha = cv2.fillPoly(np.zeros(X.shape, np.uint8), [np.int32(corners * 16)], 255, cv2.LINE_AA, 4)
    return np.float32(alpha) / 255


def _crop(rng: Generator, photo: Image, scale: float) -> Layer:
    zoom = min(log_uniform(rng, 0.6, 2) / scale**0.7, 4)
    centre = rng.uniform(0.1, 0.9, 2) * photo.shape[1::-1]
    move = cv2.getRotationMatrix2D(centre.tolist(), pick(rng, (0, 90, rng.uniform(0, 360))), zoom)
    move[:, 2] += (WIDTH / 2, HEIGHT / 3) - centre
    crop = np.float32(cv2.warpAffine(photo, move, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT))
    mixing = np.eye(3)[rng.permutation(3) if rng.random() < 0.4 else slice(None)] * rng.uniform(0.7, 1.4)
    crop = cv2.transform(crop, mixing + rng.normal(0, 0.07, (3, 3)))
    if rng.random() < 0.35:  # as phones sharpen
        crop = cv2.addWeighted(crop, 2.2, blur(crop, rng.uniform(1.5, 4)), -1.2, 0)
    if rng.random() < 0.2:
        crop = over(crop, any_colour(rng), np.full_like(X, rng.uniform(0.3, 0.85)))
    return crop.clip(0, 255)


def _dead_leaves(rng: Generator, photo: Image) -> Image:
    """Blades, leaves or stones heaped on each other, in the colours of one part of a photograph."""
    top, left = (rng.integers(side - 60) for side in photo.shape[:2])
    palette = photo[top : top + 60, left : left + 60].reshape(-1, 3) * 0.7 + any_colour(rng) * rng.uniform(
        0.1, 0.5
    )
    width, stretch = log_uniform(rng, 1.2, 9), pick(rng, (1, 1.5, 3, 7, 14))
    heading, scatter, spread = rng.uniform(0, 180), pick(rng, (4, 25, 90)), log_uniform(rng, 0.1, 0.5)
    heap = np.full((400, 400, 3), palette.mean(0).clip(0, 255) * 0.6, np.uint8)
    for _ in range(min(int(70_000 / (width**2 * stretch)), 7000)):
        size, centre = width * rng.lognormal(0, 0.45), rng.integers(400, size=2).tolist()
        shape = (centre, (round(size * stretch), round(size)), rng.normal(heading, scatter), 0, 360)
        cv2.ellipse(heap, *shape, (pick(rng, palette) * rng.lognormal(0, spread)).tolist(), -1, cv2.LINE_AA)
    relief = cv2.subtract(heap, cv2.blur(np.roll(heap, 3, 0), (5, 5)), dtype=cv2.CV_32F)
    heap = cv2.add(heap, relief * rng.uniform(0, 0.7), dtype=cv2.CV_8U)
    return cv2.resize(heap, (256, 256), interpolation=cv2.INTER_AREA)


def _pattern(rng: Generator, colour: Layer) -> Layer:
    kind, period, angle = (
        rng.random(),
        log_uniform(rng, 0.7, 10),
        pick(rng, (0, np.pi / 2, rng.uniform(0, 3))),
    )
    if kind < 0.55:  # grain, gravel, grass, wood and water
        size, stretch = log_uniform(rng, 1.5, 7), pick(rng, (1, 1, 1, 0.6, 2, 6))
        field = sum(
            noise(rng, size * stretch * step, size * step) * rng.uniform(0.2, 1) for step in (1, 2, 6)
        )
        field = np.abs(field) - 0.8 if rng.random() < 0.3 else field
        strength = log_uniform(rng, 4, 45) * rng.uniform(0.6, 1.2, 3)
        return cv2.merge([field * np.float32(s) + c for s, c in zip(strength, colour, strict=True)]).clip(
            0, 255
        )
    if kind < 0.65:  # rays
        waves = np.sin(np.arctan2(Y - rng.uniform(-99, 300), X - rng.uniform(0, WIDTH)) * rng.integers(8, 40))
    else:
        waves = np.sin(along(angle) / period)
        if kind > 0.8:  # dots, checks and weave
            waves = pick(rng, (np.minimum, np.maximum, np.multiply))(
                waves, np.sin(along(angle + 1.57) / period)
            )
    alpha = ((waves - rng.uniform(-0.3, 0.8)) * rng.uniform(0.5, 5) + 0.5).clip(0, 1)
    return over(flat(colour), near(rng, colour, pick(rng, (12, 25, 70))), alpha)


def with_panel(rng: Generator, ground: Layer, ink: Bounds, cells: list[Bounds]) -> Layer:
    """A band, button, frame or ribbon round the `ink`, or a badge under each of its `cells`."""
    kind = rng.random()
    if kind < 0.1 and cells:
        radius, pad = pick(rng, (4, 99, 99)), rng.uniform(5, 12)
        outside = np.minimum.reduce([_outside(cell, (pad,) * 4, radius) for cell in cells])
    else:
        above, beside = log_uniform(rng, 1.5, 30), log_uniform(rng, 2, 60) if kind < 0.75 else 500
        pads = np.array([beside, above, beside, above]) * rng.uniform(0.6, 1.4, 4)
        if rng.random() < 0.25:
            pads[pick(rng, (1, 3))] += rng.uniform(30, 200)
        radius = pick(rng, (0, 0, rng.uniform(4, 20), 99))
        outside = _outside(ink, tuple(pads + np.array([1, 0, 1, 0]) * min(radius, 30) / 2), radius)
        if rng.random() < 0.2:  # slanted, pointed or notched ends
            rise = Y - (ink[1] + ink[3]) / 2
            lean = pick(rng, (rise, np.abs(rise) * np.sign(X - (ink[0] + ink[2]) / 2))) * rng.uniform(
                -0.7, 0.7
            )
            outside = _outside(ink, tuple(pads + np.array([12, 0, 12, 0])), 0, np.float32(X + lean))
        elif rng.random() < 0.12:  # a brush stroke or a torn edge
            outside += noise(rng, rng.uniform(8, 40), rng.uniform(3, 20)) * 3 - 4
    alpha = (0.5 - outside).clip(0, 1)
    if rng.random() < 0.15:
        ground = over(ground, np.zeros(3, np.float32), np.roll(blur(alpha, 4.5), 4, 0) * 0.5)
    colour = any_colour(rng)
    paint = flat(colour)
    if rng.random() < 0.35:  # shaded or glossy
        ramp = along(pick(rng, (0, np.pi / 2, np.pi / 2))) / pick(rng, (2, 60, 90, 200)) + rng.uniform(
            0.3, 0.7
        )
        paint = over(paint, near(rng, colour, 40), ramp.clip(0, 1))
    is_frame = rng.random() < 0.12
    if not is_frame:
        ground = over(ground, paint, alpha * (rng.uniform(0.4, 0.85) if rng.random() < 0.18 else 1))
    if is_frame or rng.random() < 0.2:
        width = rng.uniform(0.6, 3)
        border = (width + 0.5 - np.abs(outside - width)).clip(0, 1)
        dashes = np.sin((X + Y) / 2.5) > -0.3 if rng.random() < 0.2 else 1
        ground = over(ground, colour_apart(rng, colour, 50), border * dashes)
    return ground


def with_rule(rng: Generator, ground: Layer, ink: Bounds, colour: Layer) -> Layer:
    """An underline, an overline, dashes at both ends, or a bullet."""
    (x1, y1, x2, y2), half, gap = ink, rng.uniform(0.4, 2.5), log_uniform(rng, 3, 22)
    middle, dot = (y1 + y2) / 2, rng.uniform(5, 16)
    bars = pick(
        rng,
        (
            [(x1 - gap, y2 + gap, x2 + gap, y2 + gap + 2 * half)],
            [(-9, y - half, WIDTH + 9, y + half) for y in (y1 - gap - half, y2 + gap + half)],
            [
                (-9, middle - half, x1 - gap - 14, middle + half),
                (x2 + gap + 14, middle - half, 999, middle + half),
            ],
            [(x1 - gap - 8 - 2 * dot, middle - dot, x1 - gap - 8, middle + dot)],
        ),
    )
    outside = np.minimum.reduce([_outside(bar, (0,) * 4, pick(rng, (0, 99))) for bar in bars])
    return over(ground, colour, (0.5 - outside).clip(0, 1))


def _outside(bounds: Bounds, pads: tuple[float, ...], radius: float, across: Layer = X) -> Layer:
    """The signed distance from a rounded rectangle."""
    x1, y1, x2, y2 = (
        float(edge + sign * pad) for edge, pad, sign in zip(bounds, pads, (-1, -1, 1, 1), strict=True)
    )
    radius = max(min(radius, (x2 - x1) / 2, (y2 - y1) / 2), 0)
    x = np.abs(across - (x1 + x2) / 2) - ((x2 - x1) / 2 - radius)
    y = np.abs(Y - (y1 + y2) / 2) - ((y2 - y1) / 2 - radius)
    return cv2.magnitude(np.maximum(x, 0), np.maximum(y, 0)) + np.minimum(np.maximum(x, y), 0) - radius
