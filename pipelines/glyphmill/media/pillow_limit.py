"""Pillow's guard against huge images, which is one setting for a whole process."""

import PIL.Image


def lift_pillow_limit() -> None:
    """Only for a process that is glyphmill's own, where `limits.poster_pixels` guards every image instead."""
    PIL.Image.MAX_IMAGE_PIXELS = None
