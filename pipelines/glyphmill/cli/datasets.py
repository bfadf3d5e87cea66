"""`verify`, `report` and `clean`."""

import argparse
from typing import Any

import glyphmill


def register(commands: Any) -> None:
    for name, about, run in (
        ("verify", "check a dataset: checksums, schemas, index, split leaks", _verify),
        ("report", "bring a dataset's report.html up to date, as after a review", _report),
        ("clean", "delete a dataset's work/, and nothing else", _clean),
    ):
        parser = commands.add_parser(name, help=about, description=about)
        parser.add_argument("url", metavar="URL")
        parser.set_defaults(run=run)


def _verify(args: argparse.Namespace) -> int:
    from glyphmill.dataset.verdicts.pending import pending_sources

    if faults := glyphmill.verify(args.url):
        print(*faults, f"{len(faults)} fault(s).", sep="\n")
        return 1
    dataset = glyphmill.open_dataset(args.url)
    manifest = dataset.manifest
    print(f"Sound: {manifest.sample_counts.total():,} samples in {len(manifest.shards):,} shards.")
    if manifest.inputs_left:
        print(f"Its last build had {manifest.inputs_left:,} more inputs to go.")
    if awaiting := pending_sources(dataset):
        print(f"The verdicts on {len(awaiting):,} source(s) wait for the next build.")
    return 0


def _report(args: argparse.Namespace) -> int:
    print(f"Report: {glyphmill.write_report(args.url)}")
    return 0


def _clean(args: argparse.Namespace) -> int:
    glyphmill.clean(args.url)
    print("Deleted work/.")
    return 0
