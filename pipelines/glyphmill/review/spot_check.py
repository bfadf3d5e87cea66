"""The spot-check widget."""

from glyphmill.dataset.reader import Dataset
from glyphmill.records.samples import SubsetName
from glyphmill.records.verdicts import Verdict
from glyphmill.review.item_queue import ItemQueue
from glyphmill.review.opening import Url, find_dataset
from glyphmill.review.panel import Panel, script
from glyphmill.review.spot_check_session import Order, SpotCheckSession
from glyphmill.subsets import subset_named
from glyphmill.subsets.base import Json


class SpotCheck(Panel):
    """Shows samples one by one, and saves each verdict under the dataset's `reviews/` at once.

    Without a `reviewer` it asks for a name. The `seed` is by default the reviewer's own; two who give the
    same one see the same samples. `source` is any part of a source's path.
    """

    _esm = script("spot_check.js")
    when_empty = "No sample passes these filters."
    when_done = "The next build applies the verdicts."

    def __init__(
        self,
        dataset: Dataset | Url,
        reviewer: str | None = None,
        *,
        order: Order = "random",
        seed: int | None = None,
        subset: SubsetName | None = None,
        font: str | None = None,
        source: str | None = None,
    ) -> None:
        work = SpotCheckSession(
            find_dataset(dataset), reviewer, seed, order, subset=subset, font=font, source=source
        )
        self.inspection = work
        super().__init__(
            {
                "accept": lambda: _saved(work.accept()),
                "reject": lambda reason, note: _saved(work.reject(reason, note)),
                "correct": lambda texts: _saved(work.correct({int(n): text for n, text in texts.items()})),
                "keep": lambda: _saved(work.keep()),
                "undo": lambda: f"Taken back: {in_words(work.undo())}.",
                "take_back": lambda: f"Taken back: {in_words(work.take_back())}.",
                "draw": work.start,
                "sign_in": work.sign_in,
            }
        )

    def current_round(self) -> ItemQueue:
        return self.inspection.round

    def current_state(self) -> Json:
        work, reviews = self.inspection, self.inspection.reviews
        own = reviews.own(self.shown.sample) if self.shown else None
        verdicts = [
            {"decision": each.decision, "text": f"{each.reviewer} {in_words(each)}", "is_own": each == own}
            for each in (reviews.on(self.shown.sample) if self.shown else [])
        ]
        return {
            "reviewer": reviews.reviewer,
            "order": work.draw.method,
            "filter": work.draw.filter,
            "choices": work.choices,
            "can_undo": bool(work.given),
            "verdicts": verdicts,
            "corrected": {str(each.track_id): each.text for each in own.corrections} if own else {},
            "flaws": self._flaws(),
        }

    def _flaws(self) -> Json:
        work, flaws = self.inspection, self.inspection.flaws
        detail = f"{flaws.flawed:,} flawed of {flaws.checked:,} drawn at random"
        if work.draw.filter:
            detail += ", within the filters"
        if work.draw.method != "random":
            detail += "; this order does not count"
        elif skipped := work.round.count_skipped():
            detail += f"; {skipped:,} skipped"
        return {
            "rate": flaws.rate,
            "interval": flaws.interval,
            "headline": f"Flaw rate {flaws}",
            "detail": detail,
        }


def in_words(verdict: Verdict) -> str:
    if verdict.decision == "correct":
        return "corrected " + ", ".join(f"“{each.ocr_text}” to “{each.text}”" for each in verdict.corrections)
    if verdict.decision == "accept":
        return "accepted it"
    reason = subset_named(verdict.subset).reject_reasons.get(verdict.reason, verdict.reason)
    return f"rejected it ({'; '.join(filter(None, [reason, verdict.note]))})"


def _saved(verdict: Verdict) -> str:
    return f"Saved for {verdict.key}: you {in_words(verdict)}."
