"""Reviewers' verdicts: saving them, reading them, and what they ask of a build."""

from glyphmill.dataset.digests import content_of
from glyphmill.dataset.verdicts.line_matching import lines_of
from glyphmill.dataset.verdicts.session import Reviews, open_reviews
from glyphmill.records.verdicts import Draw, Verdict

__all__ = ["Draw", "Reviews", "Verdict", "content_of", "lines_of", "open_reviews"]
