"""The video paper's user study: the best of several methods' results, chosen blind."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np

from glyphmill.dataset.verdicts.typed_text import tidy
from glyphmill.errors import Rejected, UsageError, check_choice
from glyphmill.evaluate.predictions import Method, open_methods
from glyphmill.evaluate.store import Benchmark
from glyphmill.records.benchmark import TASKS, BenchmarkTask, Case, VideoCase
from glyphmill.records.votes import StudyDesign
from glyphmill.review.blind_comparison import BlindComparison, blind_comparison
from glyphmill.review.item_queue import Flags, ItemQueue
from glyphmill.review.opening import Url
from glyphmill.review.pages import Bar, Page, note, table
from glyphmill.review.panel import Panel, script
from glyphmill.review.sampling import number_of
from glyphmill.review.votes import Tally, VoteStore
from glyphmill.subsets.base import Json


class UserStudy:
    """`methods` are folders of predictions, as for `evaluate_predictions`. Votes are kept in `out`.

    The `seed` draws at most `cases` of `tasks`: by default the video cases, or if there are none, all.
    """

    def __init__(
        self,
        benchmark: Url,
        methods: Sequence[Url] | Mapping[str, Url],
        out: Url,
        *,
        cases: int = 100,
        tasks: Sequence[BenchmarkTask] | None = None,
        seed: int = 0,
    ) -> None:
        self.benchmark = Benchmark(benchmark)
        self.methods = dict(sorted(open_methods(methods, self.benchmark, False).items())) if methods else {}
        if len(self.methods) < 2:
            raise UsageError("A study compares methods: name at least two folders of predictions.")
        offered = _cases_of(self.benchmark, tasks)
        if not offered or cases < 1:
            raise UsageError(f"{self.benchmark.folder} has no case to show with these `tasks` and `cases`.")
        self.cases = sorted(offered, key=lambda case: number_of(seed, case.id))[:cases]
        for name, method in self.methods.items():
            if not any(_has_result(method, case) for case in self.cases):
                raise UsageError(f"{name} has no result for any case, such as {self.cases[0].id}.")
        names = sorted(case.id for case in self.cases)
        design = StudyDesign(benchmark_sha256=self.benchmark.sha256, methods=list(self.methods), cases=names)
        self.box = VoteStore(out, design)

    def voting(self, participant: str | None = None) -> "Voting":
        """The widget. Without a `participant` it asks for a name."""
        return Voting(self, participant or "")

    def comparison(self, participant: str, case: Case) -> BlindComparison:
        """Shuffled anew for each participant and case, and the same when they come back to it."""
        order = sorted(self.methods, key=lambda name: number_of(participant, case.id, name))
        return blind_comparison(self.benchmark, case, {name: self.methods[name] for name in order})

    def tally(self) -> Tally:
        return self.box.tally({case.id: case.origin or case.source for case in self.cases})

    def results(self) -> Page:
        """Each method's share of all participants' votes."""
        tally = self.tally()
        if not tally.votes:
            return note(f"No one has voted yet. Votes are kept in {self.box.folder}.")
        wins, voted = (
            Counter(getattr(vote, name) for vote in tally.votes) for name in ("best", "participant")
        )
        shares = [
            {
                "Method": method,
                "Votes": wins[method],
                "User preference": Bar(share.value, f"{share.value:.1%}"),
                "95% interval": share.interval and "{:.1%} to {:.1%}".format(*share.interval),
            }
            for method, share in tally.shares.items()
        ]
        people = [{"Participant": name, "Cases": f"{n} of {len(self.cases)}"} for name, n in voted.items()]
        page = table(shares) + table(people)
        if tally.changed:
            page += note(
                f"Files of {', '.join(tally.changed)} changed, so not all votes are on the same results."
            )
        return page


class Voting(Panel):
    _esm = script("user_study.js")
    when_empty = "Each case shows a source, the edit that was asked for, and unnamed results. Pick the best."
    when_done = "Thank you."

    def __init__(self, study: UserStudy, participant: str) -> None:
        self._study = study
        self._start(participant)
        super().__init__({"vote": self._vote, "undo": self._undo, "sign_in": self._sign_in})

    def current_round(self) -> ItemQueue:
        return self._round

    def current_state(self) -> Json:
        own_vote = None
        if self.shown and (best := self._study.box.choice_of(self._participant, self._case.id)):
            own_vote = list(self.shown.shown).index(best)
        voted = int((~self._find_open()).sum())
        return {
            "participant": self._participant,
            "voted": voted,
            "own_vote": own_vote,
            "can_undo": bool(self._given),
        }

    @property
    def _case(self) -> Case:
        return self._cases[self._round.position]

    def _start(self, participant: str) -> None:
        name = self._participant = tidy(participant)
        cases = self._cases = sorted(self._study.cases if name else [], key=lambda c: number_of(name, c.id))
        self._round = ItemQueue(
            lambda position: self._study.comparison(name, cases[position]), self._find_open
        )
        self._given: list[tuple[int, str | None, dict[str, str | None]]] = []

    def _sign_in(self, name: str) -> None:
        if not tidy(name):
            raise UsageError("Type your name.")
        self._start(name)

    def _find_open(self) -> Flags:
        box = self._study.box
        return np.array([not box.choice_of(self._participant, case.id) for case in self._cases], bool)

    def _vote(self, choice: int) -> str:
        box, shown, position = self._study.box, self.shown.shown, self._round.position
        best = list(shown)[choice]
        if not shown[best]:
            raise UsageError("There is no result in that place.")
        before = box.choice_of(self._participant, self._case.id)
        box.cast(self._participant, self._case.id, best, shown)
        self._given.append((position, before, shown))
        self._round.advance()
        return f"Saved: result {choice + 1} of case {position + 1}."

    def _undo(self) -> str:
        position, before, shown = self._given[-1]
        self._study.box.cast(self._participant, self._cases[position].id, before, shown)
        self._given.pop()
        self._round.position = position
        return "Taken back."


def _cases_of(benchmark: Benchmark, tasks: Sequence[BenchmarkTask] | None) -> list[Case]:
    if tasks is None:
        return [case for case in benchmark.cases if isinstance(case, VideoCase)] or benchmark.cases
    for task in tasks:
        check_choice("task", task, TASKS)
    return [case for case in benchmark.cases if case.task in tasks]


def _has_result(method: Method, case: Case) -> bool:
    with suppress(Rejected):
        return bool(method.read(case))
    return False
