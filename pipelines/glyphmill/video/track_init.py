"""Turning a detection into the start of a line, if it is text and all of it is in the picture."""

from dataclasses import dataclass
from itertools import pairwise

import cv2

from glyphmill.geometry import Image, Quad, box_quad, grow, is_within, quad_size, shared_area, transform
from glyphmill.ocr import Ocr
from glyphmill.ocr.orientation import read_any_way
from glyphmill.text import comparable
from glyphmill.video.quad_fitting import InkFit, fit_ink, straighten
from glyphmill.video.text_voting import FrameReading

MIN_PROBABILITY = 0.6  # of a first reading's characters, on average; lower follows more clutter
EDGE_GAP = 0.25  # ink heights from the picture's edge within which a line may go on beyond it


@dataclass(frozen=True)
class InitialDetection:
    fit: InkFit
    """With the text running along the first edge of its quads."""
    vote: FrameReading
    vertical: bool


def read_detection(ocr: Ocr, rgb: Image, luma: Image, detected: Quad) -> list[InitialDetection]:
    """None if the detection is no text, and several if wide spaces part it into phrases."""
    line = read_any_way(ocr, rgb, detected)
    vote = FrameReading.of(line.reading)
    if vote.mean_probability < MIN_PROBABILITY:
        return []
    lying = line.quad[[1, 2, 3, 0]] if line.vertical else line.quad
    fit = fit_ink(luma, straight := lying if line.vertical else straighten(luma, lying))
    if straight is not lying and sum(fit.clear) < 2:  # without clear ink, turning could leave some outside
        fit = fit_ink(luma, lying)
    if len(vote.text) == 1 and sum(fit.clear) < 2:  # an ornament can read so, but has no plain ground
        return []
    # Full-width punctuation leaves a wide space too, within a phrase.
    if not fit.gaps or not comparable(vote.text).isalnum():
        return [InitialDetection(fit, vote, line.vertical)]
    to_picture = cv2.getPerspectiveTransform(box_quad((0, 0, 1, 1)), straight)
    phrases = [transform(box_quad((x1, 0, x2, 1)), to_picture) for x1, x2 in pairwise([0, *fit.gaps, 1])]
    return [
        InitialDetection(fit_ink(luma, each), FrameReading.of(ocr.read(rgb, each)), line.vertical)
        for each in phrases
    ]


def find_cut_off(luma: Image, detected: list[Quad]) -> list[bool]:
    """For each detection, whether some of its line may lie outside the picture."""
    off = [runs_off(luma, quad) for quad in detected]
    rests = [quad for quad, is_off in zip(detected, off, strict=True) if is_off]
    return [
        is_off or any(_continues(quad, rest) for rest in rests)
        for quad, is_off in zip(detected, off, strict=True)
    ]


def _continues(first: Quad, second: Quad) -> bool:
    """Whether two detections are words of one line, which the detector boxed apart."""
    (length, height), (_, other_height) = quad_size(first), quad_size(second)
    if length < height or not 0.7 < other_height / height < 1.4:
        return False
    return shared_area(grow(first, 0.3 * height, -0.4 * height), grow(second, 0, -0.4 * other_height)) > 0


def runs_off(luma: Image, detected: Quad) -> bool:
    """Whether some of a detected line may lie outside the picture."""
    width, height = quad_size(detected)
    thickness = min(width, height)
    if is_within(detected, luma, margin=0.25 * thickness):
        return False
    lying = detected if width > height else detected[[1, 2, 3, 0]]
    fit = fit_ink(luma, lying)
    if not is_within(grow(fit.ink, EDGE_GAP * quad_size(fit.ink)[1], 0), luma):
        return True
    # A halved character joins the edge and is not counted as ink, so a side at the edge must be plain ground.
    reach = grow(lying, 0.2 * thickness, 1)
    middles = (reach + reach[[3, 0, 1, 2]]) / 2
    return any(
        not clear and not is_within(middle[None], luma)
        for middle, clear in zip(middles, fit.clear, strict=True)
    )
