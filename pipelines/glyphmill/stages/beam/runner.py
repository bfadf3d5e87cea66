"""Running a transform on the chosen runner, and getting its small result back."""

import logging
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions
from pydantic import TypeAdapter
from pydantic_core import to_json

from glyphmill.dataset.revision import Revised, Revision
from glyphmill.dataset.store import RUNS
from glyphmill.errors import GlyphmillError, RetryableError, UsageError
from glyphmill.records.amendments import Amendment, AmendRequest
from glyphmill.records.manifest import Manifest, Part
from glyphmill.records.sources import Job, Source
from glyphmill.stages.beam.graph import main_job
from glyphmill.stages.beam.transforms import Amend, Identify, Revise
from glyphmill.stages.beam.wiring import gather
from glyphmill.stages.run import Run
from glyphmill.stages.tables import Receipt
from glyphmill.storage.secrets import describe

# Beam's DirectRunner first tries to download another runner, and its multi-process modes open public ports.
LOCAL_RUNNER = "FnApiRunner"
DASK_RUNNER = "apache_beam.runners.dask.dask_runner.DaskRunner"
PARTITIONS_PER_THREAD = 4  # more balances a Dask cluster better; each shuffle costs their number squared

Result = TypeVar("Result")


class Runner:
    """`name` is the runner that `flags` name, or None for this machine."""

    def __init__(self, run: Run, flags: Sequence[str], name: str | None) -> None:
        self._run = run
        self._flags = list(flags) if name else [*flags, f"--runner={LOCAL_RUNNER}"]
        self._partitions = 1
        if name and "dask" in name.lower():
            self._partitions = _dask_partitions(self._flags)
            self._flags = [
                f for f in flags if not f.startswith(("--dask_npartitions", "--dask_partition_size"))
            ]
            self._flags += ["--dask_partition_size=1", f"--runner={DASK_RUNNER}"]

    def add(self, sources: list[Source], dataset: Manifest, former: Sequence[Part]) -> Receipt:
        return self._collect(sources, main_job(self._run, dataset, former), Receipt)[0]

    def identify(self, sources: list[Source]) -> list[Job]:
        return self._collect(sources, Identify(self._run) | beam.Map(_without_url), Job)

    def amend(self, requests: list[AmendRequest]) -> list[Amendment]:
        return self._collect(requests, Amend(self._run), Amendment)

    def revise(self, revisions: list[Revision]) -> list[Revised]:
        return self._collect(revisions, Revise(self._run), Revised)

    def _collect(
        self, elements: Sequence[Any], transform: beam.PTransform, kind: type[Result]
    ) -> list[Result]:
        """The output of `transform`, which comes back through the dataset's storage."""
        name = f"{RUNS}/result-{uuid.uuid4().hex}"
        # Dask keeps the number of partitions that it starts with, so one tar file must not mean just one.
        chunks = [elements[start :: self._partitions] for start in range(self._partitions)]
        try:
            pipeline = beam.Pipeline(options=PipelineOptions(self._flags, pipeline_type_check=False))
        except (ValueError, ImportError) as error:
            raise UsageError(f"Beam cannot use its flags: {describe(error)}") from None
        sources = pipeline | beam.Create(chunks, reshuffle=False) | "Unchunk" >> beam.FlatMap()
        sources | transform | "Gather" >> gather() | "Hand back" >> beam.Map(partial(_store, self._run, name))
        with _plain_errors(), ExitStack() as stack:
            result = pipeline.run()
            if client := getattr(result, "client", None):
                stack.enter_context(client)
            result.wait_until_finish()
        return TypeAdapter(list[kind]).validate_json(self._run.folder.read(name))  # type: ignore[valid-type]


def _without_url(job: Job) -> Job:
    return replace(job, source=job.source._replace(url=""))  # it may hold a password


def _store(run: Run, name: str, results: list[Any]) -> None:
    run.folder.write(name, to_json(results))


def _dask_partitions(flags: list[str]) -> int:
    try:
        from apache_beam.runners.dask.dask_runner import DaskOptions
        from distributed import Client
    except ImportError:
        raise UsageError("The Dask runner needs the dask extra: pip install '.[dask]' in a clone.") from None
    options = PipelineOptions(flags).view_as(DaskOptions)
    if not (options.address or options.scheduler_file):
        raise UsageError(
            "Name the Dask scheduler: -- --runner=DaskRunner --dask_client_address=tcp://HOST:8786"
        )
    with (
        _plain_errors(),
        Client(
            options.address, scheduler_file=options.scheduler_file, timeout=options.timeout or 30
        ) as client,
    ):
        threads = sum(client.nthreads().values())
    return options.npartitions or PARTITIONS_PER_THREAD * max(threads, 2)


@contextmanager
def _plain_errors() -> Iterator[None]:
    """Our own error from inside Beam's wrappers, and no traceback in its log."""
    logger = logging.getLogger("apache_beam")
    level = logger.level
    logger.setLevel(max(level, logging.CRITICAL))
    try:
        yield
    except Exception as error:
        cause: BaseException | None = error
        while cause and not isinstance(cause, GlyphmillError):
            cause = cause.__cause__ or cause.__context__
        if cause is None:
            raise RetryableError(f"The Beam job failed: {describe(error)}") from error
        cause.args = (str(cause).partition(" [while running ")[0],)  # Beam has added the step's label
        raise cause from error
    finally:
        logger.setLevel(level)
