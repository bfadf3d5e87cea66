"""The text lines of a poster."""

from glyphmill.posters.reading.annotation import read_poster

__all__ = ["read_poster"]
