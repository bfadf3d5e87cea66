"""Tables and galleries for a notebook's cells. Jinja escapes every value, so users' text stays text."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import jinja2
import pyarrow as pa
from markupsafe import Markup

from glyphmill.geometry import Image
from glyphmill.report.pictures import data_url, encode_jpeg
from glyphmill.report.web_font import embeddable_font
from glyphmill.review.sampling import number_of

FIGURE = re.compile(r"[-\d.,]*")
LONGEST_CELL = 160  # characters; a trajectory's quads would fill the screen


@dataclass(frozen=True)
class Page:
    """What a cell shows. Pages are joined with `+`."""

    body: Markup = field(default_factory=Markup, repr=False)

    def __add__(self, other: "Page") -> "Page":
        return Page(self.body + other.body)

    def _repr_html_(self) -> str:
        font = embeddable_font(self.body)
        return str(_macros().page(self.body, font and data_url(font, "font/otf"), number_of(font)))


@dataclass(frozen=True)
class Bar:
    """A table's cell that also shows a share, from 0 to 1."""

    share: float
    label: str


@dataclass(frozen=True)
class Card:
    title: str
    pictures: Mapping[str, Image | bytes | Markup]
    """By caption: pixels, a JPEG or a chart."""
    lines: Sequence[str] = ()
    score: str = ""


def note(text: str) -> Page:
    return Page(_macros().note(text))


def heading(text: str) -> Page:
    return Page(_macros().heading(text))


def table(rows: pa.Table | Sequence[Mapping[str, Any]], most: int = 50, marked: int | None = None) -> Page:
    """The first `most` rows. The one numbered `marked` stands out."""
    if not len(rows):
        return note("No rows.")
    shown = rows.slice(0, most).to_pylist() if isinstance(rows, pa.Table) else rows[:most]
    columns = list(dict.fromkeys(name for row in shown for name in row))
    figures = {name for name in columns if all(FIGURE.fullmatch(_cell(row.get(name))) for row in shown)}
    page = Page(_macros().table(columns, figures, shown, marked))
    return page + note(f"The first {most:,} of {len(rows):,} rows.") if len(rows) > most else page


def gallery(cards: Sequence[Card]) -> Page:
    return Page(_macros().gallery(cards))


def _cell(value: object) -> str:
    if value is None or isinstance(value, bytes):
        return ""
    if isinstance(value, list):
        text = ", ".join(map(_cell, value[:LONGEST_CELL]))
    elif isinstance(value, int | float) and not isinstance(value, bool):
        text = f"{round(value, 4):,}"
    else:
        text = str(value)
    return text if len(text) <= LONGEST_CELL else f"{text[:LONGEST_CELL]}…"


def _picture(picture: Image | bytes | Markup) -> Markup:
    if isinstance(picture, Markup):
        return picture
    jpeg = picture if isinstance(picture, bytes) else encode_jpeg(picture)
    return Markup('<img src="{}" alt="">').format(data_url(jpeg))


@cache
def _macros() -> Any:
    templates = jinja2.Environment(loader=jinja2.PackageLoader("glyphmill.review"), autoescape=True)
    templates.filters |= {"cell": _cell, "picture": _picture}
    templates.tests["bar"] = lambda value: isinstance(value, Bar)
    return templates.get_template("page.html").module
