"""Carrying one edit through a clip of any length, a chunk of frames at a time."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from glyphmill.geometry import Image
from glyphmill.media.clips import Frame
from glyphmill.records.benchmark import Edit
from glyphmill.train.video.settings import FRAMES_PER_LATENT

# Frames that a chunk takes over from the one before, so that the new text keeps its look.
OVERLAP = 9


@dataclass
class EditedFrame:
    """A frame of the source, and what the edits so far have made of it."""

    frame: Frame
    edited: Image | None = None
    """At the model's size."""
    quads: list[list[float]] = field(default_factory=list)
    """Where it was edited, in the source's pixels."""


@dataclass(frozen=True)
class Chunk:
    frames: range
    known: int = 0
    """How many of its first frames the chunk before has finished."""


# From the frames, their quads by position and the number of known frames to the made frames.
Painter = Callable[[Image, dict[int, list[float]], int], Image]


def plan_chunks(wanted: Sequence[int], frame_count: int, longest: int) -> list[Chunk]:
    """Chunks that hold every `wanted` frame. A short clip is one chunk, as in the paper."""
    if frame_count <= longest:
        return [Chunk(range(frame_count))]
    wanted, chunks, done = sorted(wanted), list[Chunk](), 0
    while done <= wanted[-1]:
        first = wanted[bisect_left(wanted, done)]
        goes_on = bool(chunks) and first == done and len(chunks[-1].frames) >= OVERLAP
        start = first - OVERLAP * goes_on
        done = wanted[bisect_left(wanted, start + longest) - 1] + 1
        chunks.append(Chunk(range(start, done), OVERLAP * goes_on))
    return chunks


def with_edit(
    pictures: Iterator[EditedFrame],
    edit: Edit,
    chunks: Sequence[Chunk],
    size: tuple[int, int],
    paint: Painter,
) -> Iterator[EditedFrame]:
    """`pictures` with the edit made. Only one chunk is held at a time."""
    places = dict(zip(edit.frames, edit.quads, strict=True))
    position, before = 0, list[Image]()
    for chunk in chunks:
        fresh = chunk.frames[chunk.known :]
        yield from islice(pictures, fresh.start - position)
        held, position = list(islice(pictures, len(fresh))), fresh.stop
        images = before[len(before) - chunk.known :]
        images += [each.frame.pixels("rgb24", size) if each.edited is None else each.edited for each in held]
        # The VAE takes one frame and then four at a time, so the last is repeated.
        padding = (1 - len(images)) % FRAMES_PER_LATENT
        numbers = [*chunk.frames, *[chunk.frames[-1]] * padding]
        quads = {place: places[number] for place, number in enumerate(numbers) if number in places}
        made = paint(np.stack(images + images[-1:] * padding), quads, chunk.known)
        before = images[: chunk.known] + list(made[chunk.known : len(images)])
        for picture, number, image in zip(held, fresh, before[chunk.known :], strict=True):
            picture.edited = image
            picture.quads += [places[number]] if number in places else []
        yield from held
    yield from pictures
