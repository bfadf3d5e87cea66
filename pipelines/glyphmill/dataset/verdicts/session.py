"""One reviewer's sitting: each verdict is saved before the call that gives it returns."""

import os
import threading
import uuid
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from glyphmill.dataset.digests import content_of, digest, pictures_of, recipe_of
from glyphmill.dataset.reader import Dataset
from glyphmill.dataset.samples import Sample
from glyphmill.dataset.verdicts.files import new_name, read_files, reviews_folder, verdicts_in_force
from glyphmill.dataset.verdicts.line_matching import correction_of, lines_of
from glyphmill.dataset.verdicts.typed_text import as_label, tidy
from glyphmill.errors import UsageError
from glyphmill.records.verdicts import Decision, Draw, ReviewFile, Verdict

VERDICTS_PER_FILE = 250  # a save writes its whole file: more makes saving slower, and fewer loading


class Reviews:
    """A dataset's verdicts. Without a `reviewer` they can only be read.

    A reviewer's later verdict on a sample replaces their earlier one, and never someone else's.
    """

    def __init__(self, dataset: Dataset, reviewer: str | None = None) -> None:
        self.reviewer = tidy(reviewer or "")
        self.recipe = recipe_of(dataset.manifest)
        """A verdict with another `recipe` was given when the dataset had other settings."""
        self.build = digest([shard.sha256 for shard in dataset.manifest.shards])
        """A verdict with another `build` was given when the dataset had other samples."""
        self._dataset, self._folder = dataset.folder, reviews_folder(dataset.folder)
        self._name, self._own = new_name(), ReviewFile()
        self._lock = threading.RLock()
        self.refresh()

    def refresh(self) -> None:
        """Take in what others have saved since."""
        with self._lock:
            self._files = read_files(self._dataset)
            self.verdicts = verdicts_in_force(self._files)
            """Those of all reviewers that were neither taken back nor replaced, oldest first."""

    def on(self, sample: Sample) -> list[Verdict]:
        """The verdicts on this very content, whatever key or text it had then."""
        content = content_of(sample)
        return [verdict for verdict in self.verdicts if verdict.content == content]

    def own(self, sample: Sample) -> Verdict | None:
        """This reviewer's verdict on the sample with the texts that it has now."""
        texts = list(lines_of(sample).values())
        return next((v for v in self.on(sample) if (v.reviewer, v.texts) == (self.reviewer, texts)), None)

    def accept(self, sample: Sample, *, draw: Draw | None = None, note: str = "") -> Verdict:
        return self._give(sample, "accept", draw, note)

    def reject(self, sample: Sample, reason: str, *, draw: Draw | None = None, note: str = "") -> Verdict:
        """`reason` is a snake_case name, such as `leftover_text`, or any words."""
        if not tidy(reason):
            raise UsageError("Give a reason for rejecting the sample.")
        return self._give(sample, "reject", draw, note, reason=tidy(reason), pictures=pictures_of(sample))

    def correct(
        self, sample: Sample, text: str | Mapping[int, str], *, draw: Draw | None = None, note: str = ""
    ) -> Verdict:
        """Give the true text of the sample's only line, or of any of its lines by track id.

        The reviewer's earlier corrections of its other lines stay. A line that is given the text that it
        has is not corrected.
        """
        lines = lines_of(sample)
        if isinstance(text, str):
            if len(lines) > 1:
                raise UsageError(
                    f"{sample.key} has several lines. Give the texts by track id, as in {lines}."
                )
            text = dict.fromkeys(lines, text)
        if unknown := text.keys() - lines.keys():
            raise UsageError(f"{sample.key} has no line {unknown.pop()!r}. Its lines are {lines}.")
        with self._lock:
            earlier = self.own(sample)
            named = [correction_of(sample, number, lines[number]).places for number in text]
            corrections = [c for c in earlier.corrections if c.places not in named] if earlier else []
            corrections += [
                correction_of(sample, number, as_label(typed))
                for number, typed in sorted(text.items())
                if tidy(typed) != tidy(lines[number])
            ]
            if not corrections:
                raise UsageError("That is the text that the sample has. If it is right, accept the sample.")
            return self._give(sample, "correct", draw, note, corrections=corrections)

    def undo(self, verdict: Verdict) -> None:
        """Take back a verdict of one's own. If it had replaced an earlier one, that stands again."""
        if verdict.reviewer != self.reviewer:
            raise UsageError(f"That verdict is {verdict.reviewer}'s, and only they can take it back.")
        with self._lock:
            self._save(undone=[*self._own.undone, verdict.id])
            self.verdicts = verdicts_in_force([*self._files, self._own])

    def _give(self, sample: Sample, decision: Decision, draw: Draw | None, note: str, **more: Any) -> Verdict:
        if not self.reviewer:
            raise UsageError("Give a reviewer's name, so that no one's verdict replaces someone else's.")
        with self._lock:
            # A clock that is behind must not put a change of mind before what it changes.
            last = next((each for each in reversed(self.verdicts) if each.reviewer == self.reviewer), None)
            now = datetime.now(UTC)
            verdict = Verdict(
                id=uuid.uuid4().hex,
                reviewer=self.reviewer,
                time=max(now, last.time + timedelta(microseconds=1)) if last else now,
                decision=decision,
                draw=draw or Draw(),
                recipe=self.recipe,
                build=self.build,
                key=sample.key,
                subset=sample.subset,
                source=sample.labels.source,
                font=sample.index_fields().get("font"),
                content=content_of(sample),
                texts=list(lines_of(sample).values()),
                note=tidy(note),
                **more,
            )
            replaced = self.own(sample)
            self._save(verdicts=[*self._own.verdicts, verdict])
            self.verdicts = [*(each for each in self.verdicts if each is not replaced), verdict]
        return verdict

    def _save(self, **longer: list[Any]) -> None:
        file = self._own.model_copy(update=longer)
        self._folder.write(self._name, file.model_dump_json().encode())
        self._own = file
        if len(file.verdicts) >= VERDICTS_PER_FILE:
            self._files.append(file)
            self._name, self._own = new_name(), ReviewFile()


def open_reviews(dataset: Dataset | str | os.PathLike[str], reviewer: str | None = None) -> Reviews:
    """The verdicts on a dataset, which is given open or by its path or URL."""
    return Reviews(dataset if isinstance(dataset, Dataset) else Dataset(dataset), reviewer)
