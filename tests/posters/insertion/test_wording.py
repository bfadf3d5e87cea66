"""Prompts, quotes, colour names and reading order."""

from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from glyphmill.geometry import box_quad, flatten
from glyphmill.posters.insertion.attributes import colour_name
from glyphmill.posters.insertion.prompts import insertion_prompts, removal_prompts
from glyphmill.posters.insertion.reading_order import reading_order
from glyphmill.quoting import quote
from glyphmill.records import insertion as records
from glyphmill.records.insertion import Attributes, InsertionLabels, Span
from glyphmill.records.prompts import Wording


def span(text, **looks):
    measured = {"position": "top_left", "size": "large", "direction": "horizontal", "tilt": 0}
    box, attributes = (0, 0, 9, 9), Attributes(**measured | looks)
    return Span(
        track_id=0, text=text, confidence=1, box=box, quad=flatten(box_quad(box)), attributes=attributes
    )


SPANS = [
    span("新品", colour="red", tilt=2),
    span('27" {0}', position="bottom", panel_colour="black", tilt=-12),
]


def test_prompts_in_chinese():
    prompts = insertion_prompts(SPANS, Wording(language="zh"))
    assert prompts.simple == '在海报中添加文字"新品"、「27" {0}」。'
    assert prompts.descriptive == (
        '在海报左上角添加横排大号红色文字"新品"；'
        '在海报下方的黑色底板上添加横排大号文字「27" {0}」，逆时针倾斜约12度。保持其余内容不变。'
    )


def test_prompts_in_english():
    prompts = insertion_prompts(SPANS, Wording(language="en"))
    assert prompts.simple == 'Add the text "新品", «27" {0}» to the poster.'
    assert prompts.descriptive == (
        'At the top left, add large red horizontal text "新品". At the bottom, on the black panel, add large '
        'horizontal text «27" {0}», turned about 12 degrees anticlockwise. Keep everything else unchanged.'
    )


@pytest.mark.parametrize(
    ("language", "start"), [("zh", '删除海报中的文字"新品"'), ("en", 'Remove the text "新品"')]
)
def test_a_reversed_pair_asks_for_removal_in_the_same_language(language, start):
    prompts = insertion_prompts(SPANS, Wording(language=language))
    labels = InsertionLabels(
        width=9,
        height=9,
        spans=SPANS,
        existing_boxes=[],
        prompts=prompts,
        eraser="opencv",
        judged_by="measured",
    )
    assert removal_prompts(labels).simple.startswith(start)
    assert labels.wording == Wording(language=language)  # as for a sample that was stored without one


@pytest.mark.parametrize("language", ["zh", "en"])
def test_there_are_eight_wordings_of_each_prompt_and_all_name_every_span(language):
    prompts = []
    for number in range(8):
        wording = Wording(language=language, number=number)
        adding = insertion_prompts(SPANS, wording)
        fields = {"existing_boxes": [], "eraser": "opencv", "judged_by": "measured", "wording": wording}
        removing = removal_prompts(InsertionLabels(width=9, height=9, spans=SPANS, prompts=adding, **fields))
        prompts += [adding.simple, adding.descriptive, removing.simple, removing.descriptive]
    assert len(set(prompts)) == 32
    assert all(prompt.count(quote(each.text, language)) == 1 for prompt in prompts for each in SPANS)


@pytest.mark.parametrize(("choice", "languages"), [("zh", ["zh"]), ("en", ["en"]), ("mixed", ["en", "zh"])])
def test_wordings_are_drawn_by_seed(choice, languages):
    drawn, again = ([Wording.draw(choice, np.random.default_rng(seed)) for seed in range(200)] for _ in "12")
    assert drawn == again
    assert set(drawn) == {Wording(language=each, number=number) for each in languages for number in range(8)}


@pytest.mark.parametrize("language", ["zh", "en"])
@pytest.mark.parametrize(
    "name", ["Colour", "Position", "Size", "Direction", "EffectName", "FontStyle", "Weight", "PanelShape"]
)
def test_every_value_has_its_own_words(language, name):
    field, values = (
        name.removesuffix("Name").removesuffix("Shape").lower().replace("style", "_style"),
        get_args(getattr(records, name)),
    )
    spans = [span("字", **{"font_style": "sans", field: value}) for value in values]
    assert len({insertion_prompts([each], Wording(language=language)).descriptive for each in spans}) == len(
        values
    )


@given(st.text('a "“”「」『』«»', min_size=1, max_size=14), st.sampled_from(["zh", "en"]))
def test_quoted_text_is_unchanged_and_cannot_close_its_marks(text, language):
    quoted = quote(text, language)
    margin = (len(quoted) - len(text)) // 2
    assert quoted[margin:-margin] == text
    assert quoted[-margin:].strip() not in text


@pytest.mark.parametrize(
    ("rgb", "name"),
    [
        ((250, 248, 240), "white"), ((30, 10, 12), "black"), ((128, 130, 135), "grey"),
        ((220, 20, 30), "red"), ((255, 130, 0), "orange"), ((255, 230, 0), "yellow"),
        ((200, 165, 80), "gold"), ((110, 60, 20), "brown"), ((20, 150, 60), "green"),
        ((0, 190, 205), "cyan"), ((0, 160, 233), "blue"), ((110, 40, 170), "purple"),
        ((255, 60, 140), "pink"),
    ],
)  # fmt: skip
def test_colour_names(rgb, name):
    assert colour_name(rgb) == name


@given(st.permutations(range(6)))
def test_rows_run_left_to_right_and_columns_right_to_left(shuffle):
    row = [(0, 4, 90, 34), (100, 0, 190, 30)]
    columns = [(150, 70, 180, 200), (110, 66, 140, 200)]
    boxes = [*row, (0, 30, 190, 60), *columns, (0, 210, 90, 240)]
    order = reading_order(
        [box_quad(boxes[each]) for each in shuffle], [boxes[each] in columns for each in shuffle]
    )
    assert [shuffle[each] for each in order] == list(range(6))


@given(st.permutations(range(8)), st.integers(0, 14), st.integers(34, 80))
def test_two_columns_under_a_headline_are_read_one_after_the_other(shuffle, stagger, pitch):
    columns = [
        (x, y + pitch * row, x + 150, y + pitch * row + 30)
        for x, y in ((0, 80), (220, 80 + stagger))
        for row in range(3)
    ]
    boxes = [(0, 0, 370, 60), *columns, (0, 400, 370, 430)]
    order = reading_order([box_quad(boxes[each]) for each in shuffle], [False] * 8)
    assert [shuffle[each] for each in order] == list(range(8))


def test_two_staggered_lines_are_not_columns():
    assert reading_order([box_quad((300, 0, 500, 40)), box_quad((0, 100, 200, 140))], [False] * 2) == [0, 1]


@given(st.lists(st.tuples(*[st.integers(0, 300)] * 2, *[st.integers(8, 120)] * 2, st.booleans()), min_size=1))
def test_any_layout_has_an_order(lines):
    quads = [box_quad((x, y, x + width, y + height)) for x, y, width, height, _ in lines]
    assert sorted(reading_order(quads, [each[-1] for each in lines])) == list(range(len(lines)))
