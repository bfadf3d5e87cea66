"""From "this text becomes that" to edits along a clip's trajectories."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from glyphmill.errors import UsageError
from glyphmill.evaluate.texts import similarity
from glyphmill.records.benchmark import Edit
from glyphmill.records.trajectories import Trajectory
from glyphmill.text import caseless, unspaced

LISTED_LINES = 12
# A line this like a wanted one may be a misreading of it, so the user is told that it stays.
LOOK_ALIKE = 0.6


def edits_for(
    trajectories: Sequence[Trajectory], replacements: Sequence[Sequence[str]], notify: Callable[[str], None]
) -> list[Edit]:
    """An edit for each trajectory that a pair (old, new) names, on its partly visible frames too.

    Case and spaces do not count. An old text that is no whole line is looked for within the lines.
    """
    changes: dict[int, list[tuple[int, int, str]]] = {}
    for old, new in replacements:
        pattern = re.compile(r"\s*".join(map(re.escape, unspaced(old))), re.IGNORECASE)
        has_whole = any(pattern.fullmatch(line.text.strip()) for line in trajectories)
        found = [
            (number, (*match.span(), new))
            for number, line in enumerate(trajectories)
            if old.strip() and (not has_whole or pattern.fullmatch(line.text.strip()))
            for match in pattern.finditer(line.text)
        ]
        if not found:
            raise UsageError(_not_found(old, trajectories))
        for number, change in found:
            changes.setdefault(number, []).append(change)
    edits = []
    for number, line in enumerate(trajectories):
        places = sorted(zip(line.frames + line.partial_frames, line.quads + line.partial_quads, strict=True))
        frames, quads = map(list, zip(*places, strict=True))
        span = f"frames {frames[0]} to {frames[-1]}"
        if number in changes:
            text = _changed(line.text, changes[number])
            edits.append(Edit(text=text, old=line.text, vertical=line.vertical, frames=frames, quads=quads))
            notify(f"{line.text!r} becomes {text!r} on {span}.")
        elif any(_resembles(line.text, old) for old, _ in replacements):
            notify(f"{line.text!r} on {span} is left as it is. To change it, name it with another --replace.")
    return edits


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
    if not (text := (text + line[position:]).strip()):
        raise UsageError(
            f"Nothing would be left of {line!r}. The model writes text, and cannot only erase it."
        )
    return text


def _resembles(line: str, old: str) -> bool:
    return caseless(old) in caseless(line) or similarity(caseless(line), caseless(old)) >= LOOK_ALIKE


def _not_found(old: str, trajectories: Sequence[Trajectory]) -> str:
    lines = sorted(
        {line.text for line in trajectories}, key=lambda t: (-similarity(caseless(t), caseless(old)), t)
    )
    seen = (
        f"The nearest lines are {', '.join(map(repr, lines[:LISTED_LINES]))}" if lines else "It found no text"
    )
    return f"OCR did not find {old!r}. {seen}. Name a line as it is read, or give its quads with --edits."
