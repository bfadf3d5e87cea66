import io

import numpy as np
import pytest

from glyphmill.errors import Rejected
from glyphmill.geometry import box_quad, grow, iou
from glyphmill.media.clips import Clip, encode_clip
from glyphmill.video.box_tracking import BLOCK, track_box
from support.copies import scenery
from support.twins import SIZE, shot


@pytest.mark.parametrize("text", ["OPEN", ""])
def test_a_box_is_followed_forwards_and_backwards(text):
    source = shot(text, count=BLOCK + 12)
    places = track_box(source.clip, BLOCK + 6, grow(source.quads[BLOCK + 6], 4, 4), bool(text))
    assert list(places) == list(range(BLOCK + 12))
    at_rest = np.array([places[n] - (shift, 0) for n, shift in enumerate(source.shifts)])
    assert np.ptp(at_rest, axis=0).max() < 1
    assert iou(places[0], source.quads[0]) > 0.7


def test_it_stays_within_its_shot():
    source, other = shot("OPEN"), [scenery(1, *SIZE)] * 6
    clip = Clip(io.BytesIO(encode_clip([*other, *source.frames, *other], 25)))
    assert list(track_box(clip, 10, source.quads[4], True)) == list(range(6, 18))


def test_a_box_with_nothing_to_follow_is_refused():
    clip = Clip(io.BytesIO(encode_clip([np.full((*SIZE[::-1], 3), 120, np.uint8)] * 8, 25)))
    with pytest.raises(Rejected, match="nothing in or around"):
        track_box(clip, 0, box_quad((150, 90, 250, 120)), False)
