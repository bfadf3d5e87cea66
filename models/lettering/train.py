"""Trains the networks that erase lettering, and writes them as ONNX. README.md has the commands."""

import argparse
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from glyphmill.lettering.erasing.networks import WEIGHTS
from glyphmill.train.optimizers import Muon
from models.lettering.networks import STYLE_CLASSES, FillNetwork, FlawNetwork, InkNetwork, LabelNetwork
from models.lettering.readings import UNKNOWN, reading_batches, write_readings
from models.lettering.removals import flaw_batches, write_removals
from models.lettering.scenes import Scenes
from models.lettering.strips import fill_batches, ink_batches, write_strips

BATCH = 24
RATE = 3e-3
TRAINED_SIZE = 0.1  # the RMS of a filter before a batch norm; a smaller one would change faster at this RATE
LAYER_WEIGHTS = torch.tensor([1.5, 1, 2, 1, 0.6]).view(1, 5, 1, 1)


def picture(batch: NDArray) -> Tensor:
    return torch.from_numpy(batch).permute(0, 3, 1, 2).contiguous() / 255


def cross_entropy(logits: Tensor, truth: Tensor) -> Tensor:
    """Binary, in a form that is several times quicker on a CPU than torch's own."""
    return (1 + logits.clamp(max=30).exp()).log() - truth * logits.clamp(max=30)


def ink_losses(network: nn.Module, inputs: NDArray, layers: NDArray, styles: NDArray) -> dict[str, Tensor]:
    logits, style = network(picture(inputs))
    kinds = zip(style.split(STYLE_CLASSES, 1), torch.from_numpy(styles).T, strict=True)
    return {
        "layers": (cross_entropy(logits, picture(layers)) * LAYER_WEIGHTS).mean(),
        "style": 0.012 * sum(functional.cross_entropy(*kind) for kind in kinds),
    }


def fill_losses(network: nn.Module, inputs: NDArray, grounds: NDArray, own: NDArray) -> dict[str, Tensor]:
    strip, where = picture(inputs), picture(own)
    fill, log_spread = network(strip)
    error = fill - picture(grounds)
    size = error.abs().mean(1, keepdim=True)
    # An error shows more where little is expected: on a panel, say, and not in grass.
    weight = where * (log_spread.detach().exp() + 0.005) ** -0.65 / 14
    slopes = (error.diff(dim=2).abs() * weight[:, :, 1:]).mean() + (
        error.diff(dim=3).abs() * weight[..., 1:]
    ).mean()
    return {
        "colours": 40 * (size * weight).mean(),
        "slopes": 16 * slopes,
        "spread": 0.05 * (((size.detach() + 0.001) * (-log_spread).exp() + log_spread + 6) * where).mean(),
    }


def flaw_losses(network: nn.Module, inputs: NDArray, flaws: NDArray) -> dict[str, Tensor]:
    return {"flaws": 4 * cross_entropy(network(picture(inputs)), picture(flaws)).mean()}


def label_losses(network: nn.Module, inputs: NDArray, faults: NDArray) -> dict[str, Tensor]:
    truth = torch.from_numpy(faults)
    losses = cross_entropy(network(picture(inputs)), (truth == 255).float()) * (truth != UNKNOWN)
    return dict(zip(("wrong", "raised", "gap"), 8 * losses.mean((0, 2)), strict=True))


class Recipe(NamedTuple):
    network: Callable[[], nn.Module]
    channels: int
    write_data: Callable[[Scenes, Path, range], None]
    seeds: range
    batches: Callable[[NDArray, np.random.Generator, int], Iterator]
    losses: Callable[..., dict[str, Tensor]]
    steps: int


RECIPES = {
    "label": Recipe(
        LabelNetwork, 5, write_readings, range(120_000, 168_000), reading_batches, label_losses, 14_000
    ),
    "ink": Recipe(InkNetwork, 5, write_strips, range(80_000), ink_batches, ink_losses, 17_000),
    "fill": Recipe(FillNetwork, 13, write_strips, range(80_000), fill_batches, fill_losses, 14_000),
    "flaws": Recipe(
        FlawNetwork, 9, write_removals, range(100_000, 116_000), flaw_batches, flaw_losses, 9_000
    ),
}


def train(network: nn.Module, losses: Callable, batches: Iterator, steps: int, checkpoint: Path) -> None:
    network.to(memory_format=torch.channels_last)
    optimizers = [
        Muon([each for each in network.parameters() if each.ndim > 1], RATE, 0.03, 0.9),
        torch.optim.AdamW([each for each in network.parameters() if each.ndim == 1], RATE, weight_decay=0),
    ]
    began, recent = time.process_time(), []
    for step in range(1, steps + 1):
        with torch.autocast("cpu", torch.bfloat16):
            parts = losses(network, *next(batches))
        sum(parts.values()).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = RATE * min(step / 100, 1, (1.01 - step / steps) / 0.75)
            optimizer.step()
            optimizer.zero_grad()
        recent.append([each.item() for each in parts.values()])
        if step % 500 == 0 or step == steps:
            means = dict(zip(parts, np.mean(recent, 0).round(4).tolist(), strict=True))
            print(f"step {step}, {time.process_time() - began:.0f} CPU s: {means}", flush=True)
            torch.save(network.state_dict(), checkpoint)
            recent = []


def export(network: nn.Module, channels: int, path: Path) -> None:
    """Weights are stored in 16 bits, and widened as the model loads."""
    axes = {"strip": {2: "rows", 3: "columns"}}
    example = (torch.rand(1, channels, getattr(network, "rows", 64), 128),)
    torch.onnx.export(network.eval(), example, path, input_names=["strip"], dynamic_axes=axes, dynamo=False)
    model = onnx.load(path)
    for tensor in model.graph.initializer:
        if len(tensor.dims) == 4:
            name, values = tensor.name, onnx.numpy_helper.to_array(tensor)
            tensor.CopyFrom(onnx.numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            model.graph.node.insert(
                0, onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            )
    onnx.save(model, path)


def load_exported(network: nn.Module, path: Path, run: Callable[[], object]) -> None:
    """Undoes `export`, which folds each batch norm into its convolution. `run` passes one batch through."""
    graph = onnx.load(path).graph
    arrays = {each.name.removesuffix(".half"): onnx.numpy_helper.to_array(each) for each in graph.initializer}
    convolutions = (node.input[1:] for node in graph.node if node.op_type == "Conv")
    folded: list[Tensor] = []

    def load(layer: nn.Module, inputs: tuple[Tensor]) -> None:
        if isinstance(layer, nn.BatchNorm2d):
            bias, scale = folded
            layer.weight.copy_(scale * (inputs[0].var((0, 2, 3)) + layer.eps).sqrt())
            layer.bias.copy_(scale * inputs[0].mean((0, 2, 3)) + bias)
        elif isinstance(layer, nn.Conv2d):
            weight, bias = (torch.tensor(arrays[name]).float() for name in next(convolutions))
            if layer.bias is None:
                folded[:] = bias, weight.square().mean((1, 2, 3)).sqrt() / TRAINED_SIZE + 1e-8
                layer.weight.copy_(weight / folded[1].view(-1, 1, 1, 1))
            else:
                layer.load_state_dict({"weight": weight, "bias": bias})

    with torch.no_grad(), nn.modules.module.register_module_forward_pre_hook(load):
        run()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", choices=RECIPES)
    parser.add_argument("--photos", type=Path, required=True, help="a folder of openly licensed JPEG files")
    parser.add_argument("--clip-art", type=Path, default=Path("/usr/share/openclipart/png"))
    parser.add_argument("--latin-fonts", type=Path, default=Path("/usr/share/fonts"))
    parser.add_argument("--work", type=Path, required=True, help="for the generated data, about 15 GB")
    parser.add_argument("--scenes", type=int, help="other than the recipe's")
    parser.add_argument("--steps", type=int, help="other than the recipe's")
    parser.add_argument("--round", type=int, default=0, help="above 0: go on from the shipped weights")
    parser.add_argument("--out", type=Path, default=WEIGHTS, help="the folder that receives the ONNX file")
    options = parser.parse_args()
    recipe = RECIPES[options.network]
    first = recipe.seeds.start + options.round * 200_000
    seeds = range(first, first + (options.scenes or len(recipe.seeds)))
    cv2.setNumThreads(1)
    options.work.mkdir(parents=True, exist_ok=True)
    stored = options.work / f"scenes-{seeds.start}-{seeds.stop}.npy"
    if not stored.exists():
        unfinished = stored.with_suffix(".part")
        recipe.write_data(Scenes(options.photos, options.clip_art, options.latin_fonts), unfinished, seeds)
        unfinished.rename(stored)
    torch.manual_seed(0)
    network, batches = recipe.network(), recipe.batches(np.load(stored, "r"), np.random.default_rng(0), BATCH)
    name = f"{options.network}.onnx"
    if options.round:
        first_batch = next(recipe.batches(np.load(stored, "r"), np.random.default_rng(1), 8 * BATCH))
        load_exported(network, WEIGHTS / name, lambda: recipe.losses(network, *first_batch))
    train(
        network, recipe.losses, batches, options.steps or recipe.steps, options.work / f"{options.network}.pt"
    )
    export(network, recipe.channels, options.out / name)


if __name__ == "__main__":
    main()
