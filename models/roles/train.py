"""Train the role network on generated shop posters, and write it as ONNX.

python -m models.roles.train --photos DIR
"""

import argparse
import time
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from glyphmill.geometry import Image
from glyphmill.posters.roles.network import WEIGHTS
from glyphmill.posters.roles.views import View, view_of
from glyphmill.records.trajectories import ROLES
from models.roles.generator import make_shop_poster
from models.roles.materials import Materials, load_materials
from models.roles.network import RoleNetwork, sample

BATCH = 32
LINES_PER_POSTER = 6  # in one step. More costs time, and lets crowded posters outweigh plain ones
LEARNING_RATE, WEIGHT_DECAY = 4e-3, 0.05
SMOOTHING = 0.03  # keeps the network from a certainty that no wording could overturn
MAP_SIDE = 16
SEEDS_PER_RUN = 10**6
HELD_OUT = 500


@dataclass(frozen=True)
class Example:
    view: View
    roles: list[int]
    products: Image
    """The products' mask, at the size of the page map. Learning it teaches the map what an object is."""


def make_examples(seeds: range, materials: Materials) -> list[Example]:
    posters = (make_shop_poster(seed, materials) for seed in seeds)
    return [
        Example(
            view_of(poster.image, poster.quads, poster.quads, poster.is_section),
            [ROLES.index(role) for role in poster.roles],
            cv2.resize(poster.products, (MAP_SIDE, MAP_SIDE), interpolation=cv2.INTER_AREA),
        )
        for poster in posters
        if poster.roles
    ]


def train(examples: list[Example], steps: int, seed: int) -> RoleNetwork:
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    network = RoleNetwork().to(memory_format=torch.channels_last)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, total_steps=steps, pct_start=0.1)
    losses = []
    for step in range(1, steps + 1):
        loss = _loss(network, [examples[index] for index in rng.integers(len(examples), size=BATCH)], rng)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        losses.append(loss.item())
        if step % 500 == 0:
            print(
                f"step {step}: loss {np.mean(losses[-500:]):.3f}, {time.process_time():.0f} CPU s", flush=True
            )
    return network.eval()


def _loss(network: RoleNetwork, batch: list[Example], rng: np.random.Generator) -> Tensor:
    chosen = [rng.permutation(len(each.roles))[:LINES_PER_POSTER] for each in batch]
    pairs = list(zip(batch, chosen, strict=True))
    pages = torch.from_numpy(np.stack([each.view.page for each in batch]))
    masks = torch.from_numpy(np.stack([each.products for each in batch])) / 255
    places = pad_sequence(
        [torch.from_numpy(each.view.places[lines]) for each, lines in pairs], batch_first=True
    )
    is_line = torch.arange(places.shape[1]) < torch.tensor([len(lines) for lines in chosen])[:, None]
    strips = torch.from_numpy(np.concatenate([each.view.strips[lines] for each, lines in pairs]))
    shapes = torch.from_numpy(np.concatenate([each.view.shapes[lines] for each, lines in pairs]))
    roles = torch.from_numpy(np.concatenate([np.take(each.roles, lines) for each, lines in pairs]))
    if rng.random() < 0.5:
        pages, masks, places = pages.flip(2), masks.flip(2), places * torch.tensor([-1, 1])
    pages = torch.cat([_regraded(pages[..., :3], rng), pages[..., 3:]], 3)
    strips = _regraded(strips, rng)
    # oneDNN builds kernels for each batch size that it meets, so there are only a few.
    count = len(roles) - len(roles) % 16
    with torch.autocast("cpu", torch.bfloat16):
        maps = network.page_map(pages)
        logits = network.logits(sample(maps, places)[is_line][:count], strips[:count], shapes[:count])
        found = network.mask(maps)[:, 0]
    role_loss = functional.cross_entropy(logits.float(), roles[:count], label_smoothing=SMOOTHING)
    return role_loss + functional.binary_cross_entropy_with_logits(found.float(), masks)


def _regraded(pictures: Tensor, rng: np.random.Generator) -> Tensor:
    """Each with its own exposure, contrast and white balance, as real posters vary more than ours."""
    regraded = []
    for picture in pictures.numpy():
        gain = np.exp(rng.normal(0.03, 0.12) + rng.normal(0, 0.04, 3))
        saturation = rng.uniform(0.75, 1.3)
        matrix = gain[:, None] * (saturation * np.eye(3) + (1 - saturation) / 3)
        regraded.append(cv2.transform(picture, np.c_[matrix, (1 - gain) * rng.uniform(0, 255)]))
    return torch.from_numpy(np.stack(regraded))


def inputs_of(view: View) -> dict[str, Tensor]:
    return {name: torch.from_numpy(array) for name, array in vars(view).items()}


@torch.no_grad()
def accuracy(network: RoleNetwork, examples: list[Example]) -> float:
    right = [network(**inputs_of(each.view)).argmax(1).numpy() == each.roles for each in examples]
    return float(np.concatenate(right).mean())


def export(network: RoleNetwork, view: View, path: Path) -> None:
    inputs = inputs_of(view)
    torch.onnx.export(
        network,
        tuple(inputs.values()),
        path,
        input_names=list(inputs),
        output_names=["roles"],
        dynamic_axes={name: {0: "lines"} for name in ("strips", "places", "shapes", "roles")},
        opset_version=17,
        dynamo=False,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the role network on generated shop posters.")
    parser.add_argument("--photos", type=Path, required=True, help="JPEG photographs, each of one subject")
    parser.add_argument("--backgrounds", type=Path, default=Path("/usr/share/backgrounds/mate"))
    parser.add_argument("--clip-art", type=Path, default=Path("/usr/share/openclipart/png"))
    parser.add_argument("--posters", type=int, default=32_000, help="each takes about 0.13 MB of memory")
    parser.add_argument("--steps", type=int, default=13_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    options = parser.parse_args()
    # More threads would sum in another order, and so give other weights.
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    materials = load_materials(options.photos, options.backgrounds, options.clip_art)
    first = options.seed * SEEDS_PER_RUN
    held_out = make_examples(range(first, first + HELD_OUT), materials)
    examples = make_examples(range(first + HELD_OUT, first + HELD_OUT + options.posters), materials)
    network = train(examples, options.steps, options.seed)
    print(f"right on {accuracy(network, held_out):.3f} of the lines of held-out generated posters")
    export(network, held_out[0].view, options.out)


if __name__ == "__main__":
    main()
