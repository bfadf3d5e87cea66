"""Applying the verdicts on one source to the samples that the dataset has of it."""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, BinaryIO

from glyphmill.dataset.digests import content_of, digest
from glyphmill.dataset.samples import Sample
from glyphmill.dataset.shards import read_samples
from glyphmill.dataset.store import RUNS
from glyphmill.dataset.verdicts.line_matching import lines_of
from glyphmill.dataset.verdicts.resolution import Corrections, Rejections, verdicts_digest
from glyphmill.records.amendments import Amendment, AmendRequest
from glyphmill.records.base import Drop
from glyphmill.records.samples import SampleLocation, SubsetName
from glyphmill.records.sources import REVIEW, Job, Reject
from glyphmill.records.tables import Reviewed, Withheld
from glyphmill.records.trajectories import Trajectory
from glyphmill.stages.drafts import Drafts
from glyphmill.stages.failures import attempt
from glyphmill.stages.packing import sample_of
from glyphmill.stages.remake import draw_again, make_again
from glyphmill.stages.run import Run
from glyphmill.subsets import subset_named, subset_names
from glyphmill.subsets.base import Subset

REASONS_NAMED = 3


def amend(run: Run, request: AmendRequest) -> Amendment:
    """If the source or a server fails, what needs them is left out, and the next build tries again."""
    return _Amender(run, request).amendment()


class _Amender:
    """Each sample that the source had before any verdict is a slot: it is filled, or it is withheld."""

    def __init__(self, run: Run, request: AmendRequest) -> None:
        self._run, self._request, self._job = run, request, request.job
        self._absent = request.before.withheld if request.before else []
        self._corrections = Corrections(request.verdicts, request.annotation.trajectories)
        known = {each.content for each in request.samples} | {each.pictures for each in self._absent}
        self._rejections = Rejections(request.verdicts, known)
        self._withheld: list[tuple[Withheld, Drop]] = []
        self._made: dict[tuple[SubsetName, int | None], Drafts | None] = {}  # with the line, if redrawn

    def amendment(self) -> Amendment:
        started, request = time.perf_counter(), self._request
        samples = self._samples()
        self._withheld.sort(key=lambda each: _order(each[0].key))
        where = {"source": request.job.source.name, "stage": REVIEW}
        rejects = [
            Reject.model_validate(
                {**vars(drop), **where, "detail": f"{slot.key}: {drop.detail}", "retryable": False}
            )
            for slot, drop in self._withheld
        ]
        if self._job.reject:
            rejects.append(self._job.reject.model_copy(update=where))
        reviewed = Reviewed(
            verdicts="" if self._job.status == "error" else verdicts_digest(request.verdicts),
            applied=sorted(self._corrections.applied | self._rejections.applied),
            withheld=[slot for slot, _ in self._withheld],
        )
        return Amendment(
            source=request.job.source.name,
            split=request.job.split,
            texts=self._corrections.texts,
            disputed=sorted(self._corrections.disputed),
            samples=samples,
            rejects=rejects,
            reviewed=reviewed if request.verdicts or rejects else None,
            seconds=time.perf_counter() - started,
        )

    def _samples(self) -> dict[SubsetName, list[SampleLocation]]:
        """Changed samples wait in a scratch file, which goes when the dataset is published."""
        folder, scratch = self._run.folder, f"{RUNS}/amended-{self._job.content}"
        places: dict[str, SampleLocation] = {}
        file: BinaryIO | None = None
        with ExitStack() as stack:
            for sample, place in self._filled_slots():
                if place is None:
                    file = file or stack.enter_context(folder.create(scratch))
                    offset, size = file.tell(), file.write(sample.pack())
                    place = SampleLocation(
                        sample.key, sample.subset, scratch, offset, size, content_of(sample)
                    )
                places[sample.key] = place
        now = [places[key] for key in sorted(places, key=_order)]
        changed = {each.subset for each in set(now) ^ set(self._request.samples)}
        return {s: [each for each in now if each.subset == s] for s in subset_names() if s in changed}

    def _filled_slots(self) -> Iterator[tuple[Sample, SampleLocation | None]]:
        """The samples, each with its place in a shard if it is what it was."""
        for place, stored in zip(self._request.samples, self._stored(), strict=True):
            if sample := self._filled(self._slot(stored), stored):
                yield sample, place if sample == stored else None
        for slot in self._absent:
            if sample := self._filled(slot, None):
                yield sample, None

    def _stored(self) -> Iterator[Sample]:
        return read_samples(self._run.folder, self._request.samples)

    def _slot(self, sample: Sample, is_new: bool = False) -> Withheld:
        pictures = self._rejections.pictures(sample, is_new)
        return Withheld(
            key=sample.key, subset=sample.subset, track_ids=[*lines_of(sample)], pictures=pictures
        )

    def _filled(self, slot: Withheld, stored: Sample | None) -> Sample | None:
        found: Sample | Drop
        # A rejected slot stays empty, unless what was rejected was drawn with a correction that is gone.
        seen = slot.pictures if slot.key in (_first_key(slot.key), self._key(slot)) else None
        if drop := self._rejections.refusal(seen) or self._corrections.dispute(slot.track_ids):
            found = drop
        elif stored and stored.key == self._key(slot):
            found = stored
        elif isinstance(found := self._new(slot), Sample):
            slot = self._slot(found, is_new=True)
            found = self._rejections.refusal(slot.pictures) or found
        if isinstance(found, Drop):
            is_about_a_line = len(slot.track_ids) == 1
            self._withheld.append((slot, found.about(self._line(slot)) if is_about_a_line else found))
            return None
        sample = self._corrections.relabel(found)
        was_cut_short = self._request.before and not self._request.before.verdicts
        return self._recaptioned(sample) if sample != found or was_cut_short else sample

    def _line(self, slot: Withheld) -> Trajectory:
        return next(
            each for each in self._request.annotation.trajectories if each.track_id == slot.track_ids[0]
        )

    def _key(self, slot: Withheld) -> str:
        """A sample that is drawn with a corrected text is another sample, and gets another key."""
        is_drawn = subset_named(slot.subset).draws_source_text
        text = self._corrections.texts.get(slot.track_ids[0]) if is_drawn else None
        return _first_key(slot.key) + (f"-{digest(text)[:6]}" if text else "")

    def _new(self, slot: Withheld) -> Sample | Drop:
        key, subset = self._key(slot), subset_named(slot.subset)
        if key == _first_key(key):
            number = int(key.partition("-")[2].removeprefix(subset.key_prefix))
            made = self._first_drafts(subset)
        else:
            keys = self._keys_by_line[slot.subset, slot.track_ids[0]]
            number = keys.index(_first_key(key))
            made = self._redrawn_drafts(subset, self._line(slot), len(keys))
        if made is None:
            return Drop(reason="not_made_again", detail="its source or a server failed")
        wanted = made.model_copy(update={"drafts": [each for each in made.drafts if each.number == number]})
        for draft, files in wanted.with_files(self._run.folder):
            sample = sample_of(self._job, slot.subset, draft, files)
            # Another machine or release may make other samples, and none may take this one's lines.
            if [*lines_of(sample)] == slot.track_ids:
                return replace(sample, key=key)
        drops = [f"{drop.reason}: {drop.detail}" for found in made.drops.values() for drop in found]
        return Drop(
            reason="not_made_again", detail="; ".join(drops[:REASONS_NAMED]) or "it came out otherwise"
        )

    @cached_property
    def _keys_by_line(self) -> dict[tuple[SubsetName, int], list[str]]:
        """Of the samples that are drawn with a line's text, as they were before any correction."""
        slots = [(each.key, each.subset, [*lines_of(each)]) for each in self._stored()]
        slots += [(each.key, each.subset, each.track_ids) for each in self._absent]
        keys: dict[tuple[SubsetName, int], list[str]] = {}
        for key, subset, track_ids in sorted(slots, key=lambda each: _order(each[0])):
            if subset_named(subset).draws_source_text:
                keys.setdefault((subset, track_ids[0]), []).append(_first_key(key))
        return keys

    def _first_drafts(self, subset: Subset[Any]) -> Drafts | None:
        if (name := (subset.name, None)) not in self._made:
            self._made[name] = self._drafts(
                make_again(self._run, self._job, self._request.annotation, subset)
            )
        return self._made[name]

    def _redrawn_drafts(self, subset: Subset[Any], line: Trajectory, count: int) -> Drafts | None:
        if (name := (subset.name, line.track_id)) not in self._made:
            text = self._corrections.texts[line.track_id]
            job = draw_again(self._run, self._job, self._request.annotation, subset, line, text, count)
            self._made[name] = self._drafts(job)
        return self._made[name]

    def _drafts(self, job: Job) -> Drafts | None:
        self._job = job
        return self._run.work.read(job.bundles[0].record, Drafts) if job.bundles else None

    def _recaptioned(self, sample: Sample) -> Sample:
        """If the VLM fails, the sample goes without a caption until the next build."""
        recaption = partial(sample.definition.recaption, self._run, self._job, sample.labels, sample.files)
        labels = recaption(may_ask=False)

        def ask() -> Job:
            nonlocal labels
            labels = recaption(may_ask=True)
            return self._job

        self._job = attempt(REVIEW, self._job, ask)
        return replace(sample, labels=labels)


def _first_key(key: str) -> str:
    """The key that the slot had before any correction."""
    return "-".join(key.split("-")[:2])


def _order(key: str) -> tuple[int, str]:
    return len(_first_key(key)), key
