"""A build from start to finish: list, plan, run the graph batch by batch, publish."""

import os
import time
from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import Any

from rich.console import Console

from glyphmill.config.settings import Settings
from glyphmill.dataset import store
from glyphmill.dataset.lock import writing
from glyphmill.driver.batching import batches, trial_sample
from glyphmill.driver.launching import Launcher, runner_name
from glyphmill.driver.overwriting import check_consent, check_replacement
from glyphmill.driver.planning import plan_build
from glyphmill.driver.preparation import prepare
from glyphmill.driver.progress_bars import showing_progress
from glyphmill.driver.reporting import add_report, preparing_report
from glyphmill.driver.summary import Summary, estimate
from glyphmill.driver.transaction import Transaction
from glyphmill.driver.verdicts import VerdictApplier
from glyphmill.errors import RetryableError, UsageError
from glyphmill.inputs.discovery import Listing
from glyphmill.records.sources import Source
from glyphmill.stages.run import Run
from glyphmill.stages.worker_pool import worker_pool_of
from glyphmill.storage.folder import Folder

Location = str | os.PathLike[str]


def build(
    inputs: Location | Iterable[Location],
    out: Location,
    settings: Settings | None = None,
    *,
    models: Location | None = None,
    workers: int | None = None,
    overwrite: bool = False,
    limit: int | None = None,
    beam_flags: Sequence[str] = (),
    console: Console | None = None,
) -> Summary:
    """Bring the dataset at `out` up to date with `inputs`. Progress and notices go to `console`, if given."""
    started = time.perf_counter()
    if limit is not None and limit < 1:
        raise UsageError("--limit must be at least 1.")
    listing = Listing([inputs] if isinstance(inputs, str | os.PathLike) else inputs)
    if not listing.sources:
        raise RetryableError(f"No clips or posters are among the inputs ({listing.skipped} other files).")
    if workers is None and runner_name(beam_flags):
        workers = 1  # a cluster has workers of its own
    notify = (lambda notice: console.print(notice, markup=False)) if console else lambda notice: None
    settings = settings if overwrite else _with_own_subsets(settings or Settings(), Folder(out))
    run = prepare(out, settings, models=models, workers=workers, notify=notify)
    store.adopt(run.folder)
    with writing(run.folder) as check_held, closing(worker_pool_of(run.id)):
        launcher = Launcher(run, beam_flags)
        transaction = Transaction(run, launcher, check_held)
        summary = _bring_up_to_date(run, launcher, transaction, listing.sources, overwrite, limit, console)
        add_report(run.folder, summary, time.perf_counter() - started)
    summary.skipped, summary.wall_seconds = listing.skipped, time.perf_counter() - started
    return summary


def annotate(
    inputs: Location | Iterable[Location], out: Location, settings: Settings | None = None, **options: Any
) -> Summary:
    """Only find, track and read the text. Takes the options of `build`, which can later reuse the results."""
    return build(inputs, out, (settings or Settings()).model_copy(update={"subsets": ()}), **options)


def _with_own_subsets(settings: Settings, folder: Folder) -> Settings:
    """A dataset keeps its subsets unless others are named, even when a release has more of them."""
    if "subsets" in settings.model_fields_set or not (manifest := store.read_manifest(folder)):
        return settings
    return settings.model_copy(update={"subsets": manifest.settings["subsets"] or settings.subsets})


def _bring_up_to_date(
    run: Run,
    launcher: Launcher,
    transaction: Transaction,
    listed: dict[str, Source],
    overwrite: bool,
    limit: int | None,
    console: Console | None,
) -> Summary:
    old, applier = transaction.manifest, VerdictApplier(run, listed, launcher)
    plan = plan_build(run, old, listed, launcher.identify)
    if is_overwrite := bool(plan.losses):  # then nothing is published until all is whole
        check_consent(run.folder, plan.losses, overwrite, limit)
    chosen = trial_sample(plan.pending, limit) if limit else plan.pending
    summary = Summary(str(run.folder), old, len(listed), len(chosen), workers=run.workers)

    transaction.begin(plan)
    if applier.apply(transaction, transaction.manifest.parts, summary) and not is_overwrite:
        transaction.publish()  # verdicts need not wait for the first batch
    before = transaction.manifest
    with showing_progress(run, len(chosen), console if chosen else None), preparing_report():
        for batch in batches(chosen, run.settings.batch_sources):
            receipt = transaction.add(batch)
            summary.add_work(receipt.seconds, receipt.errors)
            applier.apply(transaction, [receipt.part], summary)
            if not is_overwrite:
                transaction.publish()
    if is_overwrite:
        check_replacement(run.folder, old, transaction.manifest, summary)
    transaction.publish()

    summary.manifest = transaction.manifest
    applier.sum_up(summary)
    if len(chosen) < len(plan.pending):
        summary.estimate = estimate(summary, before, len(plan.pending))
    return summary
