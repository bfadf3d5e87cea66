"""Where in a clip windows could lie, worked out from the trajectories alone."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from glyphmill.config.windows import WindowSettings
from glyphmill.records.base import Drop
from glyphmill.records.trajectories import Trajectory
from glyphmill.video.windows.framing import Framing, Quads
from glyphmill.video.windows.timeline import Timeline

LENGTHS = (49, 45, 41, 37, 33)  # a video VAE takes the first frame alone, then four at a time
WINDOW_COST = 8  # frames; makes two long windows worth more than three short ones


@dataclass(frozen=True)
class VisibleSpan:
    """Steps of one shot on which a trajectory is whole and could be large enough."""

    trajectory: Trajectory
    steps: range

    def covers(self, steps: range) -> bool:
        return self.steps.start <= steps.start and steps.stop <= self.steps.stop

    def quads(self, frames: NDArray[np.int64]) -> Quads:
        rows = np.searchsorted(self.trajectory.frames, frames)
        return np.array([self.trajectory.quads[row] for row in rows], np.float32).reshape(-1, 4, 2)


@dataclass(frozen=True)
class Slot:
    """A place for a window."""

    steps: range
    worth: float


def find_visible_spans(
    trajectory: Trajectory,
    timeline: Timeline,
    cuts: NDArray[np.int64],
    closest: Framing,
    settings: WindowSettings,
) -> list[VisibleSpan] | Drop:
    """The runs that are long enough for a window. `closest` is the framing that shows text largest."""
    if (confidence := trajectory.confidence) < settings.min_confidence:
        return failed(
            "unsure_reading", f"confidence {confidence:.2f}", confidence, settings, "min_confidence"
        )
    if (count := sum(map(str.isalnum, trajectory.text))) < settings.min_characters:
        return failed("too_few_characters", "see windows.min_characters", count, settings, "min_characters")
    frames = np.array(trajectory.frames, int)
    steps = np.searchsorted(timeline.frames, frames)
    is_kept = timeline.frames.take(steps, mode="clip") == frames
    shots = np.searchsorted(cuts, frames, side="right")

    def stretches(usable: NDArray[np.bool_]) -> list[range]:
        chosen = steps[usable]
        breaks = np.flatnonzero((np.diff(chosen) != 1) | (np.diff(shots[usable]) != 0)) + 1
        return [range(part[0], part[-1] + 1) for part in np.split(chosen, breaks) if len(part)]

    if (longest := max(map(len, stretches(is_kept)), default=0)) < min(LENGTHS):
        reason = "not_whole" if trajectory.partial_frames else "too_short"
        detail = f"whole for {longest} frames in a row, and a window has {min(LENGTHS)}"
        return Drop(reason=reason, detail=detail, value=longest, limit=min(LENGTHS))
    quads = np.array(trajectory.quads, np.float32).reshape(-1, 4, 2)
    is_inside = ((quads >= 0) & (quads <= closest.source)).all((1, 2))
    if max(map(len, stretches(is_kept & is_inside)), default=0) < min(LENGTHS):
        return Drop(reason="not_whole", detail="its quad reaches past the edge of the picture")
    sizes = closest.text_size(quads, trajectory.vertical)
    usable = is_kept & is_inside & (sizes >= settings.min_text_size)
    if runs := [VisibleSpan(trajectory, each) for each in stretches(usable) if len(each) >= min(LENGTHS)]:
        return runs
    # The size that it keeps for the length of a window, which is what the setting would have to admit.
    spans = sliding_window_view(sizes[is_kept & is_inside], min(LENGTHS))
    ends = sliding_window_view((steps + shots)[is_kept & is_inside], min(LENGTHS))
    return too_small(spans[ends[:, -1] - ends[:, 0] < min(LENGTHS)].min(1).max(), settings)


def failed(reason: str, detail: str, value: float, settings: WindowSettings, name: str) -> Drop:
    """The verdict on a `value` that is on the wrong side of the setting called `name`."""
    limit = getattr(settings, name)
    return Drop(reason=reason, detail=detail, value=float(value), limit=limit, setting=f"windows.{name}")


def too_small(size: float, settings: WindowSettings) -> Drop:
    return failed("too_small", f"{size:.1f} px at the training size", size, settings, "min_text_size")


def plan_slots(runs: list[VisibleSpan], step_count: int) -> list[Slot]:
    """The windows, not overlapping, that together hold most of `runs`: weighted interval scheduling."""
    worths = {}
    for length in LENGTHS:
        changes = np.zeros(step_count + 2)
        for run in runs:
            if len(run.steps) >= length:
                changes[run.steps.start + length] += 1
                changes[run.steps.stop + 1] -= 1
        # A second line in a window is worth less than a first line in another.
        worths[length] = np.sqrt(changes.cumsum()) * (length - WINDOW_COST)
    totals, last_lengths = [0.0] * (step_count + 1), [0] * (step_count + 1)
    for stop in range(1, step_count + 1):
        totals[stop] = totals[stop - 1]
        for length, by_stop in worths.items():
            if (worth := by_stop.item(stop)) and totals[stop - length] + worth > totals[stop] + 1e-6:
                totals[stop], last_lengths[stop] = totals[stop - length] + worth, length
    slots, stop = [], step_count
    while stop:
        if length := last_lengths[stop]:
            slots.append(Slot(range(stop - length, stop), worths[length].item(stop)))
        stop -= length or 1
    return slots[::-1]


def spread(slots: list[Slot], count: int) -> list[Slot]:
    """The best of each of `count` equal parts of `slots`; of equals, the one nearest the part's middle."""
    parts = np.array_split(np.arange(len(slots)), min(count, len(slots)))
    return [
        slots[max(part, key=lambda i: (slots[i].worth, -abs(2 * i - part[0] - part[-1])))] for part in parts
    ]
