"""The networks: three are one small U-Net with different ends. Pictures come in from 0 to 1."""

import torch
from torch import Tensor, nn
from torch.nn import functional

STYLE_CLASSES = (6, 6, 3)  # effects, font styles, weights


def block(before: int, after: int, size: int = 3, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    padding = dilation * (size - 1) // 2
    convolution = nn.Conv2d(before, after, size, stride, padding, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(after), nn.ReLU(inplace=True))


class Residual(nn.Sequential):
    def forward(self, features: Tensor) -> Tensor:
        return features + super().forward(features)


class UNet(nn.Module):
    """It works at half the size and below, which is quick on a CPU. Sides are multiples of 16."""

    def __init__(self, inputs: int, outputs: int, widths: tuple[int, ...] = (32, 48, 64, 96)) -> None:
        super().__init__()
        half, quarter, eighth, last = widths
        self.down = nn.ModuleList(
            [
                block(inputs, half, 4, 2),
                nn.Sequential(block(half, quarter, 3, 2), Residual(block(quarter, quarter))),
                nn.Sequential(
                    block(quarter, eighth, 3, 2), Residual(block(eighth, eighth), block(eighth, eighth))
                ),
                nn.Sequential(block(eighth, last, 3, 2), Residual(block(last, last), block(last, last))),
            ]
        )
        self.narrow = nn.ModuleList(nn.Conv2d(widths[i + 1], widths[i], 1) for i in (2, 1, 0))
        self.up = nn.ModuleList(block(widths[i], widths[i]) for i in (2, 1, 0))
        self.head = nn.Sequential(block(half, half), nn.Conv2d(half, 4 * outputs, 1))
        nn.init.zeros_(self.head[1].weight)
        nn.init.zeros_(self.head[1].bias)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """The outputs at full size, and the deepest features."""
        skips, features = [], features.contiguous(memory_format=torch.channels_last)
        for stage in self.down:
            skips.append(features := stage(features))
        deepest = skips.pop()
        for narrow, stage in zip(self.narrow, self.up, strict=True):
            features = stage(functional.interpolate(narrow(features), scale_factor=2.0) + skips.pop())
        return functional.pixel_shuffle(self.head(features).contiguous(), 2).float(), deepest


class InkNetwork(nn.Module):
    """From a strip, its line's quad and its scale, to logits of five layers of ink and of the style."""

    def __init__(self) -> None:
        super().__init__()
        self.body = UNet(5, 5, (32, 64, 80, 112))
        self.style = nn.Sequential(block(112, 64, 1), nn.Conv2d(64, sum(STYLE_CLASSES), 1))

    def forward(self, strip: Tensor) -> tuple[Tensor, Tensor]:
        layers, deepest = self.body(strip - 0.5)
        weights = functional.avg_pool2d(strip[:, 3:4], 16)
        return layers, (self.style(deepest).float() * weights).sum((2, 3)) / (weights.sum((2, 3)) + 1e-3)


class FillNetwork(nn.Module):
    """From four first guesses and the hole, to the ground and the log of its likely error."""

    def __init__(self) -> None:
        super().__init__()
        self.body = UNet(13, 7, (32, 64, 80, 112))

    def forward(self, strip: Tensor) -> tuple[Tensor, Tensor]:
        membrane, *others, hole = strip.split(3, 1)
        changes = [each - membrane for each in others]
        outputs, _ = self.body(torch.cat([relief(membrane), *changes, hole / 4], 1))
        residual, *shares, log_spread = outputs.split((3, 1, 1, 1, 1), 1)
        fill = membrane + residual / 16 + sum(map(torch.mul, shares, changes))
        return fill, log_spread - 4


class FlawNetwork(nn.Module):
    """From a strip after and before erasing, and three masks, to logits of where a ghost or a smear shows."""

    def __init__(self) -> None:
        super().__init__()
        self.body = UNet(12, 2, (32, 32, 48, 64))

    def forward(self, strip: Tensor) -> Tensor:
        after, before, masks = strip.split(3, 1)
        faint = torch.tanh(24 * (after - functional.avg_pool2d(after, 5, 1, 2, count_include_pad=False)))
        features = torch.cat([4 * relief(after), faint, 2 * (before - after), masks], 1)
        return self.body(features)[0] - 4  # flaws are rare


class LabelNetwork(nn.Module):
    """From a line's strip and its label's two planes, to logits of three kinds of fault along the line."""

    rows = 40

    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(
            block(5, 24, 4, 2),
            block(24, 32),
            block(32, 48, 3, 2),
            Residual(block(48, 48), block(48, 48)),
            self._layer(48, 64, (4, 3), stride=(2, 1), padding=(1, 1)),
            self._layer(64, 112, (5, 1)),
            *(
                Residual(self._layer(112, 112, (1, 3), padding=(0, n), dilation=(1, n)))
                for n in (1, 2, 4, 8, 1)
            ),
            nn.Conv2d(112, 3, 1),
        )

    def forward(self, strip: Tensor) -> Tensor:
        colours, label = strip.split(3, 1)
        nearby = colours.mean(2, keepdim=True)
        colours = colours - functional.avg_pool2d(nearby, (1, 65), 1, (0, 32), count_include_pad=False)
        spread = colours.abs().mean((1, 2), keepdim=True)
        spread = functional.avg_pool2d(spread, (1, 65), 1, (0, 32), count_include_pad=False)
        features = torch.cat([colours / (3 * spread + 0.03), label], 1)
        return self.body(features.contiguous(memory_format=torch.channels_last))[:, :, 0].float() - 4

    @staticmethod
    def _layer(before: int, after: int, size: tuple[int, int], **options: tuple[int, int]) -> nn.Sequential:
        convolution = nn.Conv2d(before, after, size, bias=False, **options)
        return nn.Sequential(convolution, nn.BatchNorm2d(after), nn.ReLU(inplace=True))


def relief(colours: Tensor) -> Tensor:
    """Less their mean nearby, so that a flat ground is zero whatever its colour."""
    coarse = functional.avg_pool2d(functional.avg_pool2d(colours, 8), 5, 1, 2, count_include_pad=False)
    return colours - functional.interpolate(coarse, scale_factor=8.0, mode="bilinear")
