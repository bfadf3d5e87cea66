"""The video trainer's settings. The defaults are the paper's, where it states them."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from glyphmill.config.lists import CommaSeparated
from glyphmill.records.base import Record
from glyphmill.train.settings import TrainingSettings

HUNYUAN = "hunyuanvideo-community/HunyuanVideo-1.5-Diffusers-480p_t2v"
PIXELS_PER_LATENT = 16
FRAMES_PER_LATENT = 4  # but for the first frame, which has a latent frame to itself
DEPTHS = ("shallow", "middle", "deep")


def _whole_latents(count: int) -> int:
    if count % FRAMES_PER_LATENT != 1:
        raise ValueError(f"must be one more than a multiple of {FRAMES_PER_LATENT}, such as 9 or 33")
    return count


FrameCount = Annotated[PositiveInt, AfterValidator(_whole_latents)]
Side = Annotated[PositiveInt, Field(multiple_of=PIXELS_PER_LATENT)]
Depths = Annotated[tuple[Literal["shallow", "middle", "deep"], ...], CommaSeparated, Field(min_length=1)]


class RecognitionSettings(Record):
    weight: NonNegativeFloat = 1.0
    """Of L_rec in the loss; 0 leaves it out."""
    features: Literal["ppocr", "vgg"] = "ppocr"
    """The network whose features are compared: PP-OCRv3's backbone, or VGG-16."""
    pretrained: bool = True
    """Whether that network has its real weights. Random ones only serve to try the code."""
    depths: Depths = ("shallow", "middle", "deep")
    """The depths that are compared."""
    normalize: bool = True
    """Divide each depth's error by the size of its true features."""
    frames: FrameCount = 9
    """The first frames of a sample, which are decoded for it."""


class VideoSamplingSettings(Record):
    steps: PositiveInt = 50
    """Euler steps from noise, for edits and for the log's pictures."""
    guidance: NonNegativeFloat = 6.0
    """Classifier-free guidance on the text and caption; 1 for none, at half the cost."""
    shift: PositiveFloat = 5.0
    """Moves the steps towards noise."""
    frames: Annotated[FrameCount, Field(ge=13)] = 49
    """The most frames that are edited at once. Fewer need less memory."""


class VideoSettings(TrainingSettings):
    TASK: ClassVar[str] = "video"
    PRESETS: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "paper": {"base_model": HUNYUAN, "steps": 30_000, "optimizer.name": "muon"},
        "tiny": {
            "width": 128,
            "height": 80,
            "frames": 9,
            "lora_rank": 16,
            "optimizer.name": "muon",
            "optimizer.learning_rate": 2e-2,
            "recognition.pretrained": False,
            "recognition.frames": 5,
            "sampling.steps": 4,
        },
    }
    FREE: ClassVar[tuple[str, ...]] = (*TrainingSettings.FREE, "sampling")

    width: Side = 832
    """Of the frames that the model sees. Portrait clips swap it with `height`."""
    height: Side = 480
    """Likewise."""
    frames: Annotated[FrameCount, Field(le=49)] = 33
    """In a training sample. A stored clip has 33 to 49, and is skipped if it has fewer than this."""
    overlays: bool = True
    """Whether subtitles and logos are trained on, as well as scene text."""
    pairs: NonNegativeFloat = 0
    """How often an epoch draws each `video_pairs` sample; a window is drawn once. They teach removal."""
    reference: bool = True
    """Whether the box shows the glyph reference, or is plain grey."""
    lora_rank: PositiveInt = 32
    """LoRA's rank, which is its alpha too."""
    time_shift: PositiveFloat = 3.0
    """Moves training's logit-normal times towards noise."""
    text_dropout: Annotated[float, Field(ge=0, lt=1)] = 0.1
    """The share of samples trained without text and caption, as guidance later runs the model."""
    recognition: RecognitionSettings = Field(default_factory=RecognitionSettings)
    sampling: VideoSamplingSettings = Field(default_factory=VideoSamplingSettings)

    @model_validator(mode="after")
    def _is_landscape(self) -> Self:
        if self.width < self.height:
            raise ValueError("width must be at least height; portrait clips swap them by themselves")
        return self

    def size_for(self, width: int, height: int) -> tuple[int, int]:
        """The width and height at which the model sees a clip of this size."""
        return (self.height, self.width) if height > width else (self.width, self.height)
