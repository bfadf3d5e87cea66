"""Lines that were set together nearly always share a role, so each borrows its neighbours' evidence."""

import numpy as np
from numpy.typing import NDArray

from glyphmill.geometry import quad_size

# The gap, in heights of the two lines, at which a neighbour counts for a third. More steadies a block with
# wide leading, and lets a label sway the copy beside it.
REACH = 1.0
MAX_PULL = 2.0  # all neighbours together weigh at most this many times the line itself


def with_agreement(evidence: NDArray[np.float32], quads: NDArray[np.float32]) -> NDArray[np.float32]:
    """Each line's log-odds, averaged with those of the lines near it."""
    low, high = quads.min(1), quads.max(1)
    gaps = np.linalg.norm(np.maximum(np.maximum(low[:, None] - high, low - high[:, None]), 0), axis=2)
    heights = np.array([max(min(quad_size(quad)), 1) for quad in quads])
    pull = np.exp(-((gaps / (REACH * np.sqrt(heights[:, None] * heights))) ** 2))
    # Small print says little about a headline.
    pull *= np.minimum(heights / heights[:, None], 1) ** 0.5
    np.fill_diagonal(pull, 0)
    pull /= np.maximum(pull.sum(1, keepdims=True) / MAX_PULL, 1)
    return ((evidence + pull @ evidence) / (1 + pull.sum(1, keepdims=True))).astype(np.float32)
