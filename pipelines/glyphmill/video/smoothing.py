"""Taking the noise out of a line's quads without taking out its motion."""

import numpy as np
from numpy.typing import NDArray

Quads = NDArray[np.float64]  # (frames, 4, 2)

PULLED = 2.0  # pixels
AT_REST = 0.25  # pixels; a line that never moves more is given one quad throughout
SHAPE_RADIUS = 5  # frames either side over which a quad's shape is fitted


def smooth_quads(numbers: list[int], quads: Quads) -> Quads:
    """Place, turn and size stay as measured, since cameras do shake. Only shape is smoothed."""
    resting = np.median(quads, 0)
    straying = np.abs(quads - resting).mean(1).max(1)
    # What moves behind a subtitle pulls at its quad on some frames, and leaves it exactly in place on others.
    if np.percentile(straying, 95) < AT_REST or (
        np.percentile(straying, 40) < 0.01 and straying.max() < PULLED
    ):
        return np.broadcast_to(resting, quads.shape).copy()
    points = quads[..., 0] + 1j * quads[..., 1]
    centres = points.mean(1, keepdims=True)
    offsets = points - centres
    # The line's own axis as a complex number: dividing by it leaves the shape alone.
    axes = (offsets[:, 1] + offsets[:, 2] - offsets[:, 0] - offsets[:, 3])[:, None]
    points = centres + axes * _fit_locally(np.array(numbers), offsets / axes, SHAPE_RADIUS)
    return np.stack([points.real, points.imag], -1)


def _fit_locally(
    times: NDArray[np.int_], values: NDArray[np.complexfloating], radius: int
) -> NDArray[np.complexfloating]:
    """Each value from a straight line through its neighbours in time, so that steady change is not bent."""
    indexes = np.arange(len(times))[:, None] + np.arange(-radius, radius + 1)
    neighbours = np.clip(indexes, 0, len(times) - 1)
    lags = times[neighbours] - times[:, None]
    weights = np.maximum(1 - (lags / (radius + 1)) ** 2, 0) * (indexes == neighbours)
    total, first, second = ((weights * lags**power).sum(1, keepdims=True) for power in range(3))
    second += 1e-6
    shares = weights * (second - first * lags) / (total * second - first**2)
    return np.einsum("tn,tnc->tc", shares, values[neighbours])
