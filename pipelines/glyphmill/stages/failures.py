"""The one place where a step's failure becomes a reject or an error, and its time is taken."""

import time
import traceback
from collections.abc import Callable

from glyphmill.errors import Rejected, RetryableError, UsageError
from glyphmill.inputs.opening import InputError
from glyphmill.records.sources import Job
from glyphmill.storage.folder import StorageError
from glyphmill.storage.secrets import describe, redact


def attempt(stage: str, job: Job, step: Callable[[], Job]) -> Job:
    """`job` after `step`. Only a failure that would hit every source alike is raised."""
    if not job.is_active:
        return job
    started = time.perf_counter()
    try:
        job = step()
    except (StorageError, UsageError):
        raise
    except Rejected as verdict:
        job = job.stopped("rejected", stage, verdict.reason, redact(verdict.detail))
    except RetryableError as error:
        reason = "read_failed" if isinstance(error, InputError) else "server_failed"
        job = job.stopped("error", stage, reason, redact(str(error)))
    except MemoryError:
        job = job.stopped("error", stage, "out_of_memory", "give each worker more memory")
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        job = job.stopped("error", stage, "internal_error", f"{describe(error)} (in {place.name})")
    return job.timed(stage, time.perf_counter() - started)
