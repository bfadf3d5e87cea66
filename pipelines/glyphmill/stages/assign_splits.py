"""Giving a batch of jobs their splits, from their fingerprints and the ledger."""

from collections.abc import Iterable, Sequence

from glyphmill.dataset.ledger import relatives_of
from glyphmill.dataset.near_duplicates import NearDuplicateSearch
from glyphmill.dataset.splits import assign_splits
from glyphmill.records.manifest import Part
from glyphmill.records.sources import Job
from glyphmill.stages.fingerprint import fingerprint_of, fingerprints_of
from glyphmill.stages.run import Run


def place_in_splits(
    run: Run, ledger: Sequence[Part], former: Sequence[Part], jobs: Iterable[Job]
) -> list[Job]:
    """`former` is the ledger of a dataset that is being started again, whose sources keep their splits."""
    jobs = list(jobs)
    before = {
        (row.content, row.group): row.split for row in relatives_of(jobs, run.folder, former) if row.split
    }
    new = {
        job.content: job
        for job in sorted(jobs, key=lambda job: job.content)
        if job.is_active and job.has_fingerprint
    }
    search = NearDuplicateSearch(
        zip(new, fingerprints_of(run, list(new.values())), strict=True),
        lambda content: fingerprint_of(run, new[content]),
    )
    # An addition may come in an earlier batch than the former source that it resembles, and must not move it.
    known = {content for content, _ in before}
    awaited = [
        (content, stored._replace(status="duplicate"))
        for content, stored in (search.in_ledger(run.folder, former) if new.keys() - known else ())
        if content not in known and stored.content not in known
    ]
    placed = assign_splits(
        jobs,
        relatives_of(jobs, run.folder, ledger),
        before,
        run.settings.splits,
        run.settings.seed,
        [*awaited, *search.in_ledger(run.folder, ledger)],
        search.among_themselves,
    )
    return sorted(placed, key=lambda job: job.source.cost, reverse=True)
