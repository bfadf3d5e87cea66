"""Which samples a spot check shows, and in what order. The index alone decides it."""

import hashlib

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from glyphmill.records.verdicts import Draw
from glyphmill.report.flaw_rate import Filter


def number_of(*parts: object) -> int:
    """A seed that is the same on every machine."""
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:4])


def matching(index: pa.Table, limits: Filter) -> NDArray[np.bool_]:
    """`source` is any part of a path, in any case. The other columns are matched whole."""
    passes = np.ones(len(index), bool)
    for name, value in limits.items():
        if name == "source":
            found = pc.match_substring(index[name], value, ignore_case=True)
        else:
            found = pc.equal(index[name], value)
        passes &= pc.fill_null(found, False).to_numpy()
    return passes


def rows_in_order(index: pa.Table, draw: Draw, build: str) -> NDArray[np.intp]:
    """Each build has an order of its own, or its check would begin with the samples just mended."""
    rows = np.random.default_rng(number_of(draw.seed, build)).permutation(len(index))
    rows = rows[matching(index, draw.filter)[rows]]
    if draw.method == "least_confident":
        rows = rows[np.argsort(index["confidence"].to_numpy()[rows], kind="stable")]
    return rows
