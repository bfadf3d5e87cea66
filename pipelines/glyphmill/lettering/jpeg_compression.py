"""The JPEG compression that a poster has been through, found in its pixels and applied to new paint."""

import io
from dataclasses import dataclass

import cv2
import numpy as np
import PIL.Image

from glyphmill.geometry import Image

BLOCK = 8
SEARCHED_BLOCKS = 4000  # about this many are looked at,
SAMPLED_BLOCKS = 120  # and the busiest of them measured
STEPS = np.arange(2, 65, dtype=np.float32)
# Coefficients that sit on multiples of a step score 1, and others 0. Lower finds steps that are not there.
MIN_PERIODICITY = 0.6
MIN_COEFFICIENTS = 10


@dataclass(frozen=True)
class Compression:
    steps: tuple[int, ...] | None
    """The quantization table, row by row. None where the pixels show none."""

    def apply(self, patch: Image, corner: tuple[int, int]) -> Image:
        """`corner` is the patch's place in the poster, whose grid of blocks is kept."""
        if self.steps is None:
            return patch
        left, top = corner[0] % BLOCK, corner[1] % BLOCK
        aligned = PIL.Image.fromarray(cv2.copyMakeBorder(patch, top, 0, left, 0, cv2.BORDER_REPLICATE))
        stream = io.BytesIO()
        # Colour stays at full size: what halving did to it is already in the paint that was measured.
        aligned.save(stream, "JPEG", qtables=[list(self.steps)], subsampling=0)
        decoded = cv2.imdecode(np.frombuffer(stream.getbuffer(), np.uint8), cv2.IMREAD_COLOR)
        return cv2.cvtColor(decoded[top:, left:], cv2.COLOR_BGR2RGB)


def measure_compression(image: Image) -> Compression:
    rows, columns = image.shape[0] // BLOCK, image.shape[1] // BLOCK
    if not rows or not columns:
        return Compression(None)
    strips = image[: rows * BLOCK, : columns * BLOCK].reshape(rows, BLOCK, columns * BLOCK, 3)
    sample = strips[:: rows * columns // SEARCHED_BLOCKS + 1].reshape(-1, columns * BLOCK, 3)
    return Compression(_quantization_steps(cv2.cvtColor(sample, cv2.COLOR_RGB2GRAY)))


def _quantization_steps(luma: Image) -> tuple[int, ...] | None:
    blocks = luma.reshape(-1, BLOCK, luma.shape[1] // BLOCK, BLOCK).swapaxes(1, 2).reshape(-1, BLOCK**2)
    # Clipping to black or white moves the coefficients off their steps.
    blocks = blocks[~((blocks <= 2) | (blocks >= 253)).any(1)].astype(np.float32)
    busiest = blocks[np.argsort(-blocks.std(1), kind="stable")[:SAMPLED_BLOCKS]]
    basis = cv2.dct(np.eye(BLOCK, dtype=np.float32), flags=cv2.DCT_ROWS)
    coefficients = np.abs(busiest @ np.kron(basis, basis))[..., None]
    # A coefficient near zero fits every step, so it has no say.
    has_say = coefficients > np.maximum(STEPS / 2, 1.5)
    counts = has_say.sum(0)
    periodicity = (np.cos(coefficients * (2 * np.pi / STEPS)) * has_say).sum(0) / np.maximum(counts, 1)
    periodicity[counts < MIN_COEFFICIENTS] = 0
    found = periodicity.max(1) > MIN_PERIODICITY
    found[0] = False
    if found.sum() < BLOCK:
        return None
    # A step that is too fine or too seldom used to be seen is like that of the nearest frequency.
    frequencies = np.indices((BLOCK, BLOCK)).reshape(2, -1).T
    nearest = np.linalg.norm(frequencies[:, None] - frequencies[found], axis=2).argmin(1)
    return tuple(int(step) for step in STEPS[periodicity.argmax(1)][found][nearest])
