"""A source's trajectories, as every format needs them: place by place."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from glyphmill.glyphs.characters import is_han
from glyphmill.records.tables import AnnotationRow

UNREADABLE = "###"


class TextInstance(NamedTuple):
    frame: int
    """From 0."""
    quad: list[float]
    is_whole: bool
    line: AnnotationRow


@dataclass(frozen=True)
class AnnotatedSource:
    name: str
    width: int
    height: int
    frame_count: int
    lines: Sequence[AnnotationRow]

    def frames(self) -> Iterator[list[TextInstance]]:
        """What is on each frame, empty ones included."""
        by_frame = defaultdict(list)
        for line in self.lines:
            for instance in text_instances(line):
                by_frame[instance.frame].append(instance)
        return (by_frame.get(frame, []) for frame in range(self.frame_count))


def text_instances(line: AnnotationRow) -> list[TextInstance]:
    """Its whole and its partial frames, in order."""
    kinds = ((line.partial_frames, line.partial_quads, False), (line.frames, line.quads, True))
    found = {
        frame: TextInstance(frame, quad, is_whole, line)
        for frames, quads, is_whole in kinds
        for frame, quad in zip(frames, quads, strict=True)
    }
    return [found[frame] for frame in sorted(found)]


def transcription(line: AnnotationRow) -> str:
    """Every reviewer of a disputed line holds OCR's text to be wrong, so it has none."""
    return UNREADABLE if line.disputed else line.text


def language_name(text: str) -> str:
    """BOVText knows only these two."""
    return "Chinese" if any(map(is_han, text)) else "English"
