from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from glyphmill.geometry import box_quad
from glyphmill.records.clips import ClipInfo
from glyphmill.video.windows.framing import choose_framing
from glyphmill.video.windows.planning import LENGTHS, VisibleSpan, plan_slots
from glyphmill.video.windows.timeline import Timeline

sides = st.integers(100, 8000)


@given(sides, sides, st.floats(0, 1), st.floats(0, 1), st.integers(10, 40))
def test_a_framing_is_even_at_most_720p_and_maps_back_to_the_source(width, height, across, down, thickness):
    x, y = 4 + across * (width - 98), 4 + down * (height - 48)
    quads = box_quad((x, y, x + 90, y + thickness))[None]
    framing = choose_framing((width, height), [(quads, False)], 1)
    size = np.array(framing.size)
    assert (size % 2 == 0).all()
    assert (size <= ((720, 1280) if height > width else (1280, 720))).all()
    assert (size <= (width, height)).all()
    assert size[1] >= size[0] if height > width else size[0] >= size[1]
    start, end = np.reshape(framing.crop, (2, 2))
    assert np.allclose(start + framing.place(quads) * (end - start) / size, quads, atol=0.05)


def test_large_text_in_large_footage_keeps_the_whole_picture():
    framing = choose_framing((1920, 1080), [(box_quad((100, 100, 700, 220))[None], False)], 14)
    assert (framing.size, framing.crop) == ((1280, 720), (0, 0, 1920, 1080))


@given(st.lists(st.tuples(st.integers(0, 300), st.integers(33, 200)), min_size=1, max_size=6))
def test_slots_do_not_overlap_and_each_lies_within_a_run(spans):
    runs = [VisibleSpan(None, range(start, start + length)) for start, length in spans]
    slots = [slot.steps for slot in plan_slots(runs, 500)]
    assert slots
    assert all(len(steps) in LENGTHS and any(run.covers(steps) for run in runs) for steps in slots)
    assert all(first.stop <= second.start for first, second in pairwise(slots))


def test_only_the_fast_part_of_a_variable_rate_clip_is_thinned():
    milliseconds = np.cumsum([40] * 100 + [10] * 400).tolist()
    info = ClipInfo.model_construct(
        fps=62.5, frame_count=500, timestamps=milliseconds, seconds_per_tick=0.001
    )
    timeline = Timeline(info, 30)
    assert timeline.frames[:49].tolist() == list(range(49))
    assert set(np.diff(timeline.frames[-49:])) == {4}
    count = len(timeline.frames)
    assert timeline.fps(range(49)) == timeline.fps(range(count - 49, count)) == 25
