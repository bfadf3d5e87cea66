"""A font of just the characters on a page, so that they show on a machine without Chinese fonts."""

import io
import threading
from functools import cache

import freetype
from fontTools.fontBuilder import FontBuilder
from fontTools.misc.psCharStrings import T2CharString

from glyphmill.glyphs.reference import reference_face

MAX_GLYPHS = 1500  # about 500 KB
FIRST_CHINESE = 0x2E80  # every machine has the scripts before it
_lock = threading.Lock()  # a face has one glyph slot


def embeddable_font(text: str) -> bytes | None:
    """OpenType with the reference font's outlines. fontTools' own subsetter takes seconds on that font."""
    codes = [ord(each) for each in dict.fromkeys(text) if ord(each) >= FIRST_CHINESE]
    if not codes:
        return None
    with _lock:
        face = _reference()
        em = face.units_per_EM
        names = {code: f"u{code:05X}" for code in list(filter(face.get_char_index, codes))[:MAX_GLYPHS]}
        outlines, metrics = {".notdef": T2CharString(program=[em, "endchar"])}, {".notdef": (em, 0)}
        for code, name in names.items():
            face.load_char(code, freetype.FT_LOAD_NO_SCALE)
            outlines[name] = _charstring(face.glyph)
            metrics[name] = face.glyph.metrics.horiAdvance, face.glyph.metrics.horiBearingX
    builder = FontBuilder(em, isTTF=False)
    builder.font.recalcBBoxes = False
    builder.setupGlyphOrder(list(outlines))
    builder.setupCharacterMap(names)
    builder.setupCFF("Report", {}, outlines, {})
    builder.setupHorizontalMetrics(metrics)
    builder.setupHorizontalHeader(ascent=round(0.88 * em), descent=round(-0.12 * em))
    builder.setupNameTable({"familyName": "Report", "styleName": "Regular"})
    builder.setupOS2()
    builder.setupPost()
    builder.save(file := io.BytesIO())
    return file.getvalue()


@cache
def _reference() -> freetype.Face:
    return freetype.Face(str(reference_face().file.path))


def _charstring(glyph: freetype.GlyphSlot) -> T2CharString:
    """Each point is given by its offset from the one before."""
    program: list[int | str] = [glyph.metrics.horiAdvance]
    pen = [0, 0]

    def add(operator: str, *points: freetype.FT_Vector) -> None:
        for point in points:
            program.extend((point.x - pen[0], point.y - pen[1]))
            pen[:] = point.x, point.y
        program.append(operator)

    glyph.outline.decompose(
        move_to=lambda end, _: add("rmoveto", end),
        line_to=lambda end, _: add("rlineto", end),
        cubic_to=lambda first, second, end, _: add("rrcurveto", first, second, end),
    )
    return T2CharString(program=[*program, "endchar"])
