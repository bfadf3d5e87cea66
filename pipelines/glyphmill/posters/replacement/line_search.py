"""Looking through a poster's lines, only until there are enough for its pairs."""

from collections.abc import Generator, Iterator

import numpy as np

from glyphmill.config.replacement import ReplacementSettings
from glyphmill.geometry import as_quad, quad_size
from glyphmill.glyphs.characters import is_han
from glyphmill.glyphs.fonts import FontSet
from glyphmill.lettering.erasing import Erasure
from glyphmill.lettering.line_analysis import analyse_line
from glyphmill.lettering.target_characters import find_targets
from glyphmill.posters.poster import Poster
from glyphmill.posters.replacement.replaceable import ReplaceableByStyle, find_replaceable
from glyphmill.records.base import Drop
from glyphmill.records.replacement import ReplacementStyle
from glyphmill.records.trajectories import Trajectory

# Studying a line costs as much as several pairs. Fewer gives more different lines, more slowly.
PAIRS_PER_LINE = 4


def search_poster(
    poster: Poster, fonts: FontSet, settings: ReplacementSettings, rng: np.random.Generator
) -> Generator[Drop, None, ReplaceableByStyle]:
    """Yields why lines and characters are refused, and returns the characters that can be replaced."""
    candidates: ReplaceableByStyle = {"in_place": [], "reset": []}
    sizes = find_targets(settings).sizes
    chinese = [index for index, line in enumerate(poster.lines) if any(map(is_han, line.text))]
    if not chinese or not len(sizes):
        yield Drop(reason="no_target" if chinese else "no_chinese_text")
        return candidates
    shares = {"in_place": 1 - settings.reset_share, "reset": settings.reset_share}
    wanted = [style for style in candidates if shares[style]]
    used: set[int] = set()

    def try_line(index: int, erasure: Erasure) -> Iterator[Drop]:
        line = analyse_line(poster.lines[index], erasure, poster.second_reading(index), fonts)
        if isinstance(line, Drop):
            yield line.about(poster.lines[index])
            return
        found = yield from find_replaceable(line, sizes[0])
        for style in filter(found.get, wanted):
            candidates[style] += found[style]
            used.add(index)

    def has_enough(styles: list[ReplacementStyle]) -> bool:
        return len(used) * PAIRS_PER_LINE >= settings.pairs_per_poster and all(map(candidates.get, styles))

    flawed = []
    for index in rng.permutation(chinese).tolist():
        line = poster.lines[index]
        if unfit := check_line(line, settings.min_confidence, sizes[0]):
            yield unfit.about(line)
        elif (erasure := poster.erasure(index)) is None:
            yield Drop(reason="no_ink", detail=repr(line.text)).about(line)
        elif fault := poster.label_fault(index):
            yield fault.about(line)
        elif erasure.flaw:
            flawed.append((index, erasure))
        else:
            yield from try_line(index, erasure)
            if has_enough(wanted):
                return candidates
    # A flawed line often gives nothing for its cost, and hardly ever allows `reset`.
    needed: list[ReplacementStyle] = ["in_place"] if "in_place" in wanted else wanted
    for index, erasure in sorted(flawed, key=lambda each: each[1].flaws.severity):
        if has_enough(needed):
            break
        yield from try_line(index, erasure)
    return candidates


def check_line(line: Trajectory, min_confidence: float, min_size: float) -> Drop | None:
    if line.role == "watermark":
        return Drop(reason="watermark_text", detail=f"{line.text!r}: its role is watermark")
    if line.confidence < min_confidence:
        return Drop(
            reason="unsure_reading",
            detail=f"{line.text!r} at {line.confidence:.2f}",
            value=line.confidence,
            limit=min_confidence,
            setting="replacement.min_confidence",
        )
    if (size := min(quad_size(as_quad(line.quads[0])))) < min_size:
        return Drop(
            reason="too_small", detail=f"{line.text!r}: {size:.0f} pixels", value=size, limit=min_size
        )
    return None
