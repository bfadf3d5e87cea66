"""Choosing the task, the place, the new text and the face of each of a clip's pairs."""

from collections import Counter
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from typing import get_args

import numpy as np

from glyphmill.config.video_pairs import VideoPairSettings
from glyphmill.errors import Rejected
from glyphmill.geometry import Quad, as_quad, quad_size
from glyphmill.glyphs.faces import Face
from glyphmill.glyphs.fonts import FontSet
from glyphmill.lettering.ink_check import check_ink
from glyphmill.lettering.label_check import check_label
from glyphmill.lettering.new_texts import NewTexts, aspect_of
from glyphmill.lettering.rewriting import LineRewriter, Rewrite
from glyphmill.ocr import Ocr
from glyphmill.records.base import Drop
from glyphmill.records.prompts import LanguageChoice, Wording
from glyphmill.records.samples import Draft
from glyphmill.records.video import WindowLabels, WindowTrajectory
from glyphmill.records.video_pairs import PairTask, VideoPairLabels
from glyphmill.text import caseless, length_of, unspaced
from glyphmill.video.editing.strip import LineStrip
from glyphmill.video.pairs.prompts import pair_prompts
from glyphmill.video.pairs.window import Window
from glyphmill.video.surfaces import find_surface

DRAWS = 6  # of a text and a face for one pair, each tried on the strip alone
RENDERS = 2  # of those that pass there; each costs a pass over the frames
LINES_TRIED = 4  # for one pair
SURE = 0.95  # the probability of each character of the old text; less lets a misread one into the labels
SPARE = 0.2  # lengths of the old line by which a new one may be longer at each end
ADDED_LENGTHS = (4, 9)  # as `length_of` counts
REDRAWN = ("no_room", "too_small", "illegible", "cannot_draw", "not_whole")  # another text or face may do

Pair = Draft[VideoPairLabels]


@dataclass
class _Place:
    """A line or a blank surface, on every frame of a window."""

    strip: LineStrip
    rewriter: LineRewriter
    line: WindowTrajectory | None
    is_removed: bool = False

    @property
    def thickness(self) -> float:
        return min(min(quad_size(quad)) for quad in self.strip.quads.values())


@dataclass
class PairMaker:
    """For the windows of one clip, whose lines take turns."""

    ocr: Ocr
    fonts: FontSet
    texts: NewTexts
    settings: VideoPairSettings
    language: LanguageChoice
    rng: np.random.Generator
    _uses: Counter[int] = field(default_factory=Counter)

    def make(self, window: Window) -> Iterator[Pair | Drop]:
        """Up to `pairs_per_window` pairs, and why places were refused."""
        settings, places = self.settings, dict[int | None, _Place | None]()
        shares = np.array(
            [1 - settings.remove_share - settings.add_share, settings.remove_share, settings.add_share]
        )
        tasks = [task for task, share in zip(get_args(PairTask), shares, strict=True) if share > 1e-9]
        for _ in range(settings.pairs_per_window):
            drawn = get_args(PairTask)[
                np.searchsorted(shares.cumsum(), self.rng.random() * shares.sum(), "right")
            ]
            for task in dict.fromkeys([drawn, *tasks]):
                if (yield from self._try_task(window, task, places)):
                    break
            else:
                return

    def _try_task(
        self, window: Window, task: PairTask, places: dict[int | None, _Place | None]
    ) -> Generator[Pair | Drop, None, bool]:
        """`places` remembers each line by its id, and the surface by None. One that was refused is None."""
        lines = [line for line in window.labels.trajectories if places.get(line.track_id, True)]
        lines.sort(key=lambda line: self._uses[line.track_id] + self.rng.random())
        for line in [None] if task == "add" else lines[:LINES_TRIED]:
            name = line.track_id if line else None
            try:
                if name not in places:
                    places[name] = self._line(window, line) if line else self._surface(window)
                if not (place := places[name]) or (task == "remove" and place.is_removed):
                    continue
                place.is_removed |= task == "remove"
                yield self._removal(window, place) if task == "remove" else self._writing(window, place)
            except Rejected as refusal:
                if refusal.reason not in REDRAWN or name not in places:
                    places[name] = None
                yield _drop(refusal, task, window, line)
            else:
                self._uses.update([name] if name is not None else [])
                return True
        return False

    def _line(self, window: Window, line: WindowTrajectory) -> _Place:
        if line.overlay:
            raise Rejected("overlay", "what moves behind a subtitle or a logo is not known")
        others = [(each, quads) for each, quads in window.places if each.track_id != line.track_id]
        if any(caseless(line.text) in caseless(each.text) for each, _ in others):
            raise Rejected(
                "repeated_text", "another line holds the same text, so no prompt could name this one"
            )
        place = self._place(window, list(map(as_quad, line.quads)), line)
        rewriter = place.rewriter
        if flaw := (
            check_label(place.strip.picture, place.strip.quad, line.text, line.vertical, rewriter.reading)
            or rewriter.erasure.flaw
            or check_ink(rewriter.erasure.ink, line.text, line.vertical, rewriter.reading)
        ):
            raise Rejected(flaw.reason, flaw.detail)
        reading = self.ocr.read(place.strip.picture, place.strip.quad, line.vertical)
        if unsure := [
            each.text for each in reading.characters if each.text.strip() and each.probability < SURE
        ]:
            raise Rejected("unsure_reading", f"even on its fused frames, {unsure[0]!r} is not read surely")
        if rewriter.erasure.ink.touches:
            raise Rejected("touches_text", "it runs into text that stays")
        return place

    def _surface(self, window: Window) -> _Place:
        for length in dict.fromkeys(
            (int(self.rng.integers(*ADDED_LENGTHS, endpoint=True)), ADDED_LENGTHS[0])
        ):
            if (quads := find_surface(window.clip, aspect_of("x" * length))) is not None:
                return self._place(window, list(quads), None)
        raise Rejected("no_surface", "no blank surface could be followed through the window")

    def _place(self, window: Window, quads: list[Quad], line: WindowTrajectory | None) -> _Place:
        vertical, old = (line.vertical, line.text) if line else (False, None)
        strip = window.strip(quads, vertical, SPARE * bool(line))
        return _Place(
            strip, strip.rewriter(old, [each for _, each in window.places], self.ocr, self.fonts), line
        )

    def _removal(self, window: Window, place: _Place) -> Pair:
        return self._pair(window, place, place.rewriter.remove(), None)

    def _writing(self, window: Window, place: _Place) -> Pair:
        refusal, renders = Rejected("no_target", "no target suits its size and the fonts"), 0
        for _ in range(DRAWS):
            new = self._new_text(place)
            if not new or not (face := self._face(new)):
                continue
            try:
                if place.line:
                    rewrite = place.rewriter.replace(new, face)
                else:
                    rewrite = place.rewriter.add(
                        new, face, place.strip.softness, int(self.rng.integers(1000))
                    )
                renders += 1
                return self._pair(window, place, rewrite, new)
            except Rejected as failure:
                refusal = failure
                if failure.reason not in REDRAWN or renders == RENDERS:
                    break
        raise refusal

    def _new_text(self, place: _Place) -> str:
        old, settings = place.line.text if place.line else None, self.settings
        aspect = max(quad_size(place.strip.quad)) / place.strip.thickness
        squares = 2 * max(round(aspect - 0.2), 1)
        if self.rng.random() < settings.rare_share:
            return self.texts.characters(old, squares, place.thickness)
        if place.strip.vertical or self.rng.random() < settings.chinese_share:
            return self.texts.word(old, squares, chinese=True)
        return self.texts.word(
            old, length_of(old) if old and old.isascii() else round(1.8 * aspect), chinese=False
        )

    def _face(self, text: str) -> Face | None:
        able = [face for face in self.fonts.faces if face.draws(unspaced(text))]
        return able[self.rng.integers(len(able))] if able else None

    def _pair(self, window: Window, place: _Place, rewrite: Rewrite, new: str | None) -> Pair:
        line, wording = place.line, Wording.draw(self.language, self.rng)
        old = line.text if line else None
        rendered = window.render(place.strip, rewrite, old, new, self.ocr)
        labels = VideoPairLabels(
            **window.labels.model_dump(include=set(WindowLabels.model_fields)),
            task="replace" if old and new else "remove" if old else "add",
            old=old,
            new=new,
            real="source",
            vertical=place.strip.vertical,
            frames=list(range(len(rendered.quads))),
            quads=rendered.quads,
            margin=rendered.margin,
            font=rewrite.font,
            prompts=pair_prompts(old, new, wording),
            wording=wording,
            track_id=line.track_id if line else None,
            confidence=line.confidence if line else None,
        )
        return Draft(labels, rendered.files)


def _drop(refusal: Rejected, task: PairTask, window: Window, line: WindowTrajectory | None) -> Drop:
    first, what = window.labels.first_frame, f"{task} {line.text!r}" if line else task
    drop = Drop(reason=refusal.reason, detail=f"to {what} from frame {first}: {refusal.detail}", frame=first)
    own = (each for each, _ in window.places if line and each.track_id == line.track_id)
    return next((drop.about(each, first) for each in own), drop)
