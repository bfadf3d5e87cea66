"""Random texts with what a recognizer passes over: other scripts, accents, signs, raised digits, spaces."""

import string
from typing import NamedTuple

from numpy.random import Generator

from glyphmill.glyphs.characters import of_level
from glyphmill.glyphs.sign_words import sign_words
from models.lettering.paint import pick

VIETNAMESE = {
    "a": "àáảãạăằắẳẵặâầấẩẫậ", "e": "èéẻẽẹêềếểễệ", "i": "ìíỉĩị", "o": "òóỏõọôồốổỗộơờớởỡợ", "u": "ùúủũụưừứửữự",
    "y": "ỳýỷỹ", "d": "đ",
}  # fmt: skip
EUROPEAN = {
    "a": "àáâäåąă", "e": "èéêëęě", "i": "íîï", "o": "óôöőø", "u": "úüůű", "c": "çćč", "n": "ñńň", "s": "śšş",
    "z": "żźž", "l": "ł", "r": "ř", "g": "ğ",
}  # fmt: skip
SIGNS = "♨♥★☆●◆■▲►✓✔☎♪❤✿→®™©"
MARKS = "，！·：/%+-、【】（）.￥“”"
WORDS = [word for words in sign_words(False).values() for phrase in words for word in phrase.split()]


class Token(NamedTuple):
    character: str
    size: float = 1
    raised: bool = False
    """Its top is level with that of the line, or above it."""


def chinese_text(rng: Generator, unknown: str) -> list[Token]:
    """`unknown` has characters that the recognizer lacks."""
    pools = (of_level(1)[:1200], of_level(1), of_level(2), string.digits, string.ascii_uppercase, MARKS, " ")
    odds = pick(rng, ((0.55, 0.4, 0.05, 0, 0, 0, 0), (0.35, 0.25, 0.03, 0.17, 0.08, 0.08, 0.04)))
    tokens = [Token(pick(rng, pools[kind])) for kind in rng.choice(len(pools), 14, p=odds)]
    if rng.random() < 0.15:
        start, size = rng.integers(5), rng.uniform(0.5, 0.8)
        tokens[start : start + 3] = [each._replace(size=size) for each in tokens[start : start + 3]]
    if rng.random() < 0.4:
        at = rng.integers(6)
        tokens[at:at] = pick(rng, (_foreign(rng), _foreign(rng), [Token(pick(rng, unknown))], _raised(rng)))
    return tokens


def latin_text(rng: Generator) -> list[Token]:
    case, tokens = pick(rng, (str.upper, str.upper, str.title, str.lower)), []
    accents = pick(rng, ({}, {}, {}, {}, EUROPEAN, VIETNAMESE, VIETNAMESE))
    while len(tokens) < 30:
        word = pick(rng, (_word, _word, _word, _number))(rng)
        letters = (
            pick(rng, accents[each]) if each in accents and rng.random() < 0.4 else each for each in word
        )
        tokens += map(Token, case("".join(letters)))
        if rng.random() < 0.1:
            tokens += pick(rng, (_foreign(rng), _raised(rng)))
        tokens += map(Token, pick(rng, (" ",) * 14 + ("-", ".", ", ", "/", "'", ": ", "·", " & ", "! ", "")))
    return tokens


def price_text(rng: Generator) -> list[Token]:
    """Its cents are raised, or small on the baseline behind a point, or plain."""
    head = pick(rng, ("$", "¥", "￥", "€", "", "仅售", "到手价¥", "-", "x"))
    small = rng.uniform(0.4, 0.7)
    tokens = [Token(each, pick(rng, (1, small)), rng.random() < 0.15) for each in head]
    tokens += map(Token, str(rng.integers(1, 10 ** rng.integers(1, 4))))
    cents = f"{rng.integers(100):02}"[: rng.integers(1, 3)]
    tokens += pick(
        rng,
        (
            _raised(rng),
            [Token(each, pick(rng, (small,))) for each in "." + cents],
            list(map(Token, "." + cents)),
            [],
        ),
    )
    return tokens + [
        Token(each, pick(rng, (1, small))) for each in pick(rng, ("", "", "元", "元起", "%", "折", "g"))
    ]


def _word(rng: Generator) -> str:
    word = pick(rng, WORDS).lower()
    return pick(
        rng, (word, word[: rng.integers(1, 5)], "".join(rng.choice(list(string.ascii_lowercase), len(word))))
    )


def _number(rng: Generator) -> str:
    return str(rng.integers(10 ** rng.integers(1, 6))) + pick(rng, ("", "", "", "%", "ml", "m", ".5", ",000"))


def _raised(rng: Generator) -> list[Token]:
    size = rng.uniform(0.4, 0.68)
    return [Token(pick(rng, string.digits), size, True) for _ in range(rng.integers(1, 3))]


def _foreign(rng: Generator) -> list[Token]:
    if (kind := rng.random()) < 0.35:
        sign = pick(rng, SIGNS)
        return [Token(sign, rng.uniform(0.4, 0.6), True) if sign in "®©" else Token(sign)]
    if kind < 0.45:
        return [Token(chr(rng.integers(0xE01, 0xE2E))) for _ in range(rng.integers(1, 4))]  # Thai
    return [
        Token(bytes([rng.integers(0xB0, 0xC9), rng.integers(0xA1, 0xFF)]).decode("euc-kr"))
        for _ in range(rng.integers(1, 3))
    ]
