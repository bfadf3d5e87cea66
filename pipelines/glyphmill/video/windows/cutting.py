"""From a clip and its trajectories to encoded windows, and a reason for each trajectory left out."""

from collections.abc import Iterator

import cv2
import numpy as np

from glyphmill.config.windows import WindowSettings
from glyphmill.geometry import Image, flatten_all
from glyphmill.media.clips import Clip, encode_clip
from glyphmill.ocr import Ocr
from glyphmill.records.base import Drop
from glyphmill.records.samples import Draft
from glyphmill.records.trajectories import Annotation, Trajectory
from glyphmill.records.video import VideoLabels, WindowTrajectory
from glyphmill.video.windows.framing import Framing, Quads, choose_framing, zoom_levels
from glyphmill.video.windows.legibility import LegibilityCheck
from glyphmill.video.windows.planning import (
    LENGTHS,
    VisibleSpan,
    find_visible_spans,
    plan_slots,
    spread,
    too_small,
)
from glyphmill.video.windows.timeline import FrameReader, Timeline

ROUNDS = 4  # of trying other places for the windows that failed; bounds the work on a long, poor clip

Line = tuple[Trajectory, Quads]


def cut_windows(
    clip: Clip, annotation: Annotation, ocr: Ocr, settings: WindowSettings
) -> Iterator[Draft[VideoLabels] | Drop]:
    """The clip's windows, then a Drop for every trajectory that is in none of them."""
    cutter = _Cutter(clip, annotation, ocr, settings)
    slots = plan_slots(
        [run for run in cutter.runs if cutter.leads(run.trajectory)], len(cutter.timeline.frames)
    )
    used: set[int] = set()
    room = settings.max_per_source
    for _ in range(ROUNDS):
        chosen = spread(slots, room) if slots and room else []
        for slot in chosen:
            if draft := cutter.cut(slot.steps):
                room -= 1
                used.update(each.track_id for each in draft.labels.trajectories)
                yield draft
        tried = set(chosen)
        slots = [slot for slot in slots if slot not in tried]
    for trajectory in annotation.trajectories:
        if trajectory.track_id not in used:
            fault = cutter.faults.get(trajectory.track_id)
            drop = fault or _passed_over(cutter.leads(trajectory), bool(slots)).about(trajectory)
            detail = f"trajectory {trajectory.track_id} {trajectory.text!r}: {drop.detail}"
            yield drop.model_copy(update={"detail": detail})


def _passed_over(leads: bool, is_capped: bool) -> Drop:
    if not leads:
        detail = "no window of scene text holds it; see windows.overlay_only"
        return Drop(reason="overlay_only", detail=detail, setting="windows.overlay_only")
    if is_capped:
        detail = "other parts of the clip were chosen; see windows.max_per_source"
        return Drop(reason="source_cap", detail=detail, setting="windows.max_per_source")
    return Drop(
        reason="between_windows", detail="it is not whole throughout any window chosen for other text"
    )


class _Cutter:
    def __init__(self, clip: Clip, annotation: Annotation, ocr: Ocr, settings: WindowSettings) -> None:
        self._ocr, self._settings = ocr, settings
        self._reader = FrameReader(clip)
        self._source = (clip.info.width, clip.info.height)
        self.timeline = Timeline(clip.info, settings.max_fps)
        self.runs: list[VisibleSpan] = []
        self.faults: dict[int, Drop] = {}
        """The last thing found wrong with each trajectory."""
        cuts, closest = np.array(sorted(annotation.cuts), int), list(zoom_levels(self._source))[-1]
        for trajectory in annotation.trajectories:
            found = find_visible_spans(trajectory, self.timeline, cuts, closest, settings)
            if isinstance(found, Drop):
                self.faults[trajectory.track_id] = found.about(trajectory)
            else:
                self.runs += found

    def leads(self, trajectory: Trajectory) -> bool:
        """Whether it is worth a window by itself."""
        return self._settings.overlay_only or not trajectory.overlay

    def cut(self, steps: range) -> Draft[VideoLabels] | None:
        """The window on `steps`, or failing that on their first or last 33."""
        frames = self.timeline.frames[steps.start : steps.stop]
        lines = [(run.trajectory, run.quads(frames)) for run in self.runs if run.covers(steps)]
        leading = [(quads, trajectory.vertical) for trajectory, quads in lines if self.leads(trajectory)]
        framing = choose_framing(self._source, leading, self._settings.min_text_size)
        lines = [line for line in lines if self._passes(line[0], self._framing_fault(line, framing), frames)]
        if not any(self.leads(trajectory) for trajectory, _ in lines):
            return None
        lines = [(trajectory, framing.place(quads)) for trajectory, quads in lines]
        pictures = [framing.picture(frame) for frame in self._reader.read(frames.tolist())]
        inspections = self._inspect(lines, pictures, framing)
        for part in (slice(None), slice(min(LENGTHS)), slice(-min(LENGTHS), None)):
            legible = [
                (trajectory, quads[part])
                for (trajectory, quads), inspection in zip(lines, inspections, strict=True)
                if self._passes(trajectory, inspection.fault(part, self._settings), frames)
            ]
            if any(self.leads(trajectory) for trajectory, _ in legible):
                labels = self._labels(steps[part], legible, framing)
                return Draft(labels, {"mp4": encode_clip(pictures[part], labels.fps)})
        return None

    def _passes(self, trajectory: Trajectory, fault: tuple[Drop, int] | None, frames: np.ndarray) -> bool:
        if fault:
            drop, index = fault
            self.faults[trajectory.track_id] = drop.about(trajectory, int(frames[index]))
        return fault is None

    def _framing_fault(self, line: Line, framing: Framing) -> tuple[Drop, int] | None:
        trajectory, quads = line
        if not framing.holds(np.array([[quads.min((0, 1)), quads.max((0, 1))]])).all():
            return Drop(reason="outside_crop", detail="the window was cropped towards other text"), 0
        sizes = framing.text_size(quads, trajectory.vertical)
        if sizes.min() < self._settings.min_text_size:
            return too_small(sizes.min(), self._settings), int(sizes.argmin())
        return None

    def _inspect(self, lines: list[Line], pictures: list[Image], framing: Framing) -> list[LegibilityCheck]:
        size = [round(side * framing.training_scale) for side in framing.size]
        method = cv2.INTER_AREA if framing.training_scale < 1 else cv2.INTER_CUBIC
        resized = [cv2.resize(picture, size, interpolation=method) for picture in pictures]
        scale = np.divide(size, framing.size).astype(np.float32)
        return [LegibilityCheck(trajectory, quads * scale, resized, self._ocr) for trajectory, quads in lines]

    def _labels(self, steps: range, lines: list[Line], framing: Framing) -> VideoLabels:
        trajectories = [
            WindowTrajectory(
                **trajectory.model_dump(include={"track_id", "text", "confidence", "vertical", "overlay"}),
                frames=list(range(len(steps))),
                quads=flatten_all(quads),
            )
            for trajectory, quads in lines
        ]
        return window_labels(self.timeline, steps, framing, trajectories)


def window_labels(
    timeline: Timeline, steps: range, framing: Framing, lines: list[WindowTrajectory]
) -> VideoLabels:
    frames = timeline.frames[steps.start : steps.stop].tolist()
    return VideoLabels(
        first_frame=frames[0],
        frame_count=len(frames),
        fps=timeline.fps(steps),
        width=framing.size[0],
        height=framing.size[1],
        source_frames=frames,
        crop=framing.crop,
        trajectories=lines,
    )
