"""Colours and layers for generated scenes. Pictures are float32 RGB from 0 to 255, and alphas from 0 to 1."""

import colorsys
from collections.abc import Sequence
from typing import TypeVar

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Layer = NDArray[np.float32]
T = TypeVar("T")

HEIGHT, WIDTH = 192, 256  # of a scene: twice the size at which the networks see it
TOP, LINE = 32, 64  # the line's quad begins at this row, and is this high
Y, X = np.mgrid[:HEIGHT, :WIDTH].astype(np.float32)


def pick(rng: Generator, choices: Sequence[T]) -> T:
    return choices[rng.integers(len(choices))]


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def any_colour(rng: Generator) -> Layer:
    """White, black and strong colours, about as often as posters have them."""
    kind = rng.random()
    if kind < 0.22:
        return np.full(3, 255 - rng.exponential(6), np.float32).clip(0, 255)
    if kind < 0.34:
        return np.full(3, rng.exponential(16), np.float32).clip(0, 255)
    if kind < 0.62:
        hue = pick(rng, (0.0, 0.0, 0.14, rng.random(), rng.random())) + rng.normal(0, 0.02)
        return 255 * np.float32(colorsys.hsv_to_rgb(hue % 1, rng.uniform(0.75, 1), rng.uniform(0.6, 1)))
    return 255 * np.float32(colorsys.hsv_to_rgb(rng.random(), rng.random() ** 1.5, rng.random() ** 0.5))


def colour_apart(rng: Generator, other: Layer, least: float) -> Layer:
    while np.abs((colour := any_colour(rng)) - other).max() < least:
        pass
    return colour


def near(rng: Generator, colour: Layer, spread: float) -> Layer:
    return np.float32(colour + rng.normal(0, spread) + rng.normal(0, spread / 2, 3)).clip(0, 255)


def flat(colour: Layer) -> Layer:
    return cv2.merge([np.full((HEIGHT, WIDTH), each, np.float32) for each in colour])


def over(picture: Layer, paint: Layer, alpha: Layer) -> Layer:
    """`paint` is a colour or a picture."""
    alpha = np.float32(alpha)
    return cv2.blendLinear(flat(paint) if paint.ndim == 1 else paint, picture, alpha, 1 - alpha)


def blur(layer: Layer, sigma: float) -> Layer:
    if sigma > 4:
        small = cv2.resize(layer, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
        return cv2.resize(cv2.GaussianBlur(small, (0, 0), sigma / 4), layer.shape[1::-1])
    return cv2.GaussianBlur(layer, (0, 0), sigma) if sigma > 0.2 else layer


def moved(layer: Layer, right: float, down: float) -> Layer:
    return cv2.warpAffine(layer, np.float32([[1, 0, right], [0, 1, down]]), (WIDTH, HEIGHT))


def along(angle: float) -> Layer:
    """Distance from the line's middle, in this direction."""
    return (X - WIDTH / 2) * np.float32(np.cos(angle)) + (Y - TOP - LINE / 2) * np.float32(np.sin(angle))


def noise(rng: Generator, across: float, down: float) -> Layer:
    """Smooth noise with blobs of about this size."""
    small = rng.standard_normal((int(HEIGHT / down) + 2, int(WIDTH / across) + 2), np.float32)
    return cv2.resize(small, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
