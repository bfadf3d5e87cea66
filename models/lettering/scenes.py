"""One line of lettering among its neighbours, as a poster's JPEG file holds it, with the exact truth."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator, default_rng
from numpy.typing import NDArray

from glyphmill.geometry import Image, Quad, box_quad
from models.lettering.grounds import Grounds, with_panel, with_rule
from models.lettering.lines import Strokes, Typeface, Typefaces, paint_line, set_line
from models.lettering.paint import HEIGHT, LINE, TOP, WIDTH, Layer, any_colour, blur, log_uniform, pick

# A change shows when it is over this many levels, plus this share of the ground's own contrast nearby.
VISIBLE, MASKING = 2.2, 0.55


@dataclass(frozen=True)
class Scene:
    """All is at the poster's resolution. Masks run from 0 to 255."""

    poster: Image
    without_line: Image
    ground: Image
    """Without any text."""
    layers: Image
    """Face, solid, tinted, touched and others, as `glyphmill.lettering.ink` defines them."""
    quad: Quad
    effect: str
    font_style: str
    weight: str


class Scenes:
    def __init__(self, photos: Path, clip_art: Path, latin_fonts: Path) -> None:
        self.grounds, self.typefaces, self.fonts = (
            Grounds(photos, clip_art),
            Typefaces(latin_fonts),
            latin_fonts,
        )

    def draw(self, seed: int) -> Scene:
        rng = default_rng(seed)
        scale = min(log_uniform(rng, 0.24, 1.4), 1.0)
        # A quad hugs the ink on plain ground, and is loose or cuts into it on busy ground.
        margins = rng.normal(4, 1.5, 4)
        margins += rng.normal(5, (5, 5, 9, 9)) * pick(rng, (0, 0, 0.5, 1, 1, 1.4))
        above, below, before, after = margins
        top, height = TOP + min(above, 24), max(LINE - above - below, 30)
        left = pick(rng, (rng.uniform(20, 70), rng.uniform(20, 70), rng.uniform(-70, 0)))
        typeface = self.typefaces.draw(rng)
        strokes = set_line(
            rng, typeface, top, height, left, pick(rng, (330, rng.uniform(40, 220))) - min(left, 0) * 1.5
        )
        x1, y1, x2, y2 = strokes.bounds

        ground = self.grounds.draw(rng, scale)
        surround = None
        if rng.random() < 0.36:
            surround = ground[TOP, WIDTH // 2] if rng.random() < 0.3 else None
            ground = with_panel(rng, ground, strokes.bounds, strokes.cells)
        if rng.random() < 0.12:
            side, size = rng.random() < 0.5, rng.uniform(30, 80)
            centre = x1 - size / 2 - rng.uniform(3, 15) if side else x2 + size / 2 + rng.uniform(3, 15)
            ground = self.grounds.icon(rng, ground, (centre, (y1 + y2) / 2), size)
        if rng.random() < 0.16:
            ground = with_rule(rng, ground, strokes.bounds, any_colour(rng))
        design = rng.integers(1 << 62)
        without_line, theirs = ground, np.zeros((HEIGHT, WIDTH), np.float32)
        for neighbour in self._neighbours(rng, strokes, typeface):
            painted = paint_line(default_rng(design) if rng.random() < 0.6 else rng, without_line, neighbour)
            without_line, theirs = painted.picture, np.maximum(theirs, neighbour.coverage)
        painted = paint_line(default_rng(design), without_line, strokes, surround)
        kept = theirs * (1 - strokes.coverage)  # effects lie under every row's strokes
        poster = cv2.blendLinear(without_line, painted.picture, kept, 1 - kept)

        size = (round(WIDTH * scale), round(HEIGHT * scale))
        saving = rng.integers(1 << 62)
        shown, without, bare = (
            saved(default_rng(saving), each, size) for each in (poster, without_line, ground)
        )
        face, solid, theirs = (_shrunk(255 * each, size) for each in (strokes.coverage, painted.solid, kept))
        limit = VISIBLE + MASKING * contrast_of(bare)
        shade = _shrunk(_change(poster, without_line), size)
        tinted = np.uint8((shade > limit) | (solid > 24)) * 255
        ringing = cv2.blur(_change(shown, without), (3, 3)) > 2 * limit - VISIBLE
        touched = tinted | np.uint8(ringing & (cv2.dilate(tinted, np.ones((13, 13), np.uint8)) > 0)) * 255
        others = np.uint8((_shrunk(_change(ground, without_line), size) > limit) | (theirs > 24)) * 255
        others[face > 100] = tinted[theirs > 100] = touched[theirs > 100] = 0
        layers = [shown, without, bare, cv2.merge([face, solid, tinted, touched, others])]
        if rng.random() < 0.1:  # the poster ends here, and a strip repeats its last row
            gap = log_uniform(rng, 2, 25)
            first, last = (y1 - gap, HEIGHT) if rng.random() < 0.5 else (0, y2 + gap)
            layers = [each[np.arange(size[1]).clip(int(first * scale), int(last * scale))] for each in layers]
        quad = box_quad((x1 - before, TOP, x2 + after, TOP + LINE)) * np.float32(size) / (WIDTH, HEIGHT)
        return Scene(*layers, np.float32(quad), painted.effect, typeface.style, strokes.weight)

    def _neighbours(self, rng: Generator, line: Strokes, typeface: Typeface) -> list[Strokes]:
        x1, y1, x2, y2 = line.bounds
        found = []
        for side, chance in (("above", 0.3), ("below", 0.3), ("after", 0.2 * (x2 < WIDTH - 30))):
            if rng.random() >= chance:
                continue
            face = typeface if rng.random() < 0.5 else self.typefaces.draw(rng)
            height, gap = (y2 - y1) * pick(rng, (1, log_uniform(rng, 0.25, 1.7))), log_uniform(rng, 3, 32)
            top = {"above": y1 - gap - height, "below": y2 + gap, "after": y2 - height}[side]
            left = x2 + gap + 4 if side == "after" else pick(rng, (x1, rng.uniform(-60, 120)))
            found.append(set_line(rng, face, top, height, left, rng.uniform(100, 300)))
        return found


def _shrunk(layer: Layer, size: tuple[int, int]) -> Image:
    return cv2.convertScaleAbs(cv2.resize(layer, size, interpolation=cv2.INTER_AREA))


def saved(rng: Generator, picture: Layer, size: tuple[int, int]) -> Image:
    """Scaled, sharpened or softened, and compressed, as shops' pictures are."""
    picture = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    finish = rng.random()
    if finish < 0.2:
        amount = rng.uniform(0.3, 1.2)
        picture = cv2.addWeighted(picture, 1 + amount, blur(picture, 0.9), -amount, 0)
    elif finish < 0.35:
        picture = blur(picture, rng.uniform(0.4, 1))
    if rng.random() < 0.12:
        picture = picture + rng.standard_normal((size[1], size[0], 1), np.float32) * rng.uniform(0.5, 5)
    image = cv2.convertScaleAbs(np.maximum(picture, 0))
    if rng.random() < 0.12:
        return image
    sampling = pick(
        rng, (cv2.IMWRITE_JPEG_SAMPLING_FACTOR_420,) * 2 + (cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444,)
    )
    options = [cv2.IMWRITE_JPEG_QUALITY, int(98 - min(rng.exponential(12), 50))]
    encoded = cv2.imencode(".jpg", image[..., ::-1], [*options, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, sampling])[
        1
    ]
    return cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB)


def contrast_of(ground: Image) -> Layer:
    """In levels: how much the ground itself varies around each pixel."""
    detail = cv2.cvtColor(cv2.absdiff(ground, cv2.blur(ground, (5, 5))), cv2.COLOR_RGB2GRAY)
    return cv2.blur(np.float32(detail), (5, 5))


def _change(first: NDArray, second: NDArray) -> Layer:
    return cv2.transform(np.float32(cv2.absdiff(first, second)), np.float32([[0.35, 0.5, 0.25]]))
