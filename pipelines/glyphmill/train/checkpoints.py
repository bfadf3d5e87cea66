"""Reading checkpoints. One is a folder of safetensors files and the `checkpoint.json` that lists them."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import torch
from pydantic import ValidationError
from safetensors import safe_open

from glyphmill.config.loading import from_dotted
from glyphmill.errors import UsageError
from glyphmill.storage.folder import checksum
from glyphmill.train.parallel import placed_like
from glyphmill.train.records import FORMAT_VERSION, CheckpointRecord
from glyphmill.train.settings import TrainingSettings

RECORD = "checkpoint.json"
CHECKPOINTS = "checkpoints"
Settings = TypeVar("Settings", bound=TrainingSettings)


@dataclass(frozen=True)
class Checkpoint:
    folder: Path
    record: CheckpointRecord

    @property
    def step(self) -> int:
        return self.record.step

    @property
    def task(self) -> str:
        return self.record.task

    @property
    def fingerprint(self) -> str:
        """Of the weights, wherever the folder is kept."""
        return hashlib.sha256("".join(self._files("weights").values()).encode()).hexdigest()

    def settings(self, kind: type[Settings]) -> Settings:
        """Those it was trained with."""
        if self.task != kind.TASK:
            raise UsageError(f"{self.folder} is a {self.task} checkpoint, and a {kind.TASK} one is needed.")
        return from_dotted(kind, self.record.settings)

    def tensors(self, group: str = "weights") -> Iterator[tuple[str, torch.Tensor]]:
        """Those of `weights` or `optimizer`, one at a time."""
        for name, sha256 in self._files(group).items():
            path = self.folder / name
            if not path.is_file():
                raise _damaged(self.folder, f"{name} is missing")
            with path.open("rb") as stored:
                if checksum(stored) != sha256:
                    raise _damaged(self.folder, f"{name} has changed since it was written")
            with safe_open(path, "pt") as file:
                yield from ((key, file.get_tensor(key)) for key in file.offset_keys())

    @torch.no_grad()
    def load_into(self, model: torch.nn.Module, ignore: str | None = None) -> set[str]:
        """Copy the saved weights, but those with `ignore` in their name, into `model`. Gives their names."""
        parameters, loaded = dict(model.named_parameters()), set()
        for name, tensor in self.tensors():
            if ignore and ignore in name:
                continue
            if name not in parameters or parameters[name].shape != tensor.shape:
                raise UsageError(
                    f"{self.folder} does not fit this model, which has no {name} of shape "
                    f"{tuple(tensor.shape)}. Use the base model and settings that it was trained with."
                )
            parameters[name].copy_(placed_like(tensor, parameters[name]))
            loaded.add(name)
        return loaded

    def _files(self, group: str) -> dict[str, str]:
        return {name: sha for name, sha in self.record.files.items() if name.rpartition("-")[0] == group}


def open_checkpoint(path: str | os.PathLike[str]) -> Checkpoint:
    """The checkpoint in this folder, or the newest of the run in it."""
    folder = Path(path).expanduser()
    folder = folder.parent if folder.is_file() else folder
    if (folder / RECORD).is_file():
        return _read(folder)
    if found := checkpoint_folders(folder.parent if folder.name == CHECKPOINTS else folder):
        return _read(found[-1])
    raise UsageError(f"There is no checkpoint in {folder}. Name the --out of `glyphmill train`.")


def checkpoint_folders(run: Path) -> list[Path]:
    """The run's finished checkpoints, oldest first. A copy under another name is the user's."""
    folders = (record.parent for record in (run / CHECKPOINTS).glob(f"step-*/{RECORD}"))
    return sorted(folder for folder in folders if re.fullmatch(r"step-[0-9]{8}", folder.name))


def _read(folder: Path) -> Checkpoint:
    try:
        values = json.loads((folder / RECORD).read_bytes())
        if (version := values["format_version"]) > FORMAT_VERSION:
            raise UsageError(f"{folder} has format version {version}. Upgrade glyphmill to open it.")
        return Checkpoint(folder, CheckpointRecord.model_validate(values))
    except (ValueError, ValidationError, KeyError, TypeError):
        raise _damaged(folder, f"{RECORD} is not glyphmill's") from None


def _damaged(folder: Path, detail: str) -> UsageError:
    return UsageError(
        f"The checkpoint {folder} is damaged ({detail}). Copy it again, or move it out of the run to use "
        "the one before."
    )
