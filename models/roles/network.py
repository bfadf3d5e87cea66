"""The role network: a map of the page, sampled at each line and joined with that line's strip and shape."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from glyphmill.posters.roles.views import INSIDE

MAP_CHANNELS, STRIP_CHANNELS, SHAPE_CHANNELS = 32, 32, 7


def _conv(inputs: int, outputs: int, stride: int = 1, dilation: int = 1, size: int = 3) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, dilation * (size - 1) // 2, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _pixels(pictures: Tensor) -> Tensor:
    return pictures.permute(0, 3, 1, 2).float() / 128 - 1


class RoleNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(_conv(4, 16, 2, size=4), _conv(16, 32, 2, size=4))
        self.middle = nn.Sequential(_conv(32, 32, 2, size=4), _conv(32, 32))
        self.coarse = nn.Sequential(_conv(32, 48, 2, size=4), _conv(48, 48))
        self.wide = nn.Sequential(_conv(48, 48, dilation=2), _conv(48, 48))
        self.whole = nn.Linear(48, 48)
        self.up = _conv(48, 32, size=1)
        self.merge = _conv(32, MAP_CHANNELS)
        self.mask = nn.Conv2d(MAP_CHANNELS, 1, 1)
        self.strip = nn.Sequential(_conv(3, 16, 2), _conv(16, 32, 2), _conv(32, STRIP_CHANNELS, 2))
        features = 2 * MAP_CHANNELS + 2 * STRIP_CHANNELS + SHAPE_CHANNELS
        self.head = nn.Sequential(
            nn.Linear(features, 96), nn.ReLU(), nn.Linear(96, 48), nn.ReLU(), nn.Linear(48, 3)
        )

    def page_map(self, pages: Tensor) -> Tensor:
        middle = self.middle(self.fine(_pixels(pages)))
        coarse = self.coarse(middle)
        coarse = coarse + self.wide(coarse + self.whole(coarse.mean((2, 3)))[..., None, None])
        return self.merge(middle + functional.interpolate(self.up(coarse), scale_factor=2.0))

    def logits(self, sampled: Tensor, strips: Tensor, shapes: Tensor) -> Tensor:
        """`sampled` is the map at each line's places: (lines, channels, places)."""
        inside, around = sampled[..., : len(INSIDE)].mean(2), sampled[..., len(INSIDE) :].mean(2)
        ink = self.strip(_pixels(strips)).float()
        return self.head(torch.cat([inside, around, ink.mean((2, 3)), ink.mean(3).amax(2), shapes], 1))

    def forward(self, page: Tensor, strips: Tensor, places: Tensor, shapes: Tensor) -> Tensor:
        """The log-probabilities of each role, for the lines of one `View`."""
        # The page and its mirror image err differently, so their mean is steadier than either.
        maps = self.page_map(torch.stack([page, page.flip(1)]))
        sampled = sample((maps[:1] + maps[1:].flip(3)) / 2, places[None])[0]
        return self.logits(sampled, strips, shapes).log_softmax(1)


def sample(maps: Tensor, places: Tensor) -> Tensor:
    """(pages, lines, channels, places)"""
    return functional.grid_sample(maps.float(), places, padding_mode="border", align_corners=False).transpose(
        1, 2
    )
