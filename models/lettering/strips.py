"""Scenes at the networks' scale, generated once and kept in a file, and batches drawn from them."""

from collections.abc import Iterator
from pathlib import Path
from typing import get_args

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from glyphmill.geometry import Image, box_quad, rectify
from glyphmill.lettering.erasing.fills import first_guesses
from glyphmill.lettering.masks import quad_mask, widen
from glyphmill.records.insertion import EffectName, FontStyle, Weight
from models.lettering.paint import HEIGHT, WIDTH
from models.lettering.scenes import Scenes, contrast_of

SIZE = (WIDTH // 2, HEIGHT // 2)
STRIP = np.dtype(
    [
        ("poster", np.uint8, (*SIZE[::-1], 3)),
        ("ground", np.uint8, (*SIZE[::-1], 3)),
        ("layers", np.uint8, (*SIZE[::-1], 5)),
        ("quad", np.float32, (4, 2)),
        ("scale", np.float32),  # pixels of the poster to one of the strip
        ("style", np.int64, 3),
        ("contrast", np.float32),
    ]
)


def write_strips(scenes: Scenes, path: Path, seeds: range) -> None:
    strips = np.lib.format.open_memmap(path, "w+", STRIP, (len(seeds),))
    for row, seed in enumerate(seeds):
        scene = scenes.draw(seed)
        size = scene.poster.shape[1::-1]
        poster, ground = (
            rectify(each, box_quad((0, 0, *size)), SIZE) for each in (scene.poster, scene.ground)
        )
        layers = cv2.merge([cv2.resize(each, SIZE) for each in cv2.split(scene.layers)])
        names = zip(
            (EffectName, FontStyle, Weight), (scene.effect, scene.font_style, scene.weight), strict=True
        )
        style = [get_args(kind).index(name) for kind, name in names]
        quad, contrast = scene.quad * SIZE / size, contrast_of(ground)[12:52].mean()
        strips[row] = (poster, ground, layers, quad, size[0] / SIZE[0], style, contrast)


def ink_batches(strips: NDArray, rng: Generator, size: int) -> Iterator[tuple[NDArray, ...]]:
    """Inputs, layers and styles."""
    while True:
        rows = 96 if rng.random() < 0.12 else 64
        batch, inputs, layers = strips[rng.integers(len(strips), size=size)], [], []
        for strip in batch:
            quad = quad_mask(SIZE[::-1], np.float32(strip["quad"] + rng.normal(0, 0.7, 2) * (1, 0)))
            scale = np.full(SIZE[::-1], min(round(strip["scale"] * 127.5), 255), np.uint8)
            planes = cv2.merge(
                [*cv2.split(recoloured(rng, strip["poster"])[0]), quad.view(np.uint8) * 255, scale]
            )
            step = -1 if rng.random() < 0.3 else 1
            inputs.append(planes[:rows, ::step])
            layers.append(strip["layers"][:rows, ::step])
        yield np.stack(inputs), np.stack(layers), batch["style"].copy()


def fill_batches(strips: NDArray, rng: Generator, size: int) -> Iterator[tuple[NDArray, ...]]:
    """Inputs, grounds, and what is repainted: the line's ink, and the ringing around it."""
    odds = np.cumsum(np.clip(strips["contrast"], 0.6, 2.5), dtype=float)  # a flat ground teaches little
    while True:
        samples = []
        for strip in strips[np.searchsorted(odds, rng.uniform(0, odds[-1], size))]:
            shown, ground, layers = strip["poster"][:64], strip["ground"][:64], strip["layers"][:64]
            if rng.random() < 0.3:  # another line's hole, on another part of this ground
                top, flip = rng.integers(33), rng.choice((-1, 1))
                shown = ground = strip["ground"][top : top + 64][::flip]
                layers = strips[rng.integers(len(strips))]["layers"][:64]
            step = rng.choice((-1, 1))
            shown, ground = recoloured(rng, shown[:, ::step], ground[:, ::step])
            _, _, tinted, touched, others = cv2.split(np.ascontiguousarray(layers[:, ::step]))
            hole = widen(cv2.max(tinted, others) > rng.uniform(20, 160), rng.choice((0, 0, 1, 1, 2)))
            repainted = widen(touched > 60, 2) & (others < 60)
            guesses = cv2.merge([*first_guesses(shown, hole), hole.view(np.uint8) * 255])
            samples.append((guesses, ground, repainted.view(np.uint8)[..., None] * 255))
        yield tuple(np.stack(each) for each in zip(*samples, strict=True))


def recoloured(rng: Generator, *pictures: Image) -> list[Image]:
    """All alike. Few are inverted, since shadows are dark."""
    mixing = np.eye(3)[rng.permutation(3) if rng.random() < 0.6 else slice(None)]
    mixing = mixing + (1 / 3 - mixing) * rng.uniform(0, 0.5) * (rng.random() < 0.3)
    offset = np.zeros((3, 1))
    if rng.random() < 0.15:
        mixing, offset = -mixing, offset + 255
    return [cv2.transform(np.ascontiguousarray(each), np.hstack([mixing, offset])) for each in pictures]
