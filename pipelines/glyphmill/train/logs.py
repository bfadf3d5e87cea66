"""What a run tells its user: TensorBoard's scalars and pictures, notes, and progress."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rich.console import Console

from glyphmill.console_log import ConsoleLog
from glyphmill.geometry import Image


class Log(ConsoleLog):
    """Without a folder it writes nothing, and without a console it shows nothing, as on all ranks but one."""

    def __init__(self, folder: Path | None = None, console: Console | None = None) -> None:
        super().__init__(console)
        self.folder = folder
        self.step = 0
        """The step that scalars and pictures are filed under. The loop sets it."""
        self._writer: Any = None

    def scalars(self, values: Mapping[str, float]) -> None:
        if writer := self._open():
            for name, value in values.items():
                writer.add_scalar(name, value, self.step)

    def pictures(self, pictures: Mapping[str, Image]) -> None:
        if writer := self._open():
            for name, picture in pictures.items():
                writer.add_image(name, picture, self.step, dataformats="HWC")

    def flush(self) -> None:
        if self._writer:
            self._writer.flush()

    def close(self) -> None:
        if self._writer:
            self._writer.close()

    def _open(self) -> Any:
        if self.folder and not self._writer:
            from torch.utils.tensorboard import SummaryWriter

            # TensorBoard then hides what a killed run logged after its last checkpoint.
            self._writer = SummaryWriter(str(self.folder), purge_step=self.step, flush_secs=30)
        return self._writer
