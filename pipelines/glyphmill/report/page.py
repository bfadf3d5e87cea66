"""Filling the template. Jinja escapes every value, so that users' text stays text."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import cache
from pathlib import PurePosixPath

import jinja2
from rich import filesize

from glyphmill.config.replacement import ReplacementSettings
from glyphmill.dataset.reader import Dataset
from glyphmill.dataset.verdicts import Reviews
from glyphmill.lettering.target_characters import find_targets
from glyphmill.records.manifest import Manifest
from glyphmill.records.samples import SPLITS
from glyphmill.report.charts import histogram_svg
from glyphmill.report.findings import Finding, counted, find
from glyphmill.report.galleries import Rejects, accepted_gallery, rejected_gallery
from glyphmill.report.line_examples import LineExample
from glyphmill.report.pictures import data_url
from glyphmill.report.reasons import stage_order, stage_titles
from glyphmill.report.review_status import review_status
from glyphmill.report.statistics import gather_statistics, reject_counts
from glyphmill.report.timings import Timings
from glyphmill.report.web_font import embeddable_font
from glyphmill.subsets import subset_named, subsets_named


def render(
    dataset: Dataset, rejects: Rejects, lines: list[LineExample], reviews: Reviews, timings: Timings
) -> str:
    manifest = dataset.manifest
    with ThreadPoolExecutor(1) as thread:  # decoding pictures leaves the interpreter free for the rest
        gallery = thread.submit(accepted_gallery, dataset)
        found, templates = gather_statistics(dataset), load_templates()
        targets, review = _targets(manifest), review_status(reviews)
        accepted = gallery.result()
    findings = find(found, targets, review)
    if any(each.labels is None for each in accepted):
        text = "Some samples cannot be read. Run glyphmill verify to find them all."
        findings.insert(0, Finding("fault", text, "accepted"))
    body = templates.get_template("body.html").render(
        url=str(dataset.folder),
        written=datetime.now(UTC),
        manifest=manifest,
        samples=manifest.sample_counts,
        subsets=manifest.subsets,
        stages=stage_titles(),
        stats=found,
        targets=targets,
        findings=findings,
        rejects=reject_counts(manifest),
        accepted=accepted,
        lines=lines,
        rejected=rejected_gallery(rejects),
        review=review,
        timings=timings,
        stage_seconds=sorted(timings.stage_seconds.items(), key=lambda item: stage_order(item[0])),
    )
    font = embeddable_font(body) if not body.isascii() else None
    page = templates.get_template("report.html")
    return page.render(url=str(dataset.folder), body=body, font=font, subsets=subsets_named(manifest.subsets))


def _targets(manifest: Manifest) -> str:
    """The characters that replacement pairs may put in."""
    prefix = "replacement."
    settings = {k.removeprefix(prefix): v for k, v in manifest.settings.items() if k.startswith(prefix)}
    return find_targets(ReplacementSettings.model_validate(settings)).characters if settings else ""


@cache
def load_templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("glyphmill.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"SPLITS": SPLITS}
    templates.filters |= {
        "brief": _brief,
        "counted": counted,
        "data_url": data_url,
        "duration": _duration,
        "file_name": lambda source: PurePosixPath(source).name or source,
        "histogram": histogram_svg,
        "kind": lambda name: subset_named(name).source_kind,
        "number": lambda value: f"{value:,.10g}",
        "share_of": _share_of,
        "size": filesize.decimal,
    }
    for name in templates.list_templates():
        templates.get_template(name)  # compiles it
    return templates


def _share_of(part: float, whole: float) -> str:
    """Only none is 0%, and only all is 100%."""
    share = part / whole if whole else 0
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def _brief(count: int) -> str:
    return (
        f"{count / 1e6:.1f}M"
        if count >= 999_500
        else f"{count / 1e3:.0f}k"
        if count >= 10_000
        else str(count)
    )


def _duration(seconds: float) -> str:
    unit, length = ("h", 3600) if seconds >= 5400 else ("min", 60) if seconds >= 120 else ("s", 1)
    return f"{seconds / length:,.1f} {unit}"
