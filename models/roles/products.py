"""Boxes, bottles, pouches, shirts and other things with print on them, lit and placed as in a photograph."""

from dataclasses import dataclass
from random import Random

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphmill.geometry import Image, Quad, as_quad, box_quad, transform
from models.roles.blocks import falling_heights, set_block
from models.roles.materials import BLACK, WHITE, Materials, any_colour, crop, ink_on, mix, without_alpha
from models.roles.sheet import Rect, Sheet, Style, flat, polygon_mask, rectangle, rounded, turned

SHIRT = [(0.38, 0), (0.5, 0.07), (0.62, 0), (0.82, 0.07), (1, 0.35), (0.86, 0.43), (0.78, 0.33), (0.8, 1),
         (0.2, 1), (0.22, 0.33), (0.14, 0.43), (0, 0.35), (0.18, 0.07)]  # fmt: skip
# Each kind's share of the products, and its least and greatest width for a height of 1.
KINDS = {
    "box": (0.22, 0.4, 1.7),
    "bottle": (0.24, 0.28, 1.1),
    "pouch": (0.08, 0.55, 1.1),
    "shirt": (0.07, 0.7, 1.1),
    "lump": (0.12, 0.4, 2.2),
    "drawing": (0.07, 0.7, 1.4),
    "subject": (0.2, 0.45, 1.4),
}


@dataclass(frozen=True)
class Product:
    image: Image
    mask: Image
    lines: list[Quad]


def make_product(rng: Random, materials: Materials, room: tuple[float, float], han_share: float) -> Product:
    (kind,) = rng.choices(list(KINDS), [share for share, _, _ in KINDS.values()])
    aspect = np.exp(rng.uniform(*np.log(KINDS[kind][1:])))
    height = max(int(min(room[1], room[0] / aspect)), 24)
    width = max(int(height * aspect), 24)
    sheet = Sheet(flat(any_colour(rng), width, height), rng)
    shape = {
        "box": _box,
        "bottle": _bottle,
        "pouch": _pouch,
        "shirt": _shirt,
        "lump": _lump,
        "drawing": _drawing,
        "subject": _subject,
    }
    mask, label = shape[kind](sheet, materials)
    if rng.random() < (0.95 if kind in ("box", "bottle", "pouch") else 0.7):
        _print(sheet, materials, label, han_share)
    lines = [quad for quad, _ in sheet.lines if _lies_on(mask, quad)]
    product = Product(_lit(sheet, materials, is_round=kind == "bottle"), mask, lines)
    return _wrapped(product, rng.uniform(-0.02, 0.1)) if kind == "bottle" and rng.random() < 0.6 else product


def place_product(sheet: Sheet, product: Product, centre: tuple[float, float], degrees: float) -> None:
    rng, (height, width) = sheet.rng, product.mask.shape
    source = box_quad((0, 0, width, height))
    skew = rng.choice([0, 0.015, 0.05]) * min(width, height)
    corners = (
        source + [(rng.gauss(0, skew), rng.gauss(0, skew)) for _ in source] - (width / 2, height / 2) + centre
    )
    corners = turned(corners, degrees, centre)
    left, top, *size = cv2.boundingRect(corners)
    warp = cv2.getPerspectiveTransform(source, as_quad(corners - (left, top)))
    mask = cv2.warpPerspective(product.mask, warp, size)
    if rng.random() < 0.5:
        shadow = cv2.blur(cv2.copyMakeBorder(mask, 16, 16, 16, 16, cv2.BORDER_CONSTANT), (17, 17))
        sheet.blend(
            shadow, (left - 16 + rng.randint(-9, 9), top - rng.randint(4, 16)), BLACK, rng.uniform(0.1, 0.5)
        )
    image = cv2.warpPerspective(product.image, warp, size, borderMode=cv2.BORDER_REPLICATE)
    if rng.random() < 0.6:  # warping softens, and a real product is often as sharp as the copy
        image = cv2.addWeighted(image, 1.7, cv2.blur(image, (3, 3)), -0.7, 0)
    sheet.blend(mask, (left, top), image)
    placed = cv2.warpAffine(mask, np.array([[1.0, 0, left], [0, 1, top]]), (sheet.width, sheet.height))
    sheet.products = cv2.max(sheet.products, placed)
    sheet.lines = [each for each in sheet.lines if not _lies_on(placed, each[0], 0.3)]
    sheet.lines += [
        (as_quad(np.add(transform(quad, warp), (left, top))), "product") for quad in product.lines
    ]


def _box(sheet: Sheet, materials: Materials) -> tuple[Image, Rect]:
    rng, width, height = sheet.rng, sheet.width, sheet.height
    side, lid = (rng.choice([0, rng.uniform(0.03, 0.25)]) * min(width, height) for _ in range(2))
    _decorate(sheet, materials)
    sheet.fill(rectangle((width - side, 0, side, height)), [BLACK], rng.uniform(0.15, 0.5))
    sheet.fill(rectangle((0, 0, width, lid)), [rng.choice([WHITE, BLACK])], rng.uniform(0.1, 0.4))
    outline = [
        (0, lid),
        (max(side, lid / 2), 0),
        (width - (0 if side else lid / 2), 0),
        (width, 0 if side else lid),
    ]
    outline += [(width, height - max(lid, side / 3) * bool(side)), (width - side, height), (0, height)]
    if not side and not lid and rng.random() < 0.5:
        outline = rounded((0, 0, width, height), rng.uniform(5, 16)).tolist()
    face = (0.08 * width, lid + 0.05 * height, 0.84 * width - side, 0.9 * height - lid)
    return polygon_mask(outline, width, height), face


def _bottle(sheet: Sheet, materials: Materials) -> tuple[Image, Rect]:
    rng, width, height = sheet.rng, sheet.width, sheet.height
    cap, neck, foot = rng.uniform(0.08, 0.4), rng.choice([rng.uniform(0.25, 1), 0.95]), rng.uniform(0.7, 1.1)
    shoulder = cap + rng.uniform(0.02, 0.2)
    depths = [0, 0.02, cap, cap + 0.01, (cap + shoulder) / 2 + 0.01, shoulder + 0.02, 0.7, 0.94, 0.98, 1]
    foot = min(foot, 1)
    radii = np.array([0.8 * neck, neck, neck, 0.9 * neck, 0.3 * neck + 0.7, 1, 1, foot, 0.85 * foot, 0.4]) / 2
    outline = np.stack([np.r_[0.5 + radii, 0.5 - radii[::-1]], np.r_[depths, depths[::-1]]], 1)
    top, bottom = shoulder + rng.uniform(0, 0.08), rng.uniform(0.82, 0.96)
    if rng.random() < 0.5:
        sheet.fill(rectangle((0, top * height, width, (bottom - top) * height)), [any_colour(rng)])
    _decorate(sheet, materials)
    colour = any_colour(rng)
    glints = [mix(colour, rng.choice([WHITE, BLACK]), rng.uniform(0, 0.7)) for _ in range(rng.randint(1, 9))]
    sheet.fill(rectangle((0, 0, width, cap * height)), glints, rng.choice([1, 1, 0.3]))
    label = (0.13 * width, top * height, 0.74 * width, (bottom - top) * height)
    return polygon_mask(outline * (width, height), width, height), label


def _pouch(sheet: Sheet, materials: Materials) -> tuple[Image, Rect]:
    rng, width, height = sheet.rng, sheet.width, sheet.height
    _decorate(sheet, materials)
    outline = rounded((3, 3, width - 6, height - 6), rng.uniform(6, 30))
    outline += [(rng.gauss(0, 0.008 * width), rng.gauss(0, 0.005 * height)) for _ in outline]
    return polygon_mask(outline, width, height), (0.12 * width, 0.1 * height, 0.76 * width, 0.8 * height)


def _shirt(sheet: Sheet, materials: Materials) -> tuple[Image, Rect]:
    rng, width, height = sheet.rng, sheet.width, sheet.height
    outline = np.array([(x + rng.gauss(0, 0.02), y + rng.gauss(0, 0.02)) for x, y in SHIRT]) * (width, height)
    _mottle(sheet, materials, rng.uniform(0, 0.3))
    return polygon_mask(outline, width, height), (0.28 * width, 0.17 * height, 0.44 * width, 0.4 * height)


def _lump(sheet: Sheet, materials: Materials) -> tuple[Image, Rect]:
    """Shoes, bags, machine parts: an irregular thing with a small mark."""
    rng, width, height = sheet.rng, sheet.width, sheet.height
    knots = [rng.uniform(0.55, 1) for _ in range(rng.randint(4, 14))]
    radii = np.interp(np.linspace(0, len(knots), 48), range(len(knots) + 1), [*knots, knots[0]])
    outline = (rounded((-1, -1, 2, 2), rng.uniform(2, 6)) * radii[:, None] + 1) / 2 * (width, height)
    _mottle(sheet, materials, rng.uniform(0.1, 1))
    if rng.random() < 0.4:
        _decorate(sheet, materials)
    return polygon_mask(outline, width, height), _small_label(sheet)


def _drawing(sheet: Sheet, materials: Materials) -> tuple[Image, Rect]:
    drawing = cv2.resize(sheet.rng.choice(materials.clip_art), (sheet.width, sheet.height))
    mask = drawing[..., 3].copy()
    sheet.blend(mask, (0, 0), cv2.cvtColor(drawing, cv2.COLOR_RGBA2RGB), sheet.rng.uniform(0.4, 1))
    _mottle(sheet, materials, sheet.rng.uniform(0, 0.5))
    return mask, _small_label(sheet)


def _subject(sheet: Sheet, materials: Materials) -> tuple[Image, Rect]:
    """Cut from a photograph. Without these, the network learns that nothing real is a product."""
    photo = sheet.rng.choice(materials.photos)
    left, top, width, height = cv2.boundingRect(photo[..., 3].copy())
    subject = cv2.resize(photo[top : top + height, left : left + width], (sheet.width, sheet.height))
    sheet.image = cv2.transform(without_alpha(subject), np.eye(3)[sheet.rng.sample(range(3), 3)])
    label = _small_label(sheet)
    if sheet.rng.random() < 0.5:
        patch = rounded(label, sheet.rng.choice([3, 8, 40]))
        sheet.fill(patch.mean(0) + 1.2 * (patch - patch.mean(0)), [any_colour(sheet.rng)], 0.85)
    return subject[..., 3].copy(), label


def _small_label(sheet: Sheet) -> Rect:
    rng = sheet.rng
    width, height = rng.uniform(0.25, 0.65) * sheet.width, rng.uniform(0.1, 0.4) * sheet.height
    x, y = rng.uniform(0.35, 0.65) * sheet.width, rng.uniform(0.3, 0.7) * sheet.height
    return x - width / 2, y - height / 2, width, height


def _mottle(sheet: Sheet, materials: Materials, share: float) -> None:
    texture = materials.texture(sheet.rng, sheet.width, sheet.height)
    sheet.image = cv2.addWeighted(sheet.image, 1 - share, texture, share, 0)


def _decorate(sheet: Sheet, materials: Materials) -> None:
    """A package has bands, badges and pictures too, so these alone must not mean a poster's copy."""
    rng, width, height = sheet.rng, sheet.width, sheet.height
    if rng.random() < 0.3:
        _mottle(sheet, materials, rng.uniform(0.1, 0.9))
    for _ in range(rng.choice([0, 0, 1, 2, 3, 4, 6])):
        wide, tall = rng.uniform(0.2, 0.9) * width, rng.uniform(0.05, 0.5) * height
        left, top, kind = rng.uniform(0, width - wide), rng.uniform(0, height - tall), rng.random()
        if kind < 0.35:
            band = rectangle((-0.2 * width, top, 1.4 * width, tall))
            sheet.fill(
                turned(band, rng.choice([0, 0, rng.uniform(-30, 30)]), band.mean(0)), [any_colour(rng)]
            )
        elif kind < 0.6:
            sheet.fill(rounded((left, top, wide, tall), rng.choice([2, 5, 40])), [any_colour(rng)])
        else:
            size = int(wide) + 2, int(tall) + 2
            picture = cv2.resize(rng.choice(materials.clip_art), size)
            mask, paint = picture[..., 3].copy(), cv2.cvtColor(picture, cv2.COLOR_RGBA2RGB)
            if kind < 0.8:
                mask = polygon_mask(rounded((0, 0, *size), rng.choice([2, 40])), *size)
                paint = without_alpha(crop(rng, rng.choice(materials.photos), *size, 0.4))
            sheet.blend(mask, (int(left), int(top)), paint)


def _print(sheet: Sheet, materials: Materials, label: Rect, han_share: float) -> None:
    rng, (left, top, width, height) = sheet.rng, label
    ink = any_colour(rng)

    def style_at(quad: Quad) -> Style:
        nonlocal ink
        if rng.random() < 0.1:
            x, y, wide, tall = cv2.boundingRect(quad)
            sheet.fill(rectangle((x - tall / 2, y - tall / 4, wide + tall, 1.5 * tall)), [any_colour(rng)])
        ground = sheet.colour_in(quad)
        if rng.random() < 0.3 or max(abs(np.subtract(ink, ground))) < 70:
            ink = ink_on(rng, ground, rng.choice([30, 55, 110, 150]), is_loud=rng.random() < 0.3)
        return Style(ink, outline=any_colour(rng) if rng.random() < 0.06 else None)

    if rng.random() < 0.1 and height > width:
        column = (left + (width - height) / 2, top + (height - width) / 2, 0.9 * height, width)
        heights = falling_heights(sheet, width * rng.uniform(0.12, 0.4), rng.randint(1, 3))
        set_block(sheet, materials, column, heights, style_at, "product", han_share, degrees=90)
        return
    parts = rng.randint(1, 3) if height > 90 else 1
    for part in range(parts):
        tallest = min(width * rng.uniform(0.08, 0.3), 0.8 * height / parts) * (0.6 if part == 2 else 1)
        wide = width * rng.uniform(0.6, 1)
        rect = (
            left + (width - wide) * rng.choice([0.5, 0.5, rng.random()]),
            top + part * height / parts,
            wide,
            height / parts,
        )
        set_block(
            sheet,
            materials,
            rect,
            falling_heights(sheet, tallest, rng.randint(1, 4)),
            style_at,
            "product",
            han_share,
        )


def _lit(sheet: Sheet, materials: Materials, is_round: bool) -> Image:
    """Shading, reflections and a lens, which print shares with its ground. Retouched products have little."""
    rng, size, strength = sheet.rng, (sheet.width, sheet.height), sheet.rng.uniform(0, 1)
    folds = cv2.cvtColor(materials.texture(rng, 48, 48), cv2.COLOR_RGB2GRAY) / np.float32(255)
    across = np.linspace(-1, 1, 48, dtype=np.float32)
    light = 1 + (folds - folds.mean()) * rng.uniform(0, 1.5) + rng.uniform(-0.2, 0.2) * across
    light += rng.uniform(-0.15, 0.15) * across[:, None] - rng.uniform(-0.1, 0.3)
    gloss = folds.T**3 * rng.choice([0, 0.2, 0.6])
    if is_round:
        light -= rng.uniform(0.15, 0.6) * np.abs(across) ** 3
        gloss += rng.uniform(0, 0.6) * np.exp(
            -(((across - rng.uniform(-0.8, 0.8)) / rng.uniform(0.05, 0.3)) ** 2)
        )
    gain, veil = (
        cv2.cvtColor(cv2.resize(np.clip(each, 0, 255).astype(np.uint8), size), cv2.COLOR_GRAY2RGB)
        for each in (200 * (1 + strength * (light - 1)) * (1 - strength * gloss), 255 * strength * gloss)
    )
    image = cv2.add(cv2.multiply(sheet.image, gain, scale=1 / 200), veil)
    return cv2.GaussianBlur(image, (5, 5), rng.uniform(0.3, 1)) if rng.random() < 0.25 else image


def _wrapped(product: Product, sag: float) -> Product:
    """Seen from above, the print on a cylinder sags in the middle."""
    height, width = product.mask.shape

    def drop(x: NDArray[np.float32]) -> NDArray[np.float32]:
        return (sag * width * (0.5 - (2 * x / width - 1) ** 2)).astype(np.float32)

    columns, rows = np.meshgrid(np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32))
    rows = rows - drop(columns[0])
    image = cv2.remap(product.image, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    lines = [
        as_quad(quad + np.outer(drop(quad[:, 0]) + drop(quad[:, 0].mean()), (0, 0.5)))
        for quad in product.lines
    ]
    return Product(image, cv2.remap(product.mask, columns, rows, cv2.INTER_LINEAR), lines)


def _lies_on(mask: Image, quad: Quad, share: float = 0.7) -> bool:
    points = np.clip(np.vstack([quad, quad.mean(0)]).astype(int), 0, np.array(mask.shape[::-1]) - 1)
    return bool((mask[points[:, 1], points[:, 0]] > 127).mean() >= share)
