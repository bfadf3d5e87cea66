"""Two prompts for a replacement, which single out one character or word of one line."""

from collections.abc import Sequence

import numpy as np

from glyphmill.geometry import as_quad, quad_size
from glyphmill.quoting import quote
from glyphmill.records.prompts import Wording
from glyphmill.records.trajectories import Trajectory
from glyphmill.text import unspaced

# Each is a short prompt, and a full one that also asks for all else to stay. The first is the paper's.
SENTENCES = {
    "zh": (
        (
            "将{where}{line}中的{which}{old}修改为{new}",
            "把图中{where}文字{line}里的{which}{old}{unit}换成{new}，字体、颜色和其余内容保持不变。",
        ),
        (
            "把{where}{line}里的{which}{old}改成{new}",
            "请将海报上{where}{line}中的{which}{old}替换为{new}，样式与原字一致，其他部分不要改动。",
        ),
        (
            "用{new}替换{where}{line}中的{which}{old}",
            "用{new}{unit}替换图中{where}{line}里的{which}{old}{unit}，沿用原来的字体和颜色，别的都不变。",
        ),
        (
            "请把{where}{line}的{which}{old}{unit}写成{new}",
            "请把{where}文案{line}的{which}{old}{unit}改写成{new}，大小、位置和效果照旧，其余保持原样。",
        ),
        (
            "{where}{line}中的{which}{old}应为{new}，请更正",
            "图中{where}{line}里的{which}{old}应该是{new}。请只更正{this}，并保持字体风格。",
        ),
        (
            "帮我把{where}{line}里的{which}{old}换成{new}",
            "帮我把这张图{where}{line}里的{which}{old}换成{new}，要和旁边的字协调，别的地方不用动。",
        ),
        (
            "修改{where}文字{line}：{which}{old}改为{new}",
            "修改海报中{where}文字{line}：{which}{old}改为{new}，其他文字和背景与原图一致。",
        ),
        (
            "在{where}{line}中，以{new}代替{which}{old}",
            "在{where}{line}中去掉{which}{old}，在原处以相同的样式写上{new}，此外不做任何修改。",
        ),
    ),
    "en": (
        (
            "In {line}{where}, change {which}{old} to {new}.",
            "Replace {which}{old} in the text {line}{where} with {new}. "
            "Keep the font, the colour and everything else as they are.",
        ),
        (
            "Swap {which}{old} in {line}{where} for {new}.",
            "On this poster, swap {which}{old} in {line}{where} for {new} in the same style. "
            "Change nothing else.",
        ),
        (
            "Use {new} instead of {which}{old} in {line}{where}.",
            "Use {new} instead of {which}{old} in the line {line}{where}, with the same typeface and colour. "
            "Leave the rest alone.",
        ),
        (
            "Please rewrite {which}{old} in {line}{where} as {new}.",
            "Please rewrite {which}{old} in the copy {line}{where} as {new}. "
            "Its size, place and effects stay, and so does all else.",
        ),
        (
            "In {line}{where}, {which}{old} should be {new}.",
            "In {line}{where}, {which}{old} should be {new}. Correct only {this}, and match the lettering.",
        ),
        (
            "Turn {which}{old} in {line}{where} into {new}.",
            "Turn {which}{old} in {line}{where} into {new}, so that it suits the characters beside it. "
            "Don't touch anything else.",
        ),
        (
            "Edit the text {line}{where}: {which}{old} becomes {new}.",
            "Edit the text {line}{where}: {which}{old} becomes {new}. "
            "The other text and the background should match the original.",
        ),
        (
            "Put {new} in place of {which}{old} in {line}{where}.",
            "Erase {which}{old} from {line}{where}, and put {new} there in the same style. "
            "Make no other change.",
        ),
    ),
}
NOUNS = {  # for one character, and for more
    "zh": ({"unit": "字", "this": "这一个字"}, {"unit": "", "this": "这一处"}),
    "en": ({"this": "that character"}, {"this": "that"}),
}
WHICH = {"zh": "第{number}个", "en": "the {ordinal} "}
WHERE = {
    "zh": {
        "down": "从上往下第{number}处",
        "across": "从左往右第{number}处",
        "both": "从上往下、从左往右第{number}处",
    },
    "en": {
        "down": " (its {ordinal} occurrence from the top)",
        "across": " (its {ordinal} occurrence from the left)",
        "both": " (its {ordinal} occurrence, counting from the top and then from the left)",
    },
}


def write_prompts(
    line: Trajectory, position: int, new: str, poster: Sequence[Trajectory], wording: Wording, length: int = 1
) -> tuple[str, str]:
    """`length` is the old text's. `poster` holds all lines, as this one may be repeated in another."""
    old, language = line.text[position : position + length], wording.language
    which = ""
    if line.text.count(old) > 1:
        which = _numbered(WHICH[language], line.text.count(old, 0, position) + 1)
    where = ""
    twins = [each for each in poster if each is not line and unspaced(line.text) in unspaced(each.text)]
    if twins:
        direction, number = _rank(line, twins)
        where = _numbered(WHERE[language][direction], number)
    quoted = {name: quote(text, language) for name, text in (("line", line.text), ("old", old), ("new", new))}
    short, full = (
        each.format(where=where, which=which, **quoted, **NOUNS[language][len(new) > 1])
        for each in SENTENCES[language][wording.number]
    )
    return short, full


def _rank(line: Trajectory, twins: Sequence[Trajectory]) -> tuple[str, int]:
    """A direction in which the occurrences are plainly in order, and the line's number in it."""
    # A longer line may hold the text more than once.
    counts = np.array([1, *(unspaced(each.text).count(unspaced(line.text)) for each in twins)])
    quads = [as_quad(each.quads[0]) for each in (line, *twins)]
    x, y = (np.array([quad.mean(0) for quad in quads]) - quads[0].mean(0)).T
    apart = min(quad_size(quads[0])) / 2
    for direction, offsets in (("down", y), ("across", x)):
        if (np.abs(offsets[1:]) > apart).all():
            return direction, 1 + int(counts[offsets < 0].sum())
    return "both", 1 + int(counts[np.where(np.abs(y) > apart, y, x) < 0].sum())


def _numbered(phrase: str, number: int) -> str:
    suffix = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return phrase.format(number=number, ordinal=f"{number}{suffix}")
