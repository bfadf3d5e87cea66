"""`glyphmill benchmark`: from a dataset's test split to a frozen benchmark."""

import os

from rich.console import Console

from glyphmill.config.benchmark import BenchmarkSettings
from glyphmill.config.servers import ServerSettings
from glyphmill.dataset.reader import Dataset
from glyphmill.errors import UsageError
from glyphmill.evaluate.cases.targets import TargetWriter
from glyphmill.evaluate.cases.tasks import SUBSET_OF, CaseMaker
from glyphmill.evaluate.store import Benchmark, BenchmarkWriter, sha256
from glyphmill.evaluate.workers import open_pool
from glyphmill.ocr import load_ocr
from glyphmill.records.benchmark import TASKS, BenchmarkManifest
from glyphmill.storage.cache import models_folder
from glyphmill.storage.folder import Folder
from glyphmill.version import VERSION
from glyphmill.vlm.client import VlmClient, check_server

MORE_DATA = "Add inputs, or build with a larger share, as in --splits 0.6,0.1,0.3 (or 0,0,1 to try it out)."


def make_benchmark(
    dataset: str | os.PathLike[str],
    out: str | os.PathLike[str],
    settings: BenchmarkSettings | None = None,
    *,
    models: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    console: Console | None = None,
) -> Benchmark:
    """Write a benchmark to `out`, which must be new. Its manifest's `notices` say what it falls short of."""
    settings = settings or BenchmarkSettings()
    data, folder = Dataset(dataset), Folder(out)
    BenchmarkWriter.check_free(folder)
    sizes = {task: size for task in TASKS if (size := settings.sizes.get(task))}
    if not sizes:
        raise UsageError("Every task has a size of 0. Give one a --size.")
    subsets = [*(SUBSET_OF[task] for task in sizes), *["video_pairs"] * ("video_removal" in sizes)]
    if not any(data.shards(subset, settings.split) for subset in subsets):
        raise UsageError(f"The {settings.split} split of {data.folder} has no samples to use. {MORE_DATA}")
    targets = None
    if "video" in map(SUBSET_OF.get, sizes):
        if settings.vlm.url:
            vlm = settings.vlm.model_copy(update={"model": check_server(settings.vlm)})
            settings = settings.model_copy(update={"vlm": vlm})
        client = VlmClient(settings.vlm, {}) if settings.vlm.url else None
        targets = TargetWriter(load_ocr(settings.ocr, models_folder(models)), client, settings.seed)

    with open_pool(workers, console) as pool, BenchmarkWriter.holding(folder) as writer:
        maker = CaseMaker(data, settings, targets, pool, writer)
        cases = [case for task, size in sizes.items() for case in maker.make(task, size)]
        if not cases:
            raise UsageError(" ".join(["No case could be made.", *maker.notices, MORE_DATA]))
        made_with = {
            "glyphmill_version": VERSION,
            "dataset_sha256": sha256(data.manifest.model_dump_json(indent=1).encode()),
            "settings": settings.model_dump(mode="json", exclude={"vlm": ServerSettings.TRANSPORT}),
        }
        manifest = BenchmarkManifest.model_validate(
            {"name": settings.name, "version": settings.version, "checksums": {}, "made_with": made_with}
            | {"notices": [*maker.notices, *([MORE_DATA] if maker.is_short else [])]}
        )
        writer.finish(cases, manifest)
    return Benchmark(folder.url)
