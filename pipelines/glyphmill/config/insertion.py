"""Settings for insertion pairs."""

from typing import Literal

from pydantic import Field

from glyphmill.records.base import Record

EraserName = Literal["opencv", "qwen"]
SERVED_ERASERS: tuple[EraserName, ...] = ("qwen",)  # those that run on the editor server


class InsertionSettings(Record):
    eraser: EraserName = "opencv"
    """Stroke masks and inpainting on the CPU, or Qwen-Image-Edit on the editor server."""
    product_masks: bool = False
    """Find the product with BiRefNet, store its mask, and leave the text on it alone."""
    min_confidence: float = Field(default=0.95, ge=0, le=1)
    """A line read less surely stays in both images. Lower gives more spans, and more wrong ones."""
    min_height: int = Field(default=12, ge=6)
    """A line of fewer pixels stays in both images. Smaller print is more often misread."""
