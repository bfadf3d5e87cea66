"""Aligning a line's remembered look with a picture.

Alignment is inverse-compositional Gauss-Newton on a homography, between patches that are matched in gain.
"""

import math
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphmill.geometry import Image, Quad, box_quad, is_within, quad_size, transform
from glyphmill.video.camera_motion import Matrix
from glyphmill.video.patches import EXPECTED, Patch, motion_basis, sample, split
from glyphmill.video.stroke_masks import StrokeMask
from glyphmill.video.visibility import FOUND, Cells, TemplateMatch, Visibility, classify_visibility

INK_HEIGHTS = (12, 24)  # in a patch; taller is more exact and slower
INK_PIXELS = 5000  # makes a long line's patch lower
BORDER = 0.12  # of the ink's height, kept around it so that outer edges count
ITERATIONS = 8
# A step under SETTLED patch pixels is the last. So is one under CLOSE if no cell's mismatch is over CLEAR.
SETTLED, CLOSE, CLEAR = 0.15, 0.4, 0.07
IDENTITY = np.eye(3)
NOISE_SPAN = 12  # pixels that share one error; more trusts the forecast more
PRIOR = np.diag(NOISE_SPAN / EXPECTED**2)
OUTLIER, HOPELESS_LEVEL = 0.15, 0.6  # a cell is left out of a step; alignment is given up


class Template:
    def __init__(self, luma: Image, quad: Quad, ink: Quad) -> None:
        self.stroke_mask = StrokeMask(luma, quad, ink)
        length, self.ink_height = quad_size(ink)
        aspect = length / self.ink_height
        height = float(np.clip(min(self.ink_height, (INK_PIXELS / aspect) ** 0.5), *INK_HEIGHTS))
        self._cell = round(height * (0.5 + BORDER))
        columns = max(round(height * (aspect + 2 * BORDER) / self._cell), 2)
        self._size = width, rows = columns * self._cell, 2 * self._cell
        border = BORDER * height
        self._ink = box_quad((border, border, width - border, rows - border)) - 0.5
        self._corners = transform(quad, cv2.getPerspectiveTransform(ink, self._ink))
        self._patch = sample(luma, self._pose(quad), self._size, self._cell)

        down, along = np.gradient(self._patch)
        # Only pixels beside strokes count, so that what moves behind a subtitle matters less.
        edges = cv2.blur(np.hypot(down, along), (3, 3))
        self._weights = split(np.minimum(edges / (float(np.percentile(edges, 60)) + 0.1), 1))
        self._values = split(self._patch) * self._weights
        self._energy = (self._values**2).sum(1) + 1e-3
        self._contrast = float(self._energy.mean()) ** 0.5 / self._cell
        self._inked = self._energy > 0.15 * self._energy.mean()
        self._inked_count = int(np.count_nonzero(self._inked))
        self._motions, fields = motion_basis(width, rows)
        slopes = np.stack([split(along * dx + down * dy) * self._weights for dx, dy in fields], 1)
        self._hessians = (slopes @ slopes.transpose(0, 2, 1)).reshape(-1, 64)
        self._own_slopes = np.vecdot(slopes, self._values[:, None])
        self._slopes = slopes
        column, row = np.divmod(np.arange(2 * columns), 2)
        self._centres = (np.stack([column, row], 1) + 0.5).astype(np.float32) * self._cell

    def ink(self, quad: Quad) -> Quad:
        """The ink's tight quad, when the line's is `quad`."""
        return transform(self._ink, cv2.getPerspectiveTransform(self._corners, quad))

    def own_match(self, quad: Quad) -> TemplateMatch:
        """The match on the picture that the template was taken from."""
        return TemplateMatch(quad, Visibility.WHOLE, 0, 0, 1, self._inked, self._contrast)

    def is_coarse_for(self, quad: Quad) -> bool:
        """Whether the text has grown so much that a new template would hold more of its detail."""
        return self.ink_height < INK_HEIGHTS[1] and quad_size(self.ink(quad))[1] > 1.5 * self.ink_height

    def align(
        self, luma: Image, forecast: Quad, trusted: Cells | None = None, iterations: int = ITERATIONS
    ) -> TemplateMatch:
        """The line near `forecast`. The first step relies on the cells that are `trusted`."""
        pose, total = self._pose(forecast), np.zeros(8)
        usable = self._inked
        if near_edge := not is_within(forecast, luma, margin=self.ink_height / 4):
            centres, margin = transform(self._centres, pose), 2 + self.ink_height / 6
            usable = usable & ((centres >= margin) & (centres <= np.array(luma.shape[::-1]) - margin)).all(1)
        absent = TemplateMatch(forecast, None, 1, 1, 0, usable, 0)
        if np.count_nonzero(usable) < 2:
            return absent
        cells = usable if trusted is None or len(trusted) != len(usable) else usable & trusted
        for iteration in range(iterations):
            values = split(sample(luma, pose, self._size, self._cell)) * self._weights
            energy, product = np.vecdot(values, values) + 1e-3, np.vecdot(values, self._values)
            mismatch = 1 - product / np.sqrt(energy * self._energy)
            ranked = sorted(mismatch[usable].tolist())
            level = ranked[len(ranked) * 3 // 10]
            if level > HOPELESS_LEVEL and iteration >= 2:
                return absent
            good = mismatch <= OUTLIER + 2.5 * level
            cells = cells & good
            chosen = (cells if np.count_nonzero(cells) >= 2 else usable & good).astype(np.float32)
            step, gain = self._solve(values, chosen, energy, product, total)
            total += step
            pose = pose.dot(IDENTITY - step.dot(self._motions).reshape(3, 3))
            cells = usable
            if max(map(abs, step.tolist())) < (CLOSE if ranked[-1] < CLEAR else SETTLED):
                break
        quad = transform(self._corners, pose) + 0.5
        if max(map(abs, total[2:].tolist())) > self._cell or not cv2.isContourConvex(quad):
            return absent
        cut_off = near_edge and not is_within(transform(self._ink, pose) + 0.5, luma)
        found, inked = usable & (mismatch < max(FOUND, 1.5 * level)), self._inked_count
        view = classify_visibility(ranked, level, gain, cut_off, inked)
        return TemplateMatch(
            quad, view, level, ranked[-1], np.count_nonzero(found) / inked, found, gain * self._contrast
        )

    def _solve(
        self, values: Patch, chosen: Patch, energy: Patch, product: Patch, total: NDArray[np.float64]
    ) -> tuple[NDArray[np.float64], float]:
        """The next step from the `chosen` cells, held back towards the forecast, and the patch's gain."""
        ours, theirs, shared = (float(chosen.dot(each)) for each in (self._energy, energy, product))
        # Between the ratio of norms, which steps too short, and least squares, which overshoots.
        gain = math.sqrt(max(shared / math.sqrt(ours * theirs), 0.4) * theirs / ours)
        residual = min(max(theirs / gain**2 - 2 * shared / gain + ours, 1e-3), 0.3 * ours)
        prior = PRIOR * (residual / (np.count_nonzero(chosen) * values.shape[1]))
        slopes = np.vecdot(self._slopes, values[:, None]) / gain - self._own_slopes
        slope = chosen.dot(slopes) - prior.dot(total)
        hessian = prior + chosen.dot(self._hessians).reshape(8, 8)
        return cv2.solve(hessian, slope[:, None], None, cv2.DECOMP_CHOLESKY)[1][:, 0], gain

    def hold(self, luma: Image) -> TemplateMatch | None:
        """The line exactly where the template was taken, if its strokes are still there."""
        if not self.stroke_mask.fits(luma):
            return None
        match = self.align(luma, self.stroke_mask.quad, iterations=1)
        view = Visibility.WHOLE if match.view is Visibility.WHOLE else Visibility.DOUBTFUL
        return replace(match, quad=self.stroke_mask.quad, view=view, share=1, by_stroke_mask=True)

    def search(self, luma: Image, forecast: Quad, reach: float) -> Quad:
        """`forecast`, shifted by up to `reach` ink heights to where the line correlates best."""
        pad = round(reach * 2 * self._cell)
        width, rows = self._size
        pose = self._pose(forecast) @ np.array([[1, 0, -pad], [0, 1, -pad], [0, 0, 1.0]])
        region = sample(luma, pose, (width + 2 * pad, rows + 2 * pad), self._cell)
        x, y = cv2.minMaxLoc(cv2.matchTemplate(region, self._patch, cv2.TM_CCORR))[3]
        return transform(self._corners + np.array([x, y], np.float32), pose) + 0.5

    def _pose(self, quad: Quad) -> Matrix:
        return cv2.getPerspectiveTransform(self._corners, quad - 0.5)
