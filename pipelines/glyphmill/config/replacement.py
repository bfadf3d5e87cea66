"""Settings for replacement pairs."""

from pydantic import Field

from glyphmill.records.base import Record


class ReplacementSettings(Record):
    pairs_per_poster: int = Field(default=4, ge=1, le=10_000)
    """At most this many; a poster with no usable line gives none."""
    reset_share: float = Field(default=0.5, ge=0, le=1)
    """The share of pairs whose whole line is set again in both images. The rest are made in place."""
    word_share: float = Field(default=0, ge=0, le=1)
    """The share of pairs that change a word or a price, in Chinese or English. The paper has none."""
    characters: str | None = Field(default=None, min_length=1)
    """Your own target characters, in one string. By default the 4,605 of levels 2 and 3."""
    min_strokes: int = Field(default=1, ge=1)
    """Targets with fewer strokes are left out. More strokes need larger text, so fewer lines serve."""
    look_alike_share: float = Field(default=0.2, ge=0, le=1)
    """The share of pairs whose target looks like the old character, where it has such a target."""
    min_confidence: float = Field(default=0.95, ge=0, le=1)
    """Lines read less surely are not used. Lower gives more lines, and more wrong `line` labels."""
