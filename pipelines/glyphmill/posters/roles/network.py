"""The role network, which judges by the picture alone. `models/roles` trains it."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from glyphmill.geometry import Image
from glyphmill.media.onnx_sessions import shipped_session
from glyphmill.posters.roles.views import page_views
from glyphmill.records.trajectories import ROLES

WEIGHTS = Path(__file__).with_name("roles.onnx")


def picture_evidence(image: Image, quads: NDArray[np.float32], count: int) -> NDArray[np.float32]:
    """(count, roles): log-probabilities for the first `count` quads. The rest only show where text lies."""
    evidence = np.zeros((count, len(ROLES)), np.float32)
    for indexes, view in page_views(image, quads, count):
        (evidence[indexes],) = shipped_session(WEIGHTS).run(None, vars(view))
    return evidence
