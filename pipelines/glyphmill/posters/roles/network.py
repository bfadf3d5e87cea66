"""The role network, which judges by the picture alone. `models/roles` trains it."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from glyphmill.geometry import Image
from glyphmill.media.onnx_sessions import CPU, session_options
from glyphmill.posters.roles.views import page_views
from glyphmill.records.trajectories import ROLES

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

WEIGHTS = Path(__file__).with_name("roles.onnx")


def picture_evidence(image: Image, quads: NDArray[np.float32], count: int) -> NDArray[np.float32]:
    """(count, roles): log-probabilities for the first `count` quads. The rest only show where text lies."""
    evidence = np.zeros((count, len(ROLES)), np.float32)
    for indexes, view in page_views(image, quads, count):
        (evidence[indexes],) = _session().run(None, vars(view))
    return evidence


@cache
def _session() -> "InferenceSession":
    import onnxruntime

    # Always on the CPU: it takes milliseconds there, and a GPU's rounding could change a stored role.
    return onnxruntime.InferenceSession(WEIGHTS, session_options(), providers=[CPU])
