"""Write the JSON Schemas, and the docs' tables of settings, from the records. `--check` only compares."""

import json
import sys
from pathlib import Path

from pydantic import BaseModel

from glyphmill.config.loading import flatten, setting_fields
from glyphmill.config.settings import Settings
from glyphmill.dataset.tables import ROW_TYPES
from glyphmill.records.benchmark import BenchmarkManifest, InsertionCase, ReplacementCase, VideoCase
from glyphmill.records.manifest import Manifest
from glyphmill.records.results import Results
from glyphmill.records.verdicts import ReviewFile
from glyphmill.records.votes import StudyDesign, Vote
from glyphmill.subsets import SUBSETS
from glyphmill.train.recipes import RECIPES, settings_type
from glyphmill.train.records import CheckpointRecord

ROOT = Path(__file__).parents[1]
TABLE_HEAD = "| Setting | Default | Meaning |\n|---|---|---|\n"
PRESETS_HEAD = "| Setting | `paper` | `tiny` | Meaning |\n|---|---|---|---|\n"
RECORDS: dict[str, type[BaseModel]] = {
    "settings": Settings,
    "manifest": Manifest,
    "benchmark-manifest": BenchmarkManifest,
    "benchmark-case-video": VideoCase,
    "benchmark-case-insertion": InsertionCase,
    "benchmark-case-replacement": ReplacementCase,
    "results": Results,
    "study": StudyDesign,
    "study-vote": Vote,
    "checkpoint": CheckpointRecord,
    **{f"settings-{task}": settings_type(task) for task in RECIPES},
    "reviews": ReviewFile,
    **{f"sample-{subset.name}": subset.sample_type for subset in SUBSETS},
    **{f"table-{table}": record for table, record in ROW_TYPES.items()},
}


def settings_page(page: str) -> str:
    return page.partition(TABLE_HEAD)[0] + TABLE_HEAD + table_rows(Settings())


def training_page(page: str) -> str:
    page = page.partition("\n## ")[0]
    for task in RECIPES:
        presets = (settings_type(task).load(preset=preset) for preset in ("paper", "tiny"))
        page += f"\n## `{task}`\n\n{PRESETS_HEAD}{table_rows(*presets)}"
    return page


def table_rows(*columns: BaseModel) -> str:
    values = [flatten(column.model_dump(mode="json")) for column in columns]
    rows = []
    for name, field in setting_fields(type(columns[0])):
        cells = [f"`{name}`", *(f"`{json.dumps(column[name])}`" for column in values)]
        rows.append(f"| {' | '.join(cells)} | {' '.join((field.description or '').split())} |\n")
    return "".join(rows)


def main() -> int:
    pages = {ROOT / "docs/settings.md": settings_page, ROOT / "docs/training-settings.md": training_page}
    wanted = {path: update(path.read_text("utf-8")) for path, update in pages.items()}
    for name, record in RECORDS.items():
        schema = json.dumps(record.model_json_schema(), indent=1, ensure_ascii=False)
        wanted[ROOT / f"schemas/{name}.json"] = schema + "\n"
    stale = [path for path, text in wanted.items() if not path.exists() or path.read_text("utf-8") != text]
    if "--check" in sys.argv:
        print(*stale, sep="\n")
        return 1 if stale else 0
    for path in stale:
        path.write_text(wanted[path], "utf-8")
    return 0


if __name__ == "__main__":
    sys.exit(main())
