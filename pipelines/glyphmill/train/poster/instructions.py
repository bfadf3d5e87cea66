"""Prompts in the datasets' first wording, for edits that come without one."""

from collections.abc import Sequence

from glyphmill.errors import Rejected, UsageError
from glyphmill.posters.insertion.prompts import listed
from glyphmill.posters.insertion.wordings import INSERT
from glyphmill.posters.replacement.prompts import SENTENCES
from glyphmill.quoting import quote
from glyphmill.records.benchmark import InsertionCase, ReplacementCase
from glyphmill.records.prompts import Language

LISTED_LINES = 12


def insertion_prompt(spans: Sequence[str], language: Language = "zh") -> str:
    """
    >>> insertion_prompt(["新品上市", "SALE"])
    '在海报中添加文字"新品上市"、"SALE"。'
    """
    if not all(span.strip() for span in spans):
        raise UsageError("A text to add is blank.")
    return INSERT[language][0].simple.format(listed(spans, language))


def replacement_prompt(line: str, old: str, new: str, language: Language = "zh") -> str:
    """
    >>> replacement_prompt("不锈钢", "钢", "镝")
    '将"不锈钢"中的"钢"修改为"镝"'
    """
    if not (old.strip() and new.strip() and old in line):
        raise UsageError(
            f"{old!r} must be a part of the line {line!r}, and neither it nor the new text blank."
        )
    texts = {name: quote(text, language) for name, text in (("line", line), ("old", old), ("new", new))}
    return SENTENCES[language][0][0].format(where="", which="", **texts)


def line_with(old: str, lines: Sequence[str]) -> str:
    """
    >>> line_with("钢", ["不锈钢", "包邮"])
    '不锈钢'
    """
    holding = list(dict.fromkeys(line for line in lines if old in line))
    if len(holding) == 1:
        return holding[0]
    read = ", ".join(map(repr, (holding or lines)[:LISTED_LINES])) or "no text"
    found = f"found {old!r} in {read}" if holding else f"did not find {old!r}; it read {read}"
    raise UsageError(f"OCR {found}. Name the line with --line.")


def case_prompt(case: InsertionCase | ReplacementCase, language: Language) -> str:
    if case.prompt:
        return case.prompt
    if isinstance(case, InsertionCase):
        return insertion_prompt(case.spans, language)
    line, old = case.line or case.old, case.old
    if not (line and old and old.strip() and old in line):
        raise Rejected("no_prompt", "the case needs a `prompt`, or else an `old` that is in its `line`")
    return replacement_prompt(line, old, case.new, language)
