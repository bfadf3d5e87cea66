"""Getting a build on this machine under way sooner."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

# Beam and pyarrow import these merely because they are installed, in half of Beam's import time.
# Our local runs give Beam no files, databases, data frames or notebook.
UNUSED = {"pandas", "IPython", "bson", "apache_beam.io.aws.s3filesystem", "apache_beam.io.gcp.bigquery"}


class _Hider:
    def find_spec(self, name: str, *_: Any, **__: Any) -> None:
        if name in UNUSED:
            raise ModuleNotFoundError(f"glyphmill does not load {name} for a local build", name=name)


@contextmanager
def quick_start() -> Iterator[None]:
    from glyphmill.stages.worker_pool import early_worker

    logging.getLogger("apache_beam.io.mongodbio").setLevel(logging.ERROR)  # it would miss bson aloud
    sys.meta_path.insert(0, hider := _Hider())
    try:
        with early_worker():
            yield
    finally:
        sys.meta_path.remove(hider)
