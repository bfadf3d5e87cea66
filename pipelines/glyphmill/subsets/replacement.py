"""`replacement`: two posters that differ in one Chinese character, or in a word or price."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from glyphmill.config.replacement import ReplacementSettings
from glyphmill.config.settings import Settings
from glyphmill.geometry import Box, box_quad, flatten
from glyphmill.glyphs.fonts import load_fonts
from glyphmill.ocr.readings import Alphabet
from glyphmill.posters.corrected import CorrectedPoster
from glyphmill.posters.poster import Poster
from glyphmill.posters.replacement import check_targets, make_replacements
from glyphmill.posters.replacement.prompts import write_prompts
from glyphmill.posters.replacement.words import make_word_replacements
from glyphmill.records.base import Drop
from glyphmill.records.replacement import WORD_STYLES, ReplacementLabels, ReplacementSample
from glyphmill.records.samples import Draft
from glyphmill.records.sources import Job
from glyphmill.records.trajectories import Annotation, FlatQuad, Trajectory
from glyphmill.subsets.base import Files, Json, LabelledLine, SampleSummary
from glyphmill.subsets.context import Resources, SourceMedia, source_rng
from glyphmill.subsets.holdout import HoldoutChoice
from glyphmill.subsets.poster_pairs import PosterPairSubset, pair_scene

REJECT_REASONS = {
    "old_character_remains": "Old one remains",
    "wrong_glyph": "Wrong glyph",
    "bad_fill": "Smeared fill",
    "neighbour_damaged": "Neighbour hurt",
    "style_mismatch": "Does not blend",
}
Pairs = Iterator[Draft[ReplacementLabels] | Drop]


class ReplacementSubset(PosterPairSubset[ReplacementLabels]):
    name = "replacement"
    key_prefix = "r"
    labels_type = ReplacementLabels
    sample_type = ReplacementSample
    depends_on = ("replacement.", "holdout.", "fonts.", "language", "seed")
    uses_fonts = True
    draws_source_text = True
    stage_title = "Making replacement pairs"
    colour = "#d9733f"
    reject_reasons = REJECT_REASONS

    def check_settings(self, settings: Settings, alphabet: Alphabet) -> list[str]:
        return check_targets(settings.replacement, alphabet, load_fonts(settings.fonts))

    def cache_key(self, run: Resources, job: Job) -> Sequence[object]:
        return _holdout(run, job)

    def make(self, run: Resources, source: SourceMedia) -> Pairs:
        if source.annotation.trajectories:
            rng = source_rng(run, source.job)
            yield from _pairs(run, source.job, source.poster, run.settings.replacement, rng)

    def lines(self, labels: ReplacementLabels) -> list[LabelledLine]:
        return [LabelledLine(labels.track_id, labels.line, labels.confidence, labels.ocr_text)]

    def index_fields(self, labels: ReplacementLabels) -> Json:
        own = labels.model_dump(include={"font", "style", "new", "strokes", "glyph_score"})
        return super().index_fields(labels) | own

    def places(self, labels: ReplacementLabels, track_id: int) -> dict[int, FlatQuad]:
        return {0: labels.line_quad}

    def relabel(
        self, labels: ReplacementLabels, texts: Mapping[int, str], lines: list[Trajectory]
    ) -> ReplacementLabels:
        """The pair was drawn with its line's text, but another line may now repeat that text, or no more."""
        line = next(each for each in lines if each.track_id == labels.track_id)
        prompts = write_prompts(line, labels.position, labels.new, lines, labels.wording, len(labels.old))
        return labels.model_copy(update={"prompts": prompts})

    def redraw(self, run: Resources, source: SourceMedia, line: Trajectory, text: str, count: int) -> Pairs:
        """The other lines count only as places to keep clear of."""
        lines = {each.track_id: each for each in source.poster.lines}
        corrected = lines.pop(line.track_id).model_copy(update={"text": text})
        others = [each.quads[0] for each in lines.values()]
        annotation = Annotation(trajectories=[corrected], unread=[*others, *source.annotation.unread])
        poster = CorrectedPoster(source.poster.image, annotation, run.ocr())
        settings = run.settings.replacement.model_copy(update={"pairs_per_poster": count})
        for each in _pairs(run, source.job, poster, settings, source_rng(run, source.job, 1, line.track_id)):
            if isinstance(each, Draft):
                each = Draft(each.labels.model_copy(update={"ocr_text": line.text}), each.files)
            yield each

    def edit_boxes(self, labels: ReplacementLabels) -> list[Box]:
        return [labels.box]

    def summary(self, labels: ReplacementLabels) -> SampleSummary:
        return SampleSummary(labels.prompts[0], (labels.old, labels.new), (labels.style, labels.font))

    def scene(self, labels: ReplacementLabels, files: Files) -> Json:
        score = "" if labels.glyph_score is None else f" · glyph score {labels.glyph_score:.2f}"
        edit = {
            "text": f"{labels.old} → {labels.new}",
            "quads": [flatten(box_quad(labels.box))],
            "about": labels.style if labels.style in WORD_STYLES else f"{labels.strokes} strokes{score}",
        }
        line = {
            "track_id": labels.track_id,
            "text": labels.line,
            "quads": [labels.line_quad],
            "about": f"in the source · confidence {labels.confidence:.3f}",
            "strip": 0,
            "vertical": labels.vertical,
        }
        style = "the line set again" if labels.style == "reset" else "in place"
        facts = [("Prompts", "\n".join(labels.prompts)), ("Font", f"{labels.font}, {style}")]
        return pair_scene(files, [edit, line], facts)


def _holdout(run: Resources, job: Job) -> HoldoutChoice:
    return HoldoutChoice.of(run.recipe.held_out, job.split, job.content)


def _pairs(
    run: Resources, job: Job, poster: Poster, settings: ReplacementSettings, rng: np.random.Generator
) -> Pairs:
    holdout, held_out, language = _holdout(run, job), run.recipe.held_out, run.settings.language
    settings, fonts = holdout.narrow(held_out, settings, run.fonts())
    # A word has no held-out character, which is all that some posters outside training may get.
    share = 0 if holdout.characters else settings.word_share
    words = int(share * settings.pairs_per_poster + rng.random()) if share else 0
    if characters := settings.pairs_per_poster - words:
        own = settings.model_copy(update={"pairs_per_poster": characters})
        yield from make_replacements(poster, run.ocr(exact=True), fonts, own, language, rng)
    if words:
        texts = holdout.new_texts(held_out, settings, rng)
        yield from make_word_replacements(poster, fonts, texts, words, settings.min_confidence, language)
