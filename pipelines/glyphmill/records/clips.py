"""What is known of a clip without looking at its pictures."""

from glyphmill.records.base import Record


class ClipInfo(Record):
    width: int
    """As a player shows it: turned, and with square pixels."""
    height: int
    fps: float
    """The mean rate."""
    frame_count: int
    timestamps: list[int] | None
    """Each frame's time in the stream's own units. None where they cannot be trusted for seeking."""
    seconds_per_tick: float
    interlaced: bool = False
    transposed: bool
    mirrored: bool
    upside_down: bool
