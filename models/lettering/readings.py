"""Generated lines as the recognizer reads them, with the places where its reading is not the truth."""

import unicodedata
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator, default_rng
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from glyphmill.config.ocr import OcrSettings
from glyphmill.geometry import box_quad, quad_size
from glyphmill.glyphs.characters import is_han
from glyphmill.glyphs.faces import FontFile
from glyphmill.glyphs.reference import reference_face
from glyphmill.lettering.label_strip import ROWS, STEP, label_planes, line_strip
from glyphmill.lettering.second_reading import reading_quad
from glyphmill.ocr import Ocr, load_ocr
from glyphmill.storage.cache import models_folder
from models.lettering.grounds import with_panel, with_rule
from models.lettering.hard_texts import Token, chinese_text, latin_text, price_text
from models.lettering.lines import EM, Strokes, Typeface, drawn_glyph, paint_line, set_line
from models.lettering.paint import HEIGHT, WIDTH, any_colour, flat, log_uniform, pick
from models.lettering.scenes import Scenes, saved
from models.lettering.strips import recoloured

COLUMNS, LONGEST = 224, 32
WRONG, RAISED, GAP = range(3)
UNKNOWN = 128  # in a target: neither answer is wrong
OTHER_SCRIPTS = ("Nanum[BGMS]*", "Un[BDGP]*", "Garuda*", "DejaVuSans", "DejaVuSans-Bold")  # Debian's
READING = np.dtype(
    [
        ("strip", np.uint8, (ROWS, COLUMNS, 3)),
        ("vertical", bool),
        ("text", f"U{LONGEST}"),
        ("places", np.float32, LONGEST),  # this and the next are by character of the text, spaces included
        ("spans", np.int16, (LONGEST, 2)),  # the ink of each that was read rightly; else 0 and 0
        ("faults", np.uint8, (3, COLUMNS)),
    ]
)


def write_readings(scenes: Scenes, path: Path, seeds: range) -> None:
    ocr = load_ocr(OcrSettings(), models_folder(None))
    others = [FontFile(file) for name in OTHER_SCRIPTS for file in sorted(scenes.fonts.rglob(f"{name}.ttf"))]
    unknown = "".join(e for e in reference_face().file.mapped() if is_han(e) and e not in ocr.alphabet)
    rows = np.lib.format.open_memmap(path, "w+", READING, (len(seeds),))
    for row, seed in enumerate(seeds):
        rng = default_rng(seed)
        while (found := _draw_reading(rng, scenes, others, unknown, ocr)) is None:
            pass
        rows[row] = found


def reading_batches(rows: NDArray, rng: Generator, size: int) -> Iterator[tuple[NDArray, ...]]:
    """Inputs and targets. Some readings are spoiled further, as a recognizer's real slips are few."""
    while True:
        inputs, targets = [], []
        for row in rows[rng.integers(len(rows), size=size)]:
            characters, faults = list(str(row["text"])), row["faults"].copy()
            if rng.random() < 0.3:
                _spoil(rng, characters, row["spans"], faults)
            noise = pick(rng, (0.5, 2.0))  # a squeezed line is read in coarser steps
            places = [
                p + rng.normal(0, noise) for p, e in zip(row["places"], characters, strict=False) if e.strip()
            ]
            label = label_planes("".join(characters), places, bool(row["vertical"]), COLUMNS)
            inputs.append(cv2.merge([recoloured(rng, row["strip"])[0], label]))
            targets.append(faults.reshape(3, -1, STEP).max(2))
        yield np.stack(inputs), np.stack(targets)


def _spoil(rng: Generator, characters: list[str], spans: NDArray, faults: NDArray) -> None:
    right = [at for at in range(len(characters)) if spans[at, 1] > spans[at, 0]]
    if len(right) < 3:
        return
    special = [at for at in right if not characters[at].isalnum() or _bare(characters[at]) != characters[at]]
    at = pick(rng, special if special and rng.random() < 0.7 else right)
    old = characters[at]
    if _bare(old) != old and rng.random() < 0.7:
        characters[at] = _bare(old)
    else:
        characters[at] = ""
    _mark(faults[GAP if old == " " else WRONG], spans[at], 255)


def _draw_reading(
    rng: Generator, scenes: Scenes, others: list[FontFile], unknown: str, ocr: Ocr
) -> tuple | None:
    face, kind = scenes.typefaces.draw(rng), rng.random()
    is_chinese = face.has_han and kind < 0.5
    vertical = is_chinese and rng.random() < 0.12
    tokens = chinese_text(rng, unknown) if is_chinese else price_text(rng) if kind > 0.86 else latin_text(rng)
    strokes, tokens, spans = _set(rng, tokens, face, [pick(rng, others) for _ in range(6)], vertical)
    if not tokens:
        return None
    _, y1, _, y2 = strokes.bounds
    scale = min(log_uniform(rng, 0.36, 1.5), 1)
    picture = scenes.grounds.draw(rng, scale) if rng.random() < 0.6 else flat(any_colour(rng))
    if rng.random() < 0.25:
        picture = with_panel(rng, picture, strokes.bounds, [])
    if rng.random() < 0.12:
        picture = with_rule(rng, picture, strokes.bounds, any_colour(rng))
    coverage = strokes.coverage
    for top in (2 * y1 - y2 - log_uniform(rng, 2, 14), y2 + log_uniform(rng, 2, 14)):
        if rng.random() < 0.2:
            coverage = np.maximum(
                coverage, set_line(rng, face, top, y2 - y1, rng.uniform(-30, 60), 220).coverage
            )
    picture = paint_line(rng, picture, Strokes(coverage, strokes.bounds, [], "regular")).picture
    size = np.round(np.multiply((WIDTH, HEIGHT // 1.5), scale)).astype(int)
    picture = saved(rng, picture[: int(HEIGHT // 1.5)], tuple(size.tolist()))
    margins = (y2 - y1) * (rng.uniform(0.02, 0.22) + rng.normal(0, 0.05, 4)) * (-1, -1, 1, 1)
    quad = box_quad(tuple(strokes.bounds + margins)) * np.float32(size[0] / WIDTH)
    strip, along = line_strip(picture, quad, False), reading_quad(quad, False)
    read = ocr.read(picture, along).characters
    sure = min((each.probability for each in read if each.text != " "), default=0) > 0.4
    if not sure or len(read) > LONGEST or strip.shape[1] > COLUMNS:
        return None
    spans = (np.array(spans) * size[0] / WIDTH - along[0, 0]) * strip.shape[1] / quad_size(along)[0]
    places, own, faults = np.zeros(LONGEST), np.zeros((LONGEST, 2)), np.zeros((3, COLUMNS), np.uint8)
    places[: len(read)] = [each.position * strip.shape[1] for each in read]
    text = "".join(each.text for each in read)
    _compare(tokens, spans, text, places, own, faults, ocr)
    padded = cv2.copyMakeBorder(strip, 0, 0, 0, COLUMNS - strip.shape[1], cv2.BORDER_REPLICATE)
    return padded, vertical, text, places, own, faults


def _compare(
    tokens: list[Token], spans: NDArray, text: str, places: NDArray, own: NDArray, faults: NDArray, ocr: Ocr
) -> None:
    """Fills in `own`, the ink of each character that was read rightly, and `faults`."""
    truth = [_folded(each.character) for each in tokens]
    matched: dict[int, int] = {}
    for step in Levenshtein.opcodes(truth, list(map(_folded, text))):
        if step.tag == "insert":
            for at in range(step.dest_start, step.dest_end):
                _mark(faults[WRONG], places[at] + np.array([-6, 6]), UNKNOWN)
        elif step.tag != "delete":
            matched |= zip(
                range(step.src_start, step.src_end), range(step.dest_start, step.dest_end), strict=False
            )
    for index, (token, span) in enumerate(zip(tokens, spans, strict=True)):
        read = text[matched[index]] if index in matched else ""
        if token.character == " ":
            parts_words = all(
                each.isalnum() and not is_han(each) for each in (truth[index - 1], truth[index + 1])
            )
            if read == " " and parts_words:
                own[matched[index]] = span
            elif read != " ":
                _mark(faults[GAP], span, 255 if parts_words else UNKNOWN)
        elif token.raised and token.character.isdigit() and (read.isascii() or not read):
            _mark(faults[RAISED], span, 255 if index else UNKNOWN)
            _mark(faults[WRONG], span, UNKNOWN)
        elif _folded(read) == truth[index]:
            own[matched[index]] = span
        else:
            # One character that the recognizer knows, read as another, is beyond so small a network.
            is_slip = (
                read.strip() and token.character in ocr.alphabet and _bare(token.character) == token.character
            )
            _mark(faults[WRONG], span, UNKNOWN if is_slip else 255)


def _set(
    rng: Generator, tokens: list[Token], face: Typeface, others: list[FontFile], vertical: bool
) -> tuple[Strokes, list[Token], list[tuple[float, float]]]:
    """As many of the tokens as fit, and where each one's ink begins and ends."""
    scale = rng.uniform(26, 44) / EM
    across = scale * pick(rng, (1, 1, 1, rng.uniform(0.55, 1.3)))
    tracking = pick(rng, (0, 0, 0, -0.04, 0.05, rng.uniform(0, 0.2), rng.uniform(0, 0.6))) * EM
    space, length = rng.uniform(0.17, 0.42) * EM, pick(rng, (225, 225, rng.uniform(40, 225))) / across
    length = min(length, 7 * EM * scale / across)
    row, pen, kept, spans = np.zeros((2 * EM, int(length) + 3 * EM), np.uint8), 4.0, [], []
    for token in tokens:
        if token.character == " ":
            if kept and kept[-1].character != " ":
                kept.append(token)
                spans.append((pen - tracking / 2 - 3, (pen := pen + space + tracking) - tracking / 2 + 3))
            continue
        file = next((e for e in (face.file, *others, reference_face().file) if e.maps(token.character)), None)
        if not file or not (glyph := drawn_glyph(file, token.character)).coverage.size:
            continue
        ink = cv2.resize(
            glyph.coverage,
            [max(round(side * token.size), 1) for side in glyph.coverage.shape[::-1]],
            interpolation=cv2.INTER_AREA,
        )
        x, y = max(int(pen + glyph.left * token.size), 0), int(1.4 * EM - glyph.top * token.size)
        y = int(EM * rng.uniform(0.58, 0.69)) if token.raised else max(y, 0)
        advance = glyph.advance * token.size
        if vertical:
            ink, x, y, advance = (
                np.rot90(ink),
                int(pen),
                max(EM - ink.shape[1] // 2, 0),
                max(len(ink) + 6, 0.6 * EM),
            )
        if x + ink.shape[1] > length:
            break
        place = row[y : y + len(ink), x : x + ink.shape[1]]
        np.maximum(place, ink[: len(place)], out=place)
        kept.append(token)
        spans.append((x, x + ink.shape[1]))
        pen += advance + tracking + rng.normal(0, 0.012 * EM)
    if kept and kept[-1].character == " ":
        del kept[-1], spans[-1]
    if face.weight >= 400 and rng.random() < 0.25:
        row = cv2.dilate(row, np.ones((pick(rng, (2, 3, 4)),) * 2, np.uint8))
    x, y, width, rows = cv2.boundingRect(row)
    slant = pick(rng, (0,) * 6 + (0.2, 0.3)) * scale
    move = np.float32([[across, -slant, 0], [rng.normal(0, 0.006), scale, 0]])
    move[:, 2] = (16, 64) - move[:, :2] @ (x, y + rows / 2)
    coverage = cv2.warpAffine(cv2.GaussianBlur(row, (0, 0), 0.4 / scale), move, (WIDTH, HEIGHT)) / np.float32(
        255
    )
    lean, half = slant * rows / 2, max(rows, 0.5 * EM) * scale / 2
    bounds = (16 - lean, 64 - half, 16 + width * across + lean, 64 + half)
    return (
        Strokes(coverage, bounds, [], "regular"),
        kept,
        [tuple(16 + (np.array(e) - x) * across) for e in spans],
    )


def _mark(line: NDArray, span: NDArray, value: int) -> None:
    """Its surroundings become unknown, as the fault's place is not exact."""
    start, stop = (int(each) for each in span)
    middle = (start + stop) // 2
    for low, high, level in (
        (start - 7, stop + 8, UNKNOWN),
        (min(start + 3, middle - 1), max(stop - 3, middle + 2), value),
    ):
        part = line[max(low, 0) : max(high, 0)]
        np.maximum(part, level, out=part)


@cache
def _folded(character: str) -> str:
    """Without the differences that pixels do not settle."""
    plain = unicodedata.normalize("NFKC", character).casefold()
    return plain.translate(str.maketrans("0i1|“”‘’—–•・、", "olll\"\"''--··,"))


@cache
def _bare(character: str) -> str:
    return unicodedata.normalize("NFD", character)[0] if character < "\u2000" else character
