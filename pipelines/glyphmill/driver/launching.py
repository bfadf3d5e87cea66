"""Starting Beam and the workers, which a build with nothing to do never needs."""

import argparse
import logging
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from glyphmill.driver.batching import batches
from glyphmill.errors import RetryableError
from glyphmill.records.sources import Job, Source
from glyphmill.stages.annotate import load_models
from glyphmill.stages.run import Run
from glyphmill.stages.worker_pool import worker_pool_of

if TYPE_CHECKING:
    from glyphmill.stages.beam.runner import Runner


class Launcher:
    def __init__(self, run: Run, flags: Sequence[str]) -> None:
        self._run, self._flags = run, flags

    @cached_property
    def runner(self) -> "Runner":
        if not (name := runner_name(self._flags)):  # the workers load their models while this loads Beam
            worker_pool_of(self._run.id).start(self._run.workers, load_models, self._run)
        logging.getLogger().addFilter(_is_about_us)
        from glyphmill.stages.beam.runner import Runner

        return Runner(self._run, self._flags, name)

    def identify(self, sources: list[Source]) -> Iterator[Job]:
        for batch in batches(sources, self._run.settings.batch_sources):
            for job in self.runner.identify(batch):
                if job.reject and job.reject.retryable:
                    raise RetryableError(f"Cannot tell if {job.source.name} has changed: {job.reject.detail}")
                yield job


def runner_name(flags: Sequence[str]) -> str | None:
    """The runner that Beam's flags name, or None for this machine. Beam itself is slow to import."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--runner", nargs="?")
    name = parser.parse_known_args(flags)[0].runner
    return None if name is None or name.lower().removesuffix("runner") in ("direct", "fnapi") else name


def _is_about_us(record: logging.LogRecord) -> bool:
    return "bigquery" not in record.pathname  # Beam warns on import of back ends that nobody asked for
