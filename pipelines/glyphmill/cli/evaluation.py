"""`benchmark`, `eval` and `export`."""

import argparse
from typing import TYPE_CHECKING, Any

import glyphmill
from glyphmill.cli.building import add_machine_flags, machine_options
from glyphmill.errors import UsageError, check_choice

if TYPE_CHECKING:
    from glyphmill.storage.folder import Folder

TASK_NAMES = (
    "video_replacement, video_addition, video_removal, insertion_simple, insertion_descriptive, replacement"
)
SPLITS = ("train", "validation", "test")


def register(commands: Any) -> None:
    about = "freeze VTEdit-style and poster test cases from a dataset's test split"
    parser = commands.add_parser("benchmark", help=about, description=about, epilog=f"Tasks: {TASK_NAMES}.")
    parser.add_argument("url", metavar="URL", help="the dataset")
    parser.add_argument("--out", required=True, metavar="URL", help="a new folder")
    parser.add_argument(
        "--size",
        action="append",
        default=[],
        metavar="[TASK=]N",
        help="trajectories or cases, for every task or for one; may be repeated (default: the papers')",
    )
    parser.add_argument("--tasks", metavar="NAMES", help="only these, with commas between")
    parser.add_argument("--chinese", type=float, metavar="SHARE", help="of Chinese text, from 0 to 1")
    parser.add_argument("--vertical", type=float, metavar="SHARE", help="of vertical text, from 0 to 1")
    parser.add_argument("--edits-per-case", type=int, metavar="N", help="in a video case (default: 2)")
    parser.add_argument("--split", choices=SPLITS, help="default: test")
    parser.add_argument("--seed", type=int, metavar="N", help="decides the cases and targets (default: 0)")
    parser.add_argument("--name", help="what results call the benchmark")
    parser.add_argument("--version", help="your number for it (default: 1)")
    parser.add_argument("--vlm-url", metavar="URL", help="a server that writes the video targets")
    parser.add_argument("--vlm-model", metavar="NAME", help="its model, if it serves several")
    _add_model_flags(parser)
    parser.set_defaults(run=_benchmark)

    about = "score one or more methods on a benchmark"
    parser = commands.add_parser("eval", help=about, description=about, epilog=f"Tasks: {TASK_NAMES}.")
    parser.add_argument("benchmark", metavar="BENCHMARK")
    parser.add_argument(
        "predictions",
        nargs="*",
        metavar="PREDICTIONS",
        help="a method's folder, with ID.mp4 or ID.png for each case",
    )
    parser.add_argument(
        "--baselines",
        action="store_true",
        help="also score the sources, the references and the typeset editor",
    )
    parser.add_argument(
        "--fonts", default="starter", metavar="SET", help="for that editor (default: starter)"
    )
    parser.add_argument("--tasks", metavar="NAMES", help="only these, with commas between")
    parser.add_argument("--out", metavar="FILE", help="write all results, each case's too, as JSON")
    parser.add_argument("--breakdown", action="store_true", help="also print rows by language, direction...")
    parser.add_argument(
        "--flow", choices=["opencv", "raft", "none"], default="opencv", help="for E_warp; the paper uses raft"
    )
    parser.add_argument("--fid", action="store_true", help="add FID; this and raft need the metrics extra")
    parser.add_argument("--ocr", choices=["onnx", "paddleocr"], default="onnx", help="default: %(default)s")
    _add_model_flags(parser)
    parser.set_defaults(run=_eval)

    about = "write the annotations in another tool's format"
    parser = commands.add_parser("export", help=about, description=about)
    parser.add_argument("url", metavar="URL", help="the dataset")
    parser.add_argument("--format", required=True, choices=["cvat", "icdar", "bovtext"])
    parser.add_argument("--out", required=True, metavar="DIR", help="gets one file for each source")
    parser.add_argument("--split", choices=SPLITS, help="only this split's sources")
    parser.add_argument("--overwrite", action="store_true", help="allow replacing files in DIR")
    parser.set_defaults(run=_export)


def _add_model_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--ocr-model", default="PP-OCRv6_small", metavar="NAME", help="default: %(default)s")
    add_machine_flags(parser)


def _benchmark(args: argparse.Namespace) -> int:
    from pydantic import ValidationError

    from glyphmill.cli.results import print_benchmark
    from glyphmill.config.benchmark import BenchmarkSettings

    if args.vlm_model and not args.vlm_url:
        raise UsageError("--vlm-model is given, but there is no server to ask: pass --vlm-url.")
    names = ("chinese", "vertical", "edits_per_case", "split", "seed", "name", "version")
    values = {name: getattr(args, name) for name in names if getattr(args, name) is not None}
    values |= {"ocr": {"model": args.ocr_model}, "vlm": {"url": args.vlm_url, "model": args.vlm_model}}
    try:
        settings = BenchmarkSettings.model_validate(values | {"sizes": _sizes(args.size, _tasks(args.tasks))})
    except ValidationError as error:
        fault = error.errors()[0]
        raise UsageError(f"Wrong {' '.join(map(str, fault['loc']))}: {fault['msg']}.") from None
    print_benchmark(glyphmill.make_benchmark(args.url, args.out, settings, **machine_options(args)))
    return 0


def _tasks(names: str | None) -> list[Any]:
    from glyphmill.records.benchmark import TASKS

    tasks = list(TASKS) if names is None else [name.strip() for name in names.split(",")]
    for name in tasks:
        check_choice("task", name, TASKS)
    return tasks


def _sizes(given: list[str], tasks: list[Any]) -> dict[str, Any]:
    from glyphmill.config.benchmark import PAPER_SIZES

    sizes: dict[Any, Any] = dict(PAPER_SIZES)
    for names, _, size in sorted((each.rpartition("=") for each in given), key=lambda parts: bool(parts[0])):
        sizes |= dict.fromkeys(_tasks(names or None), size)
    return {task: sizes[task] for task in tasks}


def _eval(args: argparse.Namespace) -> int:
    from glyphmill.cli.results import print_results
    from glyphmill.config.ocr import OcrSettings
    from glyphmill.evaluate.scoring import TYPESET
    from glyphmill.evaluate.summary import ALL

    out = _results_file(args.out) if args.out else None
    results = glyphmill.evaluate_predictions(
        args.benchmark,
        args.predictions,
        baselines=args.baselines,
        fonts=args.fonts,
        tasks=_tasks(args.tasks),
        flow=args.flow,
        fid=args.fid,
        ocr=OcrSettings(engine=args.ocr, model=args.ocr_model, precision="float32"),
        **machine_options(args),
    )
    print_results(results, args.breakdown)
    if out:
        out[0].fs.makedirs(out[0].root, exist_ok=True)
        out[0].fs.pipe_file(out[0].path(out[1]), results.model_dump_json(indent=1).encode())
    usable = {row.method for row in results.rows if row.group == ALL and row.failures < row.cases}
    return 0 if usable >= {row.method for row in results.rows} - {TYPESET} else 1


def _results_file(url: str) -> tuple["Folder", str]:
    """Its folder and name, unless it is some other file, which a slip of the hand would destroy."""
    from glyphmill.storage.folder import Folder

    parent, slash, name = url.rpartition("/")
    folder = Folder(parent + slash or ".")
    is_folder = not name or (folder.exists(name) and folder.fs.isdir(folder.path(name)))
    start = b"" if is_folder or not folder.exists(name) else folder.read(name, 0, 4096)
    if is_folder or (start and b'"benchmark_sha256"' not in start):
        raise UsageError("--out must name a new file, or earlier results, as in --out results.json.")
    return folder, name


def _export(args: argparse.Namespace) -> int:
    count = glyphmill.export_annotations(
        args.url, args.format, args.out, split=args.split, overwrite=args.overwrite
    )
    print(f"Wrote {count:,} files. sources.jsonl names the source of each.")
    return 0
