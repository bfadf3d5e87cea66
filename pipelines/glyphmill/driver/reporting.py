"""The last step of a build: its report."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from glyphmill.driver.summary import Summary
from glyphmill.report.timings import add_run
from glyphmill.report.writing import update_report
from glyphmill.storage.folder import Folder
from glyphmill.storage.secrets import describe

SETTLED_SECONDS = 2.5  # by then this process has started the graph, and only waits for its workers


@contextmanager
def preparing_report() -> Iterator[None]:
    """Load the report's modules and templates meanwhile, so that no core need wait for that at the end."""
    timer = threading.Timer(SETTLED_SECONDS, _load_page)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()


def _load_page() -> None:
    with suppress(Exception):  # add_report meets it again, and tells
        from glyphmill.report.page import load_templates

        load_templates()


def add_report(folder: Folder, summary: Summary, wall_seconds: float) -> None:
    """The dataset is already published, so a failure here is told in `summary` and not raised."""
    try:
        if summary.stage_seconds:
            add_run(folder, summary.processed, wall_seconds, summary.stage_seconds)
        summary.report = update_report(folder)
    except Exception as error:
        summary.report_failure = describe(error)
