"""`edit video`."""

import argparse
from typing import Any

import glyphmill
from glyphmill.cli.editing import (
    add_text_flags,
    editor_parser,
    is_typeset,
    model_processes,
    report_predictions,
    wishes,
)
from glyphmill.errors import UsageError


def register(editors: Any) -> None:
    parser = editor_parser(
        editors, "video", "edit the text in a clip, or in a benchmark's video cases", "clip"
    )
    add_text_flags(
        parser,
        replace="wherever OCR finds the line OLD, or else a line that holds it; may be repeated",
        add="to write in a blank --box",
    )
    parser.add_argument(
        "--box",
        nargs=5,
        type=float,
        metavar=("FRAME", "X1", "Y1", "X2", "Y2"),
        help="the place of one --replace, --remove or --add, which is then followed without OCR",
    )
    parser.add_argument(
        "--edits", metavar="FILE", help="JSON: texts with their frames and quads, without OCR"
    )
    parser.add_argument("--caption", metavar="TEXT", help="what the clip shows, if training had captions")
    parser.add_argument("--frames", type=int, metavar="N", help="the most edited at once (default: 49)")
    parser.add_argument(
        "--whole-frame", action="store_true", help="keep the model's whole frames, as the paper does"
    )
    parser.add_argument(
        "--crf",
        type=int,
        default=0,
        metavar="N",
        help="x264's quality. 0 (default) is lossless; 17 is far smaller, and plays in every player",
    )
    parser.set_defaults(run=_edit)


def _edit(args: argparse.Namespace) -> int:
    from rich.console import Console

    from glyphmill.editing.edit_requests import read_edits
    from glyphmill.editing.predicting import is_benchmark

    typeset, has_cases = is_typeset(args, ("frames", "whole_frame", "caption"), ()), is_benchmark(args.input)
    if has_cases and (args.replace or args.remove or args.add or args.box or args.edits or args.caption):
        raise UsageError(
            "A benchmark has its own edits and captions. "
            "Leave out --replace, --remove, --add, --box, --edits and --caption."
        )
    if args.add and not args.box:
        raise UsageError("--add needs a place: pass --box FRAME X1 Y1 X2 Y2.")
    asked: dict[str, Any] = wishes(args) | {
        "edits": read_edits(args.edits) if args.edits else [],
        "caption": args.caption or "",
    }
    options: dict[str, Any] = {"models": args.models, "crf": args.crf, "console": Console(stderr=True)}
    if typeset:
        typesetter = glyphmill.VideoTypesetter(fonts=args.fonts or "catalogue", **options)
        if has_cases:
            return report_predictions(
                typesetter.edit_benchmark(args.input, args.out, overwrite=args.overwrite)
            )
        typesetter.edit_clip(args.input, args.out, overwrite=args.overwrite, **asked)
    else:
        with model_processes():
            names = ("steps", "guidance", "frames", "base_model", "whole_frame")
            editor = glyphmill.VideoEditor(
                args.checkpoint, **{name: getattr(args, name) for name in names}, **options
            )
            run = {"seed": args.seed, "overwrite": args.overwrite}
            if has_cases:
                return report_predictions(editor.edit_benchmark(args.input, args.out, **run))
            editor.edit_clip(args.input, args.out, **asked, **run)
    print(f"Edited clip: {args.out}")
    if not args.crf:
        print("It is lossless H.264, which QuickTime and some browsers do not play. For those, add --crf 17.")
    return 0
