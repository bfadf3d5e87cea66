"""Good and spoiled removals of generated lines, with maps of where the truth says that a flaw shows."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator, default_rng
from numpy.typing import NDArray

from glyphmill.geometry import Image, box_quad, extent
from glyphmill.lettering.erasing.checks import flaw_inputs
from glyphmill.lettering.erasing.fills import smooth_fill
from glyphmill.lettering.erasing.ink import Ink, find_ink
from glyphmill.lettering.erasing.line import inpaintings
from glyphmill.lettering.erasing.strip import Strip
from glyphmill.lettering.masks import hull, strongest_channel, widen
from models.lettering.paint import Layer, log_uniform, pick
from models.lettering.scenes import Scene, Scenes

SIZE = (128, 64)


def write_removals(scenes: Scenes, path: Path, seeds: range) -> None:
    with path.open("wb") as file:
        np.save(file, np.stack([each for seed in seeds for each in draw_removals(scenes, seed)]))


def flaw_batches(removals: NDArray, rng: Generator, size: int) -> Iterator[tuple[NDArray, ...]]:
    """Inputs, and maps of the flaws."""
    while True:
        batch = removals[rng.integers(len(removals), size=size)][
            :, :: rng.choice((-1, 1)), :: rng.choice((-1, 1))
        ]
        colours = rng.permutation(3)
        yield batch[..., [*colours, *colours + 3, 6, 7, 8]], batch[..., [9, 10]]


def draw_removals(scenes: Scenes, seed: int) -> list[NDArray[np.uint8]]:
    """For each removal of one line, the flaw network's nine inputs and two targets."""
    scene, rng = scenes.draw(seed), default_rng([seed, 1])
    height, width = scene.poster.shape[:2]
    x1, y1, x2, y2 = extent(scene.quad)
    found = find_ink(scene.poster, box_quad((max(x1, 0), y1, min(x2, width), y2)))
    if found is None or (found.tinted[:, :2].any() and rng.random() < 0.6):  # few real lines are cut off
        return []
    left, top, right, bottom = found.box
    truth = scene.without_line[top:bottom, left:right]
    results = [(each.ink, each.filled) for each in inpaintings(scene.poster, found)]
    results += [_spoiled(rng, *pick(rng, results), truth), _true_fill(rng, scene, found, truth)]
    strip = Strip(box_quad((0, 0, width, height * 2 / 3)), SIZE, (0, SIZE[0])).moved(-left, -top)
    return [
        cv2.merge(
            [
                *flaw_inputs(ink := replace(each, strip=strip, flat=strip.take(each.patch)), filled),
                *_visible_flaws(ink, filled, truth),
            ]
        )
        for each, filled in results
    ]


def _true_fill(rng: Generator, scene: Scene, ink: Ink, truth: Image) -> tuple[Ink, Image]:
    """As from a good editing model; half of them are then spoiled."""
    left, top, right, bottom = ink.box
    ink = replace(
        ink, mask=widen(ink.mask | (scene.layers[top:bottom, left:right, 3] > 0), 1) & ~ink.neighbours
    )
    noise = rng.standard_normal(truth.shape, np.float32) * pick(rng, (0, 0.7))
    filled = ink.painted(cv2.add(truth, noise, dtype=cv2.CV_8U))
    return _spoiled(rng, ink, filled, truth) if rng.random() < 0.5 else (ink, filled)


def _spoiled(rng: Generator, ink: Ink, filled: Image, truth: Image) -> tuple[Ink, Image]:
    kind, (rows, columns), size = rng.random(), filled.shape[:2], ink.height
    y, x = np.mgrid[:rows, :columns]
    offsets = np.subtract((y, x), pick(rng, np.argwhere(ink.strokes))[:, None, None])
    spot = np.hypot(*offsets)
    if rng.random() < 0.3:
        ink = replace(ink, mask=widen(hull(ink.mask), 1) & ~ink.neighbours | ink.mask)
    if kind < 0.22:  # a faint copy of the line
        fill = cv2.addWeighted(ink.patch, share := log_uniform(rng, 0.015, 0.25), filled, 1 - share, 0)
    elif kind < 0.5:  # a piece is missed, inside the mask or by it
        missed = (
            np.hypot(*offsets * np.array(pick(rng, ((1, 1), (1, 1), (5, 0.6), (0.6, 5))))[:, None, None])
            < log_uniform(rng, 0.05, 0.6) * size
        )
        if rng.random() < 0.7:
            ink = replace(ink, mask=ink.mask & ~missed, strokes=ink.strokes & ~missed)
        fill = np.where(missed[..., None], ink.patch, filled)
    elif kind < 0.6:  # the fringe or the effects are missed
        ink = replace(ink, mask=widen(ink.face > 100, rng.integers(3)))
        fill = pick(rng, (truth, smooth_fill(ink.patch, ~ink.mask)))
    elif kind < 0.67:
        fill = cv2.GaussianBlur(ink.patch, (0, 0), rng.uniform(0.06, 0.3) * size)
    elif kind < 0.78:
        fill = smooth_fill(ink.patch, ~ink.mask & ~ink.neighbours)
    else:  # a stain, or a patch of the wrong tone
        stain = cv2.GaussianBlur(
            np.float32(spot < pick(rng, (rng.uniform(0.15, 0.6), 9)) * size), (0, 0), size / 20
        )
        tone = log_uniform(rng, 3, 40) * (pick(rng, (-1, 1)) + rng.normal(0, 0.4, 3))
        fill = cv2.add(filled, np.float32(stain[..., None] * tone), dtype=cv2.CV_8U)
    return ink, ink.painted(fill)


def _visible_flaws(ink: Ink, filled: Image, truth: Image) -> list[Image]:
    """Where a ghost shows, and where another flaw does. Busy ground hides both, and edges may move."""
    poster, result, truth = map(ink.strip.take, (ink.patch, filled, truth))
    mask = ink.strip.take_masks(ink.mask) > 127
    sigma = max(0.9, 1.1 / ink.strip.scale)  # what is finer than the poster's own pixels is only noise
    poster, soft_result, soft_truth = (
        cv2.GaussianBlur(np.float32(each), (0, 0), sigma) for each in (poster, result, truth)
    )
    busy = np.float32(cv2.medianBlur(strongest_channel(cv2.absdiff(truth, cv2.medianBlur(truth, 15))), 15))
    error, drawn = soft_result - soft_truth, poster - soft_truth

    both, errors, inks = (
        cv2.blur(_dot(*pair), (9, 9)) for pair in ((error, drawn), (error, error), (drawn, drawn))
    )
    follows_ink = (both > 0.75 * np.sqrt(np.abs(errors * inks))) & (inks > 9)
    # A flat error correlates with any ink, so a ghost must also vary as the ink does, or be the ink itself.
    error_detail, drawn_detail = (each - cv2.blur(each, (9, 9)) for each in (error, drawn))
    shapes = [
        cv2.blur(_dot(*pair), (13, 13))
        for pair in ((error_detail, drawn_detail), (error_detail,) * 2, (drawn_detail,) * 2)
    ]
    has_shape = shapes[0] > 0.7 * np.sqrt(np.abs(shapes[1] * shapes[2]))
    size = np.sqrt(_dot(error, error))
    is_left = _dot(error, drawn) > 0.5 * _dot(drawn, drawn)
    ghost = (follows_ink & has_shape & (size > 2.5 + 0.8 * busy)) | (
        is_left & (size > 12 * mask) & (size > 6 + 2 * busy)
    )

    off = np.maximum(_beyond(soft_result, soft_truth), _beyond(soft_truth, soft_result) / 2)
    have, want = (_fine_detail(each) for each in (result, truth))
    lost = (want > 3) & (have < 0.35 * want) & mask
    smear = (off > 4.5 + 2.2 * busy) | lost | ((have > 2.5 * want + 1.5) & mask)
    return [widen(each, 1).view(np.uint8) * np.uint8(255) for each in (ghost, smear & ~widen(ghost, 2))]


def _dot(first: Layer, second: Layer) -> Layer:
    return cv2.transform(first * second, np.float32([[0.33, 0.5, 0.17]]))


def _beyond(picture: Layer, other: Layer) -> Layer:
    """How far each pixel is outside the range of the other picture's colours nearby."""
    near = np.ones((5, 5), np.uint8)
    excess = np.maximum(np.maximum(picture - cv2.dilate(other, near), cv2.erode(other, near) - picture), 0)
    return np.sqrt(_dot(excess, excess))


def _fine_detail(picture: Image) -> Layer:
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    return cv2.blur(np.float32(cv2.absdiff(grey, cv2.medianBlur(grey, 5)).clip(0, 24)), (11, 11))
