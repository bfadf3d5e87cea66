"""Erasing text from a picture, and checking that nothing shows where it was."""

from glyphmill.lettering.erasing.ink import Ink, find_ink
from glyphmill.lettering.erasing.line import Erasure, erase_text

__all__ = ["Erasure", "Ink", "erase_text", "find_ink"]
