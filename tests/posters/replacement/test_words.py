import numpy as np
import PIL.Image
import pytest

import glyphmill
from glyphmill.geometry import as_quad
from glyphmill.lettering.masks import window_of
from glyphmill.posters.replacement.words import WORD
from glyphmill.text import comparable
from support.builds import quick, without_workers
from support.signs import line, sign


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Summer sale, it's ¥19.90", ["Summer", "sale", "19.90"]),
        ("仅售99元 iPhone15", ["仅售", "99"]),
        ("全场满一百减二十", ["全场", "二十"]),
    ],
)
def test_words_and_prices_are_found(text, words):
    assert [each[0] for each in WORD.finditer(text)] == words


def test_word_and_price_pairs_show_what_their_labels_say(tmp_path, ocr):
    lines = [
        line(text, (240, 70 + 90 * row), 44)
        for row, text in enumerate(("Summer Sale", "仅售99元", "新品上市"))
    ]
    PIL.Image.fromarray(sign((480, 320), *lines)[0]).save(tmp_path / "poster.png")
    settings = quick(
        subsets="replacement", splits="0,0,1", replacement__pairs_per_poster=8, replacement__word_share=0.75
    )
    with without_workers():
        glyphmill.build(tmp_path / "poster.png", tmp_path / "data", settings, workers=1)
    pairs = list(glyphmill.open_dataset(tmp_path / "data").samples("replacement"))
    words = [each for each in pairs if each.labels.style in ("word", "price")]
    assert (len(pairs), len(words)) == (8, 6)
    assert {each.labels.style for each in words} == {"word", "price"}
    assert {each.labels.old.isascii() for each in words if each.labels.style == "word"} == {True, False}
    for pair in words:
        labels, source, target = pair.labels, pair.image("source"), pair.image("target")
        head, tail = labels.line[: labels.position], labels.line[labels.position + len(labels.old) :]
        assert head + labels.old + tail == labels.line
        assert comparable(ocr.read(target, as_quad(labels.quad)).text) == comparable(head + labels.new + tail)
        assert all(labels.old in prompt and labels.new in prompt for prompt in labels.prompts)
        source[window_of(labels.box)] = target[window_of(labels.box)]
        assert np.array_equal(source, target)
    assert glyphmill.verify(tmp_path / "data") == []
    sizes = glyphmill.BenchmarkSettings(sizes={"replacement": 8})
    assert len(glyphmill.make_benchmark(tmp_path / "data", tmp_path / "bench", sizes, workers=1).cases) == 2
