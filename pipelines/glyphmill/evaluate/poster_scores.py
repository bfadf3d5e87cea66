"""TextRefine's metrics for one case: match rate, insertion score, accuracy, SSIM and PSNR."""

from functools import cached_property

import cv2

from glyphmill.evaluate.fidelity import psnr, ssim
from glyphmill.evaluate.poster_text import new_spans, read_character
from glyphmill.evaluate.texts import insertion_scores, unknown_characters
from glyphmill.geometry import Box, Image, as_quad, box_quad, grow, quad_size
from glyphmill.media.images import decode_image
from glyphmill.ocr import Ocr
from glyphmill.posters.placement import is_free
from glyphmill.records.benchmark import InsertionCase, ReplacementCase
from glyphmill.records.results import CaseResult

MATCH_RATE, INSERTION_SCORE, ACCURACY, SSIM, PSNR = "Match rate", "Score", "Accuracy", "SSIM", "PSNR"
PADDING = 0.05  # of the character's size. More forgives a shifted character, and takes in its neighbours.
THICKNESS_RATIO = 2  # beyond it, two detections in one place are not of the same line


class PosterScorer:
    def __init__(self, case: InsertionCase | ReplacementCase, source: bytes, ocr: Ocr) -> None:
        self._case, self._ocr = case, ocr
        self._source = decode_image(source)
        self._is_readable = not unknown_characters(case.texts, ocr)

    @cached_property
    def _unlisted_boxes(self) -> list[Box]:
        """Whatever else is detected in the source, which did not newly appear."""
        listed = self._case.existing_quads if isinstance(self._case, InsertionCase) else []
        return [span.box for span in new_spans(self._source, listed, self._ocr)]

    def score(self, method: str, prediction: bytes) -> CaseResult:
        """Raises Rejected if the prediction is not a picture."""
        edited = resized_like(decode_image(prediction), self._source)
        scores, readings = self._read(edited) if self._is_readable else ({}, [])
        kept = {SSIM: ssim(edited, self._source), PSNR: psnr(edited, self._source)}
        scores |= {name: value for name, value in kept.items() if value is not None}
        case = self._case
        return CaseResult(method=method, case=case.id, task=case.task, scores=scores, readings=readings)

    def fail(self, method: str, failure: str) -> CaseResult:
        """The worst score on every metric."""
        case = self._case
        texts = [MATCH_RATE, INSERTION_SCORE] if isinstance(case, InsertionCase) else [ACCURACY]
        scores = dict.fromkeys([*(texts if self._is_readable else []), SSIM, PSNR], 0.0)
        return CaseResult(method=method, case=case.id, task=case.task, failure=failure, scores=scores)

    def _read(self, edited: Image) -> tuple[dict[str, float], list[str]]:
        case = self._case
        if isinstance(case, InsertionCase):
            found = new_spans(edited, case.existing_quads, self._ocr)
            readings = [span.text for span in found if is_new(span.box, self._unlisted_boxes)]
            rate, score = insertion_scores(case.spans, readings)
            return {MATCH_RATE: rate, INSERTION_SCORE: score}, readings
        quad = as_quad(case.quad) if case.quad else box_quad(case.box)
        padding = PADDING * min(quad_size(quad))
        reading = read_character(edited, grow(quad, padding, padding), self._ocr).text
        return {ACCURACY: float(case.new in reading)}, [reading]


def is_new(box: Box, detected_before: list[Box]) -> bool:
    """The detector may take a whole poster with no text for one character, which must hide no line."""
    thickness = min(quad_size(box_quad(box)))
    ratios = ((old, min(quad_size(box_quad(old))) / thickness) for old in detected_before)
    return is_free(
        box_quad(box),
        [box_quad(old) for old, ratio in ratios if 1 / THICKNESS_RATIO <= ratio <= THICKNESS_RATIO],
    )


def resized_like(image: Image, source: Image) -> Image:
    """Editing models answer at a size of their own."""
    method = cv2.INTER_AREA if image.size > source.size else cv2.INTER_CUBIC
    return (
        image if image.shape == source.shape else cv2.resize(image, source.shape[1::-1], interpolation=method)
    )
