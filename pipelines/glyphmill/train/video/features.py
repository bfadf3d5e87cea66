"""The frozen networks whose features L_rec compares."""

from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn
from torchvision.models.vgg import cfgs, make_layers
from torchvision.transforms.functional import normalize

from glyphmill.errors import UsageError
from glyphmill.storage.models import Model
from glyphmill.train.seeds import seeded
from glyphmill.train.video.paddle_files import FILES, read_layers
from glyphmill.train.video.settings import DEPTHS, RecognitionSettings

PP_OCR_V3 = Model("PaddlePaddle/PP-OCRv3_mobile_rec", FILES)
VGG_16 = Model("timm/vgg16.tv_in1k", ("model.safetensors",))
# The first ten blocks of PP-OCRv3's MobileNetV1Enhance: output channels, kernel size and vertical stride.
BLOCKS = ((32, 3, 1), (64, 3, 1), (64, 3, 1), (128, 3, 2), (128, 3, 1), (256, 3, 2), *[(256, 5, 1)] * 4)
STEM = 16


class Features(nn.Module):
    """From (lines, 3, height, width) RGB between −1 and 1 to a tensor for each of `depths`."""

    TAPS: tuple[int, int, int]
    """How many of `layers` lie before the shallow, middle and deep features."""
    SOURCE: Model
    layers: nn.Sequential

    def forward(self, lines: Tensor, depths: Sequence[str] = DEPTHS) -> list[Tensor]:
        taps = sorted({self.TAPS[DEPTHS.index(depth)] for depth in depths})
        features = [self.prepare(lines)]
        for start, stop in zip([0, *taps], taps, strict=False):
            features.append(self.layers[start:stop](features[-1]))
        return features[1:]

    def prepare(self, lines: Tensor) -> Tensor:
        raise NotImplementedError

    def read(self, folder: Path) -> None:
        raise NotImplementedError


class RecognizerFeatures(Features):
    TAPS = (2, 7, 11)  # the stem, and then 1, 6 and 10 blocks
    SOURCE = PP_OCR_V3

    def __init__(self) -> None:
        super().__init__()
        self.layers, inputs = nn.Sequential(_unit(3, STEM, 3, (2, 2))), STEM
        for outputs, kernel, stride in BLOCKS:
            depthwise = _unit(inputs, inputs, kernel, (stride, 1), groups=inputs)
            self.layers.append(nn.Sequential(depthwise, _unit(inputs, outputs, 1, (1, 1))))
            inputs = outputs

    def prepare(self, lines: Tensor) -> Tensor:
        return lines.flip(1)  # it was trained on BGR

    def read(self, folder: Path) -> None:
        own = [each for each in self.modules() if isinstance(each, nn.Conv2d | nn.BatchNorm2d)]
        for layer, (name, weights) in zip(own, read_layers(folder)[: len(own)], strict=True):
            is_norm = isinstance(layer, nn.BatchNorm2d)
            if ("batch_norm" if is_norm else "conv2d") not in name:
                raise ValueError(f"it has a {name} in the place of a {type(layer).__name__}")
            names = ("running_mean", "running_var", "weight", "bias") if is_norm else ("weight",)
            layer.load_state_dict(dict(zip(names, map(torch.tensor, weights), strict=True)), strict=False)


class VggFeatures(Features):
    TAPS = (4, 16, 23)  # relu1_2, relu3_3 and relu4_3
    SOURCE = VGG_16

    def __init__(self) -> None:
        super().__init__()
        self.layers = make_layers(cfgs["D"])[: self.TAPS[-1]]

    def prepare(self, lines: Tensor) -> Tensor:
        return normalize((lines + 1) / 2, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225])

    def read(self, folder: Path) -> None:
        with safe_open(folder / VGG_16.files[0], "pt") as file:
            self.layers.load_state_dict(
                {n: file.get_tensor(f"features.{n}") for n in self.layers.state_dict()}
            )


def load_features(settings: RecognitionSettings, models: str | None) -> Features:
    with seeded("features"):
        network = RecognizerFeatures() if settings.features == "ppocr" else VggFeatures()
        for layer in network.modules():
            if isinstance(layer, nn.Conv2d):
                nn.init.kaiming_normal_(layer.weight)  # with torch's default, deep features would vanish
    if settings.pretrained:
        folder = network.SOURCE.locate(models)
        try:
            network.read(folder)
        except (ValueError, LookupError, TypeError, RuntimeError, SafetensorError) as error:
            raise UsageError(
                f"{folder} is not a copy of {network.SOURCE.repo}: {error}. Fetch it again."
            ) from None
    return network.requires_grad_(False).eval()


def _unit(inputs: int, outputs: int, kernel: int, stride: tuple[int, int], groups: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.Hardswish())
