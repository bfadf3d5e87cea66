"""Whether an edited clip, as it is stored, shows the new text steadily and nothing of the old."""

from collections.abc import Sequence

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from glyphmill.errors import Rejected
from glyphmill.geometry import Image, Quad, grow, quad_size, rectify
from glyphmill.lettering.masks import Levels
from glyphmill.lettering.rewriting import Rewrite
from glyphmill.lettering.rewriting.reading_back import Legibility, read_back
from glyphmill.media.regions import even_box, read_region
from glyphmill.ocr import Ocr
from glyphmill.text import caseless, similarity

READ_FRAMES = 7  # evenly spread; more costs time, and the frames between are held to the flicker's limit
OLD_STILL_READS = 0.5  # the similarity of a reading to the old text
THICKNESS = 24  # at which the line is compared from frame to frame
MAX_GHOST = 0.08  # of the old ink's contrast. More lets a faint copy through; less refuses for its own noise
MAX_FLICKER = 2.5  # levels, beyond what the footage itself does there


def check_pair(
    rewrite: Rewrite,
    quads: Sequence[Quad],
    real: Sequence[av.VideoFrame],
    stored: Sequence[av.VideoFrame],
    old: str | None,
    new: str | None,
    vertical: bool,
    ocr: Ocr,
) -> None:
    """`quads` are the places of the rewrite's own on each frame. Raises Rejected."""
    for number in np.linspace(0, len(stored) - 1, READ_FRAMES).round().astype(int):
        picture, quad = _around(stored[number], quads[number])
        legibility = read_back(picture, quad, vertical, new, ocr) if new else Legibility.UNKNOWN
        if legibility is Legibility.MISREAD:
            raise Rejected("illegible", f"{new!r} does not read as itself on frame {number}")
        if old and legibility is Legibility.UNKNOWN:
            read = ocr.read(picture, quad, vertical).text
            if similarity(caseless(read), caseless(old)) >= OLD_STILL_READS:
                raise Rejected("leftover_text", f"frame {number} still reads {read!r}")
    width, height = quad_size(rewrite.quad)
    size = round(width * THICKNESS / min(width, height)), round(height * THICKNESS / min(width, height))
    before, after = (
        np.array([_flat(*_around(*each), size) for each in zip(frames, quads, strict=True)])
        for frames in (real, stored)
    )
    source, ground, target = (
        _flat(each, rewrite.quad, size) for each in (rewrite.source, rewrite.ground, rewrite.target)
    )
    if old and (ghost := _ghost(after, source - ground, [ground, target - ground])) > MAX_GHOST:
        raise Rejected("ghost", f"the old text shows at {ghost:.0%} of its contrast")
    if (flicker := _flicker(before, after, bool(old))) > MAX_FLICKER:
        raise Rejected(
            "flicker", f"it changes by {flicker:.1f} levels more from frame to frame than the footage"
        )


def _around(frame: av.VideoFrame, quad: Quad) -> tuple[Image, Quad]:
    box = even_box(grow(quad, 4, 4), frame)
    return cv2.convertScaleAbs(np.maximum(read_region(frame, box), 0)), quad - np.array(box[:2], np.float32)


def _flat(picture: NDArray, quad: Quad, size: tuple[int, int]) -> Levels:
    return cv2.GaussianBlur(rectify(picture.astype(np.float32), quad, size).astype(np.float32), (0, 0), 0.7)


def _ghost(frames: Levels, old: Levels, expected: Sequence[Levels]) -> float:
    """The share of the `old` ink that explains the frames' detail, beside what is `expected` there."""

    def detail(pictures: Sequence[Levels] | Levels) -> NDArray:
        return np.array([(each - cv2.blur(each, (7, 7))).ravel() for each in pictures]).T

    # A frame may be softer than the strip, which must not pass for a part of the old ink.
    softer = [cv2.GaussianBlur(each, (0, 0), 1) for each in expected]
    shares = np.linalg.lstsq(detail([old, *expected, *softer]), detail(frames))[0][0]
    return float(np.quantile(np.abs(shares), 0.9))


def _flicker(before: Levels, after: Levels, had_text: bool) -> float:
    """How much more the worst frame differs from the mean of its two neighbours than in the footage."""

    def jumps(frames: Levels) -> NDArray:
        smooth = np.array([cv2.blur(each, (5, 5)) for each in frames])
        return np.abs(np.diff(smooth, 2, axis=0)).mean((1, 2, 3)) / 2

    # Text that shakes with the camera changes more than a blank surface does.
    return float((jumps(after) - (1.5 if had_text else 2.5) * jumps(before)).max())
