"""Names for what a sample holds, by which a verdict knows it again when keys have been dealt anew."""

import hashlib
import json

from glyphmill.dataset.samples import Sample
from glyphmill.records.manifest import Recipe

DIGITS = 32
KEY_DIGITS = 20  # of the source's checksum, with which a key starts


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:DIGITS]


def recipe_of(recipe: Recipe) -> str:
    """Equal for datasets whose samples are made in the same way."""
    return digest({name: value for name, value in recipe.flat().items() if not name.startswith("limits.")})


def source_id(key: str) -> str:
    """The start of the source's checksum."""
    return key.partition("-")[0]


def content_of(sample: Sample) -> str:
    """A quick digest of the sample's media files, the `content` of the index and of verdicts."""
    files = [hashlib.sha256(data).hexdigest() for _, data in sorted(sample.files.items())]
    return digest(source_id(sample.key), files)


def pictures_of(sample: Sample) -> str:
    """A digest of what the sample shows, which another encoder or machine leaves as it is."""
    return digest(source_id(sample.key), *sample.definition.identity(sample.labels, sample.files))
