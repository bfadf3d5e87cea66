"""What generated posters are made of: photographs, clip art, glyphs and colours, drawn at random."""

import colorsys
import string
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random

import cv2
import numpy as np
import PIL.Image

from glyphmill.errors import UsageError
from glyphmill.geometry import Image
from glyphmill.glyphs.faces import Face
from glyphmill.glyphs.fonts import load_fonts

Colour = tuple[float, float, float]
WHITE: Colour = (255, 255, 255)
BLACK: Colour = (0, 0, 0)

EM = 44
# The texts mean nothing, as wording is weighed outside the network.
HAN = (
    "的一是在不了有和人这中大为上个国我以要他时来用们生到作地于出就分"
    "对成会可主发年动同工也能下过子说产种面而方后多定行学法所民得经"
)
CLIP_ART = ("animals", "containers", "electronics", "food", "office", "people", "plants", "recreation",
            "tools")  # fmt: skip
CLIP_ART_BYTES = 150_000  # larger files decode to hundreds of megapixels
CLIP_ART_COUNT = 500


@dataclass(frozen=True)
class Materials:
    photos: list[Image]
    """RGBA, where the fourth channel marks the subject."""
    scenery: list[Image]
    clip_art: list[Image]
    """RGBA."""
    faces: list[Face]

    def texture(self, rng: Random, width: int, height: int) -> Image:
        """Part of any photograph."""
        return without_alpha(crop(rng, rng.choice(self.photos + self.scenery), width, height, 0.15))

    def surroundings(self, rng: Random, width: int, height: int) -> Image:
        """Part of a photograph that shows little of its subject, which would pass for a product."""
        parts = [crop(rng, rng.choice(self.photos + self.scenery), width, height, 0.15) for _ in range(3)]
        return without_alpha(min(parts, key=lambda part: cv2.mean(part)[3]))


def load_materials(photos: Path, backgrounds: Path, clip_art: Path) -> Materials:
    drawings = sorted(
        path
        for folder in CLIP_ART
        for path in (clip_art / folder).rglob("*.png")
        if path.stat().st_size < CLIP_ART_BYTES and _is_modest(path)
    )
    pictures = sorted(photos.glob("*.jpg"))
    if not pictures or not drawings:
        raise UsageError(f"{photos} must hold JPEG photographs, and {clip_art} the files of openclipart-png")
    drawings = Random(0).sample(drawings, min(CLIP_ART_COUNT, len(drawings)))
    faces = load_fonts().faces
    return Materials(
        photos=[_with_subject(_open(path, "RGB", 640)) for path in pictures],
        scenery=[_open(path, "RGB", 900) for path in sorted(backgrounds.glob("nature/*.jpg"))] * 3,
        clip_art=[_open(path, "RGBA", 320) for path in drawings],
        # Shops set most of their text in a plain sans.
        faces=[
            *faces,
            *(face for face in faces * 3 if face.family.startswith("Noto Sans") and face.weight > 300),
        ],
    )


def crop(rng: Random, picture: Image, width: int, height: int, least: float) -> Image:
    scale = min(picture.shape[1] / width, picture.shape[0] / height) * rng.uniform(least, 1)
    columns, rows = max(int(width * scale), 2), max(int(height * scale), 2)
    x, y = rng.randint(0, picture.shape[1] - columns), rng.randint(0, picture.shape[0] - rows)
    part = cv2.resize(picture[y : y + rows, x : x + columns], (width, height))
    channels = [*rng.sample(range(3), 3), 3][: part.shape[2]]
    return cv2.transform(part, np.eye(len(channels))[channels]) if rng.random() < 0.4 else part


def without_alpha(picture: Image) -> Image:
    return cv2.cvtColor(picture, cv2.COLOR_RGBA2RGB) if picture.shape[2] == 4 else picture


def line_mask(rng: Random, face: Face, is_han: bool, aspect: float, vertical: bool = False) -> Image:
    """The coverage of a random line about `aspect` times as long as it is high, cropped to its ink."""
    capitals, digits = string.ascii_uppercase, string.digits
    lower = string.ascii_lowercase + "aeiounrst     "
    alphabet = rng.choice(
        [HAN, HAN, HAN + digits] if is_han else [capitals + "   ", lower, capitals + digits]
    )
    count = max(round(aspect * (0.95 if is_han else 1.35)), 1 if is_han else 2)
    text = [rng.choice(HAN if is_han else capitals), *rng.choices(alphabet, k=count - 1)]
    gap = np.zeros((round(1.3 * EM), rng.choice([0, 0, 0, 0, 2, 4, 10])), np.uint8)
    cells = [_cell(face, character) for character in text]
    if vertical and is_han:
        cells = [np.rot90(cv2.resize(cell[4:-4], (gap.shape[0], EM + 4))) for cell in cells]
    mask = np.hstack([part for cell in cells for part in (cell, gap)])
    x, y, width, height = cv2.boundingRect(mask)
    return mask[y : y + height, x : x + width] if width else np.full((EM, EM), 255, np.uint8)


def any_colour(rng: Random) -> Colour:
    """Of a thing: often white, black or grey."""
    kind = rng.random()
    if kind < 0.25:
        return _hsv(rng.random(), rng.uniform(0, 0.08), rng.uniform(0.85, 1))
    if kind < 0.45:
        return _hsv(rng.random(), rng.uniform(0, 0.4), rng.uniform(0, 0.25))
    return loud_colour(rng) if kind < 0.6 else _hsv(rng.random(), rng.random(), rng.uniform(0.35, 1))


def loud_colour(rng: Random) -> Colour:
    """Of a designer's panel or lettering: often a pure red or yellow."""
    hue = rng.choice([rng.gauss(0, 0.03), rng.gauss(0.13, 0.03), rng.random(), rng.random()])
    return _hsv(hue % 1, min(rng.uniform(0.55, 1.3), 1), min(rng.uniform(0.5, 1.3), 1))


def pale_colour(rng: Random) -> Colour:
    return _hsv(rng.random(), rng.uniform(0, 0.55) ** 2, rng.uniform(0.8, 1))


def ink_on(rng: Random, ground: Colour, least: float, is_loud: bool) -> Colour:
    """A colour whose brightness differs from the ground's by `least`."""
    for _ in range(12):
        ink = rng.choice(
            [WHITE, WHITE, BLACK, any_colour(rng), (loud_colour if is_loud else any_colour)(rng)]
        )
        ink = loud_colour(rng) if is_loud and rng.random() < 0.2 else ink
        if abs(brightness(ink) - brightness(ground)) >= least:
            return ink
    return WHITE if brightness(ground) < 128 else BLACK


def brightness(colour: Colour) -> float:
    return 0.3 * colour[0] + 0.59 * colour[1] + 0.11 * colour[2]


def mix(first: Colour, second: Colour, share: float) -> Colour:
    red, green, blue = (one + share * (other - one) for one, other in zip(first, second, strict=True))
    return red, green, blue


def gradient(rng: Random, colours: list[Colour], width: int, height: int) -> Image:
    stops = np.array([colours], np.uint8)
    return cv2.resize(stops if rng.random() < 0.35 else stops.transpose(1, 0, 2), (width, height))


def _hsv(hue: float, saturation: float, value: float) -> Colour:
    return colorsys.hsv_to_rgb(hue, saturation, 255 * value)


@cache
def _cell(face: Face, character: str) -> Image:
    glyph = face.file.render(character, EM)
    rows, columns = glyph.coverage.shape
    cell = np.zeros((3 * EM, 3 * EM), np.uint8)
    top, left = 2 * EM - glyph.top, max(glyph.left, 0)
    cell[top : top + rows, left : left + columns] = glyph.coverage
    return cell[EM : EM + round(1.3 * EM), : max(round(glyph.advance), left + columns, 1)].copy()


def _with_subject(photo: Image) -> Image:
    """GrabCut, from the guess that the subject fills the middle and not the rim. Rough is enough."""
    labels = np.full((160, 160), cv2.GC_BGD, np.uint8)
    labels[5:-2, 8:-8] = cv2.GC_PR_BGD
    cv2.ellipse(labels, (80, 88), (36, 48), 0, 0, 360, cv2.GC_PR_FGD, cv2.FILLED)
    cv2.circle(labels, (80, 88), 9, cv2.GC_FGD, cv2.FILLED)
    cv2.setRNGSeed(0)
    small = cv2.resize(photo, labels.shape, interpolation=cv2.INTER_AREA)
    cv2.grabCut(small, labels, (0, 0, 0, 0), np.zeros((1, 65)), np.zeros((1, 65)), 3, cv2.GC_INIT_WITH_MASK)
    outlines, _ = cv2.findContours(labels & 1, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    mask = cv2.fillPoly(np.zeros_like(labels), [max(outlines, key=cv2.contourArea)], 255)
    return np.dstack([photo, cv2.medianBlur(cv2.resize(mask, photo.shape[1::-1]), 9)])


def _is_modest(path: Path) -> bool:
    with path.open("rb") as file:
        width, height = np.frombuffer(file.read(24)[16:], ">u4")  # from the PNG header
    return bool(min(width, height) > 100 and max(width, height) < 1200)


def _open(path: Path, mode: str, side: int) -> Image:
    with PIL.Image.open(path) as file:
        file.draft("RGB", (side, side))
        picture = file.convert(mode)
    picture.thumbnail((side, side), PIL.Image.Resampling.BILINEAR)
    return np.array(picture)
