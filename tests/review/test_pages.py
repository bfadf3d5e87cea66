from html import unescape

import pytest

from glyphmill import UsageError, open_dataset
from glyphmill.dataset.verdicts import Draw, open_reviews
from glyphmill.review.pages import table
from glyphmill.review.rejects import show_rejects
from glyphmill.review.thresholds import measures, what_if
from glyphmill.review.tour import draw_samples, flaw_rates, show_samples, show_verdicts
from support.handmade import write_dataset
from support.shelves import MARKUP, pair

SETTING = "replacement.min_confidence"


def reject(value, setting=SETTING, **fields):
    row = {"source": "/gone.png", "stage": "replacement", "reason": "unsure_reading", "retryable": False}
    return row | {"detail": "", "value": value, "limit": 0.95, "setting": setting} | fields


def test_what_a_threshold_would_change(tmp_path):
    samples = [pair(n, confidence=confidence) for n, confidence in enumerate([0.99, 0.95, 0.97])]
    rejects = [*map(reject, (0.7, 0.94, 0.9)), reject(9, "windows.max_blur"), reject(7, "windows.max_blur")]
    dataset = open_dataset(write_dataset(tmp_path, samples, rejects=rejects))
    found = measures(dataset, SETTING)
    assert found.admitted(0.9)["value"].to_pylist() == [0.94, 0.9] and not len(found.failing(0.9))
    assert not len(found.admitted(0.95)) and not len(found.failing(0.95))
    assert (found.failing(0.97).tolist(), found.failing(0.98).tolist()) == ([1], [1, 2])
    assert measures(dataset, "windows.max_blur").admitted(8)["value"].to_pylist() == [7]
    assert samples[1].key in what_if(dataset, SETTING, 0.96).body
    with pytest.raises(UsageError, match="less than or equal to 1"):
        what_if(dataset, SETTING, 95)
    with pytest.raises(UsageError, match=SETTING):
        what_if(dataset, "min_confidence", 0.9)


def test_users_text_stays_text_on_every_page(tmp_path):
    name = MARKUP.replace("/", "")
    sample = pair(0, MARKUP, f"/in/{name}", MARKUP)
    dataset = open_dataset(
        write_dataset(tmp_path, [sample], rejects=[reject(0.9, text=MARKUP, detail=MARKUP, source=name)])
    )
    draw = Draw(method="random", filter={"font": MARKUP})
    open_reviews(dataset, MARKUP).reject(sample, MARKUP, draw=draw)
    for page in (
        table(dataset.index),
        table([{MARKUP: 1}]),
        show_samples(draw_samples(dataset, "replacement")),
        show_verdicts(dataset),
        flaw_rates(dataset),
        show_rejects(dataset),
        show_rejects(dataset, "unsure_reading"),
        what_if(dataset, SETTING, 0.5),
    ):
        html = page._repr_html_()
        assert MARKUP in unescape(html) and "<script" not in html and "<img src=x" not in html
