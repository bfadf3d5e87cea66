"""Pairs of a poster that differ in one Chinese character."""

from glyphmill.lettering.target_characters import check_targets
from glyphmill.posters.replacement.pairs import make_replacements

__all__ = ["check_targets", "make_replacements"]
