"""Shop posters with the role of every line, each made from a seed."""

from dataclasses import dataclass
from random import Random

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphmill.geometry import Image, Quad, as_quad, grow, is_within, quad_size
from glyphmill.posters.roles.views import WORKING_SIDE
from glyphmill.records.trajectories import Role
from models.roles.materials import (
    BLACK,
    WHITE,
    Materials,
    any_colour,
    crop,
    gradient,
    mix,
    pale_colour,
    without_alpha,
)
from models.roles.overlays import Designer
from models.roles.products import make_product, place_product
from models.roles.sheet import Rect, Sheet, flat, rounded

MIN_READ_HEIGHT = 6  # pixels at the working size; OCR reads little below it
MISSED = 0.12  # the share of lines that OCR is taken to miss


@dataclass(frozen=True)
class ShopPoster:
    image: Image
    products: Image
    """A mask of the generated products."""
    quads: NDArray[np.float32]
    roles: list[Role]
    is_section: bool
    """Of a long page, so that its top and bottom are arbitrary cuts."""


def make_shop_poster(seed: int, materials: Materials) -> ShopPoster:
    rng = Random(seed)
    aspect = 1 if rng.random() < 0.65 else np.exp(rng.uniform(-0.6, 0.75))
    width, height = round(WORKING_SIDE * min(aspect, 1)), round(WORKING_SIDE / max(aspect, 1))
    # Chinese shops sell much with Latin print; an English poster has no Chinese at all.
    copy_han, print_han = (0.85, rng.choice([0, 0.3, 0.8])) if rng.random() < 0.75 else (0, 0)
    if rng.random() < 0.1:
        sheet = Sheet(flat(WHITE, width, height), rng)
        designer = Designer(sheet, materials, copy_han)
        _lay_photo(sheet, materials, (0, 0, width, height))
        for _ in range(rng.randint(1, 4)):
            designer.lettering(on_product=1)
    else:
        sheet = Sheet(_backdrop(rng, materials, width, height), rng)
        designer = Designer(sheet, materials, copy_han)
        _compose(designer, print_han)
    if (chance := rng.random()) < 0.5:
        (designer.tiled_watermark if chance < 0.05 else designer.watermark)()
    is_section = aspect == 1 and rng.random() < 0.1
    shift = rng.randrange(height) if is_section else 0
    lines = [
        (_as_read(rng, quad, shift, height), role) for quad, role in sheet.lines if rng.random() > MISSED
    ]
    lines = [
        (quad, role)
        for quad, role in lines
        if is_within(quad, sheet.image, -4) and min(quad_size(quad)) >= MIN_READ_HEIGHT
    ]
    return ShopPoster(
        image=np.roll(_published(rng, sheet.image), shift, 0),
        products=np.roll(sheet.products, shift, 0),
        quads=np.array([quad for quad, _ in lines], np.float32),
        roles=[role for _, role in lines],
        is_section=is_section,
    )


def _backdrop(rng: Random, materials: Materials, width: int, height: int) -> Image:
    kind = rng.random()
    if kind < 0.27:
        return flat(WHITE, width, height)
    colour = rng.choice([pale_colour(rng), any_colour(rng)])
    stops = [mix(colour, rng.choice([WHITE, BLACK, any_colour(rng)]), rng.uniform(0, 0.35)) for _ in range(3)]
    plain = gradient(rng, stops[: rng.randint(1, 3)], width, height)
    if kind < 0.55:
        sheet = Sheet(plain, rng)
        for _ in range(rng.choice([0, 0, 1, 2, 4])):
            rect = (rng.uniform(-0.4, 0.7) * width, rng.uniform(-0.4, 0.8) * height)
            size = rng.uniform(0.2, 1.5) * width, rng.uniform(0.2, 1) * height
            sheet.fill(
                rounded((*rect, *size), rng.choice([1, 2, 60])), [any_colour(rng)], rng.uniform(0.1, 0.7)
            )
        return cv2.blur(sheet.image, (41, 41)) if rng.random() < 0.3 else sheet.image
    photo, blur = materials.surroundings(rng, width, height), rng.choice([1, 1, 1, 5, 15])
    share = rng.choice([1, 1, rng.uniform(0.15, 0.8)])
    return cv2.addWeighted(cv2.blur(photo, (blur, blur)), share, plain, 1 - share, 0)


def _compose(designer: Designer, print_han: float) -> None:
    """Set room aside for bands and a block of copy, stand products in the rest, then lay the copy over."""
    rng, sheet = designer.rng, designer.sheet
    chances = {"bottom": 0.36, "top": 0.12, "left": 0.04, "right": 0.04, "middle": 0.04}
    bands = {side: rng.uniform(0.07, 0.19) for side, chance in chances.items() if rng.random() < chance}
    left, top = bands.get("left", 0) * sheet.width, bands.get("top", 0) * sheet.height
    width = (1 - bands.get("right", 0)) * sheet.width - left
    height = (1 - bands.get("bottom", 0)) * sheet.height - top
    stage, block = _divide(rng, (left, top, width, height))
    if stage and rng.random() < 0.05:
        _catalogue(designer, stage, print_han)
    elif stage:
        _stand_products(sheet, designer.materials, stage, print_han)
    if rng.random() < 0.06:
        cv2.rectangle(sheet.image, (0, 0), (sheet.width, sheet.height), designer.accent, rng.randint(6, 30))
    for side, share in bands.items():
        designer.band(side, share)
    if block:
        designer.block(block)
    for draw, chance in (
        (designer.logo, 0.3),
        (designer.ribbon, 0.07),
        (designer.badge, 0.35),
        (designer.selling_points, 0.1),
        (designer.captions, 0.18),
        (designer.badge, 0.1),
    ):
        if rng.random() < chance:
            draw()
    for on_product, chance in ((0.2, 0.2), (0.5, 0.08)):
        if rng.random() < chance:
            designer.lettering(on_product)


def _divide(rng: Random, room: Rect) -> tuple[Rect | None, Rect | None]:
    """The places of the products and of the main copy, which may overlap a little."""
    left, top, width, height = room
    (side,) = rng.choices(["none", "top", "bottom", "left", "right", "all"], [46, 21, 6, 13, 9, 5])
    if side == "none":
        return room, None
    share, inset, reach = rng.uniform(0.28, 0.55), rng.uniform(0.03, 0.2), rng.uniform(0.75, 1)
    long, start = rng.uniform(0.3, 0.9), rng.random() ** 2
    stage, block = {
        "top": (
            (0, 0.65 * share * reach, 1, 1 - 0.65 * share * reach),
            (inset, 0.03, 1 - 2 * inset, 0.62 * share),
        ),
        "bottom": (
            (0, 0, 1, 1 - 0.6 * share * reach),
            (inset, 0.97 - 0.57 * share, 1 - 2 * inset, 0.57 * share),
        ),
        "left": (
            (share * reach, 0, 1 - share * reach, 1),
            (0.04, 0.04 + start * (0.92 - long), share - 0.03, long),
        ),
        "right": (
            (0, 0, 1 - share * reach, 1),
            (0.99 - share, 0.04 + start * (0.92 - long), share - 0.03, long),
        ),
        "all": (None, (inset, (1 - long) / 2, 1 - 2 * inset, long)),
    }[side]

    def placed(part: Rect) -> Rect:
        return left + part[0] * width, top + part[1] * height, part[2] * width, part[3] * height

    return placed(stage) if stage else None, placed(block)


def _stand_products(sheet: Sheet, materials: Materials, stage: Rect, han_share: float) -> None:
    rng, (left, top, width, height) = sheet.rng, stage
    if rng.random() < 0.22:
        _lay_photo(sheet, materials, stage if rng.random() < 0.4 else (0, 0, sheet.width, sheet.height))
        if rng.random() < 0.4:
            return
    for _ in range(rng.choice([0, 0, 0, 0, 0, 1, 2])):  # props and signs, which the frame may cut
        prop = make_product(rng, materials, (0.5 * width, 0.5 * height), han_share)
        place_product(
            sheet, prop, (left + rng.random() * width, top + rng.random() * height), rng.gauss(0, 12)
        )
    columns, rows = rng.choices([(1, 1), (2, 1), (3, 1), (1, 2), (2, 2), (3, 3)], [55, 22, 8, 6, 6, 3])[0]
    fill = rng.uniform(0.6, 1.2) * (1.2 if columns > rows else 1)
    room = (fill * width / columns, min(fill, 1.1) * height / rows)
    product, is_set = make_product(rng, materials, room, han_share), rng.random() < 0.5 or columns * rows > 4
    tilt = rng.choices([0, 1.5, 8, 25], [50, 25, 12, 13])[0]
    for index in range(columns * rows):
        if index and not is_set:
            product = make_product(rng, materials, (room[0], room[1] * rng.uniform(0.6, 1)), han_share)
        x, y = (
            (index % columns + rng.gauss(0.5, 0.08)) / columns,
            (index // columns + rng.gauss(0.5, 0.05)) / rows,
        )
        place_product(sheet, product, (left + x * width, top + y * height), rng.gauss(0, tilt))
    if rng.random() < 0.3:  # one camera took product and backdrop
        gain = rng.uniform(0.7, 1)
        soft = cv2.GaussianBlur(sheet.image, (3, 3), rng.uniform(0.3, 0.8))
        sheet.image = cv2.convertScaleAbs(soft, alpha=gain, beta=rng.uniform(0, 255 * (1 - gain)))


def _catalogue(designer: Designer, stage: Rect, han_share: float) -> None:
    """A grid of options, with a label over or under each."""
    rng, (left, top, width, height) = designer.rng, stage
    columns, rows = rng.randint(2, 5), rng.randint(2, 5)
    wide, tall, fill = width / columns, height / rows, rng.uniform(0.4, 0.8)
    centres = [(left + (x + 0.5) * wide, top + (y + 0.5) * tall) for x in range(columns) for y in range(rows)]
    side = rng.choice([-1, 1, 1])
    for x, y in centres:
        product = make_product(rng, designer.materials, (fill * wide, fill * tall), han_share)
        place_product(designer.sheet, product, (x, y - 0.1 * side * tall), 0)
    designer.option_labels([(x, y + side * fill * tall / 2) for x, y in centres], 0.9 * wide)


def _lay_photo(sheet: Sheet, materials: Materials, stage: Rect) -> None:
    rng, (left, top, width, height) = sheet.rng, (round(each) for each in stage)
    photo = crop(rng, rng.choice(materials.photos), width, height, 0.7)
    width, height = min(width, sheet.width - left), min(height, sheet.height - top)
    window = np.s_[top : top + height, left : left + width]
    sheet.image[window], sheet.products[window] = (
        without_alpha(photo)[:height, :width],
        photo[:height, :width, 3],
    )


def _as_read(rng: Random, quad: Quad, shift: int, page_height: int) -> Quad:
    """As OCR would give it: a little loose, at times tilted, at times only a phrase of the line."""
    width, height = quad_size(quad)
    if width > 5 * height and rng.random() < 0.15:
        start, end = rng.choice([(0, rng.uniform(0.3, 0.7)), (rng.uniform(0.3, 0.7), 1)])
        along = quad[1] - quad[0]
        quad = as_quad(quad + np.outer([start, end - 1, end - 1, start], along))
    quad = grow(quad, height * rng.uniform(0, 0.12), height * rng.uniform(0, 0.12))
    if rng.random() < 0.25:
        quad = as_quad(quad + np.outer([1, -1, -1, 1], (0, rng.gauss(0, 0.05 * height))))
    return as_quad(np.add(quad, (0, shift - page_height * (quad[:, 1].mean() + shift >= page_height))))


def _published(rng: Random, image: Image) -> Image:
    if rng.random() < 0.25:
        image = cv2.GaussianBlur(image, (3, 3), rng.uniform(0.4, 0.9))
    elif rng.random() < 0.3:
        image = cv2.addWeighted(image, 1.4, cv2.blur(image, (3, 3)), -0.4, 0)
    _, data = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, rng.randint(65, 98)])
    return np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR), np.uint8)
