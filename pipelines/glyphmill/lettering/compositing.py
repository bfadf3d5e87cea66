"""Compositing new paint: compressed like the picture around it, and kept off its neighbours."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from glyphmill.geometry import Image
from glyphmill.lettering.analysed_line import AnalysedLine
from glyphmill.lettering.jpeg_compression import Compression
from glyphmill.lettering.line_frame import Rect
from glyphmill.lettering.masks import Levels, Mask, Window, distance_to, strongest_channel, widen
from glyphmill.lettering.matte import Coverage

MIN_CLARITY = 0.75  # less lets the strokes of a dense character run together or fade
MAX_TRESPASS = 0.01  # the share of new ink that may lie off the line's own background
RINGING = 3  # pixels around new paint that take its compression noise
FAINT = 0.1  # coverage under which a pixel is not a stroke's


@dataclass(frozen=True)
class PatchEdit:
    """Both versions of a line's patch."""

    source: Image
    target: Image
    font: str
    neighbours: Mask
    """The other characters' ink in `source`."""

    @cached_property
    def change(self) -> Image:
        """For each pixel, in levels."""
        return strongest_channel(cv2.absdiff(self.source, self.target))


def match_compression(line: AnalysedLine, painted: Levels, window: Window, compression: Compression) -> Image:
    """The part `window` of the patch, as the poster's own compression would have left it."""
    left, top = line.erasure.ink.box[:2]
    pixels = cv2.convertScaleAbs(np.maximum(painted, 0))
    return compression.apply(pixels, (left + (window[1].start or 0), top + (window[0].start or 0)))


def touched_by(line: AnalysedLine, strokes: Coverage) -> Mask:
    return distance_to(strokes > FAINT) <= line.reach + RINGING - 1


def collides(line: AnalysedLine, strokes: Coverage, window: Window, neighbours: Mask) -> bool:
    """Whether new strokes run into other ink, off their panel or off the picture."""
    solid, ink = strokes > 0.5, line.erasure.ink
    if (solid & neighbours).any() or solid[[0, -1]].any() or solid[:, [0, -1]].any():
        return True
    if (solid & widen(ink.neighbours[window], 1)).any():
        return True
    return bool((solid & ~line.erasure.ground[window]).sum() > MAX_TRESPASS * solid.sum())


def room_between(line: AnalysedLine, low: float, high: float) -> Rect:
    room = np.array([[-np.inf] * 2, [np.inf] * 2])
    room[:, line.frame.along] = low, high
    return room
