"""Notes and progress for whoever waits at the console."""

import time
from collections.abc import Generator, Sequence
from typing import TypeVar

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)

Item = TypeVar("Item")
LINE_SECONDS = 30  # between lines of progress where the output is a file


class ConsoleLog:
    """Without a console it shows nothing."""

    def __init__(self, console: Console | None = None) -> None:
        self.console = console
        self.status = ""
        """Shown beside the progress."""

    def note(self, text: str) -> None:
        if self.console:
            self.console.print(text, markup=False, highlight=False, emoji=False, soft_wrap=True)

    def track(self, items: Sequence[Item], title: str, done: int = 0) -> Generator[Item, None, None]:
        """The items, with a bar or else a line now and then. `done` came before them."""
        total = done + len(items)
        is_live = bool(self.console and (self.console.is_terminal or self.console.is_jupyter))
        columns = BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TimeRemainingColumn()
        with Progress(
            TextColumn(title),
            *columns,
            TextColumn("{task.description}"),
            console=self.console,
            transient=True,
            speed_estimate_period=3600,  # a step can take minutes
            disable=not is_live,
        ) as bar:
            task, last_line = bar.add_task("", total=total, completed=done), time.monotonic()
            for finished, item in enumerate(items, done + 1):
                yield item
                bar.update(task, completed=finished, description=self.status)
                if not is_live and time.monotonic() - last_line > LINE_SECONDS:
                    self.note(f"{title} {finished}/{total} {self.status}".strip())
                    last_line = time.monotonic()
