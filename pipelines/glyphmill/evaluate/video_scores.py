"""VTEdit's metrics for one case (Sen.ACC, NED, E_warp, PSNR_bg, SSIM_bg), and ours for a removal."""

import io
from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import fmean

import cv2
import numpy as np

from glyphmill.errors import Rejected, UsageError
from glyphmill.evaluate.fidelity import psnr, ssim
from glyphmill.evaluate.texts import line_tags, unknown_characters
from glyphmill.evaluate.warping_error import FlowEstimator, Motion
from glyphmill.geometry import Image, as_quad
from glyphmill.glyphs.reference import quad_mask
from glyphmill.media.clips import BT709, UNTAGGED, Clip
from glyphmill.ocr import Ocr
from glyphmill.records.benchmark import Edit, VideoCase, quads_on
from glyphmill.records.results import CaseResult, LineResult
from glyphmill.text import caseless, similarity
from glyphmill.video.windows.framing import TRAINING_SIZE

SEN_ACC, NED, PSNR_BG, SSIM_BG = "Sen.ACC", "NED", "PSNR_bg", "SSIM_bg"
REMOVED, PSNR_FILL = "Removed", "PSNR_fill"
STILL_READS = 1 / 3  # the similarity to the old text from which a frame counts as showing it


class VideoScorer:
    """Holds all that the methods share: the source's frames, its motion and the masks."""

    def __init__(
        self,
        case: VideoCase,
        source: bytes,
        ocr: Ocr,
        flows: Mapping[str, FlowEstimator],
        truth: bytes | None = None,
    ) -> None:
        """`flows` has an estimator for each column of E_warp, by its name. `truth` is the case's target."""
        self._case, self._ocr = case, ocr
        clip = Clip(io.BytesIO(source))
        own = (clip.info.width, clip.info.height)
        self._size = (TRAINING_SIZE[1], TRAINING_SIZE[0]) if own[1] > own[0] else TRAINING_SIZE
        self._scale = np.divide(self._size, own).astype(np.float32)
        self._frames = self._decode(clip)
        if max(max(edit.frames) for edit in case.edits) >= len(self._frames):
            raise UsageError(f"Case {case.id} has quads beyond the {len(self._frames)} frames of its source.")
        masks = (quad_mask(quads_on(case.edits, n), own, case.margin) for n in range(len(self._frames)))
        self._masks = [cv2.resize(mask, self._size) for mask in masks]
        self._truth = self._decode(Clip(io.BytesIO(truth))) if truth else None
        self._flows = flows
        self._motions: dict[str, list[Motion]] = {}

    def score(self, method: str, prediction: bytes) -> CaseResult:
        """Raises Rejected if the prediction is not a clip of the source's length."""
        clip = Clip(io.BytesIO(prediction))
        if clip.info.frame_count != len(self._frames):
            raise Rejected("wrong_length", f"{clip.info.frame_count} frames instead of {len(self._frames)}")
        frames = self._decode(self._in_nearer_colours(clip))
        measured = {
            name: [motion.error(*frames[n : n + 2]) for n, motion in enumerate(self._motion(name))]
            for name in self._flows
        }
        for name, measure in ((PSNR_BG, psnr), (SSIM_BG, ssim)):
            measured[name] = list(map(measure, frames, self._frames, self._masks))
        if self._truth:
            measured[PSNR_FILL] = list(map(psnr, frames, self._truth, (255 - mask for mask in self._masks)))
        scores = {
            name: fmean(known)
            for name, values in measured.items()
            if (known := [value for value in values if value is not None])
        }
        return self._result(method, [self._line(edit, frames) for edit in self._case.edits], scores)

    def fail(self, method: str, failure: str) -> CaseResult:
        """The worst score on every metric that has one, which E_warp has not."""
        lines = [self._line(edit, None) for edit in self._case.edits]
        return self._result(
            method, lines, {PSNR_BG: 0, SSIM_BG: 0} | ({PSNR_FILL: 0} if self._truth else {}), failure
        )

    def _in_nearer_colours(self, clip: Clip) -> Clip:
        """Tools that do not tag their clips write BT.601 or BT.709 at any size, and neither is a fault."""

        def error(matrix: int) -> float:
            clip.untagged_matrix = matrix
            return cv2.norm(next(clip.frames()).pixels("rgb24", self._size), self._frames[0])

        clip.untagged_matrix = min((UNTAGGED, BT709), key=error)
        return clip

    def _decode(self, clip: Clip) -> list[Image]:
        return [frame.pixels("rgb24", self._size) for frame in clip.frames()]

    def _motion(self, name: str) -> list[Motion]:
        if name not in self._motions:
            pairs = zip(self._frames, self._frames[1:], strict=False)
            self._motions[name] = [Motion.between(*pair, self._flows[name]) for pair in pairs]
        return self._motions[name]

    def _line(self, edit: Edit, frames: Sequence[Image] | None) -> LineResult:
        text = edit.text or str(edit.old)
        about = {"text": text, "tags": line_tags(text, edit.vertical), "frames": len(edit.frames)}
        if unknown_characters([text], self._ocr):
            return LineResult.model_validate(about | {"scores": {}})
        if frames is None:
            return LineResult.model_validate(
                about | {"scores": {SEN_ACC: 0, NED: 0} if edit.text else {REMOVED: 0}}
            )
        readings = [
            self._ocr.read(frames[n], as_quad(quad) * self._scale, edit.vertical).text
            for n, quad in zip(edit.frames, edit.quads, strict=True)
        ]
        if not edit.text:
            gone = fmean(similarity(caseless(each), caseless(text)) < STILL_READS for each in readings)
            return LineResult.model_validate(about | {"scores": {REMOVED: gone}})
        wrong = Counter(each for each in readings if each != edit.text)
        scores = {
            SEN_ACC: 1 - wrong.total() / len(readings),
            NED: fmean(similarity(each, edit.text) for each in readings),
        }
        misreading = wrong.most_common(1)[0][0] if wrong else None
        return LineResult.model_validate(about | {"scores": scores, "misreading": misreading})

    def _result(
        self, method: str, lines: list[LineResult], scores: dict[str, float], failure: str | None = None
    ) -> CaseResult:
        if read := [line for line in lines if line.scores]:
            weights = [line.frames for line in read]
            texts = {name: fmean([line.scores[name] for line in read], weights) for name in read[0].scores}
            scores = texts | scores
        case = self._case
        return CaseResult(
            method=method, case=case.id, task=case.task, failure=failure, scores=scores, lines=lines
        )
