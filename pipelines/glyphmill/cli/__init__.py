"""The command line. It parses and prints; each command imports what it needs only when it runs."""

import argparse
import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence

from glyphmill.cli import building, datasets, editing_video, evaluation, fonts, models, posters, training
from glyphmill.errors import GlyphmillError, UsageError
from glyphmill.storage.secrets import describe, redact
from glyphmill.version import VERSION

INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    end = arguments.index("--") if "--" in arguments else len(arguments)
    parser = argparse.ArgumentParser(
        "glyphmill", description="Turn raw clips and posters into WebDataset shards for text-editing models."
    )
    parser.add_argument("--version", action="version", version=f"glyphmill {VERSION}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (building, datasets, evaluation, fonts, models):
        module.register(commands)
    editors = training.register(commands)
    editing_video.register(editors)
    posters.register(commands, editors)
    args = parser.parse_args(arguments[:end], argparse.Namespace(beam_flags=arguments[end + 1 :]))
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin on the workers' cores
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack Chinese
    gc.set_threshold(50_000)  # by default a third of Beam's import is spent collecting garbage
    atexit.register(gc.freeze)  # and a quarter of a second on the way out
    from glyphmill.media.pillow_limit import lift_pillow_limit

    lift_pillow_limit()
    try:
        return args.run(args)
    except (GlyphmillError, OSError) as error:
        message = redact(str(error)) if isinstance(error, GlyphmillError) else describe(error)
        print(f"glyphmill: {message}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        print(
            "glyphmill: stopped. Finished work is kept; the same command goes on from here.", file=sys.stderr
        )
        return INTERRUPTED
