"""Progress bars."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from glyphmill.stages.progress import interval, read_progress
from glyphmill.stages.run import Run
from glyphmill.storage.folder import StorageError

LOG_SECONDS = 30  # between lines of progress where the output is a file


@contextmanager
def showing_progress(run: Run, inputs: int, console: Console | None) -> Iterator[None]:
    if console is None:
        yield
        return
    stages = {"identify": "Identify", "annotate": "Annotate"}
    if run.settings.subsets:
        stages |= {"fingerprint": "Fingerprint", "make": "Make samples"}
        stages |= {"judge": "Judge"} if run.settings.vlm.url else {}
    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    is_live = console.is_terminal or console.is_jupyter
    bars = Progress(*columns, console=console, auto_refresh=False, disable=not is_live)
    tasks = {stage: bars.add_task(title, total=inputs) for stage, title in stages.items()}
    done = threading.Event()

    def update() -> None:
        with suppress(StorageError):
            counts = read_progress(run)
            total = inputs + int(counts["members"])
            finished = {stage: min(round(counts[stage]), total) for stage in stages}
            for stage, task in tasks.items():
                bars.update(task, completed=finished[stage], total=total)
            bars.refresh()
            if not is_live:
                console.print(", ".join(f"{stages[stage]} {finished[stage]}/{total}" for stage in stages))

    def follow() -> None:
        while not done.wait(interval(run) if is_live else LOG_SECONDS):
            update()

    follower = threading.Thread(target=follow, daemon=True)
    with bars:
        follower.start()
        try:
            yield
        finally:
            done.set()
            follower.join()
