"""A benchmark's cases, edited with no model."""

import io

import cv2
import numpy as np

from glyphmill.config.reading import ReadingSettings
from glyphmill.errors import Rejected
from glyphmill.geometry import as_quad, box_quad, flatten
from glyphmill.glyphs.fonts import FontSet
from glyphmill.lettering.second_reading import read_again, reading_quad
from glyphmill.media.clips import Clip
from glyphmill.media.images import decode_image, encode_png
from glyphmill.media.remuxing import write_clip
from glyphmill.ocr import Ocr
from glyphmill.posters.poster import Poster
from glyphmill.posters.reading import read_poster
from glyphmill.posters.typesetting import typeset_poster
from glyphmill.records.benchmark import Case, Edit, InsertionCase, ReplacementCase, VideoCase
from glyphmill.video.editing import typeset_clip


def typeset_case(case: Case, source: bytes, ocr: Ocr, fonts: FontSet, crf: int = 0) -> bytes:
    """An MP4 or PNG file. Raises Rejected for what cannot be done well."""
    if isinstance(case, VideoCase):
        clip, file = Clip(io.BytesIO(source)), io.BytesIO()
        frames = typeset_clip(clip, case.edits, [], ocr, fonts, case.margin)
        write_clip(frames, clip.info, io.BytesIO(source), file, "mp4", crf, has_sound=False)
        return file.getvalue()
    image = decode_image(source)
    if isinstance(case, InsertionCase):
        return encode_png(
            typeset_poster(image, [], case.spans, list(map(as_quad, case.existing_quads)), ocr, fonts)
        )
    poster = Poster(image, read_poster(image, ocr, ReadingSettings()), ocr)
    return encode_png(typeset_poster(image, [_line_edit(case, poster)], [], poster.quads, ocr, fonts))


def _line_edit(case: ReplacementCase, poster: Poster) -> Edit:
    """The line that holds the case's box, with the character there changed."""
    centre = box_quad(case.box).mean(0)
    for line, quad in zip(poster.lines, poster.quads, strict=False):
        if cv2.pointPolygonTest(quad, centre.tolist(), False) < 0:
            continue
        reading, ends = read_again(poster.image, line, poster.ocr), reading_quad(quad, line.vertical)
        if len(reading.positions):
            start, run = ends[[0, 3]].mean(0), ends[1] - ends[0]
            nearest = np.abs(reading.positions - (centre - start) @ run / (run @ run)).argmin()
            at = [place for place, each in enumerate(reading.text) if not each.isspace()][nearest]
            text = reading.text[:at] + case.new + reading.text[at + 1 :]
            return Edit(
                text=text, old=reading.text, vertical=line.vertical, frames=[0], quads=[flatten(quad)]
            )
    raise Rejected("no_text", "OCR finds no line in the case's box")
