"""A rewritten strip, put on each frame as the old one had come to look there."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from glyphmill.errors import Rejected
from glyphmill.geometry import Box, Quad, bounding_box, box_quad, grow, quad_size, transform
from glyphmill.lettering.masks import (
    Levels,
    Mask,
    box_of,
    in_colour,
    quad_mask,
    quantile,
    strongest_channel,
    widen,
    window_of,
)
from glyphmill.lettering.rewriting import Rewrite
from glyphmill.media.regions import even_box, read_region, without_bars
from glyphmill.video.editing.alignment import (
    band_pass,
    find_slip,
    fit_kernel,
    local_shifts,
    shifted,
    smoothed,
)
from glyphmill.video.editing.lighting import Light, fit_light, interpolated
from glyphmill.video.editing.occlusion import cover_matte, find_cover
from glyphmill.video.editing.strip import LineStrip

# Thicknesses around what changes in which a frame is studied. A blank surface needs the marks around it.
RING, BLANK_RING = 0.3, 0.9
FLAT = 5  # levels a pixel in the strip's ground, from which a place says little about the light
IN_PLACE = 0.5  # the correlation with the old ink under which the line is sought nearby
MAX_SLIP = 0.8  # thicknesses; more could reach the next row
SLIVER = 0.3  # thicknesses, squared: less of the old ink than this is too little to judge by
QUIET = 0.7  # levels of grain under which none is added
MAX_REMAINS = (
    0.06  # the share of the old ink that may still show on a frame; less refuses for a passer-by's rim
)


@dataclass(frozen=True)
class EditedRegion:
    box: Box
    colours: Levels
    changed: Mask
    covered: float
    """The share of the new ink, or else of the old, that is behind something."""


class _View(NamedTuple):
    box: Box
    seen: Levels
    layers: list[Levels]
    """The ground, the old ink, the new ink and the masks, as the tracker places them."""


class TrackEdit:
    """With a `margin`, nothing changes further than that many pixels from the strip's quads.

    An `overlay` was laid over the clip, so the scene neither lights nor covers it.
    """

    def __init__(
        self, strip: LineStrip, rewrite: Rewrite, margin: int | None = None, overlay: bool = False
    ) -> None:
        self.strip, self.rewrite, self._margin, self._overlay = strip, rewrite, margin, overlay
        old, new = rewrite.source - rewrite.ground, rewrite.target - rewrite.ground
        self._has_old, self._has_new = bool(rewrite.hole.any()), bool(new.any())
        ring = (RING if self._has_old else BLANK_RING) * strip.thickness
        touched = box_of(rewrite.hole | (strongest_channel(np.abs(new)) > 0.5))
        self._box = bounding_box(grow(box_quad(touched), ring, ring), *strip.size)
        slopes = cv2.morphologyEx(cv2.blur(rewrite.ground, (3, 3)), cv2.MORPH_GRADIENT, np.ones((5, 5)))
        flat = 1 / (1 + (strongest_channel(slopes) / (4 * FLAT)) ** 4)
        masks = cv2.merge(
            [
                rewrite.hole.astype(np.float32),
                flat,
                np.ones_like(flat),
                rewrite.opacity if rewrite.opacity is not None else 0 * flat,
            ]
        )
        self._is_light = (
            not overlay and rewrite.ground[window_of(self._box)].mean() > 90
        )  # unlike a black bar
        self._strongest = max(np.abs(old).max(), np.abs(new).max())
        self._layers = [
            np.ascontiguousarray(each[window_of(self._box)]) for each in (rewrite.ground, old, new, masks)
        ]

    def quad(self, number: int) -> Quad:
        """Around both the old line and the new."""
        return transform(self.rewrite.quad, self.strip.to_frame(number))

    def on(self, number: int, frame: av.VideoFrame) -> EditedRegion | None:
        """None if the line is not in this frame. Raises Rejected if the old text would still show."""
        if number not in self.strip.quads:
            return None
        corners = transform(box_quad(self._box), self.strip.to_frame(number))
        thickness = min(quad_size(self.strip.quads[number]))
        if not (view := self._view(frame, corners, thickness)):
            return None
        if self._has_old and (slip := self._slip(frame, view, thickness)) is not None:
            view = self._view(frame, corners + slip, thickness) or view
        box, seen, layers = view
        (ground, old, new, masks), light, covered = self._fitted(seen, layers, thickness)
        hole, flat, inside, opacity = cv2.split(masks)
        trust = flat * (inside > 0.99) * ~widen(covered, 2)
        hole = cv2.blur((hole > 0.12).astype(np.float32), (3, 3))
        erased, written = light.ground, light.on(new)
        if self._overlay:
            erased = ground + interpolated(
                seen - ground, (hole == 0) * inside + np.float32(1e-9), thickness / 20
            )
            written = new + in_colour(opacity) * (ground - seen - in_colour(hole) * (erased - seen))
        if grain := _grain(seen - erased, (trust > 0.5) & (hole == 0)):
            erased = erased + in_colour(
                np.random.default_rng(number).standard_normal(hole.shape, np.float32) * grain
            )
        if covered.any():
            visible, front = cover_matte(seen, light.ground + light.on(old), covered, thickness)
            erased, written = front + in_colour(visible) * (erased - front), in_colour(visible) * written
            hole *= visible > 0
        removal = in_colour(hole) * (erased - seen)
        if self._margin is not None:
            quad = self.strip.quads[number] - np.array(box[:2], np.float32)
            allowed = widen(quad_mask(hole.shape, quad), max(self._margin - 1, 0))[..., None]
            removal, written = removal * allowed, written * allowed
        if np.count_nonzero(strongest_channel(np.abs(old)) > self._strongest / 3) > (SLIVER * thickness) ** 2:
            _check_gone(seen + removal, old, number, thickness)
        change = removal + written
        strength = strongest_channel(np.abs(new if self._has_new else old))
        hidden = float(strength[covered].sum() / max(strength.sum(), 1))
        return EditedRegion(box, seen + change, strongest_channel(np.abs(change)) > 0.5, hidden)

    def _view(self, frame: av.VideoFrame, corners: Quad, thickness: float) -> _View | None:
        """None if the picture holds next to nothing of either text."""
        x1, y1, x2, y2 = box = even_box(corners, frame)
        if self._is_light and x2 > x1 and y2 > y1:
            x1, y1, x2, y2 = box = without_bars(frame, box)
        if min(x2 - x1, y2 - y1) < 4:
            return None
        layers = self._placed(corners - np.array(box[:2], np.float32), (y2 - y1, x2 - x1), thickness)
        if max(cv2.norm(each, cv2.NORM_INF) for each in layers[1:3]) < 0.15 * self._strongest:
            return None
        return _View(box, read_region(frame, box), layers)

    def _slip(self, frame: av.VideoFrame, view: _View, thickness: float) -> NDArray[np.float32] | None:
        """A line that is leaving the picture, or is mostly hidden, may be off its quad."""
        ground, old, _, masks = view.layers
        probe = widen(masks[..., 0] > 0.1, 1)
        sharp, seen = band_pass(ground + old, thickness) * probe, band_pass(view.seen, thickness) * probe
        if np.vdot(sharp, seen) > IN_PLACE * cv2.norm(sharp) * cv2.norm(seen):
            return None
        reach = 2 * round(MAX_SLIP * thickness / 2)
        wanted = np.add(view.box, (-reach, -reach, reach, reach))
        box = even_box(wanted.reshape(2, 2), frame)
        left, top, right, bottom = np.abs(wanted - box)
        around = np.pad(band_pass(read_region(frame, box), thickness), ((top, bottom), (left, right)))
        return find_slip(sharp, around, reach)

    def _placed(self, corners: Quad, shape: tuple[int, ...], thickness: float) -> list[Levels]:
        """The layers where the tracker saw the line."""
        rows, columns = self._layers[0].shape[:2]
        matrix = cv2.getPerspectiveTransform(box_quad((0, 0, columns, rows)) - 0.5, corners - 0.5)
        # The strip holds the frames' own softness, so only what would alias is taken out.
        sigma = 0.3 * np.sqrt(max((self.strip.thickness / thickness) ** 2 - 2.5, 0))
        layers = [cv2.GaussianBlur(each, (0, 0), sigma) if sigma > 0.3 else each for each in self._layers]
        borders = (cv2.BORDER_REPLICATE, *[cv2.BORDER_CONSTANT] * 3)
        flags = (*[cv2.INTER_CUBIC] * 3, cv2.INTER_LINEAR)
        return [
            cv2.warpPerspective(each, matrix, shape[1::-1], None, flag, border)
            for each, flag, border in zip(layers, flags, borders, strict=True)
        ]

    def _fitted(
        self, seen: Levels, layers: Sequence[Levels], thickness: float
    ) -> tuple[list[Levels], Light, Mask]:
        """The layers, bent and blurred to meet the frame, their light, and what is in front of them."""
        ground, old, new, masks = layers
        hole, flat, inside, _ = cv2.split(masks)
        probe = widen(hole > 0.1, round(0.12 * thickness)) if self._has_old else inside > 0.99
        trust, covered = flat * (inside > 0.99) + np.float32(1e-9), np.zeros_like(probe)
        if self._overlay:
            return list(layers), fit_light(seen, ground, old, trust, thickness), covered
        near = widen(probe | (strongest_channel(np.abs(new)) > 4), round(0.1 * thickness)) & (inside > 0.99)
        sharp, target = band_pass(ground + old, thickness), band_pass(seen, thickness)
        for is_final in (False, True):
            weights = (
                smoothed((probe & ~widen(covered, round(0.2 * thickness))).astype(np.float32), 2) * inside
            )
            kernel = fit_kernel(sharp, target, weights, thickness)
            fitted = [cv2.filter2D(each, -1, kernel, borderType=cv2.BORDER_REPLICATE) for each in layers[:3]]
            fitted.append(cv2.filter2D(masks, -1, np.maximum(kernel, 0) / np.maximum(kernel, 0).sum()))
            if self._has_old:
                shifts = local_shifts(cv2.filter2D(sharp, -1, kernel), target, weights, thickness)
                if np.abs(shifts).max() > 0.15:
                    fitted = [shifted(each, shifts) for each in fitted]
            light = fit_light(seen, fitted[0], fitted[1], trust, thickness)
            covered = find_cover(seen, fitted[0], fitted[1], light, trust, near, thickness)
            if is_final or not covered.any():
                break
        if covered.any():
            light = fit_light(
                seen, fitted[0], fitted[1], trust * ~widen(covered, 2) + np.float32(1e-9), thickness
            )
        fitted[3][..., 1:] = masks[..., 1:]
        return fitted, light, covered


def _grain(residual: Levels, bare: Mask) -> float:
    """Of the frame's own noise, in levels."""
    grey = cv2.cvtColor(residual, cv2.COLOR_RGB2GRAY)
    size = 1.48 * quantile(np.abs(grey - cv2.blur(grey, (3, 3)))[bare], 0.5)
    return float(np.sqrt(max(size**2 - QUIET**2, 0)))


def _check_gone(erased: Levels, old: Levels, number: int, thickness: float) -> None:
    left, strokes = (
        grey - smoothed(grey, 0.1 * thickness)
        for grey in (cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) for each in (erased, old))
    )
    shared, own, theirs = (smoothed(each, 0.15 * thickness) for each in (left * strokes, strokes**2, left**2))
    shows = (shared > 0.15 * own) & (shared > 0.6 * np.sqrt(np.abs(own * theirs)))
    if (share := float(own[shows].sum() / max(own.sum(), 1))) > MAX_REMAINS:
        detail = f"on frame {number}, {share:.0%} of the old text cannot be told from what is in front of it"
        raise Rejected("old_text_remains", detail)
