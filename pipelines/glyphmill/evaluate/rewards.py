"""TextRefine's rewards, over batches of pictures. They need no torch.

A picture is an 8-bit RGB array or PIL image, and places are in its pixels: boxes, or quads, which fit tilted
text. Whatever cannot be scored raises: a zero would teach the model that a good picture was bad.
"""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from glyphmill.errors import UsageError
from glyphmill.evaluate.fidelity import ssim
from glyphmill.evaluate.poster_text import NewSpan, has_changed, new_spans, place_quad, read_character
from glyphmill.evaluate.texts import MATCHED, match_spans, span_score, unknown_characters
from glyphmill.geometry import Image, Quad, box_quad, shared_area
from glyphmill.ocr import Ocr

GATE = 0.5  # R_span must be above this for SSIM to count

Rewards = NDArray[np.float64]
Masks = Sequence[ArrayLike | None] | None
SsimTerm = Literal["gated", "always", "off"]


class TextParts(NamedTuple):
    reward: float
    """R_text."""
    span: float
    """R_span."""
    similarity: float
    """The mean of r over the targets."""
    stray: int
    """Kept detections that match no target."""
    ssim: float | None
    """None where it does not count."""


class GlyphParts(NamedTuple):
    posterior: float
    """R_glyph."""
    is_read: bool
    """Whether the recognizer's best path holds the character."""


def span_rewards(
    edited: Sequence[ArrayLike],
    spans: Sequence[Sequence[str]],
    existing_boxes: Sequence[Sequence[ArrayLike]],
    ocr: Ocr,
    product_masks: Masks = None,
    sources: Sequence[ArrayLike] | None = None,
) -> Rewards:
    """R_span, from 0 to 1, of each poster, given the lines that it should have gained and its old text.

    With `sources`, whatever is detected where a poster has not changed is old text too, as in R_text.
    """
    found = _find_spans(edited, sources, spans, existing_boxes, ocr, product_masks)
    return np.array([reward for reward, _ in found], float)


def text_rewards(
    edited: Sequence[ArrayLike],
    sources: Sequence[ArrayLike],
    spans: Sequence[Sequence[str]],
    existing_boxes: Sequence[Sequence[ArrayLike]],
    ocr: Ocr,
    product_masks: Masks = None,
) -> Rewards:
    """R_text, from 0 to 2: R_span, plus the SSIM of the rest of the poster once R_span is above 0.5."""
    parts = text_parts(edited, sources, spans, existing_boxes, ocr, product_masks)
    return np.array([each.reward for each in parts], float)


def text_parts(
    edited: Sequence[ArrayLike],
    sources: Sequence[ArrayLike],
    spans: Sequence[Sequence[str]],
    existing_boxes: Sequence[Sequence[ArrayLike]],
    ocr: Ocr,
    product_masks: Masks = None,
    ssim_term: SsimTerm = "gated",
) -> list[TextParts]:
    """R_text with what it is made of. `ssim_term` takes away the gate (`always`) or the whole term."""
    found = _find_spans(edited, sources, spans, existing_boxes, ocr, product_masks)
    pairs = zip(map(as_picture, edited), map(as_picture, sources), strict=True)
    parts = []
    for pair, targets, (span, kept) in zip(pairs, spans, found, strict=True):
        likeness = None
        if {"gated": span > GATE, "always": True, "off": False}[ssim_term]:
            likeness = min(max(ssim(*(_whitened(image, kept) for image in pair)) or 0, 0), 1)
        match = match_spans(targets, [each.text for each in kept], MATCHED)
        similarity = sum(match.similarities) / len(targets)
        parts.append(TextParts(span + (likeness or 0), span, similarity, match.extra, likeness))
    return parts


def glyph_rewards(
    edited: Sequence[ArrayLike], characters: Sequence[str], places: Sequence[ArrayLike], ocr: Ocr
) -> Rewards:
    """R_glyph, from 0 to 1: the highest CTC posterior of each character in its place, a box or a quad."""
    return np.array([each.posterior for each in glyph_parts(edited, characters, places, ocr)], float)


def glyph_parts(
    edited: Sequence[ArrayLike], characters: Sequence[str], places: Sequence[ArrayLike], ocr: Ocr
) -> list[GlyphParts]:
    """R_glyph, and the binary reward that it replaces."""
    _check_lengths(edited, characters=characters, places=places)
    if any(len(each) != 1 or each.isspace() for each in characters):
        raise UsageError("R_glyph takes one character for each picture.")
    _check_known(characters, ocr)
    parts = []
    for image, character, place in zip(map(as_picture, edited), characters, places, strict=True):
        reading = read_character(image, _quad(place, image), ocr)
        posterior = reading.posterior[:, ocr.alphabet.id_of(character)].max()
        parts.append(GlyphParts(float(posterior), character in reading.text))
    return parts


def _find_spans(
    edited: Sequence[ArrayLike],
    sources: Sequence[ArrayLike] | None,
    spans: Sequence[Sequence[str]],
    existing_boxes: Sequence[Sequence[ArrayLike]],
    ocr: Ocr,
    product_masks: Masks,
) -> list[tuple[float, list[NewSpan]]]:
    masks = [None] * len(edited) if product_masks is None else product_masks
    originals = [None] * len(edited) if sources is None else [as_picture(each) for each in sources]
    _check_lengths(edited, sources=originals, spans=spans, existing_boxes=existing_boxes, product_masks=masks)
    if any(isinstance(targets, str) for targets in spans):
        raise UsageError("`spans` takes a list of lines for each poster, not one string.")
    _check_known((text for targets in spans for text in targets), ocr)
    found = []
    for image, source, targets, boxes, mask in zip(
        map(as_picture, edited), originals, spans, existing_boxes, masks, strict=True
    ):
        if source is not None and source.shape != image.shape:
            raise UsageError(
                "An edited poster differs in size from its source. Resize it to the source's size."
            )
        kept = new_spans(image, boxes, ocr, None if mask is None else _product(mask, image))
        kept = [span for span in kept if source is None or has_changed(span.box, image, source)]
        found.append((span_score(targets, [span.text for span in kept]), kept))
    return found


def _check_lengths(edited: Sequence[ArrayLike], **others: Sequence[object]) -> None:
    for name, values in others.items():
        if len(values) != len(edited):
            raise UsageError(f"There are {len(edited)} pictures, but `{name}` has {len(values)} entries.")


def _check_known(texts: Iterable[str], ocr: Ocr) -> None:
    if lacking := unknown_characters(texts, ocr):
        raise UsageError(
            f"The recognizer has no class for {lacking!r}, so no picture could earn its reward. "
            "Leave out the samples for which `unknown_characters` finds any."
        )


def as_picture(image: ArrayLike) -> Image:
    pixels = np.asarray(image)
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 3:
        raise UsageError(f"A picture must be uint8 (height, width, 3), not {pixels.dtype} {pixels.shape}.")
    return np.ascontiguousarray(pixels)


def _product(mask: ArrayLike, image: Image) -> Image:
    """A mask of 0 and 1, or of 0 and 255, either of which resizing may have softened."""
    values = np.atleast_3d(mask)[..., 0]
    if values.shape != image.shape[:2]:
        raise UsageError("A product mask differs in size from its poster.")
    return (values > (127 if values.max() > 1 else 0.5)).view(np.uint8)


def _quad(place: ArrayLike, image: Image) -> Quad:
    quad = place_quad(place)
    if not shared_area(quad, box_quad((0, 0, image.shape[1], image.shape[0]))):
        raise UsageError(
            f"{np.ravel(place).tolist()} holds nothing of a picture of {image.shape[1]}x{image.shape[0]}."
        )
    return quad


def _whitened(image: Image, spans: list[NewSpan]) -> Image:
    image = image.copy()
    for _, (x1, y1, x2, y2) in spans:
        image[y1:y2, x1:x2] = 255
    return image
