"""What must hold before a build may take anything from a dataset."""

from glyphmill.dataset.ledger import failed_sources, sources_in
from glyphmill.driver.summary import Summary
from glyphmill.errors import RetryableError, UsageError
from glyphmill.records.manifest import Manifest
from glyphmill.storage.folder import Folder


def check_consent(folder: Folder, losses: list[str], overwrite: bool, limit: int | None) -> None:
    if limit:
        advice = "A trial with --limit would replace it with a few samples, so give the trial another --out."
    elif not overwrite:
        advice = "To add to it, keep its settings and name its inputs too. To replace it, pass --overwrite."
    else:
        return
    raise UsageError("\n  ".join([f"This would change the dataset at {folder}:", *losses]) + f"\n{advice}")


def check_replacement(folder: Folder, old: Manifest, new: Manifest, summary: Summary) -> None:
    """An error must not cost a source the samples that it has, nor a lost drive the whole dataset."""
    failed = failed_sources(folder, new.parts)
    had_samples = (sources_in(folder, part, failed, "used") for part in old.parts)
    if summary.reviews.failed or (failed and any(had_samples)):
        raise RetryableError(
            f"The dataset was left as it was, as sources in it failed ({'; '.join(summary.errors)}). "
            "Run the same command again, or take them out of the inputs."
        )
    if old.source_counts["used"] and not new.source_counts["used"]:
        raise RetryableError(
            f"The dataset was left as it was, as no input is usable now ({', '.join(new.reject_counts)}). "
            "Check the inputs and the limits."
        )
