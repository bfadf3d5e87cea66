"""`glyphmill eval`: several methods' predictions against one benchmark."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, get_args

import numpy as np
from rich.console import Console

from glyphmill.config.ocr import OcrSettings
from glyphmill.errors import Rejected, UsageError, check_choice
from glyphmill.evaluate.networks import INCEPTION, RAFT, frechet_distance, load_inception, load_raft
from glyphmill.evaluate.poster_scores import PosterScorer, resized_like
from glyphmill.evaluate.predictions import Method, Url, open_methods
from glyphmill.evaluate.store import Benchmark
from glyphmill.evaluate.summary import ALL, summarize
from glyphmill.evaluate.texts import unknown_characters
from glyphmill.evaluate.typeset_baseline import typeset_case
from glyphmill.evaluate.video_scores import VideoScorer
from glyphmill.evaluate.warping_error import FlowEstimator, opencv_flow
from glyphmill.evaluate.workers import Pool, open_pool
from glyphmill.glyphs.fonts import load_fonts
from glyphmill.media.images import decode_image
from glyphmill.ocr import Ocr, load_ocr, ocr_models
from glyphmill.records.benchmark import TASKS, BenchmarkTask, Case, VideoCase
from glyphmill.records.results import CaseResult, Estimate, Results
from glyphmill.storage.cache import models_folder
from glyphmill.version import VERSION

FlowChoice = Literal["opencv", "raft", "none"]
FID = "FID"
TYPESET = "(typeset)"


@dataclass(frozen=True)
class ScoringModels:
    """What measures, in a form that a worker can load."""

    ocr: OcrSettings
    models: str | None
    flow: FlowChoice
    typeset_fonts: str | None = None
    """With these, `typeset` edits each case and is scored too."""

    def flows(self) -> dict[str, FlowEstimator]:
        if self.flow == "raft":
            return {"E_warp": load_raft(self.models)}
        return {"E_warp (OpenCV flow)": opencv_flow} if self.flow == "opencv" else {}


def evaluate_predictions(
    benchmark: Url,
    predictions: Url | Sequence[Url] | Mapping[str, Url] = (),
    *,
    baselines: bool = False,
    fonts: str = "starter",
    tasks: Sequence[BenchmarkTask] = TASKS,
    flow: FlowChoice = "opencv",
    fid: bool = False,
    ocr: OcrSettings | None = None,
    models: Url | None = None,
    workers: int | None = None,
    console: Console | None = None,
) -> Results:
    """Score each folder of `predictions`.

    `baselines` adds the untouched sources, the references, and what `typeset` makes with `fonts`.
    Keep `ocr` at float32, as by default: int8 tips near ties, and lowers the scores of rare characters.
    """
    for task in tasks:
        check_choice("task", task, TASKS)
    check_choice("flow", flow, get_args(FlowChoice))
    opened = Benchmark(benchmark)
    methods = open_methods(predictions, opened, baselines)
    cases = [case for case in opened.cases if case.task in tasks]
    if not cases:
        raise UsageError(f"{opened.folder} has no case of {', '.join(tasks)}.")
    posters = [case for case in cases if not isinstance(case, VideoCase)]
    instruments = ScoringModels(
        ocr or OcrSettings(precision="float32"),
        models_folder(models),
        "none" if cases == posters else flow,
        fonts if baselines else None,
    )
    checksums = _load(instruments, fid and bool(posters))
    notices = _unreadable(cases, load_ocr(instruments.ocr, instruments.models))
    if console and notices:
        console.print(*notices, sep="\n", markup=False, highlight=False)

    # torch uses all cores, or the GPU, by itself.
    with open_pool(1 if workers is None and instruments.flow == "raft" else workers, console) as pool:

        def score(case: Case) -> list[CaseResult]:
            files = {name: _or_refusal(partial(method.read, case)) for name, method in methods.items()}
            truth = opened.read(case.target) if isinstance(case, VideoCase) and case.target else None
            return pool.compute(
                case.id, score_case, case, opened.read(case.source), files, instruments, truth
            )

        results = [result for scored in pool.map("Scoring", score, cases) for result in scored]
        rows = summarize({case.id: case for case in cases}, results)
        if fid and posters:
            distances = _distances(opened, posters, methods, results, instruments.models, pool)
            for row in (
                row
                for row in rows
                if row.group == ALL and not row.table.startswith("video") and row.method != TYPESET
            ):
                if (row.table, row.method) in distances:
                    row.scores[FID] = Estimate(value=distances[row.table, row.method])
                else:
                    notices.append(
                        f"{row.method} has no FID on {row.table}: it needs two targets and outputs."
                    )
    return Results(
        benchmark=f"{opened.manifest.name} {opened.manifest.version}",
        benchmark_sha256=opened.sha256,
        glyphmill_version=VERSION,
        models=checksums,
        notices=notices,
        rows=rows,
        cases=results,
    )


def score_case(
    case: Case,
    source: bytes,
    predictions: Mapping[str, bytes | Rejected],
    instruments: ScoringModels,
    truth: bytes | None = None,
) -> list[CaseResult]:
    """Only a fault of the prediction's own file is a failure. Any other, such as the OCR's, is raised."""
    ocr = load_ocr(instruments.ocr, instruments.models)
    try:
        judge = (
            VideoScorer(case, source, ocr, instruments.flows(), truth)
            if isinstance(case, VideoCase)
            else PosterScorer(case, source, ocr)
        )
    except Rejected as fault:
        raise UsageError(f"The benchmark's {case.source} cannot be used: {fault.detail}.") from None
    if instruments.typeset_fonts:
        fonts = load_fonts(instruments.typeset_fonts)
        predictions = {**predictions, TYPESET: _or_refusal(lambda: typeset_case(case, source, ocr, fonts))}
    results = []
    for method, prediction in predictions.items():
        try:
            if isinstance(prediction, Rejected):
                raise prediction
            results.append(judge.score(method, prediction))
        except Rejected as fault:
            results.append(judge.fail(method, str(fault)))
    return results


def _or_refusal(predict: Callable[[], bytes]) -> bytes | Rejected:
    try:
        return predict()
    except Rejected as fault:
        return fault


def _load(instruments: ScoringModels, fid: bool) -> dict[str, str]:
    """Get every model before any work is done, and return their checksums."""
    folder = instruments.models
    if instruments.typeset_fonts:
        load_fonts(instruments.typeset_fonts)
    checksums = {model.name: model.checksum(folder) for model in ocr_models(instruments.ocr)}
    for weights, load, is_used in (
        (RAFT, load_raft, instruments.flow == "raft"),
        (INCEPTION, load_inception, fid),
    ):
        if is_used:
            load(folder)
            checksums[weights.name] = weights.checksum(folder)
    return checksums


def _unreadable(cases: Sequence[Case], ocr: Ocr) -> list[str]:
    return [
        f"The recognizer has no class for {lacking!r}, so text that holds it in {case.id} is not scored."
        for case in cases
        if (lacking := unknown_characters(case.texts, ocr))
    ]


def _distances(
    benchmark: Benchmark,
    cases: Sequence[Case],
    methods: Mapping[str, Method],
    results: Sequence[CaseResult],
    models: str | None,
    pool: Pool,
) -> dict[tuple[str, str], float]:
    """FID by task and method: of the predictions that did not fail, against all the task's targets."""
    describe = load_inception(models)
    failed = {(result.method, result.case) for result in results if result.failure}

    def features(case: Case) -> dict[str | None, np.ndarray]:
        source = decode_image(benchmark.read(case.source))
        files: dict[str | None, bytes] = {
            name: method.read(case) for name, method in methods.items() if (name, case.id) not in failed
        }
        if target := getattr(case, "target", None):
            files[None] = benchmark.read(target)
        return {name: describe(resized_like(decode_image(data), source)) for name, data in files.items()}

    found = defaultdict(list)
    for case, described in zip(cases, pool.map(FID, features, cases), strict=True):
        for name, vector in described.items():
            found[case.task, name].append(vector)
    return {
        (task, name): frechet_distance(np.array(vectors), np.array(found[task, None]))
        for (task, name), vectors in found.items()
        if name is not None and min(len(vectors), len(found.get((task, None), []))) >= 2
    }
