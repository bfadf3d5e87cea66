"""Sharing a long clip between workers, and joining what they find."""

from dataclasses import dataclass, field
from itertools import pairwise

import cv2
import numpy as np

from glyphmill.config.tracking import TrackingSettings
from glyphmill.geometry import as_quad, flatten, iou, transform
from glyphmill.records.clips import ClipInfo
from glyphmill.records.trajectories import Annotation, Trajectory
from glyphmill.text import unspaced

Segment = tuple[int, int]  # the first frame, and the one after the last
Places = dict[int, list[float]]  # a stored quad for each frame

OVERLAP = 32  # frames that both neighbours track; more carries ids through longer occlusions at a seam
SAME_PLACE = 0.5  # the IoU from which two quads on one frame are on the same line


def plan_segments(info: ClipInfo, settings: TrackingSettings) -> list[Segment]:
    """Stretches of about equal length that cover the clip. Each overlaps the next."""
    count = max(round(info.frame_count / settings.segment_frames), 1)
    seams = [info.frame_count * index // count for index in range(count + 1)]
    return [(start, min(stop + OVERLAP, info.frame_count)) for start, stop in pairwise(seams)]


@dataclass
class _Chain:
    """One line of text, as far as it has been joined."""

    label: Trajectory
    whole: Places = field(default_factory=dict)
    partial: Places = field(default_factory=dict)

    @classmethod
    def of(cls, trajectory: Trajectory) -> "_Chain":
        whole = dict(zip(trajectory.frames, trajectory.quads, strict=True))
        partial = dict(zip(trajectory.partial_frames, trajectory.partial_quads, strict=True))
        return cls(trajectory, whole, partial)

    def within(self, frames: range) -> Places:
        return {n: quad for n in frames if (quad := self.whole.get(n) or self.partial.get(n))}

    def forget(self, frames: range) -> None:
        for number in frames:
            self.whole.pop(number, None)
            self.partial.pop(number, None)

    def extend(self, later: "_Chain", shared: range) -> None:
        """Continue with `later`, its corners moved to the physical points that ours are on."""
        ours, theirs = self.within(shared), later.within(shared)
        both = sorted(ours.keys() & theirs.keys(), key=lambda n: n not in self.whole or n not in later.whole)
        corners, reference = as_quad(ours[both[0]]), as_quad(theirs[both[0]])
        for target, source in ((self.whole, later.whole), (self.partial, later.partial)):
            for number, quad in source.items():
                if number not in ours:
                    motion = cv2.getPerspectiveTransform(reference, as_quad(quad))
                    target[number] = flatten(transform(corners, motion))
        overlay = self.label.overlay or later.label.overlay
        confidence = min(self.label.confidence, later.label.confidence)
        self.label = self.label.model_copy(update={"overlay": overlay, "confidence": confidence})

    def trajectory(self, track_id: int) -> Trajectory:
        frames, partial_frames = sorted(self.whole), sorted(self.partial)
        return self.label.model_copy(
            update={
                "track_id": track_id,
                "frames": frames,
                "quads": [self.whole[number] for number in frames],
                "partial_frames": partial_frames,
                "partial_quads": [self.partial[number] for number in partial_frames],
            }
        )


def join_segments(parts: list[tuple[Segment, Annotation]]) -> Annotation:
    """One annotation from those of a clip's segments, given in any order, with ids in order of appearance."""
    parts = sorted(parts, key=lambda part: part[0])
    chains: list[_Chain] = []
    reaching: list[_Chain] = []  # those that the previous segment saw
    previous_stop = 0
    for (start, stop), annotation in parts:
        found = [_Chain.of(each) for each in annotation.trajectories]
        joined = _stitch(reaching, found, range(start, previous_stop))
        chains += [chain for index, chain in enumerate(found) if index not in joined]
        reaching = [joined.get(index, chain) for index, chain in enumerate(found)]
        previous_stop = stop
    chains = sorted((chain for chain in chains if chain.whole), key=lambda chain: min(chain.whole))
    return Annotation(
        trajectories=[chain.trajectory(track_id) for track_id, chain in enumerate(chains)],
        cuts=sorted({cut for _, annotation in parts for cut in annotation.cuts}),
        drops=[drop for _, annotation in parts for drop in annotation.drops],
    )


def _stitch(earlier: list[_Chain], later: list[_Chain], shared: range) -> dict[int, _Chain]:
    """Extend each earlier chain by its continuation. Gives the extended chains by their index in `later`."""
    before, after = (
        [(index, places) for index, chain in enumerate(side) if (places := chain.within(shared))]
        for side in (earlier, later)
    )
    meetings = sorted(
        (-overlap, first, second)
        for first, ours in before
        for second, theirs in after
        if (overlap := _overlap(ours, theirs)) >= SAME_PLACE
    )
    joined: dict[int, _Chain] = {}
    extended: set[int] = set()
    for _, first, second in meetings:
        if first not in extended and second not in joined and _reads_alike(earlier[first], later[second]):
            earlier[first].extend(later[second], shared)
            joined[second] = earlier[first]
            extended.add(first)
    # Two readings of one place stay two trajectories, but no frame may have both.
    for _, first, second in meetings:
        if second not in joined:
            for number in earlier[first].within(shared):
                later[second].forget(range(number, number + 1))
        elif first not in extended:
            for number in joined[second].within(shared):
                earlier[first].forget(range(number, number + 1))
    return joined


def _overlap(ours: Places, theirs: Places) -> float:
    both = sorted(ours.keys() & theirs.keys())
    samples = both[:: max(len(both) // 3, 1)]
    return float(np.median([iou(as_quad(ours[n]), as_quad(theirs[n])) for n in samples])) if both else 0.0


def _reads_alike(first: _Chain, second: _Chain) -> bool:
    ours, theirs = ((unspaced(each.label.text), each.label.vertical) for each in (first, second))
    return ours == theirs
