"""Pairs in which a whole word or a price changes, in Chinese or English."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle, islice

from glyphmill.errors import Rejected
from glyphmill.geometry import flatten
from glyphmill.glyphs.characters import strokes
from glyphmill.glyphs.fonts import FontSet
from glyphmill.lettering.font_matching import MIN_REST_RESEMBLANCE
from glyphmill.lettering.ink_check import check_ink
from glyphmill.lettering.new_texts import NewTexts
from glyphmill.posters.poster import Poster
from glyphmill.posters.replacement.line_search import check_line
from glyphmill.posters.replacement.prompts import write_prompts
from glyphmill.posters.typesetting import PosterLine
from glyphmill.records.base import Drop
from glyphmill.records.benchmark import Edit
from glyphmill.records.prompts import LanguageChoice, Wording
from glyphmill.records.replacement import ReplacementLabels
from glyphmill.records.samples import Draft
from glyphmill.text import length_of

HAN = "[\u4e00-\u9fff]"
# Chinese has no spaces, so its word is a short run of characters, or the first or last two of a longer one.
WORD = re.compile(
    r"(?P<price>(?<=[¥￥$€£])\d+(?:[.,]\d+)*|\d+(?:[.,]\d+)*(?=元))"
    r"|(?<![\w'’])[A-Za-z]{3,}(?![\w'’])"
    rf"|(?<!{HAN})(?:{HAN}{{2,4}}(?!{HAN})|{HAN}{{2}})|{HAN}{{2}}(?!{HAN})"
)
MIN_SIZE = 14  # pixels
SPARE = 0.2  # lengths of the line by which it may grow at each end
TRIES = 4  # for each pair that is asked for


def make_word_replacements(
    poster: Poster,
    fonts: FontSet,
    texts: NewTexts,
    count: int,
    min_confidence: float,
    language: LanguageChoice,
) -> Iterator[Draft[ReplacementLabels] | Drop]:
    """Up to `count` pairs, whose source is the untouched poster, and why lines were refused."""
    maker, rng = _WordMaker(poster, fonts, texts, language, {}), texts.rng
    words = [(index, word) for index, line in enumerate(poster.lines) for word in WORD.finditer(line.text)]
    # Prices are few, and come first.
    words.sort(key=lambda each: rng.random() - 0.5 * bool(each[1]["price"]))
    refused: set[int] = set()
    for index, word in islice(cycle(words), len(words) + TRIES * count):
        line = poster.lines[index]
        if not count:
            return
        if index in refused:
            continue
        if (
            unfit := check_line(line, min_confidence, MIN_SIZE)
            or poster.label_fault(index)
            or maker.check(index)
        ):
            refused.add(index)
            yield unfit.about(line)
            continue
        try:
            yield maker.pair(index, word)
            count -= 1
        except Rejected as refusal:
            yield Drop(reason=refusal.reason, detail=f"{word[0]!r} in {line.text!r}: {refusal.detail}").about(
                line
            )


@dataclass(frozen=True)
class _WordMaker:
    poster: Poster
    fonts: FontSet
    texts: NewTexts
    language: LanguageChoice
    places: dict[int, PosterLine]

    def check(self, index: int) -> Drop | None:
        """Whether the line's ink is exactly its text."""
        if index in self.places:
            return None
        poster, line = self.poster, self.poster.lines[index]
        if (erasure := poster.erasure(index)) is None:
            return Drop(reason="no_ink", detail=repr(line.text))
        if erasure.ink.touches:
            return Drop(reason="touches_text", detail=repr(line.text))
        edit = Edit(text="", old=line.text, vertical=line.vertical, frames=[0], quads=line.quads)
        self.places[index] = PosterLine(poster.image, edit, poster.quads, poster.ocr, self.fonts, SPARE)
        if self.places[index].rewriter.resemblance < MIN_REST_RESEMBLANCE:
            return Drop(reason="not_separable", detail=f"{line.text!r}: its ink does not look like its text")
        return check_ink(erasure.ink, line.text, line.vertical, poster.second_reading(index))

    def pair(self, index: int, word: re.Match[str]) -> Draft[ReplacementLabels]:
        poster, line, old = self.poster, self.poster.lines[index], word[0]
        new = (
            self.texts.number(old)
            if word["price"]
            else self.texts.word(old, length_of(old), not old.isascii())
        )
        if not new:
            raise Rejected("no_target", "no word is left to put in")
        edited = self.places[index].rewritten(line.text[: word.start()] + new + line.text[word.end() :])
        wording = Wording.draw(self.language, self.texts.rng)
        labels = ReplacementLabels(
            width=poster.image.shape[1],
            height=poster.image.shape[0],
            track_id=line.track_id,
            line=line.text,
            confidence=line.confidence,
            line_quad=line.quads[0],
            vertical=line.vertical,
            position=word.start(),
            old=old,
            new=new,
            box=edited.box,
            quad=flatten(edited.quad),
            font=edited.font or "",
            style="price" if word["price"] else "word",
            strokes=max(strokes(each) or 0 for each in new),
            glyph_score=None,
            prompts=write_prompts(line, word.start(), new, poster.lines, wording, len(old)),
            wording=wording,
        )
        target = poster.png.patched(edited.box, edited.pixels)
        return Draft(labels, {"source.png": poster.png.encode(), "target.png": target.encode()})
