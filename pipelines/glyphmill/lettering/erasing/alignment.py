"""Bringing an editing model's picture back onto the original.

The model redraws every pixel, and often shifts, zooms, resizes or tints the whole picture as it does.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from glyphmill.geometry import Image, Quad, grow, quad_size
from glyphmill.lettering.masks import Mask, quad_mask, quantile, strongest_channel, widen
from glyphmill.records.base import Drop

SIDES = (96, 256, 640)  # the longer side at each step of the search, which so reaches about 6% of it
MAX_ERROR = 12  # levels, after alignment, over most of the picture; more lets a redrawn poster through
MAX_EDGES_MOVED = 0.25  # share of the picture's edges that may be out of place


def align(original: Image, edited: Image, text: Sequence[Quad]) -> Image | Drop:
    """`edited` at the size, place and colours of `original`, judged by all but the `text`."""
    height, width = original.shape[:2]
    margins = [0.3 * min(quad_size(quad)) + 2 for quad in text]
    same = ~quad_mask(original.shape, *map(grow, text, margins, margins))
    resized = _resize(edited, (width, height))
    # A picture of one colour gives the search nothing to hold on to, and needs none.
    results = [
        _fit(original, resized, same, warp) for warp in (np.eye(2, 3), _find_warp(original, resized, same))
    ]
    moved, error, aligned = min(results, key=lambda result: result[0] + result[1] / MAX_ERROR)
    if error > MAX_ERROR or moved > MAX_EDGES_MOVED:
        detail = f"away from the text it differs by {error:.0f} levels, and at {moved:.0%} of the edges"
        return Drop(reason="editor_changed_poster", detail=detail)
    return aligned


def _resize(image: Image, size: tuple[int, int]) -> Image:
    return cv2.resize(
        image, size, interpolation=cv2.INTER_AREA if size[0] < image.shape[1] else cv2.INTER_CUBIC
    )


def _find_warp(original: Image, edited: Image, same: Mask) -> np.ndarray:
    """The affine map from the original's pixels to the edited picture's."""
    height, width = original.shape[:2]
    greys = [cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) for each in (original, edited)]
    warp = np.eye(3)
    for side in SIDES:
        size = [max(round(each * min(side / max(width, height), 1)), 8) for each in (width, height)]
        x, y = size[0] / width, size[1] / height
        shrink = np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])
        first, second, usable = (
            cv2.resize(each, size, interpolation=cv2.INTER_AREA)
            for each in (*greys, same.view(np.uint8) * 255)
        )
        guess = (shrink @ np.linalg.inv(warp) @ np.linalg.inv(shrink))[:2].astype(np.float32)
        stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 2000 // side + 8, 1e-5)
        try:
            # The mask belongs to the picture that is warped, and the text's place is known in the original.
            mask = (usable == 255).view(np.uint8)
            found = cv2.findTransformECC(second, first, guess, cv2.MOTION_AFFINE, stop, mask, 3)[1]
        except cv2.error:
            continue  # it did not converge at this size
        if abs(np.linalg.det(found[:, :2]) - 1) < 0.5:
            warp = np.linalg.inv(np.linalg.inv(shrink) @ np.vstack([found, [0, 0, 1]]) @ shrink)
    return warp[:2]


def _fit(original: Image, edited: Image, same: Mask, warp: np.ndarray) -> tuple[float, float, Image]:
    """The share of edges out of place, the error in levels, and `edited` warped and matched in colour."""
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    warped = cv2.warpAffine(edited, warp, original.shape[1::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)
    wanted, got = (cv2.blur(each, (3, 3)) for each in (original, warped))
    picked = np.flatnonzero(same)
    picked = picked[:: len(picked) // 20000 + 1]
    drift = _colour_drift(got.reshape(-1, 3)[picked], wanted.reshape(-1, 3)[picked])
    error = strongest_channel(cv2.absdiff(wanted, cv2.transform(got, drift)))
    step = strongest_channel(cv2.morphologyEx(wanted, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)))
    edges = (step > 30) & ~widen(~same, 1)
    moved = float((error[edges] > 0.35 * step[edges]).mean()) if edges.any() else 0.0
    return moved, quantile(error[same], 0.9), cv2.transform(warped, drift)


def _colour_drift(got: Image, wanted: Image) -> np.ndarray:
    """The 3x4 matrix from one set of colours to the other, kept near no change where they say little."""
    terms = np.column_stack([got, np.full(len(got), 255.0)])
    change = wanted - terms[:, :3]
    fits = np.ones(len(got), bool)
    for _ in range(2):
        used = terms[fits]
        drift = np.linalg.solve(used.T @ used + (4 * len(used) + 1) * np.eye(4), used.T @ change[fits])
        error = np.abs(terms @ drift - change).max(1)
        fits = error <= quantile(error, 0.8)
    return np.eye(3, 4) + drift.T * (1, 1, 1, 255)
