"""Settings for insertion pairs."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from glyphmill.config.lists import CommaSeparated
from glyphmill.records.base import Record
from glyphmill.records.trajectories import ROLES, Role

EraserName = Literal["opencv", "qwen"]
SERVED_ERASERS: tuple[EraserName, ...] = ("qwen",)  # those that run on the editor server


class InsertionSettings(Record):
    eraser: EraserName = "opencv"
    """The built-in networks on the CPU, or Qwen-Image-Edit on the editor server."""
    roles: Annotated[tuple[Role, ...], CommaSeparated] = ("copy",)
    """The [roles](roles.md) of the lines to erase: any of `copy`, `product` and `watermark`, with commas."""
    product_masks: bool = False
    """Find the product with BiRefNet, store its mask, and leave the text on it alone."""
    min_confidence: float = Field(default=0.95, ge=0, le=1)
    """A line stays unless it or its bare ink is read this surely. Lower gives more spans, and wrong ones."""
    min_height: int = Field(default=12, ge=6)
    """A line of fewer pixels stays in both images. Smaller print is more often misread."""

    @field_validator("roles")
    @classmethod
    def _in_one_order(cls, roles: tuple[Role, ...]) -> tuple[Role, ...]:
        if not roles:
            raise ValueError("name at least one role, as in copy,product")
        return tuple(role for role in ROLES if role in roles)
