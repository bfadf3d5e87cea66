"""A dataset of any size, made up from a small one: its tables' rows over and over, on the same shards."""

import shutil

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import glyphmill
from glyphmill.dataset import store
from glyphmill.dataset.tables import next_part_paths, write_part
from glyphmill.glyphs.characters import rare_characters
from glyphmill.records.manifest import TABLES
from glyphmill.storage.folder import Folder

GROUP_ROWS = 2000  # about what 128 sources give a row group


def inflate(small, out, copies, parts):
    """Each of `parts` holds `copies` of every row, with sources of its own and varied values."""
    shutil.copytree(small, out, ignore=shutil.ignore_patterns("work", "report.html"))
    dataset, folder, rng = glyphmill.open_dataset(small), Folder(out), np.random.default_rng(0)
    manifest, tables = dataset.manifest, {name: dataset.table(name) for name in TABLES}
    numbers, written = dict(manifest.next_numbers), []
    for part in range(parts):
        made = {name: _copied(table, part * copies, copies, rng) for name, table in tables.items()}
        groups = {
            name: [table.slice(start, GROUP_ROWS) for start in range(0, len(table), GROUP_ROWS)]
            for name, table in made.items()
        }
        written.append(write_part(folder, next_part_paths(numbers), groups))
    shards = [each.model_copy(update={"samples": each.samples * copies * parts}) for each in manifest.shards]
    changes = {"parts": written, "shards": shards, "next_numbers": numbers}
    store.publish(folder, manifest.model_copy(update=changes), manifest)
    return glyphmill.open_dataset(out)


def _copied(table, first, copies, rng):
    """The very first copy keeps its names, so that the thumbnails of rejects still belong to it."""
    marks = pa.array([f"-{n}" if n else "" for n in range(first, first + copies)])
    marks = marks.take(np.repeat(np.arange(copies), len(table)))
    table = table.take(np.tile(np.arange(len(table)), copies))
    names, changed = set(table.column_names), {}
    # Rows of the index still lead to the stored samples, whose keys and contents a read checks.
    for name in {"source"} if "key" in names else {"source", "content"} & names:
        changed[name] = pc.binary_join_element_wise(table[name], marks, "")
    if "confidence" in names:
        changed["confidence"] = pc.subtract(table["confidence"], rng.exponential(0.005, len(table)))
    if "new" in names:
        drawn = pa.array(list(rare_characters())).take(rng.integers(len(rare_characters()), size=len(table)))
        changed["new"] = pc.if_else(table["new"].is_valid(), drawn, None)
    if "quads" in names:  # or they would compress to nothing
        quads = table["quads"].combine_chunks()
        moved = np.round(quads.values.values.to_numpy() + rng.normal(0, 1, len(quads.values.values)), 2)
        changed["quads"] = pa.ListArray.from_arrays(
            quads.offsets, pa.ListArray.from_arrays(quads.values.offsets, moved)
        )
    return pa.table([changed.get(name, table[name]) for name in table.column_names], schema=table.schema)
