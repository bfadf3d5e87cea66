"""Two wordings of a replacement, which single out one character of one line."""

from collections.abc import Sequence

import numpy as np

from glyphmill.geometry import as_quad, quad_size
from glyphmill.posters.quoting import quote
from glyphmill.records.prompts import Language
from glyphmill.records.trajectories import Trajectory
from glyphmill.text import unspaced

WORDINGS = {
    "zh": (
        "将{where}{line}中的{which}{old}修改为{new}",
        "把图中{where}文字{line}里的{which}{old}字换成{new}，字体、颜色和其余内容保持不变。",
    ),
    "en": (
        "In {line}{where}, change {which}{old} to {new}.",
        "Replace {which}{old} in the text {line}{where} with {new}. "
        "Keep the font, the colour and everything else as they are.",
    ),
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
    line: Trajectory, position: int, new: str, poster: Sequence[Trajectory], language: Language
) -> tuple[str, str]:
    """`poster` holds all lines, as the text may be repeated in or inside another."""
    old = line.text[position]
    which = ""
    if line.text.count(old) > 1:
        which = _numbered(WHICH[language], line.text.count(old, 0, position + 1))
    where = ""
    twins = [each for each in poster if each is not line and unspaced(line.text) in unspaced(each.text)]
    if twins:
        direction, number = _rank(line, twins)
        where = _numbered(WHERE[language][direction], number)
    quoted = {name: quote(text, language) for name, text in (("line", line.text), ("old", old), ("new", new))}
    short, full = (wording.format(where=where, which=which, **quoted) for wording in WORDINGS[language])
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


def _numbered(wording: str, number: int) -> str:
    suffix = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return wording.format(number=number, ordinal=f"{number}{suffix}")
