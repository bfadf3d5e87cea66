"""The dataset card, whose header lets `datasets.load_dataset` read the shards."""

from typing import Any

import pyarrow as pa
import yaml

from glyphmill.dataset.columns import arrow_schema
from glyphmill.records.base import Record
from glyphmill.records.manifest import Manifest
from glyphmill.records.samples import SPLITS, SubsetName
from glyphmill.subsets import subset_named, subset_names

BODY = """\
# A text-editing dataset

Made by glyphmill {version}, in format version {format}. Its labels are model-labelled: OCR found and read
the text. The media keep the licences of their sources; each sample names its `source`.{reviews}

| Subset | Train | Validation | Test |
|---|--:|--:|--:|
{counts}

```python
import glyphmill

for sample in glyphmill.open_dataset(URL).samples("replacement", "train"):
    print(sample.key, sample.labels.prompts[0])
```

The shards are WebDataset tar files, and `datasets.load_dataset(DIR, SUBSET)` reads them too.
`manifest.json` lists every file with its checksum, and the settings. Each build writes this card again,
and `report.html`, which shows what was kept and what was left out.
"""
REVIEWED = """
Reviewers' rejects and corrections have been applied: {count:,}. A text that was corrected has OCR's reading
in `ocr_text`."""


def dataset_card(manifest: Manifest) -> str:
    counts = manifest.sample_counts
    subsets = [subset for subset in subset_names() if any(counts[subset, split] for split in SPLITS)]
    header = {
        "tags": ["webdataset", "text-editing", "ocr"],
        "configs": [_config(manifest, subset) for subset in subsets],
        # Types guessed from the first samples would fail on a later one that fills an empty field.
        "dataset_info": [
            {"config_name": subset, "features": _features(manifest, subset)} for subset in subsets
        ],
    }
    rows = [
        f"| {subset} | {' | '.join(str(counts[subset, s]) for s in SPLITS)} |" for subset in subset_names()
    ]
    body = BODY.format(
        version=manifest.glyphmill_version,
        format=manifest.format_version,
        counts="\n".join(rows),
        reviews=REVIEWED.format(count=manifest.verdicts_applied) if manifest.verdicts_applied else "",
    )
    return f"---\n{yaml.dump(header, Dumper=yaml.CSafeDumper, sort_keys=False)}---\n\n{body}"


def _config(manifest: Manifest, subset: SubsetName) -> dict[str, Any]:
    paths = {s: [x.path for x in manifest.shards if (x.subset, x.split) == (subset, s)] for s in SPLITS}
    return {"config_name": subset, "data_files": [{"split": s, "path": paths[s]} for s in SPLITS if paths[s]]}


def _features(manifest: Manifest, subset: SubsetName) -> list[dict[str, Any]]:
    # Clips stay bytes, as the library needs torch to decode video.
    media = [
        {"name": name, "dtype": "image" if name.endswith("png") else "binary"}
        for name in subset_named(subset).file_names(manifest)
    ]
    record: type[Record] = subset_named(subset).sample_type
    labels = {"name": "json", **_feature(pa.struct(arrow_schema(record)))}
    return [labels, *media, *({"name": name, "dtype": "string"} for name in ("__key__", "__url__"))]


def _feature(kind: pa.DataType) -> dict[str, Any]:
    if pa.types.is_struct(kind):
        return {"struct": [{"name": field.name, **_feature(field.type)} for field in kind]}
    if pa.types.is_list(kind):
        item = _feature(kind.value_type)
        return {"list": item.get("dtype") or item.get("struct") or item}
    return {"dtype": str(kind).replace("double", "float64")}
