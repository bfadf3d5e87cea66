"""A dataset of given samples, without a build."""

from collections import defaultdict

from glyphmill.config.loading import flatten
from glyphmill.config.settings import Settings
from glyphmill.dataset.reader import Dataset
from glyphmill.dataset.shards import write_shard
from glyphmill.dataset.store import publish
from glyphmill.dataset.tables import next_part_paths, to_table, write_part
from glyphmill.records.manifest import Manifest
from glyphmill.storage.folder import Folder


def write_dataset(url, samples, shard_numbers=None, rejects=()):
    """A sample goes into its subset's and split's first shard, unless `shard_numbers` has its key."""
    folder, series = Folder(url), defaultdict(list)
    for sample in samples:
        number = (shard_numbers or {}).get(sample.key, 0)
        series[f"{sample.subset}/{sample.labels.split}-{number:06d}.tar"].append(sample)
    shards, rows = zip(*(write_shard(folder, path, each) for path, each in series.items()), strict=True)
    has_masks = any(each.subset == "insertion" and "mask.png" in each.files for each in samples)
    publish_dataset(folder, shards, [rows], rejects, has_masks)
    return url


def publish_dataset(folder, shards, indexes, rejects=(), has_masks=False):
    """With a part for each list of pieces in `indexes`, and the default settings."""
    others, numbers = {"annotations": [], "splits": [], "rejects": [to_table("rejects", rejects)]}, {}
    parts = [write_part(folder, next_part_paths(numbers), others | {"index": each}) for each in indexes]
    settings = flatten(Settings().model_dump(mode="json")) | {"insertion.product_masks": has_masks}
    manifest = Manifest(
        settings=settings, models={}, fonts={}, glyphmill_version="0", shards=shards, parts=parts
    )
    publish(folder, manifest, None)
    return Dataset(folder.url)
