"""How often a trajectory's text is exact at each level of confidence, on barely legible clips.

python benchmarks/tracking_confidence.py [--models DIR] [--clips N]
"""

import argparse
import io
import os
from collections.abc import Iterator
from itertools import pairwise

from glyphmill.config.ocr import OcrSettings
from glyphmill.config.tracking import TrackingSettings
from glyphmill.geometry import area, as_quad, shared_area
from glyphmill.media.clips import Clip, encode_clip
from glyphmill.ocr import Ocr, load_ocr
from glyphmill.synthetic.clips import ClipSpec, SyntheticClip
from glyphmill.text import comparable
from glyphmill.video.tracking import track_text

LEVELS = (0, 0.6, 0.9, 1.01)
CAMERAS = ("pan", "shake", "orbit", "zoom")


def verdicts(seed: int, ocr: Ocr) -> Iterator[tuple[float, bool]]:
    """Each trajectory's confidence, and whether the true line under it has exactly its text."""
    blur = 1.2 + 0.12 * (seed % 8)
    street = SyntheticClip(
        ClipSpec(seed, 720, 400, 26, camera=CAMERAS[seed % 4], defocus=blur, noise=6, shutter=1)
    )
    clip = Clip(io.BytesIO(encode_clip(street.frames(), 25, quality=33, preset="ultrafast")))
    for found in track_text(clip, ocr, TrackingSettings()).trajectories:
        middle = len(found.frames) // 2
        number, quad = found.frames[middle], as_quad(found.quads[middle])
        under = {
            comparable(track.text)
            for track in street.truth.tracks
            if number in track.frames
            and shared_area(quad, as_quad(track.quads[track.frames.index(number)])) > area(quad) / 4
        }
        yield found.confidence, comparable(found.text) in under


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", default=os.environ.get("GLYPHMILL_MODELS"))
    parser.add_argument("--clips", type=int, default=24)
    arguments = parser.parse_args()
    ocr = load_ocr(OcrSettings(), arguments.models)
    results = [verdict for seed in range(arguments.clips) for verdict in verdicts(seed, ocr)]
    for low, high in pairwise(LEVELS):
        exact = [is_exact for confidence, is_exact in results if low <= confidence < high]
        print(f"confidence {low:.1f} to {min(high, 1):.1f}: {sum(exact)} of {len(exact)} exact")


if __name__ == "__main__":
    main()
