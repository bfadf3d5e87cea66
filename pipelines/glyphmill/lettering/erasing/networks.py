"""Our own small networks, which ship in the package. `models/lettering/` trains them."""

from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphmill.geometry import Image
from glyphmill.media.onnx_sessions import shipped_session

WEIGHTS = Path(__file__).parents[1] / "weights"
NetworkName = Literal["ink", "fill", "flaws", "label"]


def run_network(name: NetworkName, *planes: Image) -> list[NDArray[np.float32]]:
    """The outputs for one strip, given as pictures and masks that run from 0 to 255."""
    channels = [channel for each in planes for channel in cv2.split(each)]
    strip = np.divide(np.stack(channels)[None], 255, dtype=np.float32)
    return [output[0] for output in shipped_session(WEIGHTS / f"{name}.onnx").run(None, {"strip": strip})]


def probabilities(logits: NDArray[np.float32]) -> NDArray[np.float32]:
    return (np.tanh(logits / 2) + np.float32(1)) / np.float32(2)
