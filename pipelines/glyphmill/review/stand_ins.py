"""A small benchmark and three stand-in methods, for trying the metrics and the study without a model."""

from pathlib import Path

import numpy as np

from glyphmill.dataset.digests import digest
from glyphmill.dataset.reader import Dataset
from glyphmill.dataset.samples import Sample
from glyphmill.evaluate.cases.posters import poster_case
from glyphmill.evaluate.cases.videos import video_cases
from glyphmill.evaluate.store import MANIFEST, BenchmarkWriter
from glyphmill.evaluate.texts import language_of
from glyphmill.geometry import as_quad, quad_size
from glyphmill.glyphs.reference import glyph_reference
from glyphmill.media.clips import encode_clip
from glyphmill.media.images import encode_png
from glyphmill.records.benchmark import BenchmarkManifest, BenchmarkTask, Case, Edit
from glyphmill.records.samples import SubsetName
from glyphmill.records.video import VideoSample
from glyphmill.review.opening import Url
from glyphmill.review.rewards import blurred
from glyphmill.review.tour import draw_samples
from glyphmill.storage.folder import Folder
from glyphmill.subsets.poster_pairs import PosterPairSubset

METHODS = ("exact", "sloppy", "untouched")
CASES = 2  # of each subset
POSTER_TASKS: dict[SubsetName, BenchmarkTask] = {
    "insertion": "insertion_simple",
    "replacement": "replacement",
}
# A target, and the misspelling that `sloppy` writes on every other run of frames.
CHINESE, ENGLISH = ("欢迎光临", "欢迎光监"), ("WELCOME", "WELCONE")
RUN_FRAMES = 6
SHAKE = 0.08  # of the line's thickness

Made = tuple[Case, dict[str, bytes], tuple[bytes, bytes, bytes]]


def example_benchmark(dataset: Dataset, out: Url = "glyphmill-examples") -> tuple[str, dict[str, str]]:
    """The benchmark's path, and each method's. They are made once for each dataset, in a folder under `out`.

    `exact` gives the glyph reference or the real poster, `sloppy` a spoiled one, and `untouched` the source.
    """
    root = Path(out, digest([shard.sha256 for shard in dataset.manifest.shards])[:12])
    folder, methods = Folder(root / "benchmark"), {name: Folder(root / name) for name in METHODS}
    if not folder.exists(MANIFEST):
        made = [_clip(sample) for sample in draw_samples(dataset, "video", CASES)]
        for subset, task in POSTER_TASKS.items():
            made += [_poster(sample, task) for sample in draw_samples(dataset, subset, CASES)]
        with BenchmarkWriter.holding(folder) as writer:
            for case, files, results in made:
                writer.add(files)
                for method, result in zip(methods.values(), results, strict=True):
                    method.write(case.id + Path(case.source).suffix, result)
            writer.finish([case for case, _, _ in made], BenchmarkManifest(name="examples", checksums={}))
    return folder.url, {name: method.url for name, method in methods.items()}


def _clip(sample: Sample) -> Made:
    assert isinstance(sample.labels, VideoSample)
    line = max(sample.labels.trajectories, key=lambda each: min(quad_size(as_quad(each.quads[0]))))
    spellings = CHINESE if language_of(line.text) == "Chinese" else ENGLISH
    edit = Edit(text=spellings[0], old=line.text, **line.model_dump(include={"vertical", "frames", "quads"}))
    (case,), files = video_cases(sample, [[edit]])
    frames, rng = np.array(list(sample.frames())), np.random.default_rng(0)
    for frame, quad in zip(edit.frames, map(as_quad, edit.quads), strict=True):
        place = {frame: quad + rng.normal(0, SHAKE * min(quad_size(quad)), 2)}
        glyph_reference(frames, spellings[frame // RUN_FRAMES % 2], place, edit.vertical, in_place=True)
    sloppy = encode_clip(frames, sample.labels.fps, preset="ultrafast")
    return case, files, (files[case.reference or ""], sloppy, files[case.source])


def _poster(sample: Sample, task: BenchmarkTask) -> Made:
    subset = sample.definition
    assert isinstance(subset, PosterPairSubset)
    sloppy = encode_png(blurred(sample.image("target"), subset.edit_boxes(sample.labels)[0]))
    return *poster_case(sample, task), (sample.files["target.png"], sloppy, sample.files["source.png"])
