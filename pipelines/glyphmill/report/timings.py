"""The time that builds took. It differs from run to run, so it is kept beside the dataset and not in it."""

from collections import Counter

from pydantic import Field, ValidationError

from glyphmill.records.base import Record
from glyphmill.storage.folder import PRIVATE, Folder

TIMINGS = f"{PRIVATE}/timings.json"


class Timings(Record):
    """Summed over the runs that had work to do and came to their end."""

    runs: int = 0
    inputs: int = 0
    wall_seconds: float = 0
    stage_seconds: dict[str, float] = Field(default_factory=dict)
    """Summed over the workers."""


def read_timings(folder: Folder) -> Timings:
    try:
        return Timings.model_validate_json(folder.get(TIMINGS) or b"{}")
    except ValidationError:
        return Timings()


def add_run(folder: Folder, inputs: int, wall_seconds: float, stage_seconds: dict[str, float]) -> None:
    before = read_timings(folder)
    after = Timings(
        runs=before.runs + 1,
        inputs=before.inputs + inputs,
        wall_seconds=before.wall_seconds + wall_seconds,
        stage_seconds=dict(Counter(before.stage_seconds) + Counter(stage_seconds)),
    )
    folder.write(TIMINGS, after.model_dump_json().encode())
