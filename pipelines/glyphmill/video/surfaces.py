"""A blank, flat place for new text, and its quad on every frame.

A blank patch cannot be followed, so the tracker follows the ring around it. A ring that has marks on most
sides, and keeps to one homography, is taken for a plane that the patch lies on.
"""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphmill.geometry import Image, Quad, as_quad, box_quad, iou, is_within, quad_size, rectify
from glyphmill.media.clips import Clip
from glyphmill.video.box_tracking import begin_track, places_of
from glyphmill.video.frames import TrackerFrame, read_tracker_frames, working_size
from glyphmill.video.propagation import follow

Slopes = NDArray[np.float32]

SEARCH_SIDE = 240  # the shorter side at which places are looked for; larger takes finer grain for marks
THICKNESSES = (0.11, 0.085, 0.065, 0.05)  # of the text, as shares of that side. The last is 24 px at 480p.
# In thicknesses of the text: the blank margin around it, and how far out marks are looked for and followed.
CLEARANCE, RING = 0.15, 1.3
# Slopes in grey levels a pixel, at the search size. A higher BLANK admits rougher surfaces.
BLANK, MARK = 2.5, 8.0
MIN_MARKED = 0.25  # of a side's length. A lower share admits places that only an object in front can anchor.
MIN_SIDES = 3
TONES = (35, 248)  # darker is a letterbox or the night, and brighter a burnt-out sky or lamp
SKYLINE = (
    0.15  # the share of the height, from the top, that sky is expected to reach; more refuses more walls
)
WIRE = 7  # pixels across which two patches of sky are one
MAX_TILT, MAX_SLANT = 20, 8  # degrees; a steeper upright edge is more often italic lettering than perspective
MAX_CHANGE = 12  # grey levels across the patch, against its first look; more is something passing over it
PLACES_TRIED = 4  # of each thickness


def find_surface(clip: Clip, aspect: float) -> NDArray[np.float32] | None:
    """(frames, 4, 2) quads for text that is `aspect` times as wide as high, if there is a place for it."""
    pictures = list(read_tracker_frames(clip, 0, None))
    if any(picture.starts_shot for picture in pictures) or pictures[0].frame is None:
        return None
    size = np.array(working_size(clip.info))
    small = np.round(size * SEARCH_SIDE / size.min()).astype(int)
    first = pictures[0].frame.pixels("rgb24", (int(small[0]), int(small[1])))
    for quad in _blank_places(first, aspect):
        quads = _track(as_quad(quad * size / small), pictures)
        if quads is not None and _stays_blank(quads, pictures):
            return (quads * (clip.info.width, clip.info.height) / size).astype(np.float32)
    return None


def _blank_places(image: Image, aspect: float) -> Iterator[Quad]:
    """The largest first, and of one size the best anchored."""
    smooth = cv2.GaussianBlur(image, (0, 0), 0.8)
    across, down = (cv2.Sobel(smooth, cv2.CV_32F, dx, 1 - dx, scale=1 / 8) for dx in (1, 0))
    slope = np.hypot(across, down).max(2)
    blocked = ((slope > BLANK) | _is_no_surface(image, slope <= BLANK)).view(np.uint8)
    for share in THICKNESSES:
        thickness = share * SEARCH_SIDE
        size = np.array([max(aspect, 1), max(1 / aspect, 1)]) * thickness
        clear = _odd(size + 2 * CLEARANCE * thickness)
        touched = cv2.dilate(blocked, np.ones(clear[::-1], np.uint8))
        merit = _anchorage(slope > MARK, _odd(size), round(RING * thickness)) * (touched == 0)
        tried: list[Quad] = []
        for index in np.argsort(-merit, axis=None, kind="stable")[: np.count_nonzero(merit) : 3]:
            centre = np.array(np.unravel_index(index, merit.shape)[::-1]) + 0.5
            quad = box_quad((*(centre - size / 2), *(centre + size / 2)))
            if all(iou(quad, other) < 0.1 for other in tried):
                tried.append(quad)
                yield _aligned(quad, across.mean(2), down.mean(2))
            if len(tried) == PLACES_TRIED:
                break


def _odd(size: NDArray[np.floating]) -> tuple[int, int]:
    return int(size[0]) | 1, int(size[1]) | 1


def _is_no_surface(image: Image, blank: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Black, burnt out, or like the sky: light or blue, and open to the top of the picture."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    red, blue = image[..., 0].astype(int), image[..., 2].astype(int)
    skylike = blank & (((blue >= red - 3) & (grey > 160)) | ((blue > red + 20) & (grey > 70)))
    regions = cv2.connectedComponents(cv2.dilate(skylike.view(np.uint8), np.ones((WIRE, WIRE), np.uint8)))[1]
    top = regions[: round(SKYLINE * len(image))]
    return (skylike & np.isin(regions, top)) | (grey < TONES[0]) | (grey > TONES[1])


def _anchorage(marks: NDArray[np.bool_], size: tuple[int, int], ring: int) -> NDArray[np.float32]:
    """For each centre, how well the marks beside a patch of `size` hold it; 0 with too few sides."""
    sides = []
    for axis, (half, length) in enumerate(((size[1] // 2, size[0]), (size[0] // 2, size[1]))):
        lying = np.swapaxes(marks, 0, axis).astype(np.float32)
        marked = cv2.blur(cv2.dilate(lying, np.ones((ring | 1, 1), np.uint8)), (length, 1))
        reach = half + ring // 2
        sides += [np.swapaxes(np.roll(marked, shift, 0), 0, axis) for shift in (reach, -reach)]
    ranked = np.sort(sides, 0)
    merit = ranked.sum(0) * (ranked[-MIN_SIDES] >= MIN_MARKED)
    x, y = size[0] // 2 + ring + 2, size[1] // 2 + ring + 2
    inside = np.zeros_like(merit)
    inside[y:-y, x:-x] = merit[y:-y, x:-x]
    return inside


def _aligned(quad: Quad, across: Slopes, down: Slopes) -> Quad:
    """`quad`, sheared so that its sides follow the nearly level and nearly upright edges around it."""
    reach = 2 * RING * min(quad_size(quad))
    x1, y1 = np.maximum(quad[0] - reach, 0).astype(int)
    x2, y2 = (quad[2] + reach).astype(int)
    dx, dy = across[y1:y2, x1:x2].ravel(), down[y1:y2, x1:x2].ravel()
    leans = []
    for major, minor, limit in ((dy, dx, MAX_TILT), (dx, dy, MAX_SLANT)):
        edges = (np.abs(major) > MARK) & (np.abs(minor) < np.tan(np.radians(limit)) * np.abs(major))
        leans.append(-float(np.median(minor[edges] / major[edges])) if edges.any() else 0.0)
    centre = quad.mean(0)
    return as_quad(centre + (quad - centre) @ np.array([[1, leans[0]], [leans[1], 1]]))


def _track(quad: Quad, pictures: list[TrackerFrame]) -> NDArray[np.float32] | None:
    line = begin_track(pictures[0], quad, RING)
    for picture in pictures:
        follow(line, picture, [])
        if not line.is_whole(picture.number):
            return None
    return np.array(list(places_of(line).values()))


def _stays_blank(quads: NDArray[np.float32], pictures: list[TrackerFrame]) -> bool:
    """Light may change evenly, but nothing may enter the patch, and the patch may not slide onto an edge."""
    size = np.array(quad_size(quads[0]))
    width, height = np.round(size * 12 / size.min()).astype(int).tolist()
    patches = np.array(
        [rectify(each.luma, quad, (width, height)) for each, quad in zip(pictures, quads, strict=True)], float
    )
    is_inside = all(is_within(quad, pictures[0].luma) for quad in quads)
    is_even = np.abs(np.diff(patches[0], axis=0)).max() <= MAX_CHANGE >= np.abs(np.diff(patches[0])).max()
    return bool(is_inside and is_even and np.ptp(patches - patches[0], axis=(1, 2)).max() <= MAX_CHANGE)
