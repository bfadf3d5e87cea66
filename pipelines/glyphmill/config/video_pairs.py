"""Settings for paired video edits."""

from typing import Self

from pydantic import Field, NonNegativeInt, model_validator

from glyphmill.records.base import Record


class VideoPairSettings(Record):
    pairs_per_window: int = Field(default=2, ge=1, le=1000)
    """At most this many. Each costs about as much time as its window did."""
    remove_share: float = Field(default=0.2, ge=0, le=1)
    """The share of pairs that remove a line. Where a task cannot be done, another stands in."""
    add_share: float = Field(default=0.2, ge=0, le=1)
    """The share that add text to a blank surface. The rest replace a line."""
    rare_share: float = Field(default=0.4, ge=0, le=1)
    """The share of new texts that are rare characters, as for `replacement`. The rest are words."""
    chinese_share: float = Field(default=0.5, ge=0, le=1)
    """The share of those words that are Chinese, whatever the old text's script. A column's always are."""
    blank_windows: NonNegativeInt = 2
    """Stretches that are searched for a blank surface in a clip that gives no window."""

    @model_validator(mode="after")
    def _shares_fit(self) -> Self:
        if self.remove_share + self.add_share > 1 + 1e-9:
            raise ValueError("remove_share and add_share may add up to 1 at most")
        return self
