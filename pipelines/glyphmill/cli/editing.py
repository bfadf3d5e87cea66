"""What `edit video` and `edit poster` share."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from glyphmill.cli.building import add_models_flag
from glyphmill.errors import UsageError

if TYPE_CHECKING:
    from glyphmill.editing.predicting import Predicted

TYPESET = "typeset"


def editor_parser(commands: Any, name: str, about: str, one: str) -> argparse.ArgumentParser:
    """`one` is what a single input is called."""
    parser = commands.add_parser(name, help=about, description=about)
    parser.add_argument(
        "checkpoint",
        metavar="CHECKPOINT",
        help=f"a checkpoint, a run for its newest, or `{TYPESET}` for no model",
    )
    parser.add_argument("input", metavar="INPUT", help=f"a {one}, or a benchmark's folder")
    parser.add_argument(
        "--out", required=True, metavar="PATH", help=f"the edited {one}, or a folder for `glyphmill eval`"
    )
    parser.add_argument("--steps", type=int, metavar="N", help="sampling steps (default: the checkpoint's)")
    parser.add_argument(
        "--guidance", type=float, metavar="SCALE", help="1 for none (default: the checkpoint's)"
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="decides the noise (default: 0)")
    parser.add_argument(
        "--remove", action="append", default=[], metavar="OLD", help="a text to erase; may be repeated"
    )
    parser.add_argument(
        "--fonts", metavar="SET", help=f"for {TYPESET}: catalogue (default), starter, or a folder or URL"
    )
    add_model_flags(parser)
    return parser


def add_text_flags(parser: argparse.ArgumentParser, replace: str, add: str) -> None:
    """`replace` and `add` are their help."""
    parser.add_argument(
        "--replace", nargs=2, action="append", default=[], metavar=("OLD", "NEW"), help=replace
    )
    parser.add_argument("--add", action="append", default=[], metavar="TEXT", help=add)


def is_typeset(args: argparse.Namespace, for_models: Sequence[str], for_typeset: Sequence[str]) -> bool:
    """Which kind of editor is named. Flags that only the other kind has are refused."""
    chosen = args.checkpoint == TYPESET
    for name in ("steps", "guidance", "base_model", *for_models) if chosen else ("fonts", *for_typeset):
        if getattr(args, name) not in (None, False, []):
            other = "a checkpoint" if chosen else TYPESET
            raise UsageError(f"--{name.replace('_', '-')} is only for {other}. Leave it out.")
    return chosen


def wishes(args: argparse.Namespace) -> dict[str, Any]:
    """The editor's arguments for --replace, --remove and --add, or for the one of them that --box places."""
    from glyphmill.editing.edit_requests import BoxEdit

    if not args.box:
        return {"replace": args.replace, "remove": args.remove} | ({"add": args.add} if args.add else {})
    texts = [*args.replace, *((old, "") for old in args.remove), *(("", new) for new in args.add)]
    if len(texts) != 1:
        raise UsageError("--box needs exactly one of --replace OLD NEW, --remove OLD or --add TEXT.")
    *frame, x1, y1, x2, y2 = args.box
    if not all(each.is_integer() for each in frame):
        raise UsageError("--box begins with the number of a frame, counted from 0.")
    return {"boxes": [BoxEdit((x1, y1, x2, y2), texts[0][0], texts[0][1], *map(int, frame))]}


def add_model_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--base-model", metavar="REPO|DIR", help="where the base model is, if it has moved")
    add_models_flag(parser)
    parser.add_argument("--overwrite", action="store_true", help="replace what is at --out")


@contextmanager
def model_processes() -> Iterator[None]:
    """For work with a checkpoint, which needs torch and may be shared among ranks."""
    from glyphmill.train.recipes import require_extra

    require_extra()
    yield
    from glyphmill.train.ranks import disband

    disband()


def report_predictions(predicted: "Predicted") -> int:
    """Gives the exit status."""
    if predicted.is_main:
        for name, reason in predicted.failed.items():
            print(f"{name} failed: {reason}", file=sys.stderr)
        print(f"Edited {predicted.made}; finished before {predicted.kept}; failed {len(predicted.failed)}.")
        print(f"Predictions: {predicted.folder}")
    return int(bool(predicted.failed))
