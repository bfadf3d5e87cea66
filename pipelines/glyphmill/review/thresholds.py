"""What another value of a threshold would change, from what the build measured."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from glyphmill.config.loading import load_settings, setting_fields
from glyphmill.dataset.reader import Dataset
from glyphmill.errors import check_choice
from glyphmill.review.pages import Bar, Page, gallery, heading, note, table
from glyphmill.review.rejects import as_rejects, reject_cards
from glyphmill.review.tour import show_samples
from glyphmill.stages.run import depends_on
from glyphmill.subsets import subset_names


class Threshold(NamedTuple):
    column: str | None = None
    """Where the index has a sample's measure, if it does."""
    sign: int = 1
    """1 for a minimum, and -1 for a maximum."""


THRESHOLDS = {
    "reading.min_confidence": Threshold("confidence"),
    "tracking.min_confidence": Threshold("confidence"),
    "windows.min_confidence": Threshold("confidence"),
    "windows.min_characters": Threshold(),
    "windows.min_text_size": Threshold(),
    "windows.max_blur": Threshold(sign=-1),
    "insertion.min_confidence": Threshold("confidence"),
    "insertion.min_height": Threshold(),
    "replacement.min_confidence": Threshold("confidence"),
}
SWEEP = (0, 0.25, 0.5, 0.75, 1)  # the quantiles of the measures, on each side, that are tried as values


@dataclass(frozen=True)
class Measures:
    """One threshold's rejects and samples, each with the nearest to it first."""

    present: float
    sign: int
    rejects: pa.Table
    rows: NDArray[np.intp]
    """The samples' rows of the index."""
    values: NDArray[np.float64] | None
    """The samples' measures, if the index has them."""

    def admitted(self, value: float) -> pa.Table:
        """The rejects that would pass at `value`. A later test may still drop them."""
        is_looser = self.sign * value < self.sign * self.present
        return self.rejects.filter(
            is_looser & (self.sign * self.rejects["value"].to_numpy() >= self.sign * value)
        )

    def failing(self, value: float) -> NDArray[np.intp] | None:
        """The rows of the samples with a line that would fail at `value`, or None if that is not known."""
        if self.sign * value <= self.sign * self.present or not len(self.rows):
            return self.rows[:0]
        return None if self.values is None else self.rows[self.sign * self.values < self.sign * value]


def measures(dataset: Dataset, setting: str) -> Measures:
    check_choice("threshold", setting, tuple(_in_use(dataset)))
    column, sign = THRESHOLDS[setting]
    subsets = [name for name in subset_names() if setting.startswith(depends_on(name))]
    rejects = dataset.table("rejects").filter((pc.field("setting") == setting) & pc.field("value").is_valid())
    rejects = rejects.sort_by([("value", "descending" if sign > 0 else "ascending")])
    rows, values = np.flatnonzero(pc.is_in(dataset.index["subset"], pa.array(subsets))), None
    if column:
        values = dataset.index[column].to_numpy()[rows].astype(float)
        order = np.argsort(sign * values, kind="stable")
        rows, values = rows[order], values[order]
    return Measures(_in_use(dataset)[setting], sign, rejects, rows, values)


def thresholds(dataset: Dataset) -> Page:
    """The settings that `what_if` takes, with their values and how much each has rejected."""
    blamed, fields = dataset.table("rejects", ["setting"])["setting"], dict(setting_fields())
    counts = {each["values"]: each["counts"] for each in blamed.value_counts().to_pylist()}
    rows = [
        {"Setting": name, "Value": value, "Rejects": counts.get(name, 0), "Meaning": fields[name].description}
        for name, value in _in_use(dataset).items()
    ]
    return table(rows)


def what_if(dataset: Dataset, setting: str, value: float, examples: int = 4) -> Page:
    """The counts at `value` and at others, and the rejects or samples that `value` would only just move."""
    if setting in THRESHOLDS and setting not in _in_use(dataset):
        return note(f"This dataset was built without the stage that {setting} belongs to.")
    found = measures(dataset, setting)
    load_settings({setting: value})  # refuses what a build would
    admitted, failing = found.admitted(value), found.failing(value)
    page = heading(f"{setting}: from {found.present:g} to {value:g}") + _sweep(found, value)
    if len(admitted):
        page += heading(f"Rejects that would pass this test ({len(admitted):,}), the worst first")
        page += gallery(reject_cards(dataset, as_rejects(admitted[::-1][:examples])))
    if failing is None:
        page += note("The index lacks this measure. To see what a stricter value costs, build with --limit.")
    elif len(failing):
        page += heading(f"Samples that would lose a line or be dropped ({len(failing):,}), the best first")
        page += show_samples(dataset.sample_at(row) for row in failing[::-1][:examples].tolist())
    return page + note(f"To apply it, build again with --set {setting}={value:g} --overwrite.")


def _sweep(found: Measures, value: float) -> Page:
    sides = [found.rejects["value"].to_numpy(), *([] if found.values is None else [found.values])]
    digits = 0 if isinstance(found.present, int) else 3
    tried = {each for side in sides if len(side) for each in np.quantile(side, SWEEP).round(digits).tolist()}
    values, rows = sorted(tried | {value, found.present}), []
    for each in values:
        admitted, failing = len(found.admitted(each)), found.failing(each)
        rows.append(
            {
                "Value": f"{each:g}" + " (now)" * (each == found.present),
                "Rejects that would pass": _part(admitted, len(found.rejects)),
                "Samples that would fail": "not known"
                if failing is None
                else _part(len(failing), len(found.rows)),
            }
        )
    return table(rows, marked=values.index(value))


def _part(part: int, whole: int) -> Bar:
    return Bar(part / max(whole, 1), f"{part:,} of {whole:,}")


def _in_use(dataset: Dataset) -> dict[str, float]:
    settings = dataset.manifest.settings
    return {name: value for name in THRESHOLDS if isinstance(value := settings.get(name), int | float)}
