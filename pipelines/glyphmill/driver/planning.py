"""What a build has to do, from the listing and the ledger alone."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from glyphmill.dataset.ledger import read_listing
from glyphmill.dataset.tables import read_parts
from glyphmill.records.manifest import Manifest, Recipe
from glyphmill.records.sources import UNKNOWN, Given, Job, Source
from glyphmill.stages.run import Run
from glyphmill.storage.folder import Folder

_GIVEN = ["group", "pinned_split", "caption", "licence"]
EXAMPLES = 3
Row = dict[str, Any]
Identify = Callable[[list[Source]], Iterator[Job]]


@dataclass
class Plan:
    pending: list[Source] = field(default_factory=list)
    removed: dict[int, list[str]] = field(default_factory=lambda: defaultdict(list))
    """Sources to take out, by the part of the tables that has them. Most are pending again."""
    restamped: dict[int, list[Source]] = field(default_factory=lambda: defaultdict(list))
    """Files that were touched or copied, but are what they were."""
    retried: set[str] = field(default_factory=set)
    """Pending sources that stay in the ledger until their batch: no listing would show them to be missing."""
    dropped: list[str] = field(default_factory=list)
    """Sources that would lose their samples, as they are no longer among the inputs."""
    changed: list[str] = field(default_factory=list)
    """Sources that would lose their samples, as their content or their manifest row has changed."""
    new_settings: list[str] = field(default_factory=list)
    """In words, each change of a setting, model or font that would replace every sample."""
    starts_afresh: bool = False

    @property
    def losses(self) -> list[str]:
        fates = {
            "dropped, as they are not among the inputs": self.dropped,
            "replaced, as their content or manifest row has changed": self.changed,
        }
        return self.new_settings + [
            f"{len(sources)} source(s) would be {fate}: {', '.join(sorted(sources)[:EXAMPLES])}"
            for fate, sources in fates.items()
            if sources
        ]


def plan_build(run: Run, dataset: Manifest, listed: dict[str, Source], identify: Identify) -> Plan:
    """`identify` runs the Identify stage, on files whose stamp has changed, to see if their content has."""
    plan = _Planner(run.folder, dataset, listed, identify).plan(_limits(dataset) != _limits(run.recipe))
    new_settings = _setting_changes(dataset, run.recipe)
    if not new_settings and dataset.settings["subsets"] == run.recipe.settings["subsets"]:
        return plan
    everything = [listed[name] for name in sorted(listed)]
    return Plan(
        everything, dropped=plan.dropped, changed=plan.changed, new_settings=new_settings, starts_afresh=True
    )


def _limits(recipe: Recipe) -> dict[str, Any]:
    return {name: value for name, value in recipe.settings.items() if name.startswith("limits.")}


def _setting_changes(old: Recipe, new: Recipe) -> list[str]:
    before, after = old.flat(), new.flat()
    changes = [
        f"{name}: {before[name]} -> {after[name]}" if name in new.settings else f"{name}: another checksum"
        for name in after
        if before.get(name, after[name]) != after[name] and not name.startswith("limits.")
        if name != "subsets" or before[name]  # building on annotations loses nothing
    ]
    if old.fonts and new.fonts and old.fonts.keys() != new.fonts.keys():
        changes.append(f"fonts: {len(old.fonts)} faces -> another set of {len(new.fonts)}")
    return changes


class _Planner:
    def __init__(
        self, folder: Folder, dataset: Manifest, listed: dict[str, Source], identify: Identify
    ) -> None:
        self._folder, self._dataset, self._listed, self._identify = folder, dataset, listed, identify
        self._plan = Plan()

    def plan(self, retry_rejected: bool) -> Plan:
        retried = ("error", "rejected") if retry_rejected else ("error",)
        new, stale, touched = self._compare_listing(retried)
        stale |= self._with_new_content(touched)
        for number, row in self._rows_of(stale):
            self._plan.removed[number].append(row["source"])
            if row["status"] == "used" and row["kind"] != "archive":
                is_listed = _file_of(row) in self._listed
                (self._plan.changed if is_listed else self._plan.dropped).append(row["source"])
        for row in self._rows_to_retry(retried, stale):
            if _file_of(row) not in stale and row["kind"] != "archive":
                self._plan.retried.add(row["source"])
                self._plan.pending.append(source_of(row, self._listed))
        for number, row in self._rows_of(touched - stale):
            self._plan.restamped[number].append(self._listed[_file_of(row)])
        self._plan.pending += [*new.values(), *(self._listed[name] for name in stale if name in self._listed)]
        self._plan.pending.sort(key=lambda source: source.name)
        return self._plan

    def _compare_listing(self, retried: tuple[str, ...]) -> tuple[dict[str, Source], set[str], set[str]]:
        """Listed files that are new, known ones that are gone or to be redone, and those with a new stamp."""
        new, stale, touched = dict(self._listed), set(), set()
        for _, rows in self._ledger():
            files = rows.filter(pc.is_null(rows["archive"]))
            columns = (
                files[name].to_pylist() for name in ("source", "size", "stamp", "status", "kind", *_GIVEN)
            )
            for name, size, stamp, status, kind, *given in zip(*columns, strict=True):
                source = new.pop(name, None)
                # A damaged tar file is rejected, yet its first members may be in use.
                is_retried = status in retried and (kind, status) != ("archive", "rejected")
                if source is None or source.given != tuple(given) or is_retried:
                    stale.add(name)
                elif (source.size, source.stamp) != (size, stamp) and source.size != UNKNOWN:
                    touched.add(name)
        return new, stale, touched

    def _with_new_content(self, touched: set[str]) -> set[str]:
        def marks(name: str, offset: int, content: str, caption: str | None) -> int:
            return hash((name, offset, content, caption))

        # Equal sets of marks cancel out, so that nothing need be kept for each member.
        balance = dict.fromkeys(touched, 0)
        for _, row in self._rows_of(touched):
            balance[_file_of(row)] += marks(row["source"], row["offset"], row["content"], row["caption"])
            if row["status"] == "rejected" and not row["archive"] and row["kind"] != "archive":
                balance[row["source"]] += 1  # there is nothing to lose, and the reason may have changed
        for job in self._identify([self._listed[name] for name in sorted(touched)]):
            source = job.source
            balance[source.archive or source.name] -= marks(
                source.name, source.offset, job.content, source.given.caption
            )
        return {name for name, difference in balance.items() if difference}

    def _rows_of(self, files: set[str]) -> Iterator[tuple[int, Row]]:
        """The rows of these listed files and of their members."""
        names = pa.array(files, pa.string())
        for number, rows in self._ledger() if files else ():
            found = rows.filter(pc.is_in(pc.coalesce(rows["archive"], rows["source"]), names))
            yield from ((number, row) for row in found.to_pylist())

    def _rows_to_retry(self, retried: tuple[str, ...], stale: set[str]) -> Iterator[Row]:
        """Failed sources, duplicates without an original, and if any leave, those that linked splits."""
        status, orphaned = pc.field("status"), pa.array(self._orphaned(stale), pa.string())
        wanted = status.isin(retried) | ((status == "duplicate") & pc.field("content").isin(orphaned))
        if self._plan.losses:
            wanted |= (status == "rejected") & pc.field("width").is_valid() & pc.field("split").is_null()
        for part in self._dataset.parts:
            if len(orphaned) or self._plan.losses or any(each in part.sources for each in retried):
                yield from read_listing(self._folder, part).filter(wanted).to_pylist()

    def _orphaned(self, stale: set[str]) -> set[str]:
        """The contents of duplicates whose original is leaving, or left in a build that stopped early."""
        if not (stale or self._dataset.inputs_left):
            return set()
        parts = (part for part in self._dataset.parts if "duplicate" in part.sources)
        is_duplicate = pc.field("status") == "duplicate"
        copies: set[str] = set()
        for rows in read_parts(self._folder, parts, "splits", ["content", "status"]):
            copies.update(rows.filter(is_duplicate)["content"].to_pylist())
        is_copied = pc.field("content").isin(pa.array(copies, pa.string()))
        for _, rows in self._ledger() if copies else ():
            originals = rows.filter(is_copied & ~is_duplicate & pc.field("split").is_valid()).to_pylist()
            copies -= {row["content"] for row in originals if _file_of(row) not in stale}
        return copies

    def _ledger(self) -> Iterator[tuple[int, pa.Table]]:
        return enumerate(self._folder.read_each(partial(read_listing, self._folder), self._dataset.parts))


def source_of(row: Row, listed: dict[str, Source]) -> Source:
    """The source of a row of the ledger, whose file is among `listed`."""
    return listed[_file_of(row)]._replace(
        name=row["source"],
        given=Given._make(row[name] for name in _GIVEN),
        archive=row["archive"],
        offset=row["offset"],
        length=row["length"],
    )


def _file_of(row: Row) -> str:
    return row["archive"] or row["source"]
