"""Altered copies of pictures and clips, and pictures that only seem related."""

import cv2
import numpy as np

from glyphmill.geometry import box_quad
from glyphmill.synthetic.canvas import Canvas
from glyphmill.synthetic.text_lines import TextSpec, write


def recompressed(image, quality=60):
    data = cv2.imencode(".jpg", image[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return cv2.imdecode(data, cv2.IMREAD_COLOR)[..., ::-1].copy()


def halved(image):
    height, width = image.shape[:2]
    return cv2.resize(image, (width // 4 * 2, height // 4 * 2), interpolation=cv2.INTER_AREA)


def cropped(image, left=0.05, top=0.05, right=0.05, bottom=0.05):
    height, width = image.shape[:2]
    return image[
        round(top * height) : height - round(bottom * height),
        round(left * width) : width - round(right * width),
    ].copy()


def letterboxed(image, bar=40):
    return np.pad(image, ((bar, bar), (0, 0), (0, 0)))


ALTERATIONS = {
    "jpeg60": recompressed,
    "half": halved,
    "crop-all": cropped,
    "crop-left": lambda image: cropped(image, 0.05, 0, 0, 0),
    "crop-bottom": lambda image: cropped(image, 0, 0, 0, 0.05),
}


def scenery(seed, width=256, height=256):
    """Coloured shapes of all sizes. No two seeds are related."""
    rng = np.random.default_rng(seed)
    image = cv2.resize(
        rng.integers(60, 200, (4, 4, 3), np.uint8), (width, height), interpolation=cv2.INTER_CUBIC
    )
    for _ in range(width * height // 1500):
        centre, axes = rng.integers(0, (width, height)), rng.integers(4, 36, 2)
        colour = rng.integers(20, 256, 3).tolist()
        cv2.ellipse(
            image, centre.tolist(), axes.tolist(), rng.uniform(0, 180), 0, 360, colour, -1, cv2.LINE_AA
        )
    return image


def lettered(image, text, centre=(0.5, 0.2), em=0.2):
    """`image` with a line on it, and the line's quad."""
    height, width = image.shape[:2]
    canvas = Canvas((width, height), 1)
    canvas.image[:] = image
    line = TextSpec(text, (centre[0] * width, centre[1] * height), em * height, (10, 10, 10), bold=True)
    return canvas.image, [write(canvas, line)]


def with_logo(image):
    """The same logo in the top left corner, a quarter of the height across."""
    image, side = image.copy(), len(image) // 4
    image[8 : 8 + side, 8 : 8 + side] = cv2.resize(
        scenery(999_999, 128, 128), (side, side), interpolation=cv2.INTER_AREA
    )
    return image


def product_shot(seed):
    """A dark bottle on white, under one shop's logo and over its banner, and the banner's quad."""
    rng = np.random.default_rng(seed)
    image = with_logo(np.full((256, 256, 3), 255, np.uint8))
    half, top = rng.integers(30, 45), rng.integers(60, 90)
    image[top:215, 140 - half : 140 + half] = scenery(seed, 2 * half, 215 - top) // 2
    image[top - 25 : top, 125:155] = 40
    image[226:] = (200, 30, 30)
    cv2.putText(image, "FREE SHIPPING", (20, 250), cv2.FONT_HERSHEY_SIMPLEX, 0.9, (255, 255, 255), 2)
    return image, [box_quad((20, 229, 236, 253))]


def panning(seed, count=75, width=192, height=128):
    """The frames of a camera that wanders over scenery."""
    scene = scenery(seed, width + 4 * count, height + 40)
    tops = np.rint(20 + 18 * np.sin(np.arange(count) / 9 + seed)).astype(int)
    return [scene[top : top + height, 4 * step : 4 * step + width].copy() for step, top in enumerate(tops)]
