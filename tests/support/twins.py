"""One shot of a sign, made again with any text on it, so that an edit's true result is known."""

import io
from functools import cache

import cv2
import numpy as np

from glyphmill.geometry import box_quad, flatten, grow
from glyphmill.media.clips import Clip, encode_clip
from glyphmill.records.benchmark import Edit
from glyphmill.synthetic.canvas import Canvas
from glyphmill.synthetic.text_lines import TextSpec, write

SIZE, PANEL, CENTRE = (400, 224), (70, 64, 330, 160), (200, 112)
PAINT, BOARD = (30, 40, 110), (214, 204, 180)


def still(number, picture):
    return picture


def shadow(number, picture):
    edge = 20 * number + 60 - np.arange(SIZE[0])
    return picture * (1 - 0.55 / (1 + np.exp(-edge / 6)))[:, None]


def glare(number, picture):
    y, x = np.ogrid[: SIZE[1], : SIZE[0]]
    share = 0.6 * np.exp(-((x - 100 - 15 * number) ** 2 + (y - 110) ** 2) / 3000)[..., None]
    return picture + share * (255 - picture)


def smear(number, picture):
    return cv2.blur(picture, (1 + 6 * (number % 4 == 2), 1))


def passer(number, picture):
    left = 34 * number - 30
    return cv2.rectangle(picture, (left, 0), (left + 26, SIZE[1]), (170, 50, 40), -1)


class Shot:
    """The camera slides left by `speed` pixels a frame. `befalls` changes each frame's picture."""

    def __init__(self, text, befalls=still, count=12, speed=1):
        noise = np.random.default_rng(0).uniform(40, 200, (SIZE[1] // 8, SIZE[0] // 8, 3))
        canvas = Canvas(SIZE, 1)
        canvas.image = cv2.resize(noise.astype(np.uint8), SIZE)
        cv2.rectangle(canvas.image, PANEL[:2], PANEL[2:], BOARD, -1)
        ink = write(canvas, TextSpec(text, CENTRE, 40, PAINT)) if text else box_quad((140, 96, 260, 128))
        self.text, self.shifts = text, [speed * number for number in range(count)]
        self.quads = [grow(ink, 4, 4) + np.float32((shift, 0)) for shift in self.shifts]
        slid = (np.roll(canvas.image, shift, 1).astype(np.float32) for shift in self.shifts)
        if abs(speed) > 8:  # what leaves the picture does not come back at its other side
            slid = (
                cv2.warpAffine(canvas.image, np.float32([[1, 0, s], [0, 1, 0]]), SIZE) for s in self.shifts
            )
        self.frames = [befalls(n, np.float32(each)).round().astype(np.uint8) for n, each in enumerate(slid)]
        self.mp4 = encode_clip(self.frames, 25, 12)

    @property
    def clip(self):
        return Clip(io.BytesIO(self.mp4))

    def edit(self, new):
        numbers = list(range(len(self.quads)))
        return Edit(text=new, old=self.text or None, frames=numbers, quads=list(map(flatten, self.quads)))

    def panel(self, frames, number):
        x1, y1, x2, y2 = np.add(PANEL, (self.shifts[number] + 4, 4, self.shifts[number] - 4, -4))
        return frames[number][y1:y2, max(x1, 0) : x2]


shot = cache(Shot)


def decoded(mp4):
    return [frame.rgb for frame in Clip(io.BytesIO(mp4)).frames()]
