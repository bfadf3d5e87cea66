import io

import cv2
import numpy as np
import pytest

from glyphmill.errors import Rejected
from glyphmill.glyphs.fonts import load_fonts
from glyphmill.media.clips import Clip, encode_clip
from glyphmill.media.pasting import stored_frames
from glyphmill.records.prompts import WORDINGS, Wording
from glyphmill.video.editing.strip import LineStrip
from glyphmill.video.pairs.checks import check_pair
from glyphmill.video.pairs.prompts import pair_prompts
from support.twins import shot

OLD, NEW = "新品上市", "欢迎光临"


def reason(frames, new, ocr):
    source = shot(OLD)
    real, strip = list(stored_frames(source.clip)), LineStrip(dict(enumerate(source.quads)), False)
    for number, frame in enumerate(real):
        strip.look(number, frame)
    rewrite = strip.rewriter(OLD, [], ocr, load_fonts("starter"), confined=True).rewrite(new or "")
    stored = list(stored_frames(Clip(io.BytesIO(encode_clip(frames, 25)))))
    try:
        check_pair(rewrite, source.quads, real, stored, OLD, new, False, ocr)
    except Rejected as refusal:
        return refusal.reason


def test_true_twins_pass(ocr):
    assert reason(shot(NEW).frames, NEW, ocr) is None
    assert reason(shot("").frames, None, ocr) is None


def test_another_text_or_the_old_one_is_refused(ocr):
    assert reason(shot("欢迎先临").frames, NEW, ocr) == "illegible"
    assert reason(shot(OLD).frames, None, ocr) == "leftover_text"


@pytest.mark.parametrize("new", [NEW, None])
def test_a_ghost_is_refused(new, ocr):
    layers = zip(shot(new or "").frames, shot(OLD).frames, shot("").frames, strict=True)
    frames = [cv2.add(true, 0.12 * (np.float32(old) - blank), dtype=cv2.CV_8U) for true, old, blank in layers]
    assert reason(frames, new, ocr) in ("ghost", "leftover_text")


def test_one_frame_that_flickers_or_slides_is_refused(ocr):
    frames = shot(NEW).frames
    for spoiled in (cv2.addWeighted(frames[3], 0.75, shot("").frames[3], 0.25, 0), frames[5]):
        assert reason([*frames[:3], spoiled, *frames[4:]], NEW, ocr) == "flicker"


def test_every_wording_differs_and_keeps_the_texts_whole():
    wordings = [Wording(language=each, number=n) for each in ("zh", "en") for n in range(WORDINGS)]
    for texts in (('{new}"', "b{0}"), ("a", None), (None, "b")):
        prompts = [prompt for wording in wordings for prompt in pair_prompts(*texts, wording)]
        assert len(set(prompts)) == 4 * WORDINGS
        assert all(text in prompt for prompt in prompts for text in filter(None, texts))
