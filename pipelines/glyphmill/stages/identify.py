"""What a source is, and whether it is within the limits."""

import io
from dataclasses import replace

from glyphmill.errors import Rejected
from glyphmill.inputs.opening import archive_members, open_source
from glyphmill.media.clips import probe_clip
from glyphmill.media.images import is_still_image
from glyphmill.records.base import Record
from glyphmill.records.clips import ClipInfo
from glyphmill.records.sources import Job, Source
from glyphmill.stages.failures import attempt
from glyphmill.stages.run import Run
from glyphmill.storage.folder import checksum
from glyphmill.video.segments import plan_segments

STAGE = "identify"
BYTES_PER_PIXEL = 9  # more than 16-bit RGBA without compression


class Identity(Record):
    content: str
    is_clip: bool


def unpack(archive: Job) -> list[Job]:
    """A tar file's own job, for the ledger, and one for each of its members."""
    members: list[Source] = []

    def list_members() -> Job:
        found, damage = archive_members(archive.source)
        members.extend(found)
        if damage:
            raise Rejected("unreadable", f"damaged tar file, read up to member {len(found)}: {damage}")
        return archive

    listed = attempt(STAGE, archive, list_members)
    return [replace(listed, kind="archive"), *map(Job, members)]


def identify(run: Run, job: Job) -> Job:
    return attempt(STAGE, job, lambda: _identified(run, job))


def clip_info(run: Run, job: Job) -> ClipInfo:
    return run.work.read(run.result_name("timeline", job.content), ClipInfo)


def _identified(run: Run, job: Job) -> Job:
    source = job.source
    if source.stamp:
        name = run.result_name(STAGE, source.name, source.size, source.stamp, source.offset)
        identity = run.work.result(name, Identity, lambda: _examine(run, source))
    else:
        identity = _examine(run, source)
    job = replace(job, content=identity.content)
    if not identity.is_clip:
        return replace(job, kind="poster", segments=((0, 1),))
    info = clip_info(run, job)
    segments = tuple(plan_segments(info, run.settings.tracking))
    return replace(job, kind="clip", segments=segments, frame_pixels=info.width * info.height)


def _examine(run: Run, source: Source) -> Identity:
    limits = run.settings.limits
    with open_source(source) as file:
        size = file.seek(0, io.SEEK_END)
        if size == 0:
            raise Rejected("unreadable", "the file is empty")
        if is_still_image(file, limits.poster_pixels):
            if size > limits.poster_pixels * BYTES_PER_PIXEL:
                raise Rejected("too_many_pixels", f"{size} bytes is more than limits.poster_pixels can fill")
            return Identity(content=checksum(file), is_clip=False)
        info, content = probe_clip(file, limits), checksum(file)
    run.work.write(run.result_name("timeline", content), info)
    return Identity(content=content, is_clip=True)
