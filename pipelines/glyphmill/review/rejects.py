"""Why things were rejected, and what they looked like."""

from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import urlsplit

import pyarrow as pa
import pyarrow.compute as pc

from glyphmill.dataset.reader import Dataset
from glyphmill.errors import GlyphmillError, check_choice
from glyphmill.geometry import Image
from glyphmill.inputs.opening import open_source
from glyphmill.media.clips import Clip
from glyphmill.media.images import decode_image
from glyphmill.records.sources import Reject, Source
from glyphmill.report.examples import reject_examples
from glyphmill.report.pictures import place_view
from glyphmill.report.statistics import reject_counts
from glyphmill.review.pages import Bar, Card, Page, gallery, heading, note, table
from glyphmill.review.tour import file_name

LEDGER_COLUMNS = ["source", "size", "stamp", "archive", "offset", "length", "kind"]


def reject_reasons(dataset: Dataset) -> Page:
    counts = reject_counts(dataset.manifest)
    most = max((each.count for each in counts), default=1)
    rows = [
        {
            "Stage": e.stage,
            "Reason": e.reason,
            "Count": Bar(e.count / most, f"{e.count:,}"),
            "Meaning": e.meaning,
        }
        for e in counts
    ]
    return table(rows, len(rows)) if rows else note("Nothing was rejected.")


def show_rejects(dataset: Dataset, reason: str | None = None, count: int = 3) -> Page:
    """Up to `count` examples of one reason, or of each.

    The build kept a few thumbnails of each reason. Further ones of a named reason are cut from the sources.
    """
    counts = reject_counts(dataset.manifest)
    check_choice("reason", reason, tuple(dict.fromkeys(each.reason for each in counts)))
    kept, page = reject_examples(dataset), Page()
    for kind in (each for each in counts if reason in (None, each.reason)):
        examples = kept.get((kind.stage, kind.reason), [])[:count]
        cards = [
            _card(e.reject, {"": e.thumbnail.place, "the failed edit": e.thumbnail.attempt})
            for e in examples
            if e.thumbnail
        ]
        rest = [each.reject for each in examples if not each.thumbnail]
        if reason:
            rows = dataset.table("rejects")
            rows = rows.filter((pc.field("stage") == kind.stage) & (pc.field("reason") == reason))
            pictured = [each.reject for each in examples if each.thumbnail]
            rest = [each for each in as_rejects(rows.slice(0, count)) if each not in pictured]
        page += heading(f"{kind.stage} · {kind.reason}: {kind.meaning} ({kind.count:,})")
        page += gallery(cards + reject_cards(dataset, rest[: count - len(cards)]))
    return page if counts else note("Nothing was rejected.")


def as_rejects(rows: pa.Table) -> list[Reject]:
    return [Reject(**row) for row in rows.to_pylist()]


def reject_cards(dataset: Dataset, rejects: Sequence[Reject]) -> list[Card]:
    """Each with its place in the source, if the source is still where it was and unchanged."""
    placed = [each.source for each in rejects if each.quad]
    rows = dataset.table("splits", LEDGER_COLUMNS).filter(pc.field("source").isin(placed)) if placed else None
    ledger = {row["source"]: row for row in rows.to_pylist()} if rows else {}
    cards = []
    for reject in rejects:
        frame = _frame_of(dataset, ledger[reject.source], reject.frame or 0) if reject.quad else None
        cards.append(_card(reject, {"": None if frame is None else place_view(frame, reject.quad)}))
    return cards


def _frame_of(dataset: Dataset, row: dict, number: int) -> Image | None:
    url = row["archive"] or row["source"]
    # Someone else's dataset must not make this machine call on hosts of its choosing.
    if "://" in url and (urlsplit(url)[:2] != urlsplit(dataset.folder.url)[:2] or "::" in url):
        return None
    source = Source(row["source"], url, row["size"], row["stamp"], offset=row["offset"], length=row["length"])
    with suppress(GlyphmillError, StopIteration), open_source(source) as file:
        return next(Clip(file).frames(number)).rgb if row["kind"] == "clip" else decode_image(file.read())
    return None


def _card(reject: Reject, pictures: dict[str, Image | bytes | None]) -> Card:
    shown = {caption: picture for caption, picture in pictures.items() if picture is not None}
    return Card(reject.text or file_name(reject.source), shown, [reject.detail, file_name(reject.source)])
