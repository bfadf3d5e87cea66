"""Street clips with exact truth."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from glyphmill.geometry import Image, Quad, as_quad, box_quad, flatten, shared_area, transform
from glyphmill.media.clips import encode_clip
from glyphmill.synthetic.cameras import Camera, views
from glyphmill.synthetic.canvas import WHITE, Canvas, Gradient, rectangle, shuffled
from glyphmill.synthetic.streets import paint_street
from glyphmill.synthetic.text_lines import TextSpec, write
from glyphmill.synthetic.truth import TrueTrack, Truth

MIN_UNIT = 400  # pixels; a smaller clip shows less of the street, so that its text stays legible
SUBTITLE_FRAMES = 26
FLASH_FRAMES = 12
SUBTITLES = [
    "这条街我小时候常来",
    "前面那家店开了很久",
    "我们进去坐一会儿吧",
    "傍晚人就多起来了",
    "It gets busy after six",
]
POST = Gradient(((30, 36, 38), (92, 104, 106), (44, 52, 54), (20, 24, 26)), sideways=True)


@dataclass(frozen=True)
class ClipSpec:
    seed: int = 0
    width: int = 1280
    height: int = 720
    frame_count: int = 100
    fps: float = 25
    camera: Camera = "pan"
    cuts: tuple[int, ...] = ()
    """The first frame of every shot but the first. Each shot is of another street."""
    occluder: bool = False
    """A lamp post crosses the picture once in each shot."""
    subtitles: bool = False
    """They change in place, with no gap between them."""
    flash: bool = False
    """A display lights up for 12 frames in the middle of each shot."""
    look_alikes: bool = False
    """Three plates in a row that differ in one digit."""
    shutter: float = 0.3
    """The share of a frame's time over which motion blurs it."""
    defocus: float = 0
    """The sigma of a Gaussian blur, in pixels."""
    noise: float = 2
    """The sigma of the sensor's noise, in grey levels."""


class SyntheticClip:
    def __init__(self, spec: ClipSpec) -> None:
        self.spec = spec
        self._spans = [range(*each) for each in pairwise([0, *spec.cuts, spec.frame_count])]

    def frames(self) -> Iterator[Image]:
        """RGB frames, made one at a time."""
        for shot in self._shots():
            yield from map(shot.frame, range(len(shot.span)))

    @cached_property
    def truth(self) -> Truth:
        spec = self.spec
        tracks = [track for shot in self._shots() for track in shot.tracks()]
        return Truth(
            width=spec.width,
            height=spec.height,
            frame_count=spec.frame_count,
            cuts=list(spec.cuts),
            tracks=tracks,
        )

    @cached_property
    def mp4(self) -> bytes:
        return encode_clip(self.frames(), self.spec.fps, quality=20, preset="superfast")

    def save(self, path: Path, with_truth: bool = False) -> Path:
        """Write the MP4, and if asked its truth as JSON beside it."""
        path.write_bytes(self.mp4)
        if with_truth:
            path.with_suffix(".json").write_text(self.truth.model_dump_json(), "utf-8")
        return path

    def _shots(self) -> Iterator["_Shot"]:
        return (_Shot(self.spec, span) for span in self._spans)


def small_clip(seed: int = 0, **changes: object) -> SyntheticClip:
    """40 frames of one shop front at 384x224, for tests. `changes` are fields of ClipSpec."""
    return SyntheticClip(replace(ClipSpec(seed, 384, 224, 40, noise=0), **changes))  # type: ignore[arg-type]


class _Shot:
    """One street under one camera move. Steps count its frames from 0."""

    def __init__(self, spec: ClipSpec, span: range) -> None:
        self.spec, self.span = spec, span
        self.size = (spec.width, spec.height)
        self.picture = box_quad((0, 0, *self.size))
        rng = np.random.default_rng([spec.seed, span.start])
        self.unit = unit = max(min(self.size), MIN_UNIT)
        reach = 0.16 * spec.width / unit if min(self.size) >= MIN_UNIT else 0.05
        moves = views(spec.camera, np.arange(len(span) + 1) / spec.fps, reach, rng)
        horizon = spec.height * (0.44 if min(self.size) >= MIN_UNIT else 0.6)
        moves = np.array([[unit, 0, spec.width / 2], [0, unit, horizon], [0, 0, 1]]) @ moves
        seen = np.concatenate([transform(self.picture, np.linalg.inv(move)) for move in moves])
        origin = seen.min(0) - 0.01
        width, height = np.ceil((seen.max(0) + 0.01 - origin) * unit).astype(int).tolist()
        self.views = moves @ np.array([[1 / unit, 0, origin[0]], [0, 1 / unit, origin[1]], [0, 0, 1]])

        street = Canvas((width, height), unit, origin)
        lines = paint_street(street, rng, spec.look_alikes)
        if spec.flash:
            street.panel(rectangle(-0.29, -0.29, 0.3, 0.08, 0.006), (18, 16, 18))
        street.mottle(rng, 0.05)
        steps = range(len(span))
        self.signs = [(line, write(street, line), steps) for line in lines]
        self.plane, self.lit_steps = street.image.copy(), range(0)
        if spec.flash:
            self.lit_steps = steps[max(len(steps) - FLASH_FRAMES, 0) // 2 :][:FLASH_FRAMES]
            display = TextSpec("今日特价", (-0.14, -0.25), 0.054, (255, 96, 60), bold=True, spacing=0.15)
            self.signs.append((display, write(street, display), self.lit_steps))
        self.lit_plane = street.image
        self.subtitles = shuffled(rng, SUBTITLES)
        self.grain = np.zeros((0, 0, 3), np.int8)
        if spec.noise:
            noise = rng.standard_normal((spec.height + 64, spec.width + 64, 1), np.float32) * spec.noise
            self.grain = np.repeat(noise.round().astype(np.int8), 3, axis=2)

    def frame(self, step: int) -> Image:
        spec = self.spec
        # OpenCV puts pixel centres on whole numbers, and our coordinates put them on halves.
        half = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
        view = np.linalg.inv(half) @ self.views[step] @ half
        plane = self.lit_plane if step in self.lit_steps else self.plane
        canvas = Canvas(self.size, 1)
        canvas.image = self._smeared(cv2.warpPerspective(plane, view, self.size), step)
        if spec.occluder:
            canvas.fill(self._post(step), POST)
        if spec.defocus:
            canvas.image = cv2.GaussianBlur(canvas.image, (0, 0), spec.defocus)
        if spec.noise:
            x, y = np.random.default_rng([spec.seed, self.span[step]]).integers(64, size=2)
            grain = self.grain[y : y + spec.height, x : x + spec.width]
            canvas.image = cv2.add(canvas.image, grain, dtype=cv2.CV_8U)
        if spec.subtitles:
            write(canvas, self._subtitle(step))
        return canvas.image

    def tracks(self) -> Iterator[TrueTrack]:
        covers = [[self._post(step)] if self.spec.occluder else [] for step in range(len(self.span))]
        for start in range(0, len(self.span) if self.spec.subtitles else 0, SUBTITLE_FRAMES):
            line = self._subtitle(start)
            quad = write(Canvas((1, 1), 1), line)
            steps = range(start, min(start + SUBTITLE_FRAMES, len(self.span)))
            yield self._track(line, dict.fromkeys(steps, quad), None)
            for step in steps:
                covers[step].append(quad)
        for line, quad, steps in self.signs:
            places = {step: transform(quad, self.views[step]) for step in steps}
            if seen := {step: place for step, place in places.items() if shared_area(place, self.picture)}:
                yield self._track(line, seen, covers)

    def _track(self, line: TextSpec, places: dict[int, Quad], covers: list[list[Quad]] | None) -> TrueTrack:
        """Nothing covers an overlay, so it has no `covers`."""
        whole = [
            bool((quad >= 0).all() and (quad <= self.size).all())
            and not (covers and any(shared_area(quad, cover) for cover in covers[step]))
            for step, quad in places.items()
        ]
        return TrueTrack(
            text=line.text,
            vertical=line.vertical,
            overlay=covers is None,
            frames=[self.span[step] for step in places],
            quads=[flatten(quad) for quad in places.values()],
            whole=whole,
        )

    def _smeared(self, image: Image, step: int) -> Image:
        """Blurred along the motion of the picture's centre, evenly to both sides so that nothing shifts."""
        centre = self.picture.mean(0)
        motion = transform(centre, self.views[step + 1] @ np.linalg.inv(self.views[step])) - centre
        path = np.linspace(-0.5, 0.5, 32)[:, None] * motion * self.spec.shutter
        if (radius := round(np.abs(path).max())) == 0:
            return image
        edges = np.arange(-radius - 0.5, radius + 1)
        kernel = np.histogram2d(path[:, 1], path[:, 0], edges)[0]
        return cv2.filter2D(image, -1, kernel / kernel.sum())

    def _post(self, step: int) -> Quad:
        width = 0.09 * self.unit
        left = (self.spec.width + 2 * width) * step / len(self.span) - 1.5 * width
        return as_quad(rectangle(left, -2, width, self.spec.height + 4))

    def _subtitle(self, step: int) -> TextSpec:
        text = self.subtitles[step // SUBTITLE_FRAMES % len(self.subtitles)]
        em = 0.056 * self.unit
        centre = (self.spec.width / 2, self.spec.height - 1.3 * em)
        return TextSpec(
            text, centre, em, WHITE, bold=True, outline=(12, 12, 12), max_length=0.9 * self.spec.width
        )
