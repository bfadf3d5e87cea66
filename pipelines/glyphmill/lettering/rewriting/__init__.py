"""Putting other text in a line's place, in its own style, or on a blank surface."""

from glyphmill.lettering.rewriting.rewriter import LineRewriter, Rewrite
from glyphmill.lettering.rewriting.room import room_needed

__all__ = ["LineRewriter", "Rewrite", "room_needed"]
