"""Product posters with exact truth, and the same posters without their text."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import PIL.Image

from glyphmill.geometry import Image, flatten
from glyphmill.synthetic.canvas import (
    BLACK,
    WHITE,
    Canvas,
    Colour,
    Gradient,
    ellipse,
    lit,
    mix,
    pick,
    rectangle,
    turned,
)
from glyphmill.synthetic.products import PRODUCTS, Product, paint_product
from glyphmill.synthetic.text_lines import TextSpec, write
from glyphmill.synthetic.truth import TrueTrack, Truth

OFFERS = ["全场包邮", "限时特惠", "买二送一", "新品首发", "第二件半价"]
PROMISES = ["正品保证", "七天无理由退换", "官方旗舰店", "破损包赔", "当天发货"]


@dataclass(frozen=True)
class Palette:
    light: Colour
    """The backdrop behind the product."""
    dark: Colour
    """The backdrop far from it."""
    ink: Colour
    accent: Colour
    """Of panels and badges, which carry white text."""
    product: Colour


PALETTES = [
    Palette((240, 250, 255), (160, 206, 238), (14, 66, 128), (20, 104, 190), (70, 160, 220)),
    Palette((206, 48, 44), (112, 10, 22), (255, 232, 168), (48, 22, 24), (238, 232, 224)),
    Palette((255, 246, 220), (246, 204, 124), (104, 52, 12), (196, 62, 26), (226, 146, 24)),
    Palette((52, 104, 80), (12, 42, 34), (244, 236, 200), (160, 110, 36), (150, 186, 110)),
    Palette((255, 240, 242), (244, 186, 200), (132, 24, 72), (206, 44, 104), (236, 130, 164)),
    Palette((104, 66, 176), (30, 18, 76), WHITE, (226, 58, 92), (252, 160, 40)),
    Palette((250, 250, 246), (212, 216, 212), (36, 40, 44), (190, 34, 40), (52, 110, 120)),
]


@dataclass(frozen=True)
class SyntheticPoster:
    image: Image
    clean: Image
    """The same picture with no text at all."""
    truth: Truth

    def save(self, path: Path, with_truth: bool = False) -> Path:
        """Write it in the format that the suffix names, and if asked its truth as JSON beside it."""
        PIL.Image.fromarray(self.image).save(path, quality=93)
        if with_truth:
            path.with_suffix(".json").write_text(self.truth.model_dump_json(), "utf-8")
        return path


def make_poster(seed: int = 0, size: int = 800) -> SyntheticPoster:
    """A square poster of about ten lines. Neighbouring seeds differ in product, colours and layout."""
    rng = np.random.default_rng(seed)
    product, palette = PRODUCTS[seed % len(PRODUCTS)], PALETTES[seed % len(PALETTES)]
    canvas = Canvas((size, size), size)
    layout = (_text_beside_product, _text_round_product, _text_on_card)[(seed + seed // 6) % 3]
    return _finish(canvas, layout(canvas, rng, product, palette))


def small_poster(seed: int = 0) -> SyntheticPoster:
    """A 320x192 banner with a headline and an offer on a panel, for tests."""
    rng = np.random.default_rng(seed)
    product, palette = PRODUCTS[seed % len(PRODUCTS)], PALETTES[seed % len(PALETTES)]
    canvas = Canvas((320, 192), 320)
    canvas.fill(rectangle(0, 0, 1, 0.6), Gradient((palette.light, palette.dark)))
    paint_product(canvas, product, (rng.uniform(0.82, 0.86), 0.54), 0.4, palette.product)
    left = rng.uniform(0.05, 0.1)
    headline = TextSpec(
        product.headline, (left, rng.uniform(0.14, 0.22)), 0.1, palette.ink, from_left=True, max_length=0.6
    )
    return _finish(canvas, [headline, _button(canvas, pick(rng, OFFERS), (left + 0.25, 0.42), 0.07, palette)])


def _finish(canvas: Canvas, lines: list[TextSpec]) -> SyntheticPoster:
    clean = canvas.image.copy()
    tracks = [
        TrueTrack(
            text=line.text,
            vertical=line.vertical,
            frames=[0],
            quads=[flatten(write(canvas, line))],
            whole=[True],
        )
        for line in lines
    ]
    height, width = clean.shape[:2]
    return SyntheticPoster(canvas.image, clean, Truth(width=width, height=height, cuts=[], tracks=tracks))


def _text_beside_product(
    canvas: Canvas, rng: np.random.Generator, product: Product, palette: Palette
) -> list[TextSpec]:
    mirrored = rng.random() < 0.5
    left, middle = (0.47, 0.23) if mirrored else (0.06, 0.76)
    lines = _stage(canvas, rng, product, palette, (middle, 0.78), 0.56)
    top = rng.uniform(0.12, 0.17)
    lines += [
        replace(_headline(rng, product, palette, (left, top)), from_left=True, max_length=0.49),
        TextSpec(product.tagline, (left, top + 0.105), 0.044, palette.ink, from_left=True),
    ]
    for row, point in enumerate(product.points):
        y = top + 0.24 + 0.085 * row
        canvas.fill(ellipse(left + 0.045, y, 0.009, 0.009), palette.ink)
        lines.append(TextSpec(point, (left + 0.09, y), 0.042, palette.ink, from_left=True))
    lines.append(_button(canvas, pick(rng, OFFERS), (left + 0.2, top + 0.55), 0.048, palette))
    return lines + _footer(canvas, rng, palette)


def _text_round_product(
    canvas: Canvas, rng: np.random.Generator, product: Product, palette: Palette
) -> list[TextSpec]:
    lines = _stage(canvas, rng, product, palette, (0.5, 0.88), 0.56)
    side = pick(rng, (0.1, 0.9))
    lines += [
        _headline(rng, product, palette, (0.5, 0.115)),
        TextSpec(product.tagline, (0.5, 0.235), 0.046, palette.ink, spacing=0.12),
        TextSpec(product.points[0], (side, 0.53), 0.06, palette.ink, serif=True, bold=True, vertical=True),
    ]
    centre = (0.84 if side < 0.5 else 0.16, rng.uniform(0.45, 0.6))
    return lines + _price_badge(canvas, rng, centre, palette)


def _text_on_card(
    canvas: Canvas, rng: np.random.Generator, product: Product, palette: Palette
) -> list[TextSpec]:
    lines = _stage(canvas, rng, product, palette, (0.56, 0.6), 0.53)
    canvas.panel(rectangle(0.06, 0.69, 0.88, 0.26, 0.025), (252, 250, 246), 0.008)
    canvas.panel(turned(rectangle(-0.2, 0.085, 0.65, 0.08), -40, (0.125, 0.125)), lit(palette.accent))
    headline = _headline(rng, product, replace(palette, ink=palette.accent), (0.5, 0.78))
    return [
        *lines,
        headline,
        TextSpec(product.tagline, (0.5, 0.89), 0.044, (70, 66, 64), spacing=0.1),
        TextSpec(pick(rng, OFFERS), (0.125, 0.125), 0.044, WHITE, bold=True, degrees=-40),
        *_price_badge(canvas, rng, (0.17, 0.5), palette),
    ]


def _stage(
    canvas: Canvas,
    rng: np.random.Generator,
    product: Product,
    palette: Palette,
    foot: tuple[float, float],
    height: float,
) -> list[TextSpec]:
    """The backdrop, and the product on a plinth. Gives the brand on its label."""
    x, y = foot
    canvas.fill(rectangle(0, 0, 1, 1), Gradient((mix(palette.dark, palette.light, 0.3), palette.dark)))
    canvas.fill(ellipse(x, y - height / 2, 0.34, 0.36), palette.light, 1, 0.11)
    for _ in range(9):
        radius = rng.uniform(0.02, 0.09)
        spot = ellipse(x + rng.normal(0, 0.17), y - rng.uniform(0, height), radius, radius)
        canvas.fill(spot, mix(palette.light, WHITE, 0.4), 0.22, 0.004)
    canvas.fill(rectangle(0, y - 0.05, 1, 1.05 - y), mix(palette.dark, BLACK, 0.12), 0.6)
    plinth = mix(palette.light, WHITE, 0.25)
    wall = Gradient((mix(plinth, BLACK, 0.1), plinth, mix(plinth, BLACK, 0.35)), sideways=True)
    canvas.panel(
        np.concatenate([ellipse(x, y + 0.04, 0.21, 0.04)[:25], [(x - 0.21, y), (x + 0.21, y)]]), wall
    )
    canvas.fill(ellipse(x, y, 0.21, 0.04), plinth)
    label, room = paint_product(canvas, product, foot, height, palette.product)
    canvas.mottle(rng, 0.006)
    return [TextSpec(product.brand, label, 0.044, (52, 44, 40), serif=True, bold=True, max_length=room)]


def _headline(
    rng: np.random.Generator, product: Product, palette: Palette, centre: tuple[float, float]
) -> TextSpec:
    line = TextSpec(product.headline, centre, 0.105, palette.ink, serif=bool(rng.random() < 0.4), bold=True)
    shaded = Gradient((palette.ink, mix(palette.ink, palette.accent, 0.4)))
    return pick(rng, [line, replace(line, paint=shaded), replace(line, paint=WHITE, outline=palette.accent)])


def _button(canvas: Canvas, text: str, centre: tuple[float, float], em: float, palette: Palette) -> TextSpec:
    width, height = em * (len(text) + 2), 1.9 * em
    outline = rectangle(centre[0] - width / 2, centre[1] - height / 2, width, height, height / 2)
    canvas.panel(outline, lit(palette.accent))
    return TextSpec(text, centre, em, WHITE, bold=True)


def _price_badge(
    canvas: Canvas, rng: np.random.Generator, centre: tuple[float, float], palette: Palette
) -> list[TextSpec]:
    x, y = centre
    canvas.panel(ellipse(x, y, 0.125, 0.125, pick(rng, (0, 0.09))), lit(palette.accent))
    return [
        TextSpec(pick(rng, ("到手价", "活动价", "尝鲜价")), (x, y - 0.048), 0.038, WHITE),
        TextSpec(f"{rng.integers(2, 10)}9元", (x, y + 0.025), 0.072, (255, 236, 130), bold=True),
    ]


def _footer(canvas: Canvas, rng: np.random.Generator, palette: Palette) -> list[TextSpec]:
    canvas.fill(rectangle(0, 0.89, 1, 0.11), lit(palette.accent, sideways=True))
    first, second = rng.choice(PROMISES, 2, replace=False).tolist()
    return [TextSpec(first, (0.25, 0.945), 0.046, WHITE), TextSpec(second, (0.73, 0.945), 0.046, WHITE)]
