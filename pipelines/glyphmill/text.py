"""The forms in which texts are compared."""

import unicodedata

from rapidfuzz.distance import Levenshtein


def unspaced(text: str) -> str:
    """Without any whitespace.

    >>> unspaced(" BUY\u3000ONE ")
    'BUYONE'
    """
    return "".join(text.split())


def comparable(text: str) -> str:
    """Without the differences that pixels do not settle: spaces, and full-width forms.

    >>> comparable("５ 折！")
    '5折!'
    """
    return unspaced(unicodedata.normalize("NFKC", text))


def length_of(text: str) -> int:
    """In Latin letters: a Chinese character is as wide as two.

    >>> length_of("5折")
    3
    """
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in text)


def in_case_of(old: str | None, text: str) -> str:
    """
    >>> in_case_of("OPEN", "Tea House")
    'TEA HOUSE'
    """
    return text.upper() if old and old.isupper() else text.lower() if old and old.islower() else text


def caseless(text: str) -> str:
    """TextRefine's φ: without whitespace or case.

    >>> caseless("Buy One")
    'buyone'
    """
    return unspaced(text).casefold()


def similarity(first: str, second: str) -> float:
    """NED: 1 less the edit distance over the longer length. Two empty texts are equal.

    >>> similarity("全场八折", "全场九折")
    0.75
    """
    longer = max(len(first), len(second))
    return (longer - Levenshtein.distance(first, second)) / longer if longer else 1.0
