"""`select` and `edit poster`."""

import argparse
from typing import TYPE_CHECKING, Any

import glyphmill
from glyphmill.cli.building import parse_assignment
from glyphmill.cli.editing import (
    add_model_flags,
    add_text_flags,
    editor_parser,
    is_typeset,
    model_processes,
    report_predictions,
    wishes,
)
from glyphmill.errors import UsageError

if TYPE_CHECKING:
    from glyphmill.train.poster.editing import PosterEditor

# Flags that are short for --set.
SELECTION_FLAGS = {
    "keep": "pairs of each task (default: 1000)",
    "min_spans": "that make an insertion pair a candidate (default: 4)",
    "min_strokes": "that make a replacement pair a candidate (default: 21)",
    "rollouts": "of each candidate (default: 5)",
    "steps": "denoising steps of a rollout (default: 15)",
    "seed": "decides the noise (default: 0)",
}


def register(commands: Any, editors: Any) -> None:
    about = "list the hard poster pairs for `train poster-rl`; the same command resumes"
    parser = commands.add_parser("select", help=about, description=about)
    parser.add_argument("checkpoint", metavar="CHECKPOINT", help="a poster-sft checkpoint, or its run")
    parser.add_argument("--data", required=True, metavar="URL", help="a dataset: a folder or fsspec URL")
    parser.add_argument("--out", required=True, metavar="FILE", help="the list of keys, for --samples")
    for name, text in SELECTION_FLAGS.items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=int, metavar="N", help=text)
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="one setting, such as rewards.glyph"
    )
    add_model_flags(parser)
    parser.set_defaults(run=_select)

    about = "edit the text in a poster, or in a benchmark's poster cases"
    parser = editor_parser(editors, "poster", about, "picture")
    parser.add_argument("--prompt", metavar="TEXT", help="the instruction, in your own words")
    add_text_flags(
        parser,
        replace="a character to change; for typeset any word or line, and it may be repeated",
        add="a line to insert; may be repeated",
    )
    parser.add_argument(
        "--box",
        nargs=4,
        type=float,
        metavar=("X1", "Y1", "X2", "Y2"),
        help="for typeset: the place of one --replace, --remove or --add",
    )
    parser.add_argument(
        "--line", metavar="TEXT", help="the whole line that OLD stands in (default: OCR finds it)"
    )
    parser.add_argument(
        "--language",
        choices=["zh", "en"],
        default="zh",
        help="of the prompts that are written for you: that of the training data (default: zh)",
    )
    parser.set_defaults(run=_edit)


def _select(args: argparse.Namespace) -> int:
    values = dict(map(parse_assignment, args.set))
    values |= {name: getattr(args, name) for name in SELECTION_FLAGS if getattr(args, name) is not None}
    with model_processes():
        selection = glyphmill.select_hard_examples(
            args.checkpoint, args.data, args.out, values, overwrite=args.overwrite, **_model_options(args)
        )
    if selection.is_main:
        for task, keys in selection.keys.items():
            print(f"Kept {len(keys):,} of {selection.candidates[task]:,} {task} candidates.")
        print(f"Keys: {args.out}")
    return 0


def _edit(args: argparse.Namespace) -> int:
    from glyphmill.editing.predicting import is_benchmark

    typeset, has_cases = is_typeset(args, ("prompt", "line"), ("remove", "box")), is_benchmark(args.input)
    has_wish = args.add or args.replace or args.remove or args.prompt is not None
    if has_cases and (has_wish or args.box):
        raise UsageError(
            "A benchmark has its own prompts. Leave out --prompt, --add, --replace, --remove and --box."
        )
    if not has_cases and not has_wish:
        choices = "--add, --replace or --remove" if typeset else "--add, --replace or --prompt"
        raise UsageError(f"Say what to do with the picture: pass {choices}.")
    if typeset:
        return _typeset(args, has_cases)
    with model_processes():
        return _edit_with_model(args, has_cases)


def _typeset(args: argparse.Namespace, has_cases: bool) -> int:
    from rich.console import Console

    editor = glyphmill.PosterTypesetter(
        fonts=args.fonts or "catalogue", models=args.models, console=Console(stderr=True)
    )
    if has_cases:
        return report_predictions(editor.edit_benchmark(args.input, args.out, overwrite=args.overwrite))
    editor.edit_file(args.input, args.out, overwrite=args.overwrite, **wishes(args))
    print(f"Edited picture: {args.out}")
    return 0


def _edit_with_model(args: argparse.Namespace, has_cases: bool) -> int:
    if args.line and not args.replace:
        raise UsageError("--line says where the character of --replace stands. Pass both.")
    if bool(args.add) + len(args.replace) + (args.prompt is not None) > 1:
        raise UsageError(
            "A checkpoint takes one instruction: --prompt, one --replace, or any number of --add."
        )
    editor = glyphmill.PosterEditor(
        args.checkpoint, steps=args.steps, guidance=args.guidance, **_model_options(args)
    )
    options = {"seed": args.seed, "overwrite": args.overwrite}
    if has_cases:
        return report_predictions(
            editor.edit_benchmark(args.input, args.out, language=args.language, **options)
        )
    prompt = _prompt(args, editor)
    editor.edit_file(args.input, args.out, prompt, **options)
    print(f"Prompt: {prompt}")
    print(f"Edited picture: {args.out}")
    return 0


def _prompt(args: argparse.Namespace, editor: "PosterEditor") -> str:
    from glyphmill.train.poster.instructions import insertion_prompt, replacement_prompt

    if args.replace:
        old, new = args.replace[0]
        return replacement_prompt(args.line or editor.find_line(args.input, old), old, new, args.language)
    return insertion_prompt(args.add, args.language) if args.add else args.prompt


def _model_options(args: argparse.Namespace) -> dict[str, Any]:
    from rich.console import Console

    return {"base_model": args.base_model, "models": args.models, "console": Console(stderr=True)}
