"""The parts of a diffusers pipeline, from the hub or from a folder in the hub's layout."""

from pathlib import Path
from typing import Any

import torch

from glyphmill.errors import RetryableError, UsageError
from glyphmill.storage.secrets import describe


def local_copy(model: str, models: str | None) -> Path | None:
    """Where `model`, a folder or a hub repo, is to be read from; None if it is to be downloaded."""
    root = Path(model).expanduser()
    if root.is_dir():
        return root
    if root.is_absolute() or model.startswith(".") or model.count("/") != 1:
        raise UsageError(f"The model {model} is neither a folder nor a hub repo such as owner/name.")
    return Path(models, root.name) if models else None


def locate_part(model: str, part: str, models: str | None) -> Path:
    """The folder of `part`, such as `vae`. Only that part is downloaded.

    `model` is a folder or a hub repo. Where there is a `models` folder, the repo must be in it.
    """
    root = local_copy(model, models) or _download(model, part)
    if not (root / part).is_dir():
        fix = (
            f"`hf download {model} --local-dir {root}` makes one" if root != Path(model).expanduser() else ""
        )
        raise UsageError(
            f"{root / part} is missing. {root} must be a copy of a diffusers pipeline{'; ' * bool(fix)}{fix}."
        )
    return root / part


def load_part(kind: Any, model: str, part: str, models: str | None, dtype: torch.dtype | None = None) -> Any:
    """`kind.from_pretrained` on that folder. A network comes frozen, in `dtype`, and never from a pickle."""
    folder = locate_part(model, part, models)
    is_network = isinstance(kind, type) and issubclass(kind, torch.nn.Module)
    options: dict[str, Any] = {}
    if is_network:
        dtype_option = "torch_dtype" if kind.__module__.startswith("diffusers") else "dtype"
        options = {dtype_option: dtype or torch.float32, "use_safetensors": True, "output_loading_info": True}
    try:
        loaded = kind.from_pretrained(folder, local_files_only=True, **options)
    except (torch.OutOfMemoryError, MemoryError):
        raise
    except Exception as error:  # each library, and each kind of damage, has its own
        raise UsageError(f"Cannot load {folder} as a {kind.__name__}: {describe(error)}") from error
    if not is_network:
        return loaded
    network, report = loaded
    if missing := sorted(report["missing_keys"]):  # the libraries would go on with random weights
        raise UsageError(f"{folder} is not a whole {kind.__name__}: it lacks {missing[0]}. Fetch it again.")
    return network.requires_grad_(False).eval()


def _download(repo: str, part: str) -> Path:
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    # The revision in the cache is kept: new weights would change a run that is resumed.
    index = try_to_load_from_cache(repo, "model_index.json")
    revision = Path(index).parent.name if isinstance(index, str) else None
    try:
        return Path(
            snapshot_download(repo, revision=revision, allow_patterns=["model_index.json", f"{part}/*"])
        )
    except Exception as error:
        raise RetryableError(
            f"Could not get {repo} from the Hugging Face hub ({type(error).__name__}). Check the network and "
            f"the model's name, or pass --models DIR with a copy in DIR/{repo.rpartition('/')[2]}."
        ) from error
