"""Telling text that is laid over the picture from text in the scene."""

import numpy as np

from glyphmill.geometry import quad_size, transform
from glyphmill.video.camera_motion import Matrix
from glyphmill.video.smoothing import Quads
from glyphmill.video.track import Track
from glyphmill.video.visibility import Visibility

MAX_TILT = 0.05  # radians; overlays are level, but a short line's quad is not exactly so
RIGID = 1.0  # pixels that an overlay may seem to stray from rest, or from a steady scroll
SCENE_MOTION = 4.0  # pixels that the scene must slide past it; less may be an error in the camera's path
MAX_COVERED = 0.08  # of its frames; a busy scene behind an overlay can pass for something in front
CAPTION_ZONE = 0.72  # of the picture's height, below which centred text is taken for a subtitle


def is_overlay(
    line: Track, numbers: list[int], quads: Quads, camera: dict[int, Matrix], size: tuple[int, int]
) -> bool:
    """`numbers` are the frames on which it is whole, and `quads` its places on them."""
    centres = quads.mean(1)
    if not _is_rigid(quads, np.array(numbers)):
        return False
    at_rest = np.ptp(centres, axis=0).max() < 2 * RIGID
    if at_rest and line.survives_cut:
        return True
    if sum(
        line.view(number) is Visibility.COVERED for number in range(numbers[0], numbers[-1])
    ) > MAX_COVERED * len(numbers):
        return False  # nothing passes in front of an overlay
    along = (quads[:, 1] - quads[:, 0]).mean(0)
    if np.abs(along).min() > MAX_TILT * np.abs(along).max():
        return False
    if _slides_over_scene(centres, numbers, camera):
        return True
    # With a still camera, motion tells nothing. Signs do not blink, though, and subtitles have their place.
    x, y = centres[0] / size
    centred = abs(x - 0.5) < 0.03 and y > CAPTION_ZONE and not line.vertical
    return bool(at_rest and (centred or _comes_or_goes_at_once(line, numbers, camera)))


def _is_rigid(quads: np.ndarray, times: np.ndarray) -> bool:
    """At rest, or scrolling steadily along one of the picture's axes, and never changing size."""
    centres = quads.mean(1)
    design = np.stack([np.ones(len(times)), times - times.mean()], 1)
    straying = np.abs(centres - design @ np.linalg.lstsq(design, centres, rcond=None)[0])
    lengths = [quad_size(quad)[0] for quad in quads[:: max(len(quads) // 8, 1)]]
    return bool(
        np.percentile(straying.max(1), 90) < RIGID
        and np.ptp(centres, axis=0).min() < 2 * RIGID
        and np.ptp(lengths) < 2 * RIGID + 0.01 * lengths[0]
    )


def _slides_over_scene(centres: np.ndarray, numbers: list[int], camera: dict[int, Matrix]) -> bool:
    # Over a second or so, because small errors in the camera's path add up.
    slips = []
    for early in range(0, len(numbers) - 1, 8):
        late = min(early + 24, len(numbers) - 1)
        carried = transform(centres[early], camera[numbers[late]] @ np.linalg.inv(camera[numbers[early]]))
        travel = np.linalg.norm(carried - centres[early])
        slips.append(np.linalg.norm(carried - centres[late]) - 0.5 * travel)
    return bool(max(slips, default=0) > SCENE_MOTION / 2)


def _comes_or_goes_at_once(line: Track, numbers: list[int], camera: dict[int, Matrix]) -> bool:
    return any(n in camera and n not in line.observations for n in (numbers[0] - 1, numbers[-1] + 1))
