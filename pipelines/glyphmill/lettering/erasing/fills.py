"""Exact fills for plain grounds."""

import cv2
import numpy as np

from glyphmill.geometry import Image
from glyphmill.lettering.masks import Levels, Mask, in_colour, median_colour, pixels_in, widen

MIN_COHERENCE = 2.5  # how much more the rim must change across a direction than along it; less draws streaks


def smooth_fill(patch: Image, known: Mask, rough: bool = False) -> Image:
    """A membrane stretched over the `known` pixels: right for flat colours, gradients and soft light.

    It is solved from coarse to fine. `rough` stops at a quarter of the size, and smooths what is known too.
    """
    weighted = _halve(_weighted(patch, known).astype(np.float32))
    membrane = _membrane(_halve(weighted) if rough else weighted)
    colours = cv2.cvtColor(cv2.convertScaleAbs(membrane), cv2.COLOR_RGBA2RGB)
    scale = 4 if rough else 2
    return cv2.resize(colours, None, fx=scale, fy=scale)[: patch.shape[0], : patch.shape[1]]


def ruled_fill(patch: Image, known: Mask, hole: Mask, smooth: Image) -> Image | None:
    """Straight lines across the hole: right for a panel's edge, stripes, and the shading of a bottle.

    They follow the direction in which the hole's rim changes least. None if it has no such direction.
    """
    rim = (widen(hole, 8) & ~widen(~known, 3)).view(np.uint8)
    softened = cv2.blur(patch, (5, 5))  # grain has no direction, and would hide that of the shading
    across, down = (cv2.copyTo(cv2.Scharr(softened, cv2.CV_16S, *order), rim) for order in ((1, 0), (0, 1)))
    xx, yy, both = (cv2.norm(each, cv2.NORM_L2SQR) for each in (across, down, across + down))
    xy = (both - xx - yy) / 2
    (least, most), axes = np.linalg.eigh([[xx, xy], [xy, yy]])
    if most <= MIN_COHERENCE * least:
        return None
    # Shear the patch so that the direction runs along its rows, after transposing it if it is steep.
    run, rise = axes[:, 0]
    steep = abs(rise) > abs(run)
    layers = _weighted(patch, known)
    layers, slope = (cv2.transpose(layers), run / rise) if steep else (layers, rise / run)
    height, width = layers.shape[:2]
    slope = slope if abs(slope) * width > 1 else 0.0
    shear = np.array([[1, 0, 0], [-slope, 1, round(max(slope * width, 0))]])
    rows = _bridge_rows(cv2.warpAffine(layers, shear, (width, height + round(abs(slope) * width) + 1)))
    layers = cv2.warpAffine(rows, shear, (width, height), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    layers = cv2.transpose(layers) if steep else layers
    return cv2.copyTo(
        cv2.cvtColor(layers, cv2.COLOR_RGBA2RGB),
        (cv2.extractChannel(layers, 3) == 255).view(np.uint8),
        smooth.copy(),
    )


def first_guesses(strip: Image, hole: Mask) -> list[Image]:
    """What the fill network chooses between: a membrane, means along rows and columns, and the usual colour.

    They hold real colours of the ground, which a small network could not paint exactly by itself.
    """
    membrane = cv2.copyTo(smooth_fill(strip, ~hole), hole.view(np.uint8), strip.copy())
    guesses, known = [membrane], _weighted(strip, ~hole).astype(np.float32)
    for size in ((31, 1), (1, 21)):
        sums = cv2.blur(cv2.blur(known, size), size)
        weight = cv2.extractChannel(sums, 3)
        means = cv2.divide(
            cv2.cvtColor(sums, cv2.COLOR_RGBA2RGB), in_colour(weight), scale=255, dtype=cv2.CV_8U
        )
        guesses.append(cv2.copyTo(means, (weight > 0.5).view(np.uint8), membrane.copy()))
    rim = pixels_in(strip[20:44], (widen(hole, 2) & ~hole)[20:44])  # the rows that a line's strokes cross
    usual = median_colour(rim if len(rim) else membrane.reshape(-1, 3))
    return [*guesses, cv2.add(np.zeros_like(strip), (*usual.tolist(), 0))]


def match_rim(patch: Image, known: Mask, fill: Image) -> Image:
    """`fill`, tinted smoothly so that it meets the known pixels without a seam."""
    drift = cv2.addWeighted(patch, 1, fill, -1, 128)
    return cv2.addWeighted(fill, 1, smooth_fill(drift, known, rough=True), 1, -128)


def _bridge_rows(layers: Image) -> Image:
    """Each row's gaps, where the fourth channel is short of 255, filled by linear interpolation."""
    known = cv2.extractChannel(layers, 3) == 255
    if known.all():
        return layers
    padded = cv2.copyMakeBorder(known.view(np.int8), 0, 0, 1, 1, cv2.BORDER_CONSTANT, value=1)
    rows, bounds = np.divmod(np.flatnonzero(np.diff(padded) != 0), known.shape[1] + 1)
    rows, starts, stops = rows[::2], bounds[::2], bounds[1::2]
    left, right = np.where(starts > 0, starts - 1, stops), np.where(stops < known.shape[1], stops, starts - 1)
    sums = cv2.boxFilter(cv2.copyTo(layers, known.view(np.uint8)), cv2.CV_16U, (9, 1), normalize=False)
    ends = (sums[rows, side.clip(0, known.shape[1] - 1)].astype(np.float32) for side in (left, right))
    # Means, against streaks. A pixel is handled as one 32-bit number, which NumPy copies much faster.
    means = ((255 * end / np.maximum(end[:, 3:], 1) + 0.5).astype(np.uint8) for end in ends)
    lengths = stops - starts
    first, last = (mean.view(np.uint32).repeat(lengths).view(np.uint8).reshape(1, -1, 4) for mean in means)
    gone = (np.arange(1, lengths.sum() + 1) - (lengths.cumsum() - lengths).repeat(lengths)).astype(np.float32)
    to_go = (lengths + 1).astype(np.float32).repeat(lengths) - gone
    bridged = layers.copy()
    values = cv2.blendLinear(first, last, to_go[None], gone[None])
    bridged.view(np.uint32)[..., 0][~known] = values.view(np.uint32).ravel()
    return bridged


def _weighted(patch: Image, known: Mask) -> Image:
    """The known pixels with 255 in a fourth channel, and zeros elsewhere."""
    return cv2.copyTo(cv2.cvtColor(patch, cv2.COLOR_RGB2RGBA), known.view(np.uint8))


def _halve(values: Levels) -> Levels:
    height, width = values.shape[:2]
    if height % 2 or width % 2:
        values = cv2.copyMakeBorder(values, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
    return cv2.resize(values, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def _membrane(weighted: Levels) -> Levels:
    """`weighted` holds colours multiplied by their fourth channel, which is 255 where all is known."""
    weight = cv2.extractChannel(weighted, 3) / np.float32(255)
    colours = cv2.divide(weighted, cv2.merge([np.maximum(weight, 1e-6)] * 4))
    if weight.min() > 0 or weight.size == 1:
        return colours
    height, width = weight.shape
    guess = cv2.resize(_membrane(_halve(weighted)), None, fx=2, fy=2)[:height, :width]
    trust = np.minimum(2 * weight, 1)
    doubt = 1 - trust
    for _ in range(4):
        guess = cv2.blur(cv2.blendLinear(colours, guess, trust, doubt), (3, 3))
    return guess
