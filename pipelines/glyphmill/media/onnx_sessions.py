"""Running ONNX models: on CUDA where it works, else on one core, as the pipeline has a process for each."""

import logging
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from glyphmill.errors import UsageError

if TYPE_CHECKING:
    from onnxruntime import InferenceSession, SessionOptions

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
CUDA_OPTIONS = {
    # By default every algorithm is timed for each new input size, which is most calls.
    "cudnn_conv_algo_search": "HEURISTIC",
    # All workers share one device, so none may take more of its memory than it needs.
    "cudnn_conv_use_max_workspace": "0",
    "arena_extend_strategy": "kSameAsRequested",
    "use_tf32": "0",  # probabilities are labels
}


def session_options() -> "SessionOptions":
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    # Input sizes vary without end, and a plan kept for each would make memory grow with them.
    options.enable_mem_pattern = False
    return options


def open_session(weights: Path, for_cpu: Callable[[Path], bytes] | None = None) -> "InferenceSession":
    """`for_cpu` gives a faster form of the model, which has no kernels on CUDA."""
    import onnxruntime

    if CUDA in onnxruntime.get_available_providers() and (session := _on_cuda(weights)):
        return session
    try:
        model = for_cpu(weights) if for_cpu else weights
        return onnxruntime.InferenceSession(model, session_options(), providers=[CPU])
    except ImportError:
        raise
    except Exception as error:
        raise UsageError(f"{weights} is not a usable ONNX model; fetch it again. {error}") from error


@cache
def shipped_session(weights: Path) -> "InferenceSession":
    """One of our own networks. Always on the CPU: it takes milliseconds, and a GPU rounds otherwise."""
    import onnxruntime

    return onnxruntime.InferenceSession(weights, session_options(), providers=[CPU])


def _on_cuda(weights: Path) -> "InferenceSession | None":
    """A build that lists the provider may lack its libraries, a device, or room on the device."""
    import onnxruntime

    onnxruntime.preload_dlls()  # those of the nvidia-* wheels are on no search path
    # Under a training launcher, each rank keeps to its own GPU.
    providers = [(CUDA, CUDA_OPTIONS | {"device_id": os.environ.get("LOCAL_RANK", "0")}), CPU]
    try:
        session = onnxruntime.InferenceSession(weights, session_options(), providers, enable_fallback=False)
        if CUDA in session.get_providers():
            return session
        cause = "its libraries did not load"
    except Exception as error:
        cause = str(error)
    logging.getLogger(__name__).warning("CUDA is not usable, so %s runs on the CPU: %s", weights, cause)
    return None
