"""The dataset as a build has changed it so far. Readers see none of that until it is published."""

from collections.abc import Callable
from typing import Any

from glyphmill.dataset import store
from glyphmill.dataset.cleaning import finish_cleaning
from glyphmill.dataset.ledger import sources_in
from glyphmill.dataset.revision import Change, apply_revisions, plan_revision
from glyphmill.driver.launching import Launcher
from glyphmill.driver.planning import Plan
from glyphmill.records.manifest import FORMAT_VERSION, Manifest, Part
from glyphmill.records.sources import Source
from glyphmill.stages.run import Run
from glyphmill.stages.tables import Receipt
from glyphmill.version import VERSION


class Transaction:
    def __init__(self, run: Run, launcher: Launcher, check_held: Callable[[], None]) -> None:
        """Opens the dataset, whose lock is held, and clears away what a killed command left."""
        self._run, self._launcher, self._check_held = run, launcher, check_held
        self._published = store.read_manifest(run.folder)
        self.manifest = self._published or self._empty({})
        self._former: list[Part] = []
        self._retried: set[str] = set()
        finish_cleaning(run.folder)
        store.sweep(run.folder, self._published)

    def begin(self, plan: Plan) -> None:
        """Take out what `plan` does not keep."""
        old, self._retried = self.manifest, plan.retried
        if plan.losses and old.settings.get("splits") == self._run.recipe.settings.get("splits"):
            self._former = old.parts  # what is built again keeps its split
        if plan.starts_afresh:
            self.manifest = self._empty(old.next_numbers)
        numbers = sorted({*plan.removed, *plan.restamped})
        self.revise(
            [Change(old.parts[n], plan.removed.get(n, []), plan.restamped.get(n, [])) for n in numbers]
        )
        self._update(inputs_left=len(plan.pending))

    def add(self, batch: list[Source]) -> Receipt:
        """Run the graph on `batch`."""
        self._take_out(self._retried.intersection(source.name for source in batch))
        before = self.manifest
        largest_first = sorted(batch, key=lambda source: source.cost, reverse=True)
        receipt = self._launcher.runner.add(largest_first, before, self._former)
        self._update(
            parts=[*before.parts, receipt.part],
            shards=[*before.shards, *receipt.shards],
            next_numbers=receipt.next_numbers,
            inputs_left=before.inputs_left - len(batch),
            glyphmill_version=VERSION,
        )
        return receipt

    def revise(self, changes: list[Change]) -> None:
        numbers, shard_bytes = dict(self.manifest.next_numbers), self._run.settings.shard_megabytes * 1e6
        if revisions := [plan_revision(self._run.folder, each, numbers, shard_bytes) for each in changes]:
            self.manifest = apply_revisions(self.manifest, self._launcher.runner.revise(revisions))
            self._update(next_numbers=numbers)

    def publish(self) -> None:
        if not self.manifest.inputs_left:  # until then, a rerun must still see that the limits have changed
            self._update(**dict(self._run.recipe))
        if self.manifest != self._published:
            self._update(format_version=FORMAT_VERSION)  # an older dataset now holds files of this format
            self._check_held()
            store.publish(self._run.folder, self.manifest, self._published)
            self._published = self.manifest

    def _take_out(self, names: set[str]) -> None:
        folder, parts = self._run.folder, self.manifest.parts if names else []
        found = folder.read_each(lambda part: Change(part, sources_in(folder, part, names)), parts)
        self.revise([change for change in found if change.removed])

    def _empty(self, next_numbers: dict[str, int]) -> Manifest:
        return Manifest(**dict(self._run.recipe), glyphmill_version=VERSION, next_numbers=next_numbers)

    def _update(self, **fields: Any) -> None:
        self.manifest = self.manifest.model_copy(update=fields)
