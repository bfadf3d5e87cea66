"""Following all the text of one shot: forwards frame by frame, and backwards from wherever it is found."""

from collections import deque

import numpy as np

from glyphmill.config.tracking import TrackingSettings
from glyphmill.errors import Rejected
from glyphmill.geometry import Image, Quad, area, iou, quad_size, shared_area
from glyphmill.ocr import Ocr
from glyphmill.text import comparable
from glyphmill.video.camera_motion import Matrix
from glyphmill.video.change_detection import ChangeDetector
from glyphmill.video.detection import detect_new
from glyphmill.video.frames import TrackerFrame
from glyphmill.video.propagation import across_cut, follow, follow_back, resume
from glyphmill.video.suppression import find_fragments, is_part_of
from glyphmill.video.track import PATIENCE, Track
from glyphmill.video.track_init import InitialDetection, find_cut_off, read_detection
from glyphmill.video.transitions import TransitionFinder
from glyphmill.video.verification import verify_text
from glyphmill.video.visibility import Visibility

# Pictures are kept for following backwards. More reaches further back for text that was found late.
PAST_FRAMES, PAST_BYTES = 96, 120_000_000
MEMORY_FRAMES = 300  # a line that is gone for longer returns under a new id
SURE_PROBABILITY = 0.9  # of a reading's characters, on average, for it to overrule a line
LAST_LOOK_FRAMES = 4  # fewer at the end of a shot are not searched; what begins there is too brief to keep


class ShotTracker:
    """Takes a shot's pictures in order. At intervals it looks back over them and searches the last one."""

    def __init__(self, first: TrackerFrame, ocr: Ocr, settings: TrackingSettings, max_lines: int) -> None:
        self.lines: list[Track] = []
        self.camera: dict[int, Matrix] = {}
        """For each frame, the motion from the shot's first picture to that one."""
        self.transitions = TransitionFinder()
        self._ocr, self._settings, self._max_lines = ocr, settings, max_lines
        width, height = first.size
        self._scale = min(settings.detection_side / max(width, height), 1)
        self._changes = ChangeDetector((round(width * self._scale), round(height * self._scale)))
        self._past: deque[TrackerFrame] = deque(maxlen=min(PAST_BYTES // first.luma.size, PAST_FRAMES))
        self._looked = first.number - 1
        self._live: list[Track] = []

    def add(self, picture: TrackerFrame) -> None:
        if self._past:
            self._past[-1].frame = None
            self.camera[picture.number] = picture.motion @ self.camera[picture.number - 1]
            # Lines in plain view go first, so that a hidden one cannot take their place.
            for line in sorted(
                self._live,
                key=lambda each: each.view(picture.number - 1) not in (Visibility.WHOLE, Visibility.DOUBTFUL),
            ):
                follow(line, picture, self._live)
        else:
            self.camera[picture.number] = np.eye(3)
        self._past.append(picture)
        self.transitions.add(picture.number, picture.thumbnail, self.camera[picture.number])
        if len(self.camera) == 1 or picture.number - self._looked == self._settings.shortest_text_frames:
            self._look(search=True)

    def inherit(self, previous: "ShotTracker", picture: TrackerFrame) -> None:
        """Begin anew the lines that stay in place across the cut, which only overlays do."""
        for line in previous._live:
            if successor := across_cut(line, picture):
                self._admit(successor)

    def close(self) -> None:
        if unseen := self._past[-1].number - self._looked:
            self._look(search=unseen >= LAST_LOOK_FRAMES)
        self._past.clear()
        for line in self._live:
            line.text_vote.close(self._ocr)

    def _look(self, search: bool) -> None:
        picture = self._past[-1]
        recent = [each for each in self._past if each.number > self._looked]
        for line in self._live:
            verify_text(line, recent, self._ocr)
        if search:
            self._search(picture)
        for fragment in find_fragments(self._live, picture.number):
            fragment.flaw = "fragment"
        for line in list(self._live):
            absence = picture.number - line.last_seen
            if (
                not line.is_proven()
                and picture.number - max(line.whole_frames() or line.observations) > PATIENCE
            ):
                line.flaw = line.flaw or "too_brief"
            if absence > PATIENCE and not line.flaw:
                line.text_vote.close(self._ocr)
            if absence > MEMORY_FRAMES or line.flaw:
                line.retire()
                self._live.remove(line)
            else:
                line.renew_if_worn(picture)
        self._looked = picture.number

    def _search(self, picture: TrackerFrame) -> None:
        number = picture.number
        lately = range(self._looked - PATIENCE, number)
        known = [line.motion_model.quad for line in self._live if line.is_accounted_for(number)]
        crowded = [line.motion_model.quad for line in self._live if line.take_second_look(picture)]
        lost = [
            line.motion_model.quad
            for line in self._live
            if line.view(number) in (None, Visibility.COVERED) and any(map(line.is_whole, lately))
        ]
        motion = self.camera[number] @ np.linalg.inv(self.camera.get(self._looked, np.eye(3)))
        regions = self._changes.regions(picture.luma, motion, known, lost, crowded)
        if not regions or picture.frame is None:
            return
        rgb = picture.frame.pixels("rgb24", picture.size, exact=False)
        detections = detect_new(self._ocr, rgb, picture.luma, self._scale, regions, known)
        if (count := len(detections) + len(known)) > self._max_lines:
            detail = f"{count} lines on frame {number} are over limits.text_lines ({self._max_lines})"
            raise Rejected("too_many_lines", detail)
        quads = [each.quad for each in detections]
        for quad, cut_off in zip(quads, find_cut_off(picture.luma, quads), strict=True):
            self._consider(quad, cut_off, picture, rgb)

    def _consider(self, quad: Quad, cut_off: bool, picture: TrackerFrame, rgb: Image) -> None:
        number = picture.number
        met = [line for line in self._live if line.view(number) and shared_area(line.motion_model.quad, quad)]
        if any(line.is_proven() and _shows_part_of(line, quad, number) for line in met):
            return
        if not cut_off:
            for seed in read_detection(self._ocr, rgb, picture.luma, quad):
                self._plant(seed, picture)
            return
        self._changes.revisit(quad, picture.size)
        # What runs off the picture is not followed, but it can show a known line to be a fragment.
        whole = [line for line in met if line.is_whole(number)]
        for seed in read_detection(self._ocr, rgb, picture.luma, quad) if whole else []:
            for line in whole if seed.vote.mean_probability > SURE_PROBABILITY else []:
                if is_part_of(line.motion_model.quad, line.text_vote.text, seed.fit.ink, seed.vote.text):
                    line.flaw = "fragment"

    def _plant(self, seed: InitialDetection, picture: TrackerFrame) -> None:
        if line := self._returning(seed):
            if not resume(line, picture, seed.fit.quad):
                return
        else:
            self._admit(line := Track.begin(picture, seed))
        line.text_vote.add(seed.vote, picture.number)
        follow_back(line, list(self._past), self._live)
        verify_text(line, self._past, self._ocr)

    def _admit(self, line: Track) -> None:
        self._live.append(line)
        self.lines.append(line)

    def _returning(self, seed: InitialDetection) -> Track | None:
        """The line with the same text that was expected nearest to the seed, if near enough."""
        candidates = []
        for index, line in enumerate(self._live):
            if not line.flaw and comparable(line.text_vote.text) == comparable(seed.vote.text):
                distance = float(np.linalg.norm((line.motion_model.quad - seed.fit.quad).mean(0)))
                if distance < line.tolerance() or iou(line.motion_model.quad, seed.fit.quad) > 0.5:
                    candidates.append((distance, index))
        return self._live[min(candidates)[1]] if candidates else None


def _shows_part_of(line: Track, quad: Quad, number: int) -> bool:
    """Whether `quad` is only what can be seen of `line`, past the picture's edge or something in front."""
    match = line.observations[number]
    if shared_area(quad, match.quad) < 0.6 * area(quad):
        return False
    length, height = quad_size(match.quad)
    shorter = max(quad_size(quad)) < length - 0.6 * height
    return match.view is Visibility.CUT_OFF or (
        match.view is Visibility.COVERED and shorter and not line.has_lost_text(number)
    )
