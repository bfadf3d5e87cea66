"""`video_pairs`: a window of real footage, and the same window with one line replaced, removed or added."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from glyphmill.config.settings import Settings
from glyphmill.geometry import Image, as_quad
from glyphmill.glyphs.fonts import load_fonts
from glyphmill.lettering.target_characters import check_targets
from glyphmill.media.previews import surroundings, view
from glyphmill.ocr.readings import Alphabet
from glyphmill.records.base import Drop
from glyphmill.records.manifest import Recipe
from glyphmill.records.samples import Draft
from glyphmill.records.sources import Job
from glyphmill.records.trajectories import FlatQuad, Trajectory
from glyphmill.records.video_pairs import PairTask, VideoPairLabels, VideoPairSample
from glyphmill.subsets.base import Files, Json, LabelledLine, SampleSummary
from glyphmill.subsets.clip_samples import ClipSubset, frame_of
from glyphmill.subsets.context import Resources, SourceMedia, source_rng
from glyphmill.subsets.holdout import HoldoutChoice
from glyphmill.subsets.poster_pairs import PAIR, ZOOM_ASPECT
from glyphmill.subsets.video_previews import quads_by_frame, window_facts
from glyphmill.video.pairs.making import PairMaker
from glyphmill.video.pairs.prompts import pair_prompts
from glyphmill.video.pairs.window import Window
from glyphmill.video.windows.blank_windows import cut_blank_windows
from glyphmill.vlm.removals import judge_removal

REJECT_REASONS = {
    "leftover_text": "Old text remains",
    "wrong_glyph": "Wrong new text",
    "bad_fill": "Smeared fill",
    "unsteady": "Flickers or slides",
    "style_mismatch": "Does not blend",
}
REVERSED: dict[PairTask, PairTask] = {"replace": "replace", "remove": "add", "add": "remove"}
Pair = Draft[VideoPairLabels]


class VideoPairSubset(ClipSubset[VideoPairLabels]):
    name = "video_pairs"
    key_prefix = "p"
    labels_type = VideoPairLabels
    sample_type = VideoPairSample
    depends_on = (
        *("video_pairs.", "windows.", "replacement.characters", "replacement.min_strokes"),
        *("holdout.", "fonts.", "language", "seed"),
    )
    uses_fonts = True
    stage_title = "Making video pairs"
    colour = "#c2529b"
    reject_reasons = REJECT_REASONS

    def check_settings(self, settings: Settings, alphabet: Alphabet) -> list[str]:
        if settings.video_pairs.rare_share:
            check_targets(settings.replacement, alphabet, load_fonts(settings.fonts))
        return []

    def cache_key(self, run: Resources, job: Job) -> Sequence[object]:
        return HoldoutChoice.of(run.recipe.held_out, job.split, job.content)

    def make(self, run: Resources, source: SourceMedia) -> Iterator[Pair | Drop]:
        settings, own, rng = run.settings, run.settings.video_pairs, source_rng(run, source.job, 3)
        held_out, lines = run.recipe.held_out, source.annotation.trajectories
        holdout = HoldoutChoice.of(held_out, source.job.split, source.job.content)
        targets, fonts = holdout.narrow(held_out, settings.replacement, run.fonts())
        own = own.model_copy(update={"rare_share": 1}) if holdout.characters else own
        maker = PairMaker(
            run.ocr(), fonts, holdout.new_texts(held_out, targets, rng), own, settings.language, rng
        )
        windows = [each for each in source.windows if isinstance(each, Draft)]
        if not windows and own.add_share:
            with source.open_clip() as clip:
                cuts, max_fps = source.annotation.cuts, settings.windows.max_fps
                windows = list(cut_blank_windows(clip, cuts, own.blank_windows, max_fps))
        for window in windows:
            yield from maker.make(Window(window, lines))

    def judge(self, run: Resources, job: Job, draft: Pair) -> Pair | Drop:
        labels = draft.labels
        if labels.task == "remove" and labels.old and run.settings.vlm.url:
            middle = labels.frame_count // 2
            source, target = (frame_of(draft.files[f"{name}.mp4"], middle) for name in PAIR)
            x1, y1, x2, y2 = surroundings(as_quad(labels.quads[middle]), source, 1.5, ZOOM_ASPECT)
            source, target = (np.ascontiguousarray(each[y1:y2, x1:x2]) for each in (source, target))
            verdict = judge_removal(run.vlm(), source, target, [labels.old], "video frame")
            about = {"text": labels.old, "track_id": labels.track_id, "frame": labels.first_frame}
            if drop := verdict.refusal([labels.old]):
                quad = self.places(labels, 0)[labels.first_frame]
                return drop.model_copy(update=about | {"quad": quad})
            draft = Draft(labels.model_copy(update={"judged_by": run.vlm().model}), draft.files)
        return super().judge(run, job, draft)

    def file_names(self, recipe: Recipe) -> tuple[str, ...]:
        return ("mask.mp4", "source.mp4", "target.mp4")

    def footage(self, labels: VideoPairLabels, files: Files) -> bytes:
        return files[f"{labels.real}.mp4"]

    def texts(self, labels: VideoPairLabels) -> list[str]:
        return list(filter(None, (labels.old, labels.new)))

    def lines(self, labels: VideoPairLabels) -> list[LabelledLine]:
        if labels.track_id is None:
            return []
        return [
            LabelledLine(labels.track_id, labels.real_text or "", labels.confidence or 0, labels.ocr_text)
        ]

    def index_fields(self, labels: VideoPairLabels) -> Json:
        return super().index_fields(labels) | {"font": labels.font, "style": labels.task, "new": labels.new}

    def reverse(self, labels: VideoPairLabels, files: Files) -> Pair:
        changes = {
            "task": REVERSED[labels.task],
            "old": labels.new,
            "new": labels.old,
            "real": "target" if labels.real == "source" else "source",
            "prompts": pair_prompts(labels.new, labels.old, labels.wording),
        }
        swapped = {"source.mp4": files["target.mp4"], "target.mp4": files["source.mp4"]}
        return Draft(labels.model_copy(update=changes), files | swapped)

    def as_removal(self, labels: VideoPairLabels, files: Files) -> Pair | None:
        if labels.task == "replace":
            return None
        return self.reverse(labels, files) if labels.task == "add" else Draft(labels, files)

    def identity(self, labels: VideoPairLabels, files: Files) -> Sequence[object]:
        return *super().identity(labels, files), labels.task, labels.track_id, labels.new, labels.font

    def places(self, labels: VideoPairLabels, track_id: int) -> dict[int, FlatQuad]:
        return self.in_source(labels, labels.frames, labels.quads)

    def relabel(
        self, labels: VideoPairLabels, texts: Mapping[int, str], lines: list[Trajectory]
    ) -> VideoPairLabels:
        """All of the old line's ink is gone, so the pictures hold whatever it said."""
        if labels.track_id is None:
            return labels
        read, text = labels.ocr_text or labels.old, texts.get(labels.track_id)
        prompts = pair_prompts(text or read, labels.new, labels.wording)
        return labels.model_copy(
            update={"old": text or read, "ocr_text": read if text else None, "prompts": prompts}
        )

    def views(self, labels: VideoPairLabels, files: Files, side: int) -> dict[str, Image]:
        """The middle frame of both clips, and a zoom on the edit."""
        middle, size = labels.frame_count // 2, (side, side)
        source, target = (frame_of(files[f"{name}.mp4"], middle) for name in PAIR)
        zoom = surroundings(quad := as_quad(labels.quads[middle]), source, 0.25, ZOOM_ASPECT)
        return {
            "source": view(source, size),
            "target": view(target, size, quads=[quad]),
            "source, zoomed": view(source, size, zoom),
            "target, zoomed": view(target, size, zoom),
        }

    def summary(self, labels: VideoPairLabels) -> SampleSummary:
        swap = (labels.old, labels.new) if labels.old and labels.new else None
        return SampleSummary(labels.prompts[0], swap, tuple(filter(None, (labels.task, labels.font))))

    def scene(self, labels: VideoPairLabels, files: Files) -> Json:
        place = {"quads": quads_by_frame(labels.frames, labels.quads), "vertical": labels.vertical}
        marks = [
            place
            | {"track_id": line.track_id, "text": line.text, "strip": 0}
            | {"about": f"in the source · confidence {line.confidence:.3f}"}
            for line in self.lines(labels)
        ]
        if labels.new:
            marks.append(place | {"text": labels.new, "about": f"in the target · {labels.font}", "strip": 1})
        return {
            "fps": labels.fps,
            "frames": labels.frame_count,
            "media": [{"type": "video/mp4", "data": files[f"{name}.mp4"]} for name in PAIR],
            "panes": [
                {"title": name.title(), "medium": at, "outlines": True} for at, name in enumerate(PAIR)
            ],
            "marks": marks,
            "facts": [("Prompts", "\n".join(labels.prompts)), *window_facts(labels)],
        }
