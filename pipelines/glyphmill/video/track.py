"""A line of text while it is being followed."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import islice

import cv2
import numpy as np

from glyphmill.geometry import Quad, box_quad, quad_size, transform
from glyphmill.video.frames import TrackerFrame
from glyphmill.video.motion_model import MotionModel
from glyphmill.video.quad_fitting import fit_ink
from glyphmill.video.templates import Template
from glyphmill.video.text_voting import TextVote
from glyphmill.video.track_init import InitialDetection
from glyphmill.video.visibility import FOUND, TemplateMatch, Visibility

MIN_FRAMES = 4  # what is whole on fewer has not shown that it can be followed
PATIENCE = 14  # frames for which a hidden line is tried at its forecast; later, only detection finds it
STRAYING = 0.25  # the error allowed for each pixel that a hidden line was carried
WORN = 0.07  # the level of mismatch at which a template is renewed; each renewal adds a little drift
SECOND_LOOKS = (12, 36)  # frames after a line is found
MOST_GROWTH = 0.2  # of its height, upwards or downwards; more could take in the next row
UNIT = box_quad((0, 0, 1, 1))


@dataclass(eq=False)
class Track:
    """Its quads have the text running along their first edge, even if it is vertical."""

    original: Template
    """Never given up, as it holds no drift."""
    motion_model: MotionModel
    vertical: bool
    text_vote: TextVote = field(default_factory=TextVote)
    observations: dict[int, TemplateMatch] = field(default_factory=dict)
    templates: list[Template] = field(default_factory=list)
    """At most two, the better of late first."""
    last_seen: int = 0
    survives_cut: bool = False
    flaw: str | None = None
    """The reason to drop it, once there is one."""
    read_while_covered: int | None = None
    _second_looks: list[int] = field(default_factory=list)
    _hemmed_in: bool = False
    room: Quad = field(default_factory=lambda: UNIT)
    """What holds all its ink, in coordinates in which its quad is the unit square."""

    @classmethod
    def begin(cls, picture: TrackerFrame, seed: InitialDetection) -> "Track":
        quad, clear = seed.fit.quad, seed.fit.clear
        template = Template(picture.luma, quad, seed.fit.ink)
        line = cls(template, MotionModel(quad), seed.vertical, templates=[template])
        line._hemmed_in = not (clear[0] and clear[2])
        if not all(clear):
            line._second_looks = [picture.number + delay for delay in SECOND_LOOKS]
        line.see(picture.number, template.own_match(quad))
        return line

    def view(self, number: int) -> Visibility | None:
        return self.observations[number].view if number in self.observations else None

    def ink(self, number: int) -> Quad:
        return self.original.ink(self.observations[number].quad)

    def is_whole(self, number: int) -> bool:
        return self.view(number) is Visibility.WHOLE

    def is_accounted_for(self, number: int) -> bool:
        """Whether all of it that lies inside the picture is as expected, so a search would add nothing."""
        match = self.observations.get(number)
        is_leaving = match and match.view is Visibility.CUT_OFF and match.share and match.worst < FOUND
        return self.is_whole(number) or bool(is_leaving and self.is_proven())

    def whole_frames(self) -> list[int]:
        return sorted(filter(self.is_whole, self.observations))

    def is_proven(self) -> bool:
        return len(list(islice(filter(self.is_whole, self.observations), MIN_FRAMES))) == MIN_FRAMES

    def take_second_look(self, picture: TrackerFrame) -> bool:
        """If it is time, fit the ink again, as something was against it when it was found.

        True if the detector should look too, because an end was hemmed in and characters may have come out.
        """
        if not (
            self._second_looks and self._second_looks[0] <= picture.number and self.is_whole(picture.number)
        ):
            return False
        del self._second_looks[0]
        fit = fit_ink(picture.luma, self.outline(self.motion_model.quad))
        corners = transform(fit.quad, cv2.getPerspectiveTransform(self.motion_model.quad, UNIT))
        low = np.clip(corners[0], (-1, -MOST_GROWTH), self.room[0])
        high = np.clip(corners[2], self.room[2], (2, 1 + MOST_GROWTH))
        self.room = box_quad((*low, *high))
        return self._hemmed_in

    def outline(self, quad: Quad) -> Quad:
        """`quad` with the room for ink that later looks have found."""
        if self.room is UNIT:
            return quad
        return transform(self.room, cv2.getPerspectiveTransform(UNIT, quad))

    def has_lost_text(self, number: int) -> bool:
        """Whether what is missing went at a stroke and stays away, as in a caption that was shortened."""
        covered = [n for n in range(number - 3, number + 1) if self.view(n) is Visibility.COVERED]
        return self.motion_model.still and self.is_unchanging(covered)

    def is_unchanging(self, numbers: list[int]) -> bool:
        """Whether it lies in one place with the same cells missing, where an obstacle would move."""
        matches = [self.observations[number] for number in numbers]
        cells = np.array([match.cells for match in matches if len(match.cells) == len(matches[0].cells)])
        if np.ptp([match.quad.mean(0) for match in matches], axis=0).max() > 2 or not cells.size:
            return False
        return bool((cells.any(0) & ~cells.all(0)).mean() < 0.12)

    def tolerance(self) -> float:
        """How far from its forecast the line may turn up and still be taken for itself."""
        return 0.6 * quad_size(self.motion_model.quad)[1] + STRAYING * self.motion_model.coasted

    def mark(self, numbers: Iterable[int], view: Visibility) -> None:
        for number in numbers:
            self.observations[number] = replace(self.observations[number], view=view)

    def renew(self, picture: TrackerFrame, quad: Quad) -> None:
        """Remember the look that the line has on `picture`, where it is known to be whole."""
        template = Template(picture.luma, quad, self.original.ink(quad))
        self.templates = [template, self.original]
        self.motion_model = replace(self.motion_model, quad=quad, cells=None, hidden=0, coasted=0)
        self.see(picture.number, template.own_match(quad))

    def renew_if_worn(self, picture: TrackerFrame) -> None:
        if self.is_whole(picture.number):
            match = self.observations[picture.number]
            if not match.by_stroke_mask and (
                match.level > WORN or self.templates[0].is_coarse_for(match.quad)
            ):
                self.renew(picture, match.quad)

    def absorb(self, twin: "Track", common: list[int]) -> None:
        """Take over the frames on which `twin`, the same line found twice, saw more. Our corners are kept."""
        anchor = max(common, key=lambda n: min(self.observations[n].merit, twin.observations[n].merit))
        ours, theirs = self.observations[anchor].quad, twin.observations[anchor].quad
        is_proven = len(twin.whole_frames()) > PATIENCE
        for number, match in twin.observations.items():
            if number not in self.observations or (
                is_proven and twin.is_whole(number) and not self.is_whole(number)
            ):
                quad = transform(ours, cv2.getPerspectiveTransform(theirs, match.quad))
                self.observations[number] = replace(match, quad=quad)
        for vote in twin.text_vote.votes:
            self.text_vote.add(vote)

    def retire(self) -> None:
        self.templates = []

    def see(self, number: int, match: TemplateMatch) -> None:
        self.observations[number] = match
        self.last_seen = number
