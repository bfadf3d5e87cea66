"""`build`, `annotate` and `demo`."""

import argparse
import json
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

import glyphmill
from glyphmill.errors import UsageError

if TYPE_CHECKING:
    from glyphmill.driver.summary import Summary

# Flags that are short for --set: the setting, the value's name, and the help.
SHARED_FLAGS = {
    "--seed": ("seed", "N", "decides the splits and each random choice (default: 0)"),
    "--ocr": ("ocr.engine", "ENGINE", "onnx (default) or paddleocr"),
}
BUILD_FLAGS = {
    "--subsets": ("subsets", "NAMES", "some of video,video_pairs,insertion,replacement (default: all)"),
    "--splits": ("splits", "TRAIN,VALIDATION,TEST", "shares of the sources (default: 0.9,0.05,0.05)"),
    "--fonts": ("fonts", "starter|URL", "default: the catalogue of 50, fetched on first use"),
    "--pairs-per-poster": ("replacement.pairs_per_poster", "N", "replacement pairs from each poster"),
    "--vlm-url": ("vlm.url", "URL", "a vLLM server that judges removals and captions clips"),
    "--vlm-model": ("vlm.model", "NAME", "its model, if it serves several"),
    "--editor-url": ("editor.url", "URL", "a vLLM-Omni server, for the qwen eraser"),
}


def register(commands: Any) -> None:
    build = _job_parser(commands, "build", "the main job: all stages, resumable", SHARED_FLAGS | BUILD_FLAGS)
    build.add_argument(
        "--preset", choices=["paper"], help="the papers' recipe; needs --vlm-url and --editor-url"
    )
    _job_parser(commands, "annotate", "only detect, track and read text", SHARED_FLAGS).set_defaults(
        preset=None
    )
    demo = commands.add_parser("demo", help="generate sample clips and posters, and build them")
    demo.add_argument("--out", default="glyphmill-demo", metavar="DIR", help="default: %(default)s")
    add_machine_flags(demo)
    demo.set_defaults(run=_demo)


def _job_parser(
    commands: Any, name: str, about: str, flags: dict[str, tuple[str, str, str]]
) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        name, help=about, description=about, epilog="Beam's own flags go after `--`."
    )
    parser.add_argument(
        "inputs", nargs="+", metavar="INPUT", help="a file, folder, glob, URL, tar file or manifest"
    )
    parser.add_argument("--out", required=True, metavar="URL", help="the dataset: a folder or fsspec URL")
    for flag, (setting, value, text) in flags.items():
        parser.add_argument(flag, dest=f"setting:{setting}", metavar=value, help=text)
    parser.add_argument("--config", metavar="FILE", help="settings in YAML, TOML or JSON")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="one setting")
    parser.add_argument("--limit", type=int, metavar="N", help="try N inputs, and estimate the whole job")
    parser.add_argument(
        "--overwrite", action="store_true", help="allow dropping sources or changing settings"
    )
    add_machine_flags(parser)
    parser.set_defaults(run=_job, job=name)
    return parser


def add_machine_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--workers", type=int, metavar="N", help="default: all cores")
    add_models_flag(parser)


def _job(args: argparse.Namespace) -> int:
    from glyphmill.stages.worker_pool import early_worker

    with nullcontext() if args.beam_flags else early_worker():
        return _finish(_build(args))


def _build(args: argparse.Namespace) -> "Summary":
    values = dict(map(parse_assignment, args.set))
    values |= {
        k.removeprefix("setting:"): v
        for k, v in vars(args).items()
        if k.startswith("setting:") and v is not None
    }
    settings = glyphmill.load_settings(values, args.config, args.preset)
    if args.job == "build" and not settings.subsets:
        raise UsageError("--subsets names no subset. For annotations alone, use `glyphmill annotate`.")
    options = {
        "overwrite": args.overwrite,
        "limit": args.limit,
        "beam_flags": args.beam_flags,
        **machine_options(args),
    }
    return getattr(glyphmill, args.job)(args.inputs, args.out, settings, **options)


def _demo(args: argparse.Namespace) -> int:
    return _finish(glyphmill.demo(args.out, **machine_options(args)))


def machine_options(args: argparse.Namespace) -> dict[str, Any]:
    from rich.console import Console

    return {"models": args.models, "workers": args.workers, "console": Console(stderr=True)}


def _finish(summary: "Summary") -> int:
    from glyphmill.cli.summary import print_summary

    print_summary(summary)
    return 0 if summary.ok else 1


def parse_assignment(text: str) -> tuple[str, Any]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise UsageError(f"--set takes KEY=VALUE, not {text!r}.")
    try:  # numbers and words are left to the setting's own type
        return name, json.loads(value) if value == "null" or value.startswith("[") else value
    except json.JSONDecodeError:
        raise UsageError(f'The list for {name} is not JSON. Write it as [1, 2] or ["a", "b"].') from None


def add_models_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--models", metavar="DIR", help="copies of the models' repos (default: GLYPHMILL_MODELS, or the hub)"
    )
