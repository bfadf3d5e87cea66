"""`insertion`: a poster without some of its lines, and the poster."""

from collections.abc import Iterator, Mapping

from glyphmill.config.settings import Settings
from glyphmill.geometry import Box
from glyphmill.lettering.erasers import open_eraser
from glyphmill.posters.insertion import judge_insertion, make_insertion
from glyphmill.posters.insertion.product_masks import BIREFNET, product_mask
from glyphmill.posters.insertion.prompts import insertion_prompts, removal_prompts
from glyphmill.records.base import Drop
from glyphmill.records.insertion import InsertionLabels, InsertionSample
from glyphmill.records.manifest import Recipe
from glyphmill.records.prompts import Wording
from glyphmill.records.samples import Draft
from glyphmill.records.sources import Job
from glyphmill.records.trajectories import FlatQuad, Trajectory
from glyphmill.storage.models import Model
from glyphmill.subsets.base import Files, Json, LabelledLine, SampleSummary, with_correction
from glyphmill.subsets.context import Resources, SourceMedia, source_rng
from glyphmill.subsets.poster_pairs import PosterPairSubset, pair_scene, picture

REJECT_REASONS = {
    "leftover_text": "Text remains",
    "bad_fill": "Smeared fill",
    "erased_too_much": "More was erased",
    "wrong_prompt": "Wrong prompt",
    "not_text": "Not text",
}


class InsertionSubset(PosterPairSubset[InsertionLabels]):
    name = "insertion"
    key_prefix = "i"
    labels_type = InsertionLabels
    sample_type = InsertionSample
    depends_on = ("insertion.", "editor.", "models.", "language", "seed")
    uses_vlm = True
    uses_editor = True
    stage_title = "Making insertion pairs"
    colour = "#1a9e94"
    reject_reasons = REJECT_REASONS

    def models(self, settings: Settings) -> list[Model]:
        return [BIREFNET] if settings.insertion.product_masks else []

    def make(self, run: Resources, source: SourceMedia) -> Iterator[Draft[InsertionLabels] | Drop]:
        if not source.annotation.trajectories:
            return
        settings, mask = run.settings, None
        if settings.insertion.product_masks:
            run.check_model(BIREFNET)
            mask = product_mask(source.poster.image, run.models_folder())
        editor = run.editor() if settings.editor.url else None
        eraser = open_eraser(settings.insertion.eraser, editor, settings.seed)
        wording = Wording.draw(settings.language, source_rng(run, source.job, 2))
        yield from make_insertion(source.poster, eraser, settings.insertion, wording, mask)

    def judge(self, run: Resources, job: Job, draft: Draft[InsertionLabels]) -> Draft[InsertionLabels] | Drop:
        result, labels = judge_insertion(draft, run.vlm()), draft.labels
        if isinstance(result, Drop):
            return result.showing((0, 0, labels.width, labels.height), picture(labels, draft.files, "source"))
        return result

    def file_names(self, recipe: Recipe) -> tuple[str, ...]:
        pair = super().file_names(recipe)
        return ("mask.png", *pair) if recipe.settings.get("insertion.product_masks") else pair

    def lines(self, labels: InsertionLabels) -> list[LabelledLine]:
        return [LabelledLine(e.track_id, e.text, e.confidence, e.ocr_text) for e in labels.spans]

    def as_removal(self, labels: InsertionLabels, files: Files) -> Draft[InsertionLabels]:
        swapped = {"source.png": files["target.png"], "target.png": files["source.png"]}
        return Draft(labels.model_copy(update={"prompts": removal_prompts(labels)}), files | swapped)

    def places(self, labels: InsertionLabels, track_id: int) -> dict[int, FlatQuad]:
        return {0: next(span.quad for span in labels.spans if span.track_id == track_id)}

    def relabel(
        self, labels: InsertionLabels, texts: Mapping[int, str], lines: list[Trajectory]
    ) -> InsertionLabels:
        """What a VLM said of a span's looks stays."""
        spans = [with_correction(span, texts) for span in labels.spans]
        if spans == labels.spans:
            return labels
        return labels.model_copy(update={"spans": spans, "prompts": insertion_prompts(spans, labels.wording)})

    def edit_boxes(self, labels: InsertionLabels) -> list[Box]:
        return [span.box for span in labels.spans]

    def summary(self, labels: InsertionLabels) -> SampleSummary:
        return SampleSummary(labels.prompts.simple)

    def scene(self, labels: InsertionLabels, files: Files) -> Json:
        marks = [
            {
                "track_id": span.track_id,
                "text": span.text,
                "quads": [span.quad],
                "about": f"confidence {span.confidence:.3f}",
                "strip": 1,
                "vertical": span.attributes.direction == "vertical",
            }
            for span in labels.spans
        ]
        facts = [
            ("Simple prompt", labels.prompts.simple),
            ("Descriptive prompt", labels.prompts.descriptive),
            ("Eraser, judge", f"{labels.eraser}, {labels.judged_by}"),
        ]
        return pair_scene(files, marks, facts)
