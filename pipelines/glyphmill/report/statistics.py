"""A dataset's statistics, from one pass over its tables that holds a piece of them at a time."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glyphmill.dataset.reader import Dataset
from glyphmill.dataset.tables import open_part
from glyphmill.glyphs.characters import is_han
from glyphmill.records.manifest import Manifest, Part, Table
from glyphmill.report.distributions import Distribution
from glyphmill.report.reasons import explain, stage_order

PIECE_ROWS = 65_536
# Trajectories are by far the largest table. Past this many bytes of it, a random part stands for all.
ANNOTATION_BYTES = 8_000_000
ANNOTATION_ROWS = 512  # in a piece; a long clip's trajectory has thousands of quads
INDEX_COLUMNS = [
    "subset",
    "source",
    "width",
    "height",
    "texts",
    "confidence",
    "font",
    "style",
    "new",
    "strokes",
    "glyph_score",
]


@dataclass(frozen=True)
class RejectCount:
    stage: str
    reason: str
    count: int
    meaning: str


@dataclass
class DatasetStatistics:
    manifest: Manifest
    sources: Counter[tuple[str, str | None]] = field(default_factory=Counter)
    """The usable ones, by kind and split."""
    fruitful: Counter[str] = field(default_factory=Counter)
    """The sources that gave a sample: by subset, and to `any`."""
    fonts: Counter[str] = field(default_factory=Counter)
    styles: Counter[str] = field(default_factory=Counter)
    targets: Counter[str] = field(default_factory=Counter)
    """The characters that replacement pairs put in."""
    characters: Counter[str] = field(default_factory=Counter)
    """Those in the samples' texts, or with no samples in the annotations."""
    trajectories_read: int = 0
    distributions: defaultdict[str, Distribution] = field(default_factory=lambda: defaultdict(Distribution))

    @property
    def funnel(self) -> dict[str, int]:
        """How many sources are left after each step."""
        manifest, counts = self.manifest, self.manifest.source_counts
        steps = {
            "Inputs": counts.total() + manifest.inputs_left,
            "Usable": counts["used"],
            "With text": counts["used"] - manifest.reject_counts["annotate/no_text"],
        }
        return steps | ({"Gave samples": self.fruitful["any"]} if manifest.settings["subsets"] else {})

    @property
    def chinese_characters(self) -> Counter[str]:
        return Counter({each: count for each, count in self.characters.items() if is_han(each)})

    def usable(self, kind: str | None = None, split: str | None = None) -> int:
        return sum(n for (k, s), n in self.sources.items() if kind in (None, k) and split in (None, s))

    def add(self, other: "DatasetStatistics") -> None:
        for name in ("sources", "fruitful", "fonts", "styles", "targets", "characters"):
            getattr(self, name).update(getattr(other, name))
        self.trajectories_read += other.trajectories_read
        for name, found in other.distributions.items():
            self.distributions.setdefault(name, Distribution(found.decimals)).counts.update(found.counts)

    def _measure(self, name: str, values: Any, decimals: int = 0) -> None:
        self.distributions.setdefault(name, Distribution(decimals)).add(values)


def reject_counts(manifest: Manifest) -> list[RejectCount]:
    """In the order of the stages, the commonest reason of each first."""
    named = ((name.split("/", 1), count) for name, count in manifest.reject_counts.items())
    rows = [RejectCount(stage, reason, count, explain(stage, reason)) for (stage, reason), count in named]
    return sorted(rows, key=lambda row: (stage_order(row.stage), row.stage, -row.count, row.reason))


def gather_statistics(dataset: Dataset) -> DatasetStatistics:
    manifest = dataset.manifest
    stored = sum(part.files["annotations"].size for part in manifest.parts)

    def of_part(part: Part) -> DatasetStatistics:
        found = DatasetStatistics(manifest)
        for piece in pieces(dataset, part, "splits", ["kind", "status", "split", "width", "height"]):
            _add_sources(found, piece)
        _add_samples(found, pieces(dataset, part, "index", INDEX_COLUMNS))
        for piece in _some_trajectories(dataset, part, ANNOTATION_BYTES / stored):
            _add_trajectories(found, piece)
        return found

    whole = DatasetStatistics(manifest)
    for found in dataset.folder.read_each(of_part, manifest.parts):
        whole.add(found)
    return whole


def pieces(dataset: Dataset, part: Part, name: Table, columns: list[str] | None = None) -> Iterator[pa.Table]:
    with open_part(dataset.folder, part, name) as file:
        for batch in file.iter_batches(PIECE_ROWS, columns=columns, use_threads=False):
            yield pa.Table.from_batches([batch])


def _add_sources(found: DatasetStatistics, piece: pa.Table) -> None:
    used = piece.filter(pc.and_(pc.equal(piece["status"], "used"), pc.not_equal(piece["kind"], "archive")))
    found.sources.update(zip(used["kind"].to_pylist(), used["split"].to_pylist(), strict=True))
    found._measure("source_size", pc.max_element_wise(used["width"], used["height"]))


def _add_samples(found: DatasetStatistics, index: Iterator[pa.Table]) -> None:
    sources: defaultdict[str, set[str]] = defaultdict(set)  # a source is in one part only
    for piece in index:
        for subset in piece["subset"].unique().to_pylist():
            names = piece["source"].filter(pc.equal(piece["subset"], subset)).unique().to_pylist()
            sources[subset].update(names)
            sources["any"].update(names)
        swaps = piece.filter(
            pc.and_(pc.is_valid(piece["strokes"]), pc.equal(pc.utf8_length(piece["new"]), 1))
        )
        for counts, column in ((found.fonts, "font"), (found.styles, "style"), (found.targets, "new")):
            tally = swaps[column].drop_null().value_counts()
            counts.update(dict(zip(*(each.to_pylist() for each in tally.flatten()), strict=True)))
        found.characters.update(_count_characters(pc.list_flatten(piece["texts"])))
        found._measure("sample_size", pc.max_element_wise(piece["width"], piece["height"]))
        found._measure("sample_confidence", piece["confidence"], 3)
        found._measure("strokes", swaps["strokes"])
        found._measure("glyph_score", piece["glyph_score"], 3)
    found.fruitful.update({subset: len(names) for subset, names in sources.items()})


def _some_trajectories(dataset: Dataset, part: Part, share: float) -> Iterator[pa.RecordBatch]:
    """`share` of the part's rows, from row groups in a random order."""
    wanted = math.ceil(share * part.trajectories)
    with open_part(dataset.folder, part, "annotations") as file:
        for group in np.random.default_rng(0).permutation(file.num_row_groups).tolist():
            columns = ["text", "confidence", "vertical", "quads"]
            for piece in file.iter_batches(ANNOTATION_ROWS, [group], columns, use_threads=False):
                yield piece
                if (wanted := wanted - len(piece)) <= 0:
                    return


def _add_trajectories(found: DatasetStatistics, piece: pa.RecordBatch) -> None:
    found.trajectories_read += len(piece)
    if not found.manifest.shards:
        found.characters.update(_count_characters(piece["text"]))
    lengths = pc.list_value_length(piece["quads"]).to_numpy()
    first = pc.list_flatten(pc.list_flatten(pc.list_slice(piece["quads"], 0, 1))).to_numpy().reshape(-1, 4, 2)
    width, height = (np.linalg.norm(first[:, corner] - first[:, 0], axis=1) for corner in (1, 3))
    found._measure("text_size", np.where(np.asarray(piece["vertical"])[lengths > 0], width, height))
    found._measure("text_confidence", piece["confidence"], 3)
    found._measure("text_length", pc.utf8_length(piece["text"]))
    found._measure("trajectory_length", lengths[lengths > 1])  # a poster's lines would dwarf the clips'


def _count_characters(texts: pa.Array | pa.ChunkedArray) -> dict[str, int]:
    codes = np.frombuffer("".join(texts.to_pylist()).encode("utf-32-le"), np.uint32)
    counts = np.bincount(codes)
    return {chr(code): int(counts[code]) for code in np.flatnonzero(counts) if not chr(code).isspace()}
