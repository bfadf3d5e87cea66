"""A faster form of a network for CPUs, in which the costly layers run on 8-bit integers."""

import hashlib
from contextlib import suppress
from pathlib import Path

from glyphmill.storage.atomic import write_atomically
from glyphmill.storage.cache import user_cache


def int8_model(weights: Path, is_detector: bool) -> bytes:
    """Kept in the user's cache, as making it would add a second to the start of every worker."""
    digest = hashlib.sha256()
    for path in (weights, *sorted(Path(__file__).parent.glob("*.py"))):
        digest.update(path.read_bytes())
    kept = user_cache() / "int8" / f"{digest.hexdigest()}.onnx"
    with suppress(OSError):
        return kept.read_bytes()
    from filelock import FileLock

    with suppress(OSError), FileLock(kept.with_suffix(".lock")):  # one worker makes it for all
        if not kept.exists():
            write_atomically(kept, _convert(weights, is_detector))
        return kept.read_bytes()
    return _convert(weights, is_detector)  # a read-only home costs only time


def _convert(weights: Path, is_detector: bool) -> bytes:
    from glyphmill.ocr.int8.chains import quantize_chains
    from glyphmill.ocr.int8.network import Network
    from glyphmill.ocr.int8.products import quantize_products
    from glyphmill.ocr.int8.shortcuts import take_shortcuts

    network = Network(weights)
    take_shortcuts(network)
    if is_detector:  # the recognizer would gain little, and its probabilities are labels
        quantize_chains(network)
    quantize_products(network)
    return network.serialized()
