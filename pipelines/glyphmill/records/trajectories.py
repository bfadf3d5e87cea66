"""Text found in a source."""

from typing import Annotated, Literal, get_args

from pydantic import Field

from glyphmill.records.base import Drop, Record

FlatQuad = Annotated[list[float], Field(min_length=8, max_length=8)]
Role = Literal["copy", "product", "watermark"]
ROLES: tuple[Role, ...] = get_args(Role)


class Trajectory(Record):
    """One line of text, followed through a shot. A poster's line is a trajectory of one frame."""

    track_id: int
    """Unique within the source."""
    text: str
    confidence: float
    """From 0 to 1: how far the text can be trusted to be exact."""
    vertical: bool
    """Upright characters that run from top to bottom."""
    overlay: bool = False
    """A subtitle or logo laid over a clip, not scene text."""
    role: Role | None = None
    """Of a poster's line: laid over the picture by a designer, printed on what was photographed, or a
    seller's mark. Null for a clip's, and for one that was stored before lines had roles."""
    frames: list[int]
    """The frames on which the whole text is visible, from 0, in display order."""
    quads: list[FlatQuad]
    """One for each of `frames`: four corners, clockwise from the text's own top left."""
    partial_frames: list[int] = Field(default_factory=list)
    """The frames on which it is partly covered or cut off."""
    partial_quads: list[FlatQuad] = Field(default_factory=list)

    @property
    def places(self) -> dict[int, FlatQuad]:
        """Its quad on every frame that shows any of it, in order."""
        return dict(
            sorted(zip(self.frames + self.partial_frames, self.quads + self.partial_quads, strict=True))
        )


class Annotation(Record):
    """All that is known of the text in a source, or in a stretch of a long clip."""

    trajectories: list[Trajectory]
    cuts: list[int] = Field(default_factory=list)
    """The first frame of every shot but the first."""
    unread: list[FlatQuad] = Field(default_factory=list)
    """Places on a poster that look like text but gave no reading worth keeping."""
    drops: list[Drop] = Field(default_factory=list)
