"""Small inputs, and builds of them through the command line."""

import hashlib
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from glyphmill import load_settings
from glyphmill.media.ipp import without_ipp
from glyphmill.stages.worker_pool import WorkerPool
from glyphmill.synthetic.posters import small_poster

QUICK = {"fonts": "starter", "replacement.pairs_per_poster": 2}
QUICK_FLAGS = ["--fonts", "starter", "--pairs-per-poster", "2"]


def quick(**values):
    """Settings; `a__b` stands for `a.b`."""
    return load_settings(QUICK | {name.replace("__", "."): value for name, value in values.items()})


def _call_here(self, step, *arguments, timeout):
    with without_ipp():  # as in a worker
        return step(*arguments)


def write_posters(folder, seeds):
    Path(folder).mkdir(parents=True, exist_ok=True)
    return [small_poster(seed).save(Path(folder) / f"poster-{seed}.png") for seed in seeds]


@contextmanager
def without_workers():
    """Steps run in this process, which spares each build the start of a worker."""
    with (
        patch.object(WorkerPool, "start"),
        patch.object(WorkerPool, "call", _call_here),
    ):
        yield


def command(*arguments):
    return [sys.executable, "-m", "glyphmill", *map(str, arguments)]


def run_cli(*arguments, env=None, **options):
    environment = os.environ | (env or {})
    return subprocess.run(
        command(*arguments), capture_output=True, encoding="utf-8", env=environment, timeout=600, **options
    )


def published(folder):
    """Checksums of all that a dataset consists of. The report holds times, which vary."""
    files = [path for path in Path(folder).rglob("*") if path.is_file()]
    names = {path.relative_to(folder).as_posix(): path for path in files}
    return {
        name: hashlib.sha256(path.read_bytes()).hexdigest()
        for name, path in names.items()
        if not name.startswith(("work/", ".glyphmill/", "report.html"))
    }


def shards(folder):
    return {name: checksum for name, checksum in published(folder).items() if name.endswith(".tar")}


def work_files(folder, *stages):
    """When each result of these stages was written."""
    paths = (path for stage in stages for path in Path(folder, "work", stage).rglob("*.json"))
    return {path: path.stat().st_mtime_ns for path in paths}


def reasons(dataset):
    """The reason for each source that was not used, by its file's name."""
    unused = {row["source"] for row in dataset.table("splits").to_pylist() if row["status"] != "used"}
    rows = dataset.table("rejects").to_pylist()
    return {Path(row["source"]).name: row["reason"] for row in rows if row["source"] in unused}


def with_hook(folder, code):
    """An environment in which every Python process runs `code` on each audit event, as `event` and `args`."""
    Path(folder).mkdir(exist_ok=True)
    body = "".join(f"    {line}\n" for line in code.splitlines())
    Path(folder, "sitecustomize.py").write_text(
        f"import os, sys\n@sys.addaudithook\ndef hook(event, args):\n{body}"
    )
    return {"PYTHONPATH": os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))}
