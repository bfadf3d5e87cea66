"""RAFT and FID's Inception network: the only measures that need torch."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glyphmill.errors import RetryableError, UsageError
from glyphmill.evaluate.warping_error import Flow, FlowEstimator
from glyphmill.geometry import Image
from glyphmill.storage.folder import checksum
from glyphmill.storage.secrets import describe


@dataclass(frozen=True)
class Weights:
    """A file that its makers publish, and that torch's hub keeps under its own name."""

    name: str
    url: str

    def check(self, models: str | None) -> None:
        """Fail now for whatever can be known without loading."""
        if not all(find_spec(package) for package in ("torch", "torchvision", "pytorch_fid")):
            raise UsageError(f"{self.name} needs the metrics extra: pip install '.[metrics]' in a clone.")
        if models and not self.path(models).is_file():
            raise UsageError(f"{self.path(models)} is missing. It is a copy of {self.url}.")

    def path(self, models: str | None) -> Path:
        if models:
            return Path(models, "torch", "checkpoints", self.url.rpartition("/")[2])
        import torch

        return Path(torch.hub.get_dir(), "checkpoints", self.url.rpartition("/")[2])

    def checksum(self, models: str | None) -> str:
        with self.path(models).open("rb") as file:
            return checksum(file)

    @contextmanager
    def loading(self, models: str | None) -> Iterator[None]:
        """Within this, torch finds the file in `models`, or else downloads it once."""
        self.check(models)
        import torch

        path, usual = self.path(models), torch.hub.get_dir()
        torch.hub.set_dir(path.parents[1])
        try:
            if path.is_file():
                torch.load(path, "cpu", weights_only=True)  # the libraries' own loading would run any pickle
            yield
        except Exception as error:
            if path.is_file():
                raise UsageError(f"{path} does not hold {self.name}'s weights. Get {self.url}.") from error
            raise RetryableError(
                f"Could not get {self.url} ({describe(error)}). Check the network, or pass --models DIR "
                f"with a copy at {self.path('DIR')}."
            ) from error
        finally:
            torch.hub.set_dir(usual)


# The weights of RAFT's paper, as torchvision publishes them.
RAFT = Weights("RAFT", "https://download.pytorch.org/models/raft_large_C_T_V1-22a6c225.pth")
INCEPTION = Weights(
    "FID",
    "https://github.com/mseitzer/pytorch-fid/releases/download/fid_weights/"
    "pt_inception-2015-12-05-6726825d.pth",
)


@cache
def load_raft(models: str | None) -> FlowEstimator:
    """For frames whose sides are multiples of 8, and at least 128."""
    with RAFT.loading(models):
        from torchvision.models.optical_flow import Raft_Large_Weights, raft_large

        run = _runner(raft_large(weights=Raft_Large_Weights.C_T_V1))

    def estimate(first: Image, second: Image) -> Flow:
        flow = run(*(frame / np.float32(127.5) - 1 for frame in (first, second)))
        return np.ascontiguousarray(flow.transpose(1, 2, 0))

    return estimate


@cache
def load_inception(models: str | None) -> Callable[[Image], NDArray[np.float32]]:
    """From a picture of any size to its 2,048 features."""
    with INCEPTION.loading(models):
        from pytorch_fid.inception import InceptionV3

        run = _runner(InceptionV3())
    return lambda image: run(image / np.float32(255)).ravel()


def frechet_distance(first: NDArray[np.floating], second: NDArray[np.floating]) -> float:
    """Between the Gaussians fitted to two (pictures, features) arrays of two or more rows.

    >>> round(frechet_distance(np.array([[0.0], [2.0]]), np.array([[3.0], [5.0]])), 6)
    9.0
    """
    means = [each.mean(0, np.float64) for each in (first, second)]
    a, b = ((each - mean) / (len(each) - 1) ** 0.5 for each, mean in zip((first, second), means, strict=True))
    # The trace of the root of the covariances' product, without the root, which is unstable for few pictures.
    shared = np.linalg.norm(a @ b.T, "nuc")
    return max(float(np.square(means[0] - means[1]).sum() + (a * a).sum() + (b * b).sum() - 2 * shared), 0)


def _runner(network: Any) -> Callable[..., NDArray[np.float32]]:
    """From (height, width, 3) arrays to the last of the network's outputs, on CUDA if there is any."""
    import torch

    device = "cuda" if torch.cuda.is_available() else "cpu"
    network = network.eval().to(device)

    def run(*images: NDArray[np.float32]) -> NDArray[np.float32]:
        batches = (torch.from_numpy(each).permute(2, 0, 1)[None].contiguous().to(device) for each in images)
        with torch.inference_mode():
            return network(*batches)[-1][0].cpu().numpy()

    return run
