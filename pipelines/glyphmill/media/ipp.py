"""Switching off OpenCV's Intel routines, whose last bits depend on where in memory an array lies."""

from collections.abc import Iterator
from contextlib import contextmanager

import cv2


def switch_ipp_off() -> None:
    """In the calling thread only."""
    cv2.ipp.setUseIPP(False)


@contextmanager
def without_ipp() -> Iterator[None]:
    """For a thread that is not ours to keep changed."""
    was_on = cv2.ipp.useIPP()
    switch_ipp_off()
    try:
        yield
    finally:
        cv2.ipp.setUseIPP(was_on)
