"""What a dataset holds, and how good reviewers have found it."""

from collections.abc import Iterable
from pathlib import PurePosixPath

from glyphmill.dataset.reader import Dataset
from glyphmill.dataset.samples import Sample
from glyphmill.dataset.verdicts import Draw, lines_of, open_reviews
from glyphmill.errors import check_choice
from glyphmill.records.samples import SPLITS, SubsetName
from glyphmill.report.charts import histogram_svg
from glyphmill.report.flaw_rate import flaw_rate
from glyphmill.report.statistics import gather_statistics
from glyphmill.review.pages import Bar, Card, Page, gallery, note, table
from glyphmill.review.sampling import rows_in_order
from glyphmill.subsets import subset_names

CHARTS = {
    "sample_confidence": "Confidence of a sample's least sure text",
    "text_size": "Text size in pixels",
    "text_length": "Characters in a line",
    "trajectory_length": "Frames in a trajectory",
    "strokes": "Strokes of the new character",
    "glyph_score": "Glyph score",
}
VIEW_SIDES = {"poster": 240, "clip": 320}


def overview(dataset: Dataset) -> Page:
    """Samples by subset and split, the funnel of sources, and distributions. It reads the tables alone."""
    found, counts = gather_statistics(dataset), dataset.manifest.sample_counts
    samples = [
        {"Samples": name} | {split: counts[name, split] for split in SPLITS} for name in subset_names()
    ]
    inputs = max(*found.funnel.values(), 1)
    funnel = [
        {"Sources": step, "": Bar(count / inputs, f"{count:,}")} for step, count in found.funnel.items()
    ]
    charts = [
        Card(title, {"": histogram_svg(distribution)})
        for name, title in CHARTS.items()
        if (distribution := found.distributions.get(name))
    ]
    coverage = (
        f"Distinct characters: {len(found.characters):,} in the texts, and {len(found.targets):,} put in"
    )
    coverage += f" by replacement pairs. Fonts: {len(found.fonts):,}."
    return table(samples) + table(funnel) + note(coverage) + gallery(charts)


def draw_samples(dataset: Dataset, subset: SubsetName, count: int = 3, seed: int = 0) -> list[Sample]:
    """Seeded random samples, each by one ranged read."""
    check_choice("subset", subset, subset_names())
    rows = rows_in_order(dataset.index, Draw(method="random", seed=seed, filter={"subset": subset}), "")
    return [dataset.sample_at(row) for row in rows[:count].tolist()]


def show_samples(samples: Iterable[Sample]) -> Page:
    cards = []
    for sample in samples:
        labels = sample.labels
        origin = f"{sample.key} · {labels.split} · {file_name(labels.source)}"
        title = " | ".join(lines_of(sample).values())
        views = sample.views(VIEW_SIDES[sample.definition.source_kind])
        cards.append(Card(title, views, [*filter(None, [sample.summary.prompt]), origin]))
    return gallery(cards) if cards else note("There is no such sample.")


def flaw_rates(dataset: Dataset) -> Page:
    """From all reviewers' random draws: a row for each build and filter, the latest first."""
    reviews = open_reviews(dataset)
    drawn = [each for each in reviews.verdicts if each.draw.method == "random"]
    days = {each.build: f"checked on {each.time:%Y-%m-%d}" for each in drawn} | {reviews.build: "this one"}
    rows = []
    for build, limits in dict.fromkeys((v.build, tuple(sorted(v.draw.filter.items()))) for v in drawn[::-1]):
        flaws = flaw_rate(reviews.verdicts, build, dict(limits))
        among = ", ".join(f"{name} {value}" for name, value in limits) or "all samples"
        counts = {"Checked": flaws.checked, "Flawed": flaws.flawed, "Flaw rate": str(flaws)}
        rows.append({"Build": days[build], "Drawn from": among} | counts)
    return table(rows) if rows else note("No sample has been checked at random yet.")


def show_verdicts(dataset: Dataset, most: int = 20) -> Page:
    """The verdicts that stand, the latest first."""
    rows = [
        {
            "Time (UTC)": f"{each.time:%Y-%m-%d %H:%M}",
            "Reviewer": each.reviewer,
            "Verdict": each.decision,
            "Reason or true text": [
                *filter(None, [each.reason, each.note]),
                *(c.text for c in each.corrections),
            ],
            "Texts": each.texts,
            "Source": file_name(each.source),
            "Key": each.key,
        }
        for each in reversed(open_reviews(dataset).verdicts)
    ]
    return table(rows, most) if rows else note("There are no verdicts yet.")


def file_name(source: str) -> str:
    return PurePosixPath(source).name or source
