"""From a poster's pixels to its annotation."""

from dataclasses import replace

from glyphmill.config.reading import ReadingSettings
from glyphmill.errors import Rejected
from glyphmill.geometry import Image, flatten
from glyphmill.ocr import Ocr, Reading
from glyphmill.ocr.orientation import read_any_way
from glyphmill.posters.reading.detection import detection_scale, find_quads
from glyphmill.posters.reading.quad_fitting import fit_phrases
from glyphmill.posters.roles import with_roles
from glyphmill.records.base import Drop
from glyphmill.records.trajectories import Annotation, Trajectory

# Ticks, logos and buttons read as one sure letter. This keeps such a line, but below what samples ask for.
LONE_LETTER = 0.8


def read_poster(image: Image, ocr: Ocr, settings: ReadingSettings, max_lines: int = 1000) -> Annotation:
    """Every line as a trajectory of one frame, with its role."""
    height, width = image.shape[:2]
    quads = find_quads(image, ocr, detection_scale(width, height, settings.detection_size))
    if len(quads) > max_lines:
        raise Rejected("too_many_lines", f"{len(quads)} lines is over limits.text_lines ({max_lines})")
    trajectories: list[Trajectory] = []
    unread, drops = [], []
    for quad in quads:
        line = read_any_way(ocr, image, quad)
        phrases = fit_phrases(image, line) if line.reading.characters else []
        if not phrases:
            unread.append(flatten(quad))
        for phrase in phrases:
            reading = replace(line.reading, characters=phrase.characters)
            text, confidence = reading.text.strip(), _confidence(reading)
            if confidence < settings.min_confidence:
                unread.append(flatten(phrase.quad))
                drops.append(
                    Drop(
                        reason="unsure_reading",
                        detail=f"{text!r} at {confidence:.2f}",
                        text=text,
                        frame=0,
                        quad=flatten(phrase.quad),
                        value=confidence,
                        limit=settings.min_confidence,
                        setting="reading.min_confidence",
                    )
                )
                continue
            trajectory = Trajectory(
                track_id=len(trajectories),
                text=text,
                confidence=round(confidence, 4),
                vertical=line.vertical,
                frames=[0],
                quads=[flatten(phrase.quad)],
            )
            trajectories.append(trajectory)
    return with_roles(image, Annotation(trajectories=trajectories, unread=unread, drops=drops))


def _confidence(reading: Reading) -> float:
    return reading.confidence * (
        LONE_LETTER if len(reading.text.strip()) == 1 and reading.text.isascii() else 1
    )
