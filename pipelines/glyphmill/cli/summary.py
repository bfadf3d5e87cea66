"""The closing summary of a build."""

from datetime import timedelta

from rich import box, filesize
from rich.console import Console
from rich.table import Column, Table

from glyphmill.driver.summary import Summary
from glyphmill.records.samples import SPLITS


def print_summary(summary: Summary) -> None:
    # File names and OCR results are text, whatever brackets or colons they hold.
    console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
    manifest, sources = summary.manifest, summary.manifest.source_counts
    samples = manifest.sample_counts
    subsets = manifest.subsets
    tables = [
        _table(
            ["Samples"], list(SPLITS), [(s, *(f"{samples[s, split]:,}" for split in SPLITS)) for s in subsets]
        ),
        _table(
            ["Stage", "Reject"],
            ["count"],
            [(*k.split("/"), f"{n:,}") for k, n in sorted(manifest.reject_counts.items())],
        ),
        _table(
            ["Stage"],
            ["worker seconds"],
            [(stage, f"{s:,.1f}") for stage, s in summary.stage_seconds.items()],
        ),
    ]
    for table in tables:
        if table.rows:
            console.print(table)
    trajectories = sum(part.trajectories for part in manifest.parts)
    counts = ", ".join(f"{count:,} {status}" for status, count in sources.most_common())
    console.print(f"Sources: {counts}. Trajectories and lines: {trajectories:,}.")
    skipped = f" Skipped {summary.skipped:,} files that are not media." if summary.skipped else ""
    console.print(
        f"Worked on {summary.processed:,} of {summary.listed:,} inputs "
        f"in {summary.wall_seconds:,.1f} s.{skipped}"
    )
    for line in summary.reviews.lines():
        console.print(line)
    console.print(f"Dataset: {summary.url}")
    if summary.report:
        console.print(f"Report: {summary.report}")
    else:
        console.print(
            f"The dataset is whole, but its report is missing or out of date ({summary.report_failure}). "
            "`glyphmill report` or the next build will try again."
        )
    if estimate := summary.estimate:
        worker_time, wall_time = (
            timedelta(seconds=round(estimate.worker_seconds / n)) for n in (1, summary.workers)
        )
        console.print(
            f"Estimate for all {estimate.inputs:,} inputs: {worker_time} of worker time ({wall_time} on "
            f"{summary.workers} workers), {estimate.samples:,.0f} samples, "
            f"{filesize.decimal(int(estimate.dataset_bytes))} and as much again in work/. "
            "Run again without --limit to add the rest."
        )
    if sources["error"]:
        console.print(f"{sources['error']:,} sources failed. The same command will try them again:")
        for error in summary.errors:
            console.print(f"  {error}")
    elif not sources["used"]:
        console.print("No input was usable. The table in rejects/ gives each cause.")


def _table(names: list[str], figures: list[str], rows: list[tuple[str, ...]]) -> Table:
    table = Table(*names, *(Column(title, justify="right") for title in figures), box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*row)
    return table
