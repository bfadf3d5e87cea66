"""Random lines of type: their strokes, and the paint and effects that designers give them."""

import string
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from glyphmill.glyphs.characters import of_level
from glyphmill.glyphs.faces import FontFile, Glyph
from glyphmill.glyphs.fonts import load_fonts
from models.lettering.paint import (
    HEIGHT,
    WIDTH,
    Layer,
    X,
    Y,
    any_colour,
    blur,
    colour_apart,
    flat,
    log_uniform,
    moved,
    noise,
    over,
    pick,
)

Bounds = tuple[float, float, float, float]
EM = 72
STYLES = {"hei": "sans", "song": "serif", "kai": "brush", "display": "decorative"}
STYLE_SHARES = {
    "sans": 0.42, "serif": 0.18, "rounded": 0.1, "brush": 0.13, "handwriting": 0.05, "decorative": 0.12,
}  # fmt: skip
# Debian's, under the Open Font License or the Bitstream Vera licence.
LATIN_FAMILIES = {
    "Lato-*": "sans", "LiberationSans-*": "sans", "DejaVuSans*": "sans", "LeagueSpartan*": "sans",
    "LiberationSerif-*": "serif", "DejaVuSerif*": "serif", "EBGaramond12-[RI]*": "serif",
    "Comfortaa-*": "rounded", "DancingScript*": "handwriting", "lobster*": "decorative",
}  # fmt: skip


@dataclass(frozen=True)
class Typeface:
    file: FontFile
    style: str
    weight: int
    has_han: bool


class Typefaces:
    def __init__(self, latin: Path) -> None:
        self.all = [
            Typeface(face.file, STYLES.get(face.style, face.style), face.weight, True)
            for face in load_fonts().faces
        ]
        for pattern, style in LATIN_FAMILIES.items():
            files = [FontFile(path) for path in sorted(latin.rglob(f"{pattern}.[ot]tf"))]
            self.all += [Typeface(file, style, file.weight, False) for file in files]

    def draw(self, rng: Generator) -> Typeface:
        style = rng.choice(list(STYLE_SHARES), p=list(STYLE_SHARES.values()))
        has_han = rng.random() < 0.75 or style == "brush"
        faces = [face for face in self.all if face.style == style and face.has_han == has_han]
        first, second = pick(rng, faces), pick(rng, faces)
        return second if first.weight < 400 else first  # thin faces are a third of the files, and rare in use


@dataclass(frozen=True)
class Strokes:
    coverage: Layer
    bounds: Bounds
    """Of the whole line, which may run out of the scene."""
    cells: list[Bounds]
    weight: str


def set_line(
    rng: Generator, face: Typeface, top: float, height: float, left: float, length: float
) -> Strokes:
    """Random text whose ink is `height` high, and about `length` long."""
    is_han = face.has_han and rng.random() < 0.78
    is_vertical = is_han and rng.random() < 0.1  # the networks see a column on its side
    spacing = pick(rng, (0, 0, 0, -0.04, 0.06, rng.uniform(0, 0.25), rng.uniform(0, 0.7))) * EM
    has_two_sizes, size = rng.random() < 0.14, 1.0
    row = np.zeros((2 * EM, int(length / height * EM) + 5 * EM), np.uint8)
    pen, spans = EM // 2, []
    for character in _text(rng, is_han):
        if has_two_sizes and rng.random() < 0.35:
            size = rng.uniform(0.45, 0.8) if size == 1 else 1.0
        glyph = drawn_glyph(face.file, character)
        if glyph.coverage.size and face.file.maps(character):
            ink = cv2.resize(
                glyph.coverage, [max(round(side * size), 1) for side in glyph.coverage.shape[::-1]]
            )
            x, y = max(pen + int(glyph.left * size), 0), max(int(1.4 * EM - glyph.top * size), 0)
            if is_vertical:
                ink, y = np.rot90(ink), max(EM - ink.shape[1] // 2, 0)
            place = row[y : y + ink.shape[0], x : x + ink.shape[1]]
            np.maximum(place, ink[: place.shape[0], : place.shape[1]], out=place)
            spans.append((x, x + ink.shape[1]))
        pen += int(glyph.advance * size + spacing)
        if pen > length / height * EM * (0.9 if is_han else 0.75) + EM // 2 and len(spans) > (not is_han):
            break
    boldening = pick(rng, (0, 0, 0, 0, 2, 3, 4)) if face.weight >= 400 else 0
    if boldening:
        row = cv2.dilate(row, np.ones((boldening, boldening), np.uint8))
    x, y, width, rows = cv2.boundingRect(row)
    down = height / max(rows, 0.55 * EM)
    across, slant = (
        down * pick(rng, (1, 1, 1, rng.uniform(0.55, 1.25))),
        pick(rng, (0,) * 6 + (0.2, 0.3)) * down,
    )
    tilt = pick(rng, (0, 0, 0, rng.normal(0, 0.025)))
    move = np.float32([[across, -slant, 0], [tilt * across, down, 0]])
    move[:, 2] = (left, top + height / 2) - move[:, :2] @ (x, y + rows / 2) - (0, tilt * width * across / 2)
    row = cv2.GaussianBlur(row, (0, 0), 0.4 / down) if down < 0.7 else row
    coverage = cv2.warpAffine(row, move, (WIDTH, HEIGHT)) / np.float32(255)
    cells = [(left + (a - x) * across, top, left + (b - x) * across, top + height) for a, b in spans]
    lean, weight = slant * rows / 2, face.weight + 90 * boldening
    return Strokes(
        coverage,
        (left - lean, top, left + width * across + lean, top + height),
        cells if spacing > 0.2 * EM and is_han else [],
        "light" if weight < 350 else "regular" if weight < 600 else "bold",
    )


def _text(rng: Generator, is_han: bool) -> str:
    if is_han:
        kinds = (
            of_level(1),
            of_level(1)[:900],
            string.digits,
            string.ascii_uppercase,
            "，！·：/%+-、 【】（）.￥“”",
        )
        odds = (0.4, 0.4, 0.1, 0.04, 0.06) if rng.random() < 0.5 else (0.4, 0.6, 0, 0, 0)
        return pick(rng, of_level(1)) + "".join(pick(rng, kinds[kind]) for kind in rng.choice(5, 30, p=odds))
    letters = pick(rng, (string.ascii_uppercase, string.ascii_lowercase + "aeiotn", string.digits))
    pool = letters * 3 + " " * (len(letters) // 3) + ".,%$-!&:/'"
    return pick(rng, string.ascii_uppercase + "123") + "".join(pick(rng, pool) for _ in range(60))


@cache
def drawn_glyph(file: FontFile, character: str) -> Glyph:
    return file.render(character, EM)


@dataclass(frozen=True)
class Painted:
    picture: Layer
    solid: Layer
    """The strokes with their outline and any extrusion."""
    effect: str


def paint_line(rng: Generator, picture: Layer, strokes: Strokes, wanted: Layer | None = None) -> Painted:
    """The same `rng` state gives the same design, so that neighbouring rows can share one.

    The strokes have the `wanted` colour if that shows, as when they are cut out of a panel.
    """
    face, (x1, y1, x2, y2) = strokes.coverage, strokes.bounds
    unit = (y2 - y1) / 56
    behind = np.float32(cv2.mean(picture[::4, ::4], np.uint8(face[::4, ::4] > 0.1))[:3])
    has_outline, has_shadow, has_glow, has_depth, has_gradient = rng.random(5) < (0.3, 0.22, 0.12, 0.04, 0.16)
    if rng.random() < 0.25:
        has_outline = has_shadow = has_glow = has_depth = has_gradient = False
    rim = colour_apart(rng, behind, pick(rng, (25, 70)))
    colour = colour_apart(rng, rim if has_outline else behind, pick(rng, (35, 70, 100, 110)))
    if wanted is not None and np.abs(wanted - (rim if has_outline else behind)).max() > 60:
        colour = wanted
    outside = cv2.distanceTransform(np.uint8(face < 0.4), cv2.DIST_L2, 5) if has_outline or has_glow else face
    width = log_uniform(rng, 1.2, 11) * unit if has_outline else 0
    inner = solid = np.maximum((width + 1 - outside).clip(0, 1), face) if has_outline else face
    if has_outline and rng.random() < 0.15:
        solid = np.maximum((width + rng.uniform(2.5, 7) * unit - outside).clip(0, 1), inner)
    angle = pick(rng, (0.8, 0.8, 1.05, 1.57, 2.2, rng.uniform(0, 6.3)))
    towards = np.array([np.cos(angle), np.sin(angle)]) * unit
    if has_glow:
        spread = np.maximum((width + rng.uniform(0, 5) * unit + 1 - outside).clip(0, 1), face)
        glow = blur(spread, log_uniform(rng, 2, 10) * unit) * rng.uniform(0.6, 2)
        picture = over(picture, colour_apart(rng, behind, 40), glow.clip(0, rng.uniform(0.6, 1)))
    if has_shadow:
        shadow = blur(
            moved(solid, *towards * log_uniform(rng, 1.5, 11)), pick(rng, (0, 1, 2, 3, 5, 7)) * unit
        )
        tint = any_colour(rng) * pick(rng, (0, 0, 0, 0.3, 1))
        picture = over(picture, tint, shadow * rng.uniform(0.3, 1))
    outer = solid
    if has_depth:
        solid = np.maximum.reduce(
            [moved(solid, *towards * step) for step in range(0, rng.integers(4, 13), 1)]
        )
        picture = over(picture, np.float32(pick(rng, (rim, colour)) * rng.uniform(0.3, 0.7)), solid)
    if outer is not inner:
        picture = over(picture, colour_apart(rng, rim, 60), outer)
    is_hollow = has_outline and rng.random() < 0.06
    if has_outline:
        picture = over(picture, rim, inner - face if is_hollow else inner)
    paint = flat(colour)
    if has_gradient:
        ramp = pick(rng, ((Y - y1) / (y2 - y1), np.abs(2 * (Y - y1) / (y2 - y1) - 1), (X - x1) / (x2 - x1)))
        ramp = noise(rng, 14, 9) / 3 + 0.5 if rng.random() < 0.12 else ramp
        paint = over(paint, colour_apart(rng, colour, 60), ramp.clip(0, 1))
    elif rng.random() < 0.2:  # a word in another colour
        paint = over(paint, colour_apart(rng, behind, 70), x1 + rng.random() * min(x2 - x1, WIDTH) < X)
    if rng.random() < 0.06:  # bevelled
        paint = (paint + 110 * blur(face - moved(face, 2, 2), 1)[..., None]).clip(0, 255)
    opacity = rng.uniform(0.45, 0.9) if rng.random() < 0.06 else 1
    picture = over(picture, paint, face * (0 if is_hollow else opacity))
    if rng.random() < 0.04:
        mirror = np.float32([[1, 0, 0], [0, -1, 2 * y2 + rng.uniform(0, 8)]])
        fade = (1 - (Y - y2) / (rng.uniform(0.4, 1.2) * (y2 - y1))).clip(0, 1) * rng.uniform(0.2, 0.6)
        picture = over(picture, colour, cv2.warpAffine(face, mirror, (WIDTH, HEIGHT)) * fade)
    effects = {"3d": has_depth, "outline": has_outline, "glow": has_glow, "shadow": has_shadow}
    effect = next((name for name, has in effects.items() if has), "gradient" if has_gradient else "none")
    return Painted(picture, solid, effect)
