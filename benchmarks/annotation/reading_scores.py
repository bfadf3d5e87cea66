"""Quads and their text against labels of real posters and clips.

A quad is right when it meets a label at IoU 0.5 and has its text (NFKC, spaces and letter case aside). One
that lies mostly inside a label marked ### is ignored. Where the labels cover only some of the text,
`precision` and `f1` mean nothing. `doubles` is the share of quads that repeat another of the same frame.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable

from annotation.track_scores import hull, places
from glyphmill.geometry import Quad, area, iou, shared_area
from glyphmill.text import comparable

ILLEGIBLE = "###"


def score_readings(sources: Iterable[tuple[list[dict], list[dict]]]) -> dict[str, float]:
    """`sources` gives each file's found trajectories and its labelled tracks."""
    count: Counter = Counter()
    for rows, tracks in sources:
        labels = _by_frame(tracks)
        count["true"] += sum(text != ILLEGIBLE for frame in labels.values() for _, text in frame)
        for frame, found in _by_frame(rows).items():
            matched: set[int] = set()
            for index, (quad, text) in enumerate(found):
                count["quads"] += 1
                count["doubles"] += any(iou(quad, earlier) >= 0.5 for earlier, _ in found[:index])
                fitting = [
                    number
                    for number, (label, true_text) in enumerate(labels[frame])
                    if number not in matched and text == true_text != ILLEGIBLE and iou(quad, label) >= 0.5
                ]
                matched.update(fitting[:1])
                is_ignored = any(
                    true_text == ILLEGIBLE and shared_area(quad, label) > area(quad) / 2
                    for label, true_text in labels[frame]
                )
                count["found"] += bool(fitting) or not is_ignored
            count["right"] += len(matched)
    return {
        "recall": count["right"] / max(count["true"], 1),
        "precision": count["right"] / max(count["found"], 1),
        "f1": 2 * count["right"] / max(count["true"] + count["found"], 1),
        "doubles": count["doubles"] / max(count["quads"], 1),
    }


def _by_frame(tracks: list[dict]) -> dict[int, list[tuple[Quad, str]]]:
    frames = defaultdict(list)
    for track in tracks:
        text = comparable(track["text"]).casefold()
        for frame, quad in places(track).items():
            frames[frame].append((hull(quad), text))
    return frames
