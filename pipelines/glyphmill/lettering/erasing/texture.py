"""Putting grain, weave and foliage back into a fill, in tiles taken from like places nearby."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from glyphmill.geometry import Image
from glyphmill.lettering.masks import (
    Levels,
    Mask,
    distance_to,
    in_colour,
    local_mean,
    quantile,
    strongest_channel,
)

TILE = 16  # pixels; larger keeps longer fibres, and finds fewer places that are all ground
GRAIN_SIZE = 11  # pixels: what a median of this size takes away is texture. It leaves edges alone
FEWEST_SOURCES = 200  # places for a tile; fewer would repeat as a pattern
MOST_SOURCES = 900  # more match better, and cost time
ROUNDS = 7
MOST_TILES = 1024  # that are matched in one round, which bounds the memory
PLAIN = 1.0  # levels of texture under which a ground has none worth copying
EVENNESS = 0.5  # of a tile's detail, where noise has 0.64; less copies pieces of frames and print
MAX_DISTANCE = 2.2  # in colour, as a multiple of the texture's size; more takes another surface's texture
# What a tile costs, beside its distance in colour.
STRENGTH_COST = 1.5  # for another amount of texture
LIKENESS_GAIN = 9.0  # for continuing the detail that is known, which keeps a weave in phase
VARIETY = 0.25  # at random, or one tile would repeat over an even ground
_RAMP = np.sin(np.pi * (np.arange(TILE, dtype=np.float32) + 0.5) / TILE)
WINDOW = np.outer(_RAMP, _RAMP)  # its squares sum to 1 where tiles overlap by half, so no strength is lost
Corners = NDArray[np.intp]  # the rows and columns at which tiles begin


def grain_of(picture: Image, ground: Mask) -> float:
    """The usual size of the `ground`'s fine detail, in levels. Edges, which are few, do not count."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    return quantile(cv2.boxFilter(cv2.absdiff(grey, cv2.blur(grey, (7, 7))), cv2.CV_32F, (5, 5))[ground], 0.3)


def lacks_texture(spread: Levels, hole: Mask) -> bool:
    """`spread` is a fill's likely error, in levels."""
    return quantile(spread[hole], 0.7) > PLAIN


def with_texture(picture: Image, hole: Mask, known: Mask, spread: Levels) -> Image:
    """`picture`, whose `hole` is filled, with as much texture there as the `known` pixels around it have.

    No more is added than `spread`, the fill's likely error, leaves room for.
    """
    rng = np.random.default_rng(0)
    square = np.ones((TILE, TILE), np.uint8)
    sources = np.argwhere(cv2.erode(known.view(np.uint8), square, anchor=(0, 0), borderValue=0))
    if len(sources) < FEWEST_SOURCES:
        return picture
    base = _without_texture(picture)
    detail = cv2.subtract(picture, base, dtype=cv2.CV_32F)
    grey = cv2.cvtColor(detail, cv2.COLOR_RGB2GRAY)
    wanted = np.minimum(_strength_around(np.abs(grey), known), 1.4 * spread)
    present = local_mean(np.abs(grey), hole, 9)[0]
    lacking = np.sqrt(np.maximum(np.square(wanted) - np.square(present), 0)) * (hole & (wanted > PLAIN))
    step = TILE // 2
    targets = step * np.argwhere(cv2.dilate(lacking, square, anchor=(0, 0))[::step, ::step] > 0)
    if not len(targets):
        return picture
    sources = sources[rng.integers(len(sources), size=MOST_SOURCES)]
    sizes = _tiles(strongest_channel(np.abs(detail)), sources) + 0.5
    is_even = np.square(sizes.mean(1)) > EVENNESS * np.square(sizes).mean(1)
    # The colour that a JPEG smears around other text is no texture either.
    tints = _tiles(strongest_channel(np.abs(detail - in_colour(grey))), sources).max(1)
    sources = sources[is_even & (tints < 2 * np.median(tints) + 2)]
    if len(sources) < MOST_SOURCES / 10:
        return picture
    moved = np.zeros_like(detail)
    # From the rim inwards, so that each round of tiles continues those before it.
    depths = distance_to(known)[tuple(np.minimum(targets + step, np.subtract(hole.shape, 1)).T)]
    details, colours = _tiles(grey, sources), _tiles(base, sources, step)
    for part in np.array_split(
        targets[np.argsort(depths, kind="stable")], ROUNDS + len(targets) // MOST_TILES
    ):
        if not len(part):
            break
        seen = _tiles(np.where(known, grey, cv2.cvtColor(moved, cv2.COLOR_RGB2GRAY)), part)
        costs = _costs(seen, _tiles(base, part, step), _tiles(wanted, part, 4).max(1), details, colours)
        best = (costs + VARIETY * np.log(rng.random(costs.shape, np.float32) + 1e-6)).argmin(1)
        has_source = np.isfinite(costs[range(len(part)), best])
        for (y, x), (top, left) in zip(
            part[has_source].tolist(), sources[best[has_source]].tolist(), strict=True
        ):
            place = moved[y : y + TILE, x : x + TILE]
            tile = detail[top : top + TILE, left : left + TILE] * WINDOW[..., None]
            place += tile[: place.shape[0], : place.shape[1]]
    sizes = np.abs(cv2.cvtColor(moved, cv2.COLOR_RGB2GRAY)) + 0.1
    gain = np.minimum(lacking / cv2.blur(sizes, (15, 15)), 1.3)
    gain = np.minimum(gain, 3.5 * lacking / sizes)  # a speck or a piece of a rule is no texture
    return cv2.add(picture, moved * in_colour(gain), dtype=cv2.CV_8U)


def _without_texture(picture: Image) -> Image:
    """About a median of GRAIN_SIZE, several times as fast."""
    half = cv2.resize(cv2.medianBlur(picture, 3), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    coarse = cv2.medianBlur(cv2.GaussianBlur(half, (3, 3), 0), GRAIN_SIZE // 2)
    return cv2.resize(coarse, picture.shape[1::-1], interpolation=cv2.INTER_CUBIC)


def _strength_around(sizes: Levels, known: Mask) -> Levels:
    """The usual size of the known detail near each pixel. A lone edge or rule counts for little."""
    small = (-(-sizes.shape[1] // 4), -(-sizes.shape[0] // 4))
    total, share = (
        cv2.resize(np.float32(each), small, interpolation=cv2.INTER_AREA) for each in (sizes * known, known)
    )
    logs = np.log(total / (share + 1e-3) + 0.2) * share
    logs, share = (
        cv2.GaussianBlur(each, (0, 0), 2) + 0.1 * cv2.GaussianBlur(each, (0, 0), 7) for each in (logs, share)
    )
    return cv2.resize(1.15 * np.exp(logs / (share + 1e-9)) - 0.2, sizes.shape[::-1])


def _costs(seen: Levels, own: Levels, wanted: Levels, details: Levels, theirs: Levels) -> Levels:
    """How unlike each source is to each target: in colour, in strength, and in the detail that is known.

    Each argument has a row for each tile. The targets' come first: detail, colours and wanted strength.
    """
    apart = np.square(own).sum(1)[:, None] - 2 * own @ theirs.T + np.square(theirs).sum(1)
    level, strengths = wanted[:, None] + 0.5, np.abs(details).mean(1) + 0.5
    sizes = np.linalg.norm(seen, axis=1)[:, None] + 4 * level
    likeness = (seen / sizes) @ (details / (np.linalg.norm(details, axis=1)[:, None] + 1)).T
    distance = np.sqrt(np.maximum(apart, 0) / own.shape[1]) / (6 + level)
    costs = distance + STRENGTH_COST * np.abs(np.log(strengths) - np.log(level)) - LIKENESS_GAIN * likeness
    return np.where(distance < MAX_DISTANCE, costs, np.inf)


def _tiles(plane: NDArray, corners: Corners, step: int = 1) -> NDArray[np.float32]:
    padded = cv2.copyMakeBorder(plane, 0, TILE, 0, TILE, cv2.BORDER_REPLICATE)
    views = sliding_window_view(padded, (TILE, TILE), (0, 1))[..., step // 2 :: step, step // 2 :: step]
    return views[corners[:, 0], corners[:, 1]].reshape(len(corners), -1).astype(np.float32)
