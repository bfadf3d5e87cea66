"""The stages of a pair that need a server or a model."""

import cv2
import numpy as np
import pytest

from glyphmill.config.insertion import InsertionSettings
from glyphmill.config.servers import EditorSettings, VlmSettings
from glyphmill.errors import RetryableError, UsageError
from glyphmill.media.images import decode_image
from glyphmill.posters.insertion import judge_insertion
from glyphmill.posters.insertion.product_masks import product_mask
from glyphmill.vlm.client import VlmClient
from glyphmill.vlm.editor import ImageEditor
from support import servers
from support.birefnet import lay_out_birefnet
from support.insertion import (
    CLEAN,
    IMAGE,
    make,
    source_of,
    texts,
)


def test_text_on_the_product_is_left_alone(ocr, tmp_path):
    mask = product_mask(CLEAN, lay_out_birefnet(tmp_path))
    assert ((mask == 255) == (CLEAN[..., 0] < 60)).mean() > 0.99
    draft, reasons = make(ocr, settings=InsertionSettings(product_masks=True), product_mask=mask)
    assert (reasons, len(draft.labels.existing_boxes)) == (["on_product"], 1)
    assert "TEA 500" not in texts(draft)
    assert (decode_image(draft.files["mask.png"])[..., 0] == mask).all()


@pytest.mark.parametrize("settings", [{"eraser": "qwen"}, {"product_masks": True}], ids=str)
def test_a_missing_back_end_is_an_error(ocr, settings):
    with pytest.raises(UsageError):
        make(ocr, settings=InsertionSettings(**settings))


def make_with_editor(ocr, picture, *faults):
    with servers.EditServer(lambda _: picture, script=faults) as server:
        editor = ImageEditor(EditorSettings(url=server.url), {})
        return make(ocr, settings=InsertionSettings(eraser="qwen"), editor=editor)


@pytest.mark.parametrize(
    "move", [{}, {"dx": 7, "dy": -7}, {"zoom": 1.02}, {"size": (700, 400)}, {"dx": 30, "zoom": 0.97}], ids=str
)
def test_a_moved_and_tinted_edit_is_realigned(ocr, move):
    tinted = cv2.add(cv2.convertScaleAbs(CLEAN, alpha=0.94), (10, 4, 0, 0))
    draft, reasons = make_with_editor(ocr, tinted, servers.moved(**move))
    assert (reasons, draft.labels.eraser) == ([], "Qwen/Qwen-Image-Edit-2511")
    assert cv2.absdiff(source_of(draft), CLEAN).max() <= 5


def test_an_edit_that_is_another_picture_is_rejected(ocr):
    assert make_with_editor(ocr, CLEAN[::-1, ::-1].copy()) == (None, ["editor_changed_poster"] * 4)


def test_what_the_editor_leaves_half_done_stays_whole(ocr):
    picture = CLEAN.copy()
    picture[:90, 150:300] = IMAGE[:90, 150:300]
    picture[260:] = cv2.addWeighted(CLEAN, 0.93, IMAGE, 0.07, 0)[260:]
    draft, _ = make_with_editor(ocr, picture)
    assert texts(draft) == ["TEA 500", "正品保证"]
    assert (source_of(draft) == IMAGE)[np.r_[:80, 265:340]].all()


def judged(pair, *faults):
    with servers.ChatServer(script=faults) as server:
        return judge_insertion(pair, VlmClient(VlmSettings(url=server.url, attempts=1), {}))


def test_the_vlm_gives_looks_and_never_geometry(pair):
    looks = servers.amended_spans(effect="glow", font_style="brush", position="bottom", direction="vertical")
    result = judged(pair, lambda reply: servers.wrong_coordinates(looks(reply)))
    assert (result.files, result.labels.judged_by) == (pair.files, "Qwen/Qwen2.5-VL-7B-Instruct")
    for before, after in zip(pair.labels.spans, result.labels.spans, strict=True):
        assert (after.text, after.box, after.quad) == (before.text, before.box, before.quad)
        assert after.attributes.position == before.attributes.position
        assert after.attributes.direction == before.attributes.direction
    assert '毛笔体文字"春季新品"，带发光效果' in result.labels.prompts.descriptive


def seeing(*seen):
    looks = {"position": "top", "colour": "pink", "effect": "none", "font_style": "sans", "weight": "bold"}
    looks |= {"direction": "horizontal", "tilt": "level", "panel": "none"}
    return servers.amended(spans=[{"text": text, **looks} for text in seen])


def test_the_vlm_may_join_and_reorder_lines(pair):
    result = judged(pair, seeing("全场包邮 正品保证", "ＴＥＡ500", "春季新品"))
    assert [span.attributes.colour for span in result.labels.spans] == ["pink", "pink", "black", "white"]


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (servers.amended(flaw="ghost"), "vlm_ghost"),
        (seeing("春季新晶", "TEA 500", "正品保证", "全场包邮"), "vlm_other_text"),
        (seeing("春季新品", "TEA 500", "正品保证"), "vlm_other_text"),
        (seeing("春季新品", "TEA 500", "正品保证", "全场包邮", "赠"), "vlm_other_text"),
    ],
)
def test_the_vlm_can_refuse_or_disagree(pair, answer, reason):
    assert judged(pair, answer).reason == reason


def test_a_failing_vlm_is_no_verdict(pair):
    with pytest.raises(RetryableError):
        judged(pair, 503)
