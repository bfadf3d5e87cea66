"""The forms in which texts are compared."""

import unicodedata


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


def caseless(text: str) -> str:
    """TextRefine's φ: without whitespace or case.

    >>> caseless("Buy One")
    'buyone'
    """
    return unspaced(text).casefold()
