"""A small dataset from generated inputs."""

import csv
import tempfile
from itertools import cycle
from pathlib import Path
from typing import Any

from glyphmill.config.settings import Settings
from glyphmill.driver.building import build
from glyphmill.driver.summary import Summary
from glyphmill.errors import UsageError
from glyphmill.records.samples import SPLITS
from glyphmill.storage.atomic import publish_path
from glyphmill.synthetic.demo import write_demo_inputs

MANIFEST = "demo-inputs.csv"


def demo(out: str | Path = "glyphmill-demo", **options: Any) -> Summary:
    """Generate media in `out`/inputs and build them into `out`/dataset. Takes the options of `build`."""
    inputs = Path(out) / "inputs"
    manifest = inputs / MANIFEST
    if not manifest.exists():
        if inputs.exists() and any(inputs.iterdir()):
            raise UsageError(f"{inputs} already holds other files. Choose another --out.")
        inputs.parent.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(dir=out, prefix=".inputs-"))  # an interrupted demo leaves no half set
        paths = sorted(write_demo_inputs(draft), key=lambda path: (path.suffix == ".mp4", path.name))
        with (draft / MANIFEST).open("w", newline="") as file:
            # So few sources are pinned to splits, as chance would leave some splits empty.
            csv.writer(file).writerows([("path", "split"), *zip((p.name for p in paths), cycle(SPLITS))])
        draft.chmod(0o755)
        publish_path(draft, inputs)
    return build(manifest, Path(out) / "dataset", Settings(fonts="starter"), **options)
