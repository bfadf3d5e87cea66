"""`edit video`."""

import argparse
from typing import Any

import glyphmill
from glyphmill.cli.editing import editor_parser, report_predictions
from glyphmill.errors import UsageError


def register(editors: Any) -> None:
    parser = editor_parser(
        editors, "video", "edit the text in a clip, or in a benchmark's video cases", "clip"
    )
    parser.add_argument(
        "--replace",
        nargs=2,
        action="append",
        default=[],
        metavar=("OLD", "NEW"),
        help="wherever OCR finds the line OLD, or else a line that holds it; may be repeated",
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

    from glyphmill.train.recipes import require_extra

    require_extra()
    from glyphmill.train.predicting import is_benchmark
    from glyphmill.train.video.edit_requests import read_edits

    has_cases = is_benchmark(args.input)
    if has_cases and (args.replace or args.edits or args.caption):
        raise UsageError(
            "A benchmark has its own edits and captions. Leave out --replace, --edits and --caption."
        )
    edits = read_edits(args.edits) if args.edits else []
    editor = glyphmill.VideoEditor(
        args.checkpoint,
        steps=args.steps,
        guidance=args.guidance,
        frames=args.frames,
        base_model=args.base_model,
        models=args.models,
        whole_frame=args.whole_frame,
        crf=args.crf,
        console=Console(stderr=True),
    )
    options = {"seed": args.seed, "overwrite": args.overwrite}
    if has_cases:
        return report_predictions(editor.edit_benchmark(args.input, args.out, **options))
    editor.edit_clip(args.input, args.out, args.replace, edits=edits, caption=args.caption or "", **options)
    print(f"Edited clip: {args.out}")
    if not args.crf:
        print("It is lossless H.264, which QuickTime and some browsers do not play. For those, add --crf 17.")
    return 0
