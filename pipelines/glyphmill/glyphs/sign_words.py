"""Words that a sign or a poster could bear."""

from functools import cache
from importlib.resources import files


@cache
def sign_words(chinese: bool) -> dict[int, list[str]]:
    """The Chinese or the English ones, by their number of characters."""
    lines = files(__package__).joinpath("sign_words.txt").read_text("utf-8").splitlines()
    words = [word.replace("_", " ") for line in lines if not line.startswith("#") for word in line.split()]
    by_length: dict[int, list[str]] = {}
    for word in sorted(words, key=len):
        if word.isascii() != chinese:
            by_length.setdefault(len(word), []).append(word)
    return by_length


def words_near(length: int, chinese: bool, slack: int = 1) -> list[str]:
    """Those with about `length` characters, or else the nearest that there are."""
    by_length = sign_words(chinese)
    reach = max(slack, min(abs(size - length) for size in by_length))
    return [word for size, words in by_length.items() if abs(size - length) <= reach for word in words]
