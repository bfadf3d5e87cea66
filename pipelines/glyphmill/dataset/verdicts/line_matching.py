"""How a correction knows its line again, when track ids have been dealt anew."""

import numpy as np

from glyphmill.dataset.samples import Sample
from glyphmill.geometry import as_quad, quad_size
from glyphmill.records.trajectories import Trajectory
from glyphmill.records.verdicts import Correction

# How far a corner may have moved, in thicknesses of the line. Where OCR now reads something else, a line
# that has gained or lost a character must not pass for the one that was seen.
SLACK_IF_READ_ALIKE, SLACK_OTHERWISE = 0.5, 0.2


def lines_of(sample: Sample) -> dict[int, str]:
    """The texts that can be corrected, by track id."""
    return {line.track_id: line.text for line in sample.lines}


def correction_of(sample: Sample, track_id: int, text: str) -> Correction:
    line = next(each for each in sample.lines if each.track_id == track_id)
    places = sample.definition.places(sample.labels, track_id)
    return Correction(track_id=track_id, ocr_text=line.ocr_text or line.text, text=text, places=places)


def matching_track_ids(correction: Correction, lines: list[Trajectory]) -> set[int]:
    """The track ids of `lines`, as OCR read them, that lie where the corrected line was seen.

    There are several only if other settings have cut its trajectory into pieces.
    """
    meant = set()
    for frame, place in correction.places.items():
        quad, near = as_quad(place), []
        for line in (each for each in lines if frame in each.frames):
            slack = SLACK_IF_READ_ALIKE if line.text == correction.ocr_text else SLACK_OTHERWISE
            moved = np.linalg.norm(as_quad(line.quads[line.frames.index(frame)]) - quad, axis=1).max()
            if moved <= slack * min(quad_size(quad)):
                near.append((moved, line.track_id))
        if near:
            meant.add(min(near)[1])
    return meant
