"""Where costly things are kept."""

import os
from pathlib import Path
from typing import Protocol

import platformdirs


def user_cache() -> Path:
    """The folder for what all of a user's builds share."""
    return Path(os.environ.get("GLYPHMILL_CACHE") or platformdirs.user_cache_dir("glyphmill"))


def models_folder(models: str | os.PathLike[str] | None) -> str | None:
    """The folder that was given, or that GLYPHMILL_MODELS names, as every worker can find it."""
    models = models or os.environ.get("GLYPHMILL_MODELS")
    return str(Path(models).expanduser().absolute()) if models else None


class Cache(Protocol):
    """Bytes by a hexadecimal key. A plain dict is one."""

    def get(self, key: str, /) -> bytes | None: ...

    def __setitem__(self, key: str, value: bytes, /) -> None: ...
