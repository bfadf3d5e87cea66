"""Quotation marks around a user's text in a prompt."""

from glyphmill.records.prompts import Language

MARKS: dict[Language, tuple[str, ...]] = {
    "zh": ('""', "“”", "「」", "『』"),
    "en": ('""', "“”", "«»", "「」"),
}
DOUBLE_QUOTES = set('"“”＂')  # a model takes any of these for the end of any other


def quote(text: str, language: Language) -> str:
    """`text`, unchanged, between the first marks that cannot be mistaken for a part of it.

    A text that holds every kind gets a run of straight quotes longer than any of its own.
    """
    taken = set(text) | (DOUBLE_QUOTES if DOUBLE_QUOTES & set(text) else set())
    for opening, closing in map(tuple, MARKS[language]):
        if opening not in taken and closing not in taken:
            return f"{opening}{text}{closing}"
    fence = '"""'
    while fence in text:
        fence += '"'
    return f"{fence} {text} {fence}"
