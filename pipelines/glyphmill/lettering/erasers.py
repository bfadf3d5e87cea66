"""The ways to erase text, behind one interface. Every result goes through the same checks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from glyphmill.config.insertion import EraserName
from glyphmill.errors import UsageError
from glyphmill.geometry import Image, Quad
from glyphmill.lettering.erasing import Erasure, erase_text
from glyphmill.lettering.erasing.alignment import align
from glyphmill.lettering.erasing.ink import Others
from glyphmill.records.base import Drop
from glyphmill.vlm.editor import ImageEditor

# From a picture, a line's quad and the quads of the text that stays. None if the line has no ink.
EraseLine = Callable[[Image, Quad, Others], Erasure | None]


class Eraser(Protocol):
    @property
    def name(self) -> str:
        """Stored with each sample, as `eraser`."""

    def prepare(self, image: Image, text: Sequence[Quad]) -> EraseLine | Drop:
        """Do what a picture needs only once, and give the function that erases a line of it.

        `text` holds the quads of all its text. A Drop refuses every line.
        """


class InpaintingEraser:
    """Fills each line's strokes from the pixels around them, on the CPU."""

    name = "opencv"

    def prepare(self, image: Image, text: Sequence[Quad]) -> EraseLine:
        return erase_text


@dataclass(frozen=True)
class EditorEraser:
    """Fills each line's strokes from an editing model's picture without any text."""

    editor: ImageEditor
    seed: int = 0

    @property
    def name(self) -> str:
        return self.editor.model

    def prepare(self, image: Image, text: Sequence[Quad]) -> EraseLine | Drop:
        edited = align(image, self.editor.remove_text(image, self.seed), text)
        return edited if isinstance(edited, Drop) else partial(erase_text, edited=edited)


def open_eraser(name: EraserName, editor: ImageEditor | None = None, seed: int = 0) -> Eraser:
    """The eraser that the setting `insertion.eraser` names."""
    match name:
        case "opencv":
            return InpaintingEraser()
        case "qwen":
            if editor is None:
                raise UsageError("insertion.eraser is qwen, which needs an editor server: set editor.url.")
            return EditorEraser(editor, seed)
