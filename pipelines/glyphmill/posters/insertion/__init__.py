"""Insertion pairs: a poster, the same poster without some of its lines, and the prompts that ask for them."""

from collections.abc import Iterator

from glyphmill.config.insertion import InsertionSettings
from glyphmill.errors import UsageError
from glyphmill.geometry import Image, as_quad, bounding_box
from glyphmill.lettering.erasers import Eraser
from glyphmill.media.images import encode_png
from glyphmill.posters.insertion.attributes import measure_attributes
from glyphmill.posters.insertion.line_erasing import (
    ErasedLine,
    check_eligible,
    check_unchanged_outside,
    erase_lines,
)
from glyphmill.posters.insertion.prompts import insertion_prompts, removal_prompts
from glyphmill.posters.insertion.reading_order import reading_order
from glyphmill.posters.insertion.vlm_check import judge_insertion
from glyphmill.posters.poster import Poster
from glyphmill.records.base import Drop
from glyphmill.records.insertion import InsertionLabels, Span
from glyphmill.records.prompts import Wording
from glyphmill.records.samples import Draft
from glyphmill.records.trajectories import Trajectory

__all__ = ["judge_insertion", "make_insertion", "removal_prompts"]


def make_insertion(
    poster: Poster,
    eraser: Eraser,
    settings: InsertionSettings,
    wording: Wording,
    product_mask: Image | None = None,
) -> Iterator[Draft[InsertionLabels] | Drop]:
    """A Drop for each line that stays in both images, then the pair if any line was erased."""
    if settings.product_masks and product_mask is None:
        raise UsageError("insertion.product_masks is on, so make_insertion needs a product_mask.")
    image, lines = poster.image, poster.lines
    wanted = []
    for index, line in enumerate(lines):
        if unfit := check_eligible(line, settings, product_mask):
            yield _about(line, unfit)
        else:
            wanted.append(index)
    if not wanted:
        return

    erase_line = eraser.prepare(image, poster.quads)
    if isinstance(erase_line, Drop):
        yield from (_about(lines[index], erase_line) for index in wanted)
        return
    source, erased, flaws = erase_lines(poster, wanted, erase_line, settings.min_confidence)
    yield from (_about(lines[index], flaws[index]) for index in sorted(flaws))
    if not erased:
        return

    height, width = image.shape[:2]
    order = reading_order([each.quad for each in erased], [each.line.vertical for each in erased])
    spans = [_span(erased[index], source) for index in order]
    if damage := check_unchanged_outside(image, source, [span.box for span in spans]):
        yield from (_about(each.line, damage) for each in erased)
        return
    gone = {span.track_id for span in spans}
    kept = [*(line.quads[0] for line in lines if line.track_id not in gone), *poster.annotation.unread]
    labels = InsertionLabels(
        width=width,
        height=height,
        spans=spans,
        existing_boxes=[bounding_box(as_quad(quad), width, height) for quad in kept],
        existing_quads=kept,
        prompts=insertion_prompts(spans, wording),
        wording=wording,
        eraser=eraser.name,
        judged_by="measured",
    )
    without_text = poster.png.patched((0, 0, width, height), source)
    files = {"source.png": without_text.encode(), "target.png": poster.png.encode()}
    yield Draft(labels, files if product_mask is None else files | {"mask.png": encode_png(product_mask)})


def _about(line: Trajectory, drop: Drop) -> Drop:
    return drop.model_copy(update={"detail": f"{line.text!r}: {drop.detail}"}).about(line)


def _span(erased: ErasedLine, source: Image) -> Span:
    line = erased.line
    return Span(
        track_id=line.track_id,
        text=line.text,
        confidence=line.confidence,
        box=erased.box(source.shape[1], source.shape[0]),
        quad=line.quads[0],
        attributes=measure_attributes(erased, source),
    )
