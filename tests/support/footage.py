"""Small clips whose every line is placed by the test, and ways to compare what is found with them."""

import io
from collections.abc import Callable, Iterable

import cv2
import numpy as np

from glyphmill.config.tracking import TrackingSettings
from glyphmill.geometry import as_quad
from glyphmill.media.clips import Clip, encode_clip
from glyphmill.synthetic.canvas import Canvas
from glyphmill.synthetic.text_lines import TextSpec, write
from glyphmill.video.tracking import track_text

WIDTH, HEIGHT = 288, 160
DARK, LIGHT = (20, 20, 30), (255, 255, 255)


def scenery(seed: int = 0, contrast: int = 90) -> np.ndarray:
    """Blotches that show the camera's motion, on a strip wide enough to pan along."""
    noise = np.random.default_rng(seed).random((HEIGHT // 10, 5 * WIDTH // 10, 1), np.float32)
    blotches = cv2.resize(noise, (5 * WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)[..., None]
    return (np.array([170, 180, 190]) + contrast * (blotches - 0.5)).clip(0, 255).astype(np.uint8)


class Footage:
    """For frame n, `lines` gives the text, `camera` the scenery, and `cover` draws what is in front."""

    def __init__(
        self,
        frame_count: int,
        lines: Callable[[int], Iterable[TextSpec]],
        camera: Callable[[int], np.ndarray] = lambda _: scenery()[:, :WIDTH],
        cover: Callable[[int, np.ndarray], object] = lambda *_: None,
    ) -> None:
        self.ink: dict[str, dict[int, np.ndarray]] = {}
        images = []
        for number in range(frame_count):
            canvas = Canvas((WIDTH, HEIGHT), 1)
            canvas.image = camera(number).copy()
            for line in lines(number):
                self.ink.setdefault(line.text, {})[number] = write(canvas, line)
            cover(number, canvas.image)
            images.append(canvas.image)
        self.clip = Clip(io.BytesIO(encode_clip(images, 25, preset="ultrafast")))

    def track(self, ocr, *span, **options):
        return track_text(self.clip, ocr, TrackingSettings(), *span, **options)


def panning(offset: Callable[[int], int], **look) -> Callable[[int], np.ndarray]:
    strip = scenery(**look)
    return lambda number: strip[:, offset(number) : offset(number) + WIDTH]


def spans(annotation) -> list[tuple[str, int, int]]:
    """Text, first and last whole frame of each trajectory, in order of time."""
    rows = [(each.text, each.frames[0], each.frames[-1]) for each in annotation.trajectories]
    return sorted(rows, key=lambda row: (row[1], row[0]))


def places(trajectory) -> dict[int, np.ndarray]:
    return dict(zip(trajectory.frames, map(as_quad, trajectory.quads), strict=True))


def wander(trajectory, ink: dict[int, np.ndarray]) -> float:
    """The furthest, in pixels, that a corner strays from its mean place on the text's own plane."""
    plane = ink[trajectory.frames[0]]
    corners = np.array(
        [
            cv2.perspectiveTransform(quad[None], cv2.getPerspectiveTransform(ink[number], plane))[0]
            for number, quad in places(trajectory).items()
        ]
    )
    return float(np.linalg.norm(corners - corners.mean(0), axis=2).max())


def keeps_corner_order(trajectory, ink: dict[int, np.ndarray]) -> bool:
    return all(
        np.linalg.norm(quad[:, None] - ink[number], axis=2).argmin(1).tolist() == [0, 1, 2, 3]
        for number, quad in places(trajectory).items()
    )
