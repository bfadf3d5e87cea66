"""One reviewer's way through a dataset: what is drawn, what is next, and the verdicts."""

import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Literal, NamedTuple, get_args

import pyarrow as pa
import pyarrow.compute as pc

from glyphmill.dataset.reader import Dataset
from glyphmill.dataset.samples import Sample
from glyphmill.dataset.verdicts import Draw, Verdict, open_reviews
from glyphmill.errors import GlyphmillError, UsageError, check_choice
from glyphmill.report.flaw_rate import FlawRate, flaw_rate, is_fair_draw
from glyphmill.review.item_queue import Flags, ItemQueue
from glyphmill.review.sampling import number_of, rows_in_order
from glyphmill.review.scenes import sample_scene
from glyphmill.subsets.base import Json

Order = Literal["random", "least_confident"]
REFRESH_SECONDS = 30  # between looks at what others have saved. Less lists the folder more often.


class ShownSample(NamedTuple):
    sample: Sample
    scene: Json


class SpotCheckSession:
    def __init__(
        self, dataset: Dataset, reviewer: str | None, seed: int | None, order: Order, **limits: str | None
    ) -> None:
        self.dataset, self._seed = dataset, seed
        self.choices = {
            name: sorted(filter(None, dataset.index[name].unique().to_pylist()))
            for name in ("subset", "font")
        }
        self.reviews = open_reviews(dataset, reviewer)
        self._refreshed = time.monotonic()
        self.start(order, **limits)

    def start(self, order: Order, **limits: str | None) -> None:
        """Draw again, and go to the first sample that wants a verdict."""
        check_choice("order", order, get_args(Order))
        for name, choices in self.choices.items():
            check_choice(name, limits.get(name) or None, tuple(choices))
        # So that reviewers who work at the same time see different samples.
        seed = number_of(self.reviews.reviewer) if self._seed is None else self._seed
        given = {name: str(value).strip() for name, value in limits.items() if str(value or "").strip()}
        self.draw = Draw(method=order, seed=seed, filter=given)
        self._open: tuple[list[Verdict], Flags] | None = None
        rows = self._rows = rows_in_order(self.dataset.index, self.draw, self.reviews.build)
        self.round = ItemQueue(lambda position: self._load(int(rows[position])), self._find_open)
        self.given: list[tuple[Verdict, int]] = []

    def sign_in(self, name: str) -> None:
        reviews = open_reviews(self.dataset, name)
        if not reviews.reviewer:
            raise UsageError("Type your name.")
        self.reviews = reviews
        self.start("random" if self.draw.method == "random" else "least_confident", **self.draw.filter)

    @property
    def sample(self) -> Sample:
        if self.round.is_over:
            raise UsageError("No sample is shown.")
        return self.round.current().sample

    @property
    def flaws(self) -> FlawRate:
        return flaw_rate(self.reviews.verdicts, self.reviews.build, self.draw.filter)

    def accept(self) -> Verdict:
        return self._move_on(self.reviews.accept(self.sample, draw=self._draw_of_sample()))

    def reject(self, reason: str, note: str = "") -> Verdict:
        return self._move_on(self.reviews.reject(self.sample, reason, draw=self._draw_of_sample(), note=note))

    def correct(self, texts: Mapping[int, str]) -> Verdict:
        return self._move_on(self.reviews.correct(self.sample, texts, draw=self._draw_of_sample()))

    def keep(self) -> Verdict:
        """Give one's earlier verdict again, so that it counts in this draw."""
        own = self._own()
        if own.decision == "correct":
            return self.correct({each.track_id: each.text for each in own.corrections})
        return self.reject(own.reason, own.note) if own.decision == "reject" else self.accept()

    def undo(self) -> Verdict:
        """Take back the last verdict of this draw, and return to its sample."""
        if not self.given:
            raise UsageError("There is nothing to undo.")
        verdict, position = self.given[-1]
        self._take_back(verdict)
        self.round.position = position
        return verdict

    def take_back(self) -> Verdict:
        """Take back one's verdict on the sample shown, whenever it was given."""
        verdict = self._own()
        self._take_back(verdict)
        return verdict

    def _take_back(self, verdict: Verdict) -> None:
        self.reviews.undo(verdict)
        self.given = [each for each in self.given if each[0].id != verdict.id]

    def _own(self) -> Verdict:
        if (own := self.reviews.own(self.sample)) is None:
            raise UsageError("You have given no verdict on this sample.")
        return own

    def _draw_of_sample(self) -> Draw:
        """A sample that chance has picked stays in the estimate when its verdict is changed later."""
        own, build = self.reviews.own(self.sample), self.reviews.build
        if own and (own.draw.method, own.build) == ("random", build):
            is_wider = self.draw.method == "random" and not is_fair_draw(own, build, self.draw.filter)
            return self.draw if is_wider else own.draw
        return self.draw

    def _move_on(self, verdict: Verdict) -> Verdict:
        self.given.append((verdict, self.round.position))
        self.round.advance()
        return verdict

    def _find_open(self) -> Flags:
        verdicts = self.reviews.verdicts  # a new list after every change
        if not self._open or self._open[0] is not verdicts:
            self._open = verdicts, self._open_despite(verdicts)
        return self._open[1]

    def _open_despite(self, verdicts: list[Verdict]) -> Flags:
        """A random draw passes over nothing but its own verdicts, as anything else would bias it."""
        reviews = self.reviews
        if self.draw.method == "random":
            own = (each for each in verdicts if each.reviewer == reviews.reviewer)
            name, done = "key", [v.key for v in own if is_fair_draw(v, reviews.build, self.draw.filter)]
        else:
            name, done = "content", [each.content for each in verdicts]
        return ~pc.is_in(self.dataset.index[name], pa.array(done, pa.string())).to_numpy()[self._rows]

    def _load(self, row: int) -> ShownSample:
        if time.monotonic() - self._refreshed > REFRESH_SECONDS:
            self._refreshed = time.monotonic()
            with suppress(GlyphmillError):  # someone else's damaged file is no reason to stop this reviewer
                self.reviews.refresh()
        sample = self.dataset.sample_at(row)
        return ShownSample(sample, sample_scene(sample))
