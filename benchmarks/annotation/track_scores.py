"""Trajectories against exact truth.

idf1       identity F1 at IoU 0.5. Frames on which a text is cut off or covered are ignored.
text_acc   the share of true tracks whose matched trajectory has exactly their text, spaces aside.
jitter_px  the mean change from frame to frame of a corner's offset from its true place.
drift_px   the RMS wander of a corner about its mean place on the sign. A looser quad costs nothing.
leaks      quads on covered or cut-off text, on another text or on nothing, for each true quad.
ink        the mean share of the true text's rectangle that lies inside its quad.
corners    the share of quads whose four corners are in the right order.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from glyphmill.geometry import Quad, area, as_quad, shared_area, transform
from glyphmill.text import unspaced

MARGIN = 0.15  # detectors box text more loosely than its ink, by about this share of its height
MIN_WHOLE_FRAMES = 5  # a text that is whole on fewer need not be read

Places = dict[int, Quad]


def score_tracks(sources: Iterable[tuple[list[dict], list[dict]]]) -> dict[str, float]:
    """`sources` gives each clip's found trajectories and its true tracks."""
    count: Counter = Counter()
    samples = defaultdict(list)
    for rows, tracks in sources:
        found, true = [places(row) for row in rows], [places(track) for track in tracks]
        whole = [set(np.compress(track["whole"], track["frames"]).tolist()) for track in tracks]
        hits = {}
        for j, quads in enumerate(found):
            excused: set[int] = set()
            for i, true_quads in enumerate(true):
                hits[i, j], on_partial = _compare(quads, true_quads, whole[i])
                excused |= on_partial
            count["found"] += len(quads) - len(excused)
            count["leaks"] += len(quads) - max((len(hits[i, j]) for i in range(len(true))), default=0)
        count["true"] += sum(map(len, whole))
        count["tracks"] += sum(len(frames) >= MIN_WHOLE_FRAMES for frames in whole)
        sizes = np.zeros((len(true), len(found)), int)
        for pair, frames in hits.items():
            sizes[pair] = len(frames)
        for i, j in zip(*linear_sum_assignment(sizes, maximize=True), strict=True):
            count["hits"] += sizes[i, j]
            if len(whole[i]) >= MIN_WHOLE_FRAMES and sizes[i, j] >= 2:
                count["read"] += unspaced(rows[j]["text"]) == unspaced(tracks[i]["text"])
                for name, values in _fit(found[j], true[i], hits[i, j]).items():
                    samples[name] += list(values)
    mean = {name: np.mean(samples[name] or np.nan) for name in ("jitter", "wander", "ink", "corners")}
    return {
        "idf1": 2 * count["hits"] / (count["true"] + count["found"]),
        "text_acc": count["read"] / count["tracks"],
        "jitter_px": mean["jitter"],
        "drift_px": np.sqrt(mean["wander"]),
        "leaks": count["leaks"] / count["true"],
        "ink": mean["ink"],
        "corners": mean["corners"],
    }


def places(track: dict) -> Places:
    return dict(zip(track["frames"], map(as_quad, track["quads"]), strict=True))


def hull(quad: Quad) -> Quad:
    """Whatever order its corners were in."""
    return cv2.convexHull(quad)[:, 0]


def _compare(found: Places, true: Places, whole: set[int]) -> tuple[list[int], set[int]]:
    """The frames on which `found` matches the whole text, and those on which it lies on a part of it."""
    hits, on_partial = [], set()
    for frame in sorted(found.keys() & true.keys()):
        quad, loose = hull(found[frame]), hull(_loosened(true[frame]))
        shared = shared_area(quad, loose)
        if frame in whole and shared >= (area(quad) + area(loose) - shared) / 2:
            hits.append(frame)
        elif frame not in whole and shared >= max(area(quad), 1) / 2:
            on_partial.add(frame)
    return hits, on_partial


def _loosened(quad: Quad) -> Quad:
    axes = quad[[1, 3]] - quad[0]
    lengths = np.linalg.norm(axes, axis=1, keepdims=True)
    outwards = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) @ (axes / lengths)
    return as_quad(quad + MARGIN * lengths.min() * outwards)


def _fit(found: Places, true: Places, frames: list[int]) -> dict[str, Iterable[float]]:
    """Measures for each frame. Corners are carried onto the sign's own plane, so motion costs nothing."""
    plane = true[frames[len(frames) // 2]]
    on_sign = np.stack([transform(found[f], cv2.getPerspectiveTransform(true[f], plane)) for f in frames])
    nearest = [np.linalg.norm(found[f][:, None] - true[f], axis=2).argmin(1).tolist() for f in frames]
    return {
        "jitter": np.linalg.norm(np.diff(on_sign, axis=0), axis=2).mean(1)[np.diff(frames) == 1],
        "wander": ((on_sign - on_sign.mean(0)) ** 2).sum(2).mean(1),
        "ink": [shared_area(hull(found[f]), hull(true[f])) / area(true[f]) for f in frames],
        "corners": [each == [0, 1, 2, 3] for each in nearest],
    }
