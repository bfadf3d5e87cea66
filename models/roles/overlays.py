"""What a designer or a seller lays over the picture: copy, its panels, and watermarks."""

from dataclasses import dataclass, replace
from itertools import pairwise

import cv2
import numpy as np

from glyphmill.geometry import Quad
from models.roles.blocks import falling_heights, set_block
from models.roles.materials import (
    BLACK,
    WHITE,
    Colour,
    Materials,
    any_colour,
    brightness,
    ink_on,
    line_mask,
    loud_colour,
    mix,
)
from models.roles.sheet import Rect, Sheet, Style, rectangle, rounded, turned


@dataclass
class Designer:
    sheet: Sheet
    materials: Materials
    han_share: float

    def __post_init__(self) -> None:
        self.rng = self.sheet.rng
        self.accent = loud_colour(self.rng)
        self.ink = loud_colour(self.rng)

    def band(self, side: str, share: float) -> None:
        """Along one edge, in up to three parts. A few are slanted, and a few have no panel."""
        rng, sheet = self.rng, self.sheet
        is_column = side in ("left", "right")
        length, breadth = (sheet.height, sheet.width) if is_column else (sheet.width, sheet.height)
        thick = share * breadth
        middle = {"top": thick / 2, "left": thick / 2, "middle": rng.uniform(0.3, 0.8) * breadth}.get(
            side, breadth - thick / 2
        )
        pivot = (middle, length / 2) if is_column else (length / 2, middle)
        degrees = 90 if is_column else rng.uniform(-14, 14) if rng.random() < 0.07 else 0
        cuts: list[float] = rng.choice([[0, 1], [0, 1], [0, rng.uniform(0.25, 0.75), 1], [0, 0.33, 0.66, 1]])
        colours, has_panel = self._panel_colours(), rng.random() < 0.8 or side == "middle"
        opacity = 1 if rng.random() < 0.85 else rng.uniform(0.5, 0.9)
        for start, end in pairwise(cuts):
            left, top, wide = pivot[0] + (start - 0.5) * length, pivot[1] - thick / 2, (end - start) * length
            panel = turned(rectangle((left, top, wide, thick)), degrees, pivot)
            if has_panel:
                colours = self._panel_colours() if rng.random() < 0.35 else colours
                sheet.fill(panel, colours, opacity)
                sheet.cover(panel)
            sheet.taken.append(panel)
            heights = (
                [thick * rng.uniform(0.35, 0.8)] if rng.random() < 0.75 else [0.36 * thick, 0.25 * thick]
            )
            self._set((left + 0.05 * wide, top, 0.9 * wide, thick), heights, degrees, pivot)

    def block(self, rect: Rect) -> None:
        """A headline and what goes with it, on the backdrop or on a card."""
        rng, sheet, (left, top, width, height) = self.rng, self.sheet, rect
        if rng.random() < 0.18:
            sheet.fill(rounded(rect, rng.choice([12, 60])), self._panel_colours(), rng.choice([1, 1, 0.75]))
            sheet.cover(rectangle(rect))
            rect = (left + 0.06 * width, top + 0.08 * height, 0.88 * width, 0.84 * height)
        sheet.taken.append(rectangle(rect))
        if height > 1.8 * width and rng.random() < 0.3:
            column = (left + (width - height) / 2, top + (height - width) / 2, height, width)
            tallest = min(0.8 * width, sheet.unit * rng.uniform(0.05, 0.12))
            self._set(column, falling_heights(sheet, tallest, rng.randint(1, 3)), 90)
            return
        tallest = min(0.8 * rect[3], width / 2.2, sheet.unit * rng.uniform(0.04, 0.15))
        degrees = rng.uniform(-15, 15) if rng.random() < 0.04 else 0
        self._set(
            rect, falling_heights(sheet, tallest, rng.randint(1, 3) + int(height / tallest / 1.5)), degrees
        )

    def badge(self) -> None:
        rng, sheet = self.rng, self.sheet
        width = sheet.unit * rng.uniform(0.12, 0.32)
        height = width * rng.choice([1, 1, rng.uniform(0.25, 1)])
        if rect := self._free_place(width, height, 0.45):
            power = rng.choice([2, 2, 6, 40]) if width == height else rng.choice([5, 12, 60])
            outline = rounded(rect, power, rng.choice([0, 0.1]) * (power == 2))
            if rng.random() < 0.3:
                sheet.fill(
                    outline.mean(0) + 1.08 * (outline - outline.mean(0)), [rng.choice([WHITE, self.ink])]
                )
            sheet.fill(outline, self._panel_colours())
            sheet.cover(rectangle(rect))
            inner = (rect[0] + 0.12 * width, rect[1] + 0.1 * height, 0.76 * width, 0.8 * height)
            tallest = min(0.65 * height, width * rng.uniform(0.18, 0.36))
            degrees = rng.uniform(-25, 25) if rng.random() < 0.12 else 0
            self._set(inner, falling_heights(sheet, tallest, rng.randint(1, 3)), degrees)

    def ribbon(self) -> None:
        """Across a top corner."""
        rng, sheet = self.rng, self.sheet
        reach, thick = sheet.unit * rng.uniform(0.07, 0.15), sheet.unit * rng.uniform(0.06, 0.11)
        centre, degrees = rng.choice([((reach, reach), -45), ((sheet.width - reach, reach), 45)])
        rect = (centre[0] - 0.9 * reach, reach - thick / 2, 1.8 * reach, thick)
        if sheet.is_free(place := turned(rectangle(rect), degrees, centre)):
            above = rng.choice([0, 2 * reach])
            panel = rectangle((centre[0] - 3 * reach, rect[1] - above, 6 * reach, thick + above))
            sheet.fill(turned(panel, degrees, centre), self._panel_colours())
            sheet.taken.append(place)
            self._set(rect, [thick * rng.uniform(0.45, 0.7)], degrees)

    def logo(self) -> None:
        rng, sheet = self.rng, self.sheet
        width, height = sheet.unit * rng.uniform(0.15, 0.42), sheet.unit * rng.uniform(0.06, 0.16)
        x, y = (sheet.unit * rng.uniform(0, 0.07) for _ in range(2))
        rect = (rng.choice([x, x, sheet.width - width - x]), y, width, height)
        if sheet.is_free(rectangle(rect)):
            self.block(rect)

    def captions(self) -> None:
        """Small labels in the gaps, all alike: sizes, colours, selling points."""
        rng = self.rng
        height = self.sheet.unit * rng.uniform(0.02, 0.05)
        for _ in range(rng.randint(1, 8)):
            if rect := self._free_place(height * rng.uniform(2, 7), 1.3 * height, 0.15):
                self._set(rect, [height])

    def option_labels(self, places: list[tuple[float, float]], room: float) -> None:
        """A name or a number for each thing in a catalogue, all in one style."""
        rng, sheet = self.rng, self.sheet
        height, aspect = min(sheet.unit * rng.uniform(0.025, 0.055), room / 3), rng.uniform(1.6, 5)
        face, is_han = rng.choice(self.materials.faces), rng.random() < 0.8 * self.han_share
        style = Style(
            ink_on(rng, sheet.colour_in(rectangle((0, 0, sheet.width, sheet.height))), 70, is_loud=True)
        )
        for x, y in places:
            mask = line_mask(rng, face, is_han, aspect)
            width = min(height * mask.shape[1] / mask.shape[0], room)
            if sheet.is_free(quad := rectangle((x - width / 2, y - height / 2, width, height))):
                sheet.write(mask, quad, style, "copy")
                sheet.taken.append(quad)

    def selling_points(self) -> None:
        """A row or a column of icons, each with a word or two under it."""
        rng, sheet = self.rng, self.sheet
        pitch, count, is_row = sheet.unit * rng.uniform(0.11, 0.2), rng.randint(3, 5), rng.random() < 0.5
        size = (pitch * count, pitch) if is_row else (pitch, pitch * count)
        if size[0] < sheet.width and size[1] < sheet.height and (rect := self._free_place(*size, 0.2)):
            sheet.taken.pop()
            colours = self._panel_colours()
            cells = [(rect[0] + pitch * n * is_row, rect[1] + pitch * n * (not is_row)) for n in range(count)]
            for x, y in cells:
                sheet.fill(rounded((x + 0.25 * pitch, y + 0.05 * pitch, pitch / 2, pitch / 2), 2), colours)
            self.option_labels([(x + pitch / 2, y + 0.75 * pitch) for x, y in cells], 0.8 * pitch)
            sheet.taken.append(rectangle(rect))

    def lettering(self, on_product: float) -> None:
        """A line or two straight over the picture, with at most `on_product` of them on the product."""
        rng, sheet = self.rng, self.sheet
        height, count = sheet.unit * rng.uniform(0.035, 0.11), rng.choice([1, 1, 1, 2])
        width = min(height * rng.uniform(3.5, 10), 0.96 * sheet.width)
        if rect := self._free_place(width, 1.4 * height * count, on_product):
            self._set(rect, falling_heights(sheet, height, count), effects=0.7)

    def watermark(self) -> None:
        """A seller's name and address: mostly pale, and across the product so that it cannot be cut off."""
        rng, sheet = self.rng, self.sheet
        height = sheet.unit * rng.uniform(0.03, 0.1)
        width = min(height * rng.uniform(4, 11), 0.9 * sheet.width)
        x, y = rng.gauss(0.5, 0.1), rng.gauss(0.55, 0.14)
        if rng.random() < 0.2:
            x, y = rng.uniform(0.2, 0.8), rng.uniform(0.1, 0.95)
        rect = (x * sheet.width - width / 2, y * sheet.height - 1.5 * height, width, 3 * height)
        degrees = rng.uniform(-40, 25) if rng.random() < 0.2 else 0
        style = self._watermark_style(sheet.colour_in(rectangle(rect)))
        heights = [height, height * rng.uniform(0.3, 0.6), 0.4 * height][: rng.choice([1, 1, 2, 2, 3])]
        if rng.random() < 0.35 and max(abs(x - 0.5), abs(y - 0.55)) < 0.17:
            style = replace(style, opacity=rng.uniform(0.8, 1))
        if sheet.is_free(rectangle(rect)):
            set_block(
                sheet,
                self.materials,
                rect,
                heights,
                lambda _: style,
                "watermark",
                0.7 * self.han_share,
                degrees,
            )

    def tiled_watermark(self) -> None:
        rng, sheet = self.rng, self.sheet
        height, degrees = (
            sheet.unit * rng.uniform(0.025, 0.055),
            rng.choice([0, -30, -45, rng.uniform(-40, 30)]),
        )
        mask = line_mask(
            rng, rng.choice(self.materials.faces), rng.random() < 0.6 * self.han_share, rng.uniform(4, 9)
        )
        width, style = height * mask.shape[1] / mask.shape[0], self._watermark_style((128, 128, 128))
        for row, y in enumerate(np.arange(rng.uniform(0.1, 0.3), 0.9, rng.uniform(0.2, 0.4))):
            for x in np.arange(0.1 + 0.15 * (row % 2), 0.85, width / sheet.width + rng.uniform(0.05, 0.3)):
                quad = rectangle((x * sheet.width, y * sheet.height, width, height))
                if sheet.is_free(quad := turned(quad, degrees, quad.mean(0))):
                    sheet.write(mask, quad, style, "watermark")

    def _watermark_style(self, ground: Colour) -> Style:
        rng = self.rng
        fill = rng.choice([WHITE, WHITE, WHITE, BLACK, (128, 128, 128), loud_colour(rng)])
        if abs(brightness(fill) - brightness(ground)) < 35:
            fill = rng.choice([BLACK, (128, 128, 128), loud_colour(rng)])
        edge = (BLACK if brightness(fill) > 128 else WHITE) if rng.random() < 0.3 else None
        style = Style(fill, opacity=rng.uniform(0.25, 0.75))
        return replace(style, outline=edge) if rng.random() < 0.5 else replace(style, shadow=edge)

    def _free_place(self, width: float, height: float, on_product: float) -> Rect | None:
        rng, sheet = self.rng, self.sheet
        for _ in range(10):
            x, y = rng.betavariate(0.7, 0.7), rng.betavariate(0.7, 0.7)
            x, y = (0.02 + 0.96 * x) * (sheet.width - width), (0.02 + 0.96 * y) * (sheet.height - height)
            quad = rectangle((x, y, width, height))
            if sheet.is_free(quad) and sheet.product_share(quad) <= on_product:
                sheet.taken.append(quad)
                return x, y, width, height
        return None

    def _panel_colours(self) -> list[Colour]:
        rng = self.rng
        colour = rng.choice([self.accent, self.accent, loud_colour(rng), any_colour(rng)])
        return (
            [colour] if rng.random() < 0.7 else [colour, mix(colour, any_colour(rng), rng.uniform(0.1, 0.5))]
        )

    def _set(
        self,
        rect: Rect,
        heights: list[float],
        degrees: float = 0,
        pivot: tuple[float, float] | None = None,
        effects: float = 0.25,
    ) -> None:
        rng, sheet = self.rng, self.sheet

        def style_at(quad: Quad) -> Style:
            if not degrees and len(heights) > 1 and rng.random() < 0.12:
                x, y, wide, tall = cv2.boundingRect(quad)
                button = (x - tall / 2, y - tall / 5, wide + tall, 1.4 * tall)
                sheet.fill(rounded(button, rng.choice([6, 60])), self._panel_colours())
            ground = sheet.colour_in(quad)
            if rng.random() < 0.4 or abs(brightness(self.ink) - brightness(ground)) < 60:
                self.ink = ink_on(rng, ground, rng.choice([25, 60, 90]), is_loud=True)
            style = Style(self.ink)
            if rng.random() >= effects:
                return style
            contrast = ink_on(rng, self.ink, 80, is_loud=True)
            second = mix(self.ink, loud_colour(rng), rng.uniform(0.3, 1))
            outlined = replace(style, outline=contrast)
            others = [
                replace(style, shadow=rng.choice([BLACK, contrast])),
                replace(style, second_fill=second),
            ]
            return rng.choice([outlined, outlined, replace(outlined, shadow=BLACK), *others, *others])

        set_block(sheet, self.materials, rect, heights, style_at, "copy", self.han_share, degrees, pivot)
