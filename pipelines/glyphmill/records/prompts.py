"""The languages and wordings that prompts are written in."""

from typing import TYPE_CHECKING, Literal, Self, get_args

from pydantic import Field

from glyphmill.records.base import Record

if TYPE_CHECKING:
    from numpy.random import Generator

Language = Literal["zh", "en"]
LanguageChoice = Literal["zh", "en", "mixed"]
WORDINGS = 8  # of each kind of prompt, in each language


class Wording(Record):
    """How a sample's prompts are put. After a correction they are written again in the same way."""

    language: Language
    number: int = Field(default=0, ge=0, lt=WORDINGS)
    """Which of that language's wordings."""

    @classmethod
    def draw(cls, choice: LanguageChoice, rng: "Generator") -> Self:
        number, language = int(rng.integers(WORDINGS)), get_args(Language)[rng.integers(2)]
        return cls(language=language if choice == "mixed" else choice, number=number)

    @classmethod
    def first_like(cls, prompt: str) -> Self:
        """For samples stored without a wording, which all have the first."""
        return cls(language="en" if prompt[:1].isascii() else "zh")
