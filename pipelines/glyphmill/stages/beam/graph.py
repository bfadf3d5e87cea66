"""The graph that each batch of sources goes through. Verdicts then go through Amend and Revise."""

from collections.abc import Sequence

import apache_beam as beam

from glyphmill.records.manifest import Manifest, Part
from glyphmill.stages.beam.transforms import (
    Annotate,
    AssignSplits,
    Identify,
    Judge,
    MakeSamples,
    TakeFingerprints,
    WriteShards,
)
from glyphmill.stages.run import Run


def main_job(run: Run, dataset: Manifest, former: Sequence[Part] = ()) -> beam.PTransform:
    """Sources in, one `Receipt` out. It is one chain, as the Dask runner runs only a graph's last leaf."""
    return "Build" >> (
        Identify(run)
        | Annotate(run)
        | TakeFingerprints(run)
        | AssignSplits(run, dataset, former)
        | MakeSamples(run)
        | Judge(run)
        | WriteShards(run, dataset)
    )
