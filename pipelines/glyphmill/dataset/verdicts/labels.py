"""Carrying corrected texts into a sample's labels and prompts."""

from typing import TypeVar

from glyphmill.dataset.verdicts.resolution import Corrections
from glyphmill.posters.insertion.prompts import insertion_prompts
from glyphmill.posters.replacement.prompts import write_prompts
from glyphmill.records.insertion import Span
from glyphmill.records.prompts import Language
from glyphmill.records.subsets import InsertionSample, SampleLabels, VideoSample
from glyphmill.records.video import WindowTrajectory

Line = TypeVar("Line", Span, WindowTrajectory)


def relabelled(labels: SampleLabels, corrections: Corrections, language: Language) -> SampleLabels:
    """`labels` with these corrections and no others. What a VLM said of a span's looks stays."""
    if isinstance(labels, VideoSample):
        return labels.model_copy(
            update={"trajectories": [_line(e, corrections) for e in labels.trajectories]}
        )
    if isinstance(labels, InsertionSample):
        spans = [_line(each, corrections) for each in labels.spans]
        if spans == labels.spans:
            return labels
        return labels.model_copy(update={"spans": spans, "prompts": insertion_prompts(spans, language)})
    # The pair was drawn with its line's text, but another line may have come to repeat it, or ceased to.
    line = next(each for each in corrections.lines if each.track_id == labels.track_id)
    prompts = write_prompts(line, labels.position, labels.new, corrections.lines, language)
    return labels.model_copy(update={"prompts": prompts})


def _line(line: Line, corrections: Corrections) -> Line:
    read, text = line.ocr_text or line.text, corrections.texts.get(line.track_id)
    return line.model_copy(update={"text": text or read, "ocr_text": read if text else None})
