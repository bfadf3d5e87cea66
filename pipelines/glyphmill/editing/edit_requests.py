"""From "this text becomes that" to edits along a clip's trajectories."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from glyphmill.errors import UsageError
from glyphmill.geometry import Quad, box_quad
from glyphmill.lettering.erasing.strip import COLUMN
from glyphmill.records.benchmark import Edit
from glyphmill.records.trajectories import FlatQuad, Trajectory
from glyphmill.text import caseless, similarity, unspaced

LISTED_LINES = 12
MIN_BOX = 8
# A line this like a wanted one may be a misreading of it, so the user is told that it stays.
LOOK_ALIKE = 0.6


class BoxEdit(NamedTuple):
    """A place that the user names: with `old` text that OCR misses, or blank. An empty `new` removes."""

    box: tuple[float, float, float, float]
    old: str = ""
    new: str = ""
    frame: int = 0

    def quad_within(self, width: int, height: int) -> Quad:
        x1, y1, x2, y2 = self.box
        if not (0 <= x1 <= x2 - MIN_BOX and 0 <= y1 <= y2 - MIN_BOX and x2 <= width and y2 <= height):
            raise UsageError(
                f"The box must be X1 Y1 X2 Y2, from top left to bottom right, within {width}x{height}, "
                f"and at least {MIN_BOX} px each way."
            )
        if not (self.old.strip() or self.new.strip()):
            raise UsageError("The box needs an old text, a new one or both.")
        return box_quad(self.box)

    def along(self, frames: list[int], quads: list[FlatQuad]) -> Edit:
        x1, y1, x2, y2 = self.box
        old, new = self.old.strip(), self.new.strip()
        vertical = y2 - y1 > COLUMN * (x2 - x1) and len(old or new) > 1
        return Edit(text=new, old=old or None, vertical=vertical, frames=frames, quads=quads)


def edits_for(
    trajectories: Sequence[Trajectory],
    replacements: Sequence[Sequence[str]],
    notify: Callable[[str], None],
    is_clip: bool = True,
) -> list[Edit]:
    """An edit for each trajectory that a pair (old, new) names, on its partly visible frames too.

    Case and spaces do not count. An old text that is no whole line is looked for within the lines.
    An empty new text removes the old.
    """
    changes: dict[int, list[tuple[int, int, str]]] = {}
    for old, new in replacements:
        found = [(number, (*match.span(), new)) for number, match in _matches(old, trajectories)]
        if not found:
            raise UsageError(_not_found(old, trajectories))
        for number, change in found:
            changes.setdefault(number, []).append(change)
    edits = []
    for number, line in enumerate(trajectories):
        frames, quads = list(line.places), list(line.places.values())
        if number in changes:
            text = _changed(line.text, changes[number])
            edits.append(Edit(text=text, old=line.text, vertical=line.vertical, frames=frames, quads=quads))
            notify(f"{described(edits[-1])}{span_of(frames) * is_clip}.")
        elif any(_resembles(line.text, old) for old, _ in replacements):
            where = span_of(frames) * is_clip
            notify(f"{line.text!r}{where} is left as it is. To change it, name it with another --replace.")
    return edits


def _matches(old: str, lines: Sequence[Trajectory]) -> list[tuple[int, re.Match[str]]]:
    """As whole lines, or else as whole words, or else within words, as OCR may have lost a space.

    It is never a part of a number.
    """
    text = r"\s*".join(map(re.escape, unspaced(old)))
    within = rf"(?!(?<=\d)[.,]?\d)(?!(?<=\d[.,])\d){text}(?!(?<=\d)[.,]?\d)"
    words = rf"(?!(?<=[a-z])[a-z]){within}(?!(?<=[a-z])[a-z])"
    for pattern in (rf"^\s*{text}\s*$", words, within) if text else ():
        if found := [
            (at, each) for at, line in enumerate(lines) for each in re.finditer(pattern, line.text, re.I)
        ]:
            return found
    return []


def described(edit: Edit) -> str:
    if not edit.old:
        return f"{edit.text!r} is added"
    return f"{edit.old!r} becomes {edit.text!r}" if edit.text else f"{edit.old!r} is removed"


def span_of(frames: Sequence[int]) -> str:
    return f" on frames {min(frames)} to {max(frames)}"


def read_edits(file: str | os.PathLike[str]) -> list[Edit]:
    """A JSON list of edits, as a benchmark's cases have them."""
    try:
        return TypeAdapter(list[Edit]).validate_json(Path(file).read_text("utf-8-sig"))
    except ValidationError as error:
        fault = error.errors()[0]
        cause = ": ".join(filter(None, (".".join(map(str, fault["loc"])), fault["msg"])))
    except (OSError, UnicodeDecodeError) as error:
        cause = str(error)
    raise UsageError(f"{file} must be a UTF-8 JSON list of edits, each with text, frames and quads. {cause}")


def _changed(line: str, changes: list[tuple[int, int, str]]) -> str:
    text, position = "", 0
    for start, stop, new in sorted(changes):
        if start < position:
            raise UsageError(f"Two replacements name the same part of {line!r}. Give one for the whole line.")
        text, position = text + line[position:start] + new, stop
    return " ".join((text + line[position:]).split())


def _resembles(line: str, old: str) -> bool:
    return caseless(old) in caseless(line) or similarity(caseless(line), caseless(old)) >= LOOK_ALIKE


def _not_found(old: str, trajectories: Sequence[Trajectory]) -> str:
    lines = sorted(
        {line.text for line in trajectories}, key=lambda t: (-similarity(caseless(t), caseless(old)), t)
    )
    seen = (
        f"The nearest lines are {', '.join(map(repr, lines[:LISTED_LINES]))}" if lines else "It found no text"
    )
    return f"OCR did not find {old!r}. {seen}. Name a line as it is read, or give its place with --box."
