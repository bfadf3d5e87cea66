"""Generated removals of one line, good and spoiled, and the verdict of the checks on them."""

from dataclasses import dataclass, replace
from functools import lru_cache, partial

import cv2
import numpy as np

from glyphmill.geometry import as_quad, bounding_box, flatten, grow, quad_size
from glyphmill.lettering.erasing import Erasure, erase_text, find_ink
from glyphmill.lettering.erasing.alignment import align
from glyphmill.lettering.erasing.checks import find_stain
from glyphmill.lettering.leftover_text import read_leftover_text
from glyphmill.lettering.masks import quad_mask, widen
from glyphmill.posters.insertion.line_erasing import check_unchanged_outside, erase_lines
from glyphmill.posters.poster import Poster
from glyphmill.records.base import Drop
from glyphmill.records.trajectories import Annotation, Trajectory
from glyphmill.synthetic.posters import make_poster

GOOD = ("exact", "noisy")
SPOILED = ("faint_ghost", "half_erased", "blur_patch", "flat_patch", "damaged_product", "stain", "shifted")


@dataclass(frozen=True)
class Removal:
    original: np.ndarray
    clean: np.ndarray
    result: np.ndarray
    text: str
    vertical: bool
    quad: np.ndarray
    box: tuple[int, int, int, int]
    others: list[np.ndarray]


def jpeg(image, quality):
    return cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], cv2.IMREAD_COLOR)


@lru_cache(maxsize=1)
def _scene(seed):
    """A poster with and without text, perhaps grainy or compressed; a line; all quads, its own first."""
    rng = np.random.default_rng(seed)
    poster = make_poster(seed, size=640)
    grain = rng.normal(0, rng.choice([0, 0, 1.5, 3]), (*poster.image.shape[:2], 1))
    pictures = [(each + grain).round().clip(0, 255).astype(np.uint8) for each in (poster.image, poster.clean)]
    if quality := int(rng.choice([0, 85, 93])):
        pictures = [jpeg(each, quality) for each in pictures]
    tracks = [poster.truth.tracks[index] for index in rng.permutation(len(poster.truth.tracks))]
    return *pictures, tracks[0], [_padded(as_quad(track.quads[0]), 0.12) for track in tracks]  # as detected


def _place(quad, shape):
    return quad_mask(shape, _padded(quad, 0.1, 2)).copy()


def _padded(quad, share, pixels=0):
    margin = share * min(quad_size(quad)) + pixels
    return grow(quad, margin, margin)


def make_removal(seed, kind):
    original, clean, track, (quad, *others) = _scene(seed)
    rng = np.random.default_rng([seed, (*GOOD, *SPOILED).index(kind)])
    height, width = original.shape[:2]
    x1, y1, x2, y2 = box = bounding_box(_padded(quad, 0.1, 4), width, height)
    place = _place(quad, original.shape)
    line_height = min(quad_size(quad))
    fill = clean.astype(np.float32)
    if kind == "noisy":  # as from a model that redraws every pixel
        fill += cv2.GaussianBlur(rng.normal(0, 1.5, fill.shape), (0, 0), 0.7) + rng.uniform(-1, 1, 3)
    elif kind == "faint_ghost":
        fill += rng.uniform(0.03, 0.12) * (original - fill)
    elif kind == "half_erased":
        axis = int(x2 - x1 > y2 - y1)
        start, stop = (x1, x2) if axis else (y1, y2)
        left = np.indices((height, width))[axis] > start + rng.uniform(0.3, 0.75) * (stop - start)
        fill[left] = original[left]
    elif kind == "blur_patch":
        fill = cv2.GaussianBlur(original, (0, 0), rng.uniform(0.08, 0.4) * line_height).astype(np.float32)
    elif kind == "flat_patch":
        ground = np.median(clean[place], axis=0)
        fill[:] = ground + rng.uniform(8, 20) * (1 if ground.mean() < 128 else -1)
    elif kind == "stain":
        spot = np.zeros((height, width), np.float32)
        centre = quad.mean(0) + rng.uniform(-0.4, 0.4) * (quad[1] - quad[0])
        cv2.circle(spot, centre.astype(int).tolist(), round(0.3 * line_height), 1, -1)
        depth = rng.uniform(20, 45) * (1 if clean[place].mean() < 128 else -1)
        fill += depth * cv2.GaussianBlur(spot, (0, 0), 1.5)[..., None]
    result = np.where(place[..., None], fill.round().clip(0, 255).astype(np.uint8), original)
    if kind == "damaged_product":
        edges = cv2.Canny(clean, 60, 120)
        edges[max(y1 - 20, 0) : y2 + 20, max(x1 - 20, 0) : x2 + 20] = 0
        y, x = np.maximum(rng.choice(np.argwhere(edges)) - 15, 0)
        result[y : y + 30, x : x + 30] = cv2.GaussianBlur(result, (0, 0), 4)[y : y + 30, x : x + 30]
    elif kind == "shifted":
        result = np.roll(result, rng.integers(1, 4), axis=rng.integers(2))
    return Removal(original, clean, result, track.text, track.vertical, quad, box, others)


def measured_flaw(removal, ocr):
    """The checks' verdict on the pair as it is, with nothing realigned or composited."""
    ink = find_ink(removal.original, removal.quad, dict(enumerate(removal.others)))
    if ink is None:
        return "no ink"
    x1, y1, x2, y2 = ink.box
    patch = removal.result[y1:y2, x1:x2].copy()
    repainted = ~widen(~widen((patch != ink.patch).any(2), 3), 3) | ink.strokes
    ink = replace(ink, mask=repainted)
    return (
        check_unchanged_outside(removal.original, removal.result, [removal.box])
        or Erasure(ink, patch, find_stain(ink, patch)).flaw
        or read_leftover_text(removal.result, [removal.quad], ocr)[0]
        or None
    )


def error_in_pair(removal, ocr, use_result):
    """Through the pipeline, with the result as the editor's picture or else with the default eraser.

    None if the line is left in. Otherwise the worst 5x5 mean difference from the clean poster, in levels.
    """
    line = Trajectory(
        track_id=0,
        text=removal.text,
        confidence=1,
        vertical=removal.vertical,
        frames=[0],
        quads=[flatten(removal.quad)],
    )
    annotation = Annotation(trajectories=[line], unread=[flatten(each) for each in removal.others])
    poster = Poster(removal.original, annotation, ocr)
    edited = align(removal.original, removal.result, poster.quads) if use_result else None
    if isinstance(edited, Drop):
        return None
    source, erased, _ = erase_lines(poster, [0], partial(erase_text, edited=edited), 0.95)
    if not erased:
        return None
    x1, y1, x2, y2 = removal.box
    difference = cv2.cvtColor(source, cv2.COLOR_RGB2GRAY).astype(np.float32)
    difference -= cv2.cvtColor(removal.clean, cv2.COLOR_RGB2GRAY)
    own = _place(removal.quad, source.shape)
    for other in removal.others:
        own &= ~_place(other, source.shape)
    return float(np.abs(cv2.blur(difference * own, (5, 5))[y1:y2, x1:x2]).max())
