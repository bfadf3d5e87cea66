"""Keeping thumbnails of a few rejects for the report, within a small share of a worker's time."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import compress

from glyphmill.geometry import Image
from glyphmill.inputs.opening import open_source
from glyphmill.media.clips import Clip
from glyphmill.records.base import Drop
from glyphmill.records.sources import Job
from glyphmill.report.reject_thumbnails import keep_thumbnail, slot_of
from glyphmill.stages.identify import clip_info
from glyphmill.stages.run import Run
from glyphmill.storage.secrets import describe

TIME_SHARE = 0.015  # of the process's life, for posters and for clips; more fills the galleries sooner
CLIP_REACH = 60  # frames decoded after a clip's earliest drop, in search of others

_BORN = time.perf_counter()
_filled: set[tuple[str, str]] = set()  # the slots that this process has written, with the build's id
_spent: defaultdict[str | None, float] = defaultdict(float)  # seconds, by the kind of source

ByStage = dict[str, list[Drop]]


def keep_thumbnails(run: Run, job: Job, drops: ByStage, poster: Callable[[], Image]) -> None:
    """`poster` gives the source's pixels. It is called only for a poster, and only if one is wanted."""
    if job.kind == "clip":
        _keep_from_clip(run, job, drops)
        return
    with _wanted(run, job, drops, rank=lambda drop: drop.attempt is None) as wanted:
        for stage, drop in wanted:
            keep_thumbnail(run.folder, job.content, stage, drop, poster())


def _keep_from_clip(run: Run, job: Job, drops: ByStage) -> None:
    """Decodes one short stretch of the clip, from the earliest drop on."""
    first = min((_frame_of(drop) for found in drops.values() for drop in found), default=0)
    near = {stage: [d for d in found if _frame_of(d) <= first + CLIP_REACH] for stage, found in drops.items()}
    with _wanted(run, job, near, rank=_frame_of) as wanted:
        if numbers := [_frame_of(drop) for _, drop in wanted]:
            with open_source(job.source) as file:
                for frame in Clip(file, clip_info(run, job), skips_damage=True).frames(
                    min(numbers), max(numbers) + 1
                ):
                    for stage, drop in compress(wanted, (number == frame.number for number in numbers)):
                        keep_thumbnail(
                            run.folder, job.content, stage, drop, frame.pixels("rgb24", exact=False)
                        )


def _frame_of(drop: Drop) -> int:
    return drop.frame or 0


@contextmanager
def _wanted(
    run: Run, job: Job, drops: ByStage, rank: Callable[[Drop], int]
) -> Iterator[list[tuple[str, Drop]]]:
    """Each reason's first drop by `rank`, unless this process has filled its slot or used up its time."""
    started, wanted = time.perf_counter(), []
    for stage, found in drops.items() if _spent[job.kind] <= TIME_SHARE * (started - _BORN) else ():
        for drop in sorted(found, key=rank):
            if (slot := (run.id, slot_of(job.content, stage, drop.reason))) not in _filled:
                _filled.add(slot)
                wanted.append((stage, drop))
    try:
        yield wanted
    except (
        Exception
    ) as error:  # a thumbnail is never worth a source; each slot is tried once, so this is rare
        logging.getLogger("glyphmill").warning(
            "The report will lack a picture from %s: %s", job.source.name, describe(error)
        )
    _spent[job.kind] += time.perf_counter() - started
