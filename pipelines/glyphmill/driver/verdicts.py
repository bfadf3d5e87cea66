"""Applying the verdicts that have changed since their sources' samples were written."""

from collections import defaultdict
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from glyphmill.dataset.digests import KEY_DIGITS
from glyphmill.dataset.ledger import LAYOUT, read_listing
from glyphmill.dataset.revision import Change
from glyphmill.dataset.shards import location_of
from glyphmill.dataset.tables import open_part, with_added_columns
from glyphmill.dataset.verdicts.pending import BySource, pending_in_part, read_changes
from glyphmill.dataset.verdicts.resolution import DISPUTED
from glyphmill.driver.launching import Launcher
from glyphmill.driver.planning import Row, source_of
from glyphmill.driver.summary import Summary
from glyphmill.driver.transaction import Transaction
from glyphmill.records.amendments import Amendment, AmendRequest
from glyphmill.records.manifest import Part, Table
from glyphmill.records.sources import REVIEW, Job, Source
from glyphmill.records.tables import Reviewed
from glyphmill.records.trajectories import Annotation, Trajectory
from glyphmill.stages.run import Run
from glyphmill.storage.folder import Folder


class VerdictApplier:
    """The verdicts as they stood when the build began. Those saved later wait for the next."""

    def __init__(self, run: Run, listed: dict[str, Source], launcher: Launcher) -> None:
        self._run, self._listed, self._launcher = run, listed, launcher
        self._verdicts = read_changes(run.folder)

    def apply(self, transaction: Transaction, parts: list[Part], summary: Summary) -> bool:
        """Amend and revise `parts` of `transaction`, a batch at a time. Returns whether any needed it."""
        before = transaction.manifest
        for batch in self._batches(parts):
            requests = {request.job.source.name: request for _, found in batch for request in found}
            amended = {each.source: each for each in self._launcher.runner.amend(list(requests.values()))}
            for name, request in requests.items():
                _count(summary, request, amended[name])
            transaction.revise(
                [Change(p, amendments=[amended[c.job.source.name] for c in found]) for p, found in batch]
            )
        return transaction.manifest is not before

    def sum_up(self, summary: Summary) -> None:
        summary.reviews.standing = sum(map(len, self._verdicts.values()))
        summary.reviews.applied = summary.manifest.verdicts_applied
        summary.reviews.disputed_samples = summary.manifest.reject_counts[f"{REVIEW}/{DISPUTED}"]

    def _batches(self, parts: list[Part]) -> Iterator[list[tuple[Part, list[AmendRequest]]]]:
        batch = []
        for part in parts:
            if requests := _requests(self._run.folder, part, self._verdicts, self._listed):
                batch.append((part, requests))
            if sum(len(found) for _, found in batch) >= self._run.settings.batch_sources:
                yield batch
                batch = []
        if batch:
            yield batch


def _count(summary: Summary, request: AmendRequest, amendment: Amendment) -> None:
    before, now = (set(each.applied if each else ()) for each in (request.before, amendment.reviewed))
    errors = [f"{each.source}: {each.detail}" for each in amendment.rejects if each.retryable]
    summary.reviews.new += len(now - before)
    summary.reviews.taken_back += len(before - now)
    summary.reviews.failed += len(errors)
    summary.add_work({REVIEW: amendment.seconds}, errors)


def _requests(
    folder: Folder, part: Part, verdicts: BySource, listed: dict[str, Source]
) -> list[AmendRequest]:
    if not (names := pending_in_part(folder, part, verdicts)):
        return []
    wanted = pa.array(names, pa.string())
    states = _rows_by_source(folder, part, "splits", wanted, ["source", "reviewed", *LAYOUT])
    annotations = _rows_by_source(folder, part, "annotations", wanted)
    index = _rows_by_source(folder, part, "index", wanted)
    requests = []
    for row in read_listing(folder, part).filter(pc.field("source").isin(wanted)).to_pylist():
        name = row["source"]
        (state,) = states[name]
        lines = [_as_read(each) for each in annotations[name]]
        requests.append(
            AmendRequest(
                Job(source_of(row, listed), kind=row["kind"], content=row["content"], split=row["split"]),
                verdicts.get(row["content"][:KEY_DIGITS], []),
                Annotation(trajectories=lines, **{column: state[column] for column in LAYOUT}),
                [location_of(each) for each in index[name]],
                state["reviewed"] and Reviewed.model_validate(state["reviewed"]),
            )
        )
    return requests


def _rows_by_source(
    folder: Folder, part: Part, name: Table, sources: pa.Array, columns: list[str] | None = None
) -> defaultdict[str, list[Row]]:
    """Reads only the row groups that hold one of `sources`."""
    found = defaultdict(list)
    with open_part(folder, part, name) as file:
        for group in range(file.num_row_groups):
            is_wanted = pc.is_in(file.read_row_group(group, ["source"], use_threads=False)["source"], sources)
            if pc.any(is_wanted).as_py():
                rows = file.read_row_group(group, columns, use_threads=False).filter(is_wanted)
                for row in with_added_columns(rows, name, columns).to_pylist():
                    found[row["source"]].append(row)
    return found


def _as_read(row: Row) -> Trajectory:
    fields = {name: row[name] for name in Trajectory.model_fields}
    return Trajectory.model_validate(fields | {"text": row["ocr_text"] or row["text"]})
