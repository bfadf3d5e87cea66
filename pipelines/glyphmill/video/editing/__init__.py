"""Editing along a track: a line is rewritten once, on a fused strip, and then fitted to every frame."""

from glyphmill.video.editing.clip_edits import check_frames, typeset_clip

__all__ = ["check_frames", "typeset_clip"]
