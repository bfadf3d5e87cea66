"""The poster rewards on a dataset's own pairs, edited well and in the ways that models fail."""

import cv2

from glyphmill.config.ocr import OcrSettings
from glyphmill.dataset.reader import Dataset
from glyphmill.dataset.samples import Sample
from glyphmill.dataset.verdicts import lines_of
from glyphmill.evaluate.poster_text import has_changed, new_spans
from glyphmill.evaluate.rewards import glyph_rewards, span_rewards, text_rewards
from glyphmill.evaluate.texts import unknown_characters
from glyphmill.geometry import Box, Image, box_quad
from glyphmill.media.previews import surroundings, view
from glyphmill.ocr import Ocr, load_ocr
from glyphmill.records.insertion import InsertionSample
from glyphmill.records.replacement import ReplacementSample
from glyphmill.records.samples import SubsetName
from glyphmill.review.pages import Card, Page, gallery, heading, note
from glyphmill.review.tour import draw_samples
from glyphmill.storage.cache import models_folder

CANDIDATES = 5  # drawn in search of one whose characters the recognizer has


def reward_ocr(models: str | None = None) -> Ocr:
    """The default recognizer, in float32 as rewards need it."""
    return load_ocr(OcrSettings(precision="float32"), models_folder(models))


def insertion_rewards(dataset: Dataset, ocr: Ocr, seed: int = 0) -> Page:
    """R_span and R_text of one random pair."""
    sample = _readable(dataset, "insertion", ocr, seed)
    if not sample or not isinstance(labels := sample.labels, InsertionSample):
        return note("No insertion pair was found whose text the recognizer can read.")
    source, target = sample.image("source"), sample.image("target")
    largest = max((span.box for span in labels.spans), key=lambda box: (box[2] - box[0]) * (box[3] - box[1]))
    edits = {
        "The real poster": target,
        "Nothing written": source,
        "Half a line lost": _pasted(target, source, _right_half(largest)),
        "Colours changed": 255 - target,
    }
    spans, cards = [span.text for span in labels.spans], []
    for title, image in edits.items():
        asked = ([spans], [labels.existing_quads], ocr)
        span, text = (
            span_rewards([image], *asked, sources=[source])[0],
            text_rewards([image], [source], *asked)[0],
        )
        found = [
            each
            for each in new_spans(image, labels.existing_quads, ocr)
            if has_changed(each.box, image, source)
        ]
        picture = view(image, (220, 300), quads=[box_quad(each.box) for each in found])
        read = "Read: " + (" | ".join(each.text for each in found) or "nothing")
        cards.append(Card(title, {"": picture}, [read], f"R_span {span:.2f} · R_text {text:.2f}"))
    return heading(labels.prompts.simple) + gallery(cards)


def replacement_rewards(dataset: Dataset, ocr: Ocr, seed: int = 0) -> Page:
    """R_glyph of one random pair."""
    sample = _readable(dataset, "replacement", ocr, seed)
    if not sample or not isinstance(labels := sample.labels, ReplacementSample):
        return note("No replacement pair was found whose text the recognizer can read.")
    source, target = sample.image("source"), sample.image("target")
    edits = {
        "The right character": target,
        "Unchanged": source,
        "Half of each": _pasted(target, source, _right_half(labels.box)),
        "Blurred": _pasted(target, blurred(target, labels.box), labels.box),
    }
    rewards = glyph_rewards(list(edits.values()), [labels.new] * len(edits), [labels.quad] * len(edits), ocr)
    around = surroundings(box_quad(labels.box), target, 0.5)
    cards = [
        Card(title, {"": view(image, (220, 220), around)}, score=f"R_glyph {reward:.3f}")
        for (title, image), reward in zip(edits.items(), rewards, strict=True)
    ]
    return heading(labels.prompts[0]) + gallery(cards)


def blurred(image: Image, box: Box) -> Image:
    """Enough to run the strokes of the text in `box` together."""
    return cv2.GaussianBlur(image, (0, 0), min(box[2] - box[0], box[3] - box[1]) / 16)


def _readable(dataset: Dataset, subset: SubsetName, ocr: Ocr, seed: int) -> Sample | None:
    for sample in draw_samples(dataset, subset, CANDIDATES, seed):
        new = getattr(sample.labels, "new", "")  # R_glyph is for one character
        if len(new) <= 1 and not unknown_characters([*lines_of(sample).values(), new], ocr):
            return sample
    return None


def _right_half(box: Box) -> Box:
    return ((box[0] + box[2]) // 2, *box[1:])


def _pasted(image: Image, other: Image, box: Box) -> Image:
    x1, y1, x2, y2 = box
    pasted = image.copy()
    pasted[y1:y2, x1:x2] = other[y1:y2, x1:x2]
    return pasted
