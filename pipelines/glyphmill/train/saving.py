"""Writing a checkpoint in one step, and removing old ones without touching anyone else's files."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import save_file

from glyphmill.errors import GlyphmillError, RetryableError
from glyphmill.storage.atomic import publish_path
from glyphmill.storage.folder import UNFINISHED, checksum
from glyphmill.train.checkpoints import CHECKPOINTS, RECORD, checkpoint_folders, open_checkpoint
from glyphmill.train.optimizers import Optimizers
from glyphmill.train.parallel import whole
from glyphmill.train.records import CheckpointRecord
from glyphmill.train.task import Task
from glyphmill.version import VERSION

FILE_BYTES = 2 << 30  # a file is closed on passing this. It bounds the memory that saving needs.
Tensors = Iterable[tuple[str, torch.Tensor]]


def save_checkpoint(run: Path, task: Task, optimizers: Optimizers, step: int) -> Path:
    ranks, draft = task.ranks, run / UNFINISHED / "checkpoint"
    ranks.on_main(lambda: _start(draft))
    weights = ((name, each) for name, each in task.model.named_parameters() if task.saves(name, each))
    files: dict[str, str] = {}
    for group, tensors in ("weights", weights), ("optimizer", optimizers.state()):
        for name, part in _files(group, tensors, ranks.is_main):
            files[name] = ranks.on_main(lambda: _write(draft / name, part))  # noqa: B023
    record = CheckpointRecord(
        glyphmill_version=VERSION,
        task=task.settings.TASK,
        step=step,
        settings=task.settings.dotted(),
        inputs=task.inputs(),
        files=files,
    )
    final = run / CHECKPOINTS / f"step-{step:08d}"
    ranks.on_main(lambda: _publish(draft, record, final))
    ranks.on_main(lambda: remove_old(run, task.settings.checkpoints.keep))
    return final


def remove_old(run: Path, keep: int | None) -> None:
    for folder in checkpoint_folders(run)[:-keep] if keep else []:
        with suppress(GlyphmillError):  # without its record, we cannot know which files are ours
            # The record goes last, so that the next call finishes a removal that was cut short.
            for name in (*open_checkpoint(folder).record.files, RECORD):
                (folder / name).unlink(missing_ok=True)
            with suppress(OSError):
                folder.rmdir()


def _files(group: str, tensors: Tensors, is_writer: bool) -> Iterator[tuple[str, dict[str, torch.Tensor]]]:
    """Each file's name and contents. Every rank helps to gather them, but only the writer keeps them."""
    part: dict[str, torch.Tensor] = {}
    number = size = count = 0
    for name, tensor in tensors:
        gathered = whole(tensor.detach())
        if is_writer:
            part[name] = gathered.to("cpu", copy=True, memory_format=torch.contiguous_format)
        size, count = size + gathered.nbytes, count + 1
        if size >= FILE_BYTES:
            yield f"{group}-{number:05d}.safetensors", part
            part, number, size, count = {}, number + 1, 0, 0
    if count:
        yield f"{group}-{number:05d}.safetensors", part


def _start(draft: Path) -> None:
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)


def _write(path: Path, tensors: dict[str, torch.Tensor]) -> str:
    try:
        save_file(tensors, path)
    except SafetensorError as error:
        raise RetryableError(
            f"Could not write {path}: {error}. Earlier checkpoints are kept: make room, and run the same "
            "command again."
        ) from None
    path.chmod(path.parent.stat().st_mode & 0o666)  # safetensors ignores the umask, and shuts colleagues out
    with path.open("rb") as file:
        return checksum(file)


def _publish(draft: Path, record: CheckpointRecord, final: Path) -> None:
    (draft / RECORD).write_bytes(record.model_dump_json(indent=1).encode())
    publish_path(draft, final)
