"""Model files: from the Hugging Face hub, or from a folder laid out like it."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from glyphmill.errors import RetryableError, UsageError


@dataclass(frozen=True)
class Model:
    repo: str
    files: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.repo.rpartition("/")[2]

    def locate(self, models: str | None) -> Path:
        """The files' folder: in `models` if given, else in the hub's cache, filled if need be."""
        if models is None:
            return self._download()
        folder = Path(models) / self.name
        if missing := [name for name in self.files if not (folder / name).is_file()]:
            raise UsageError(
                f"{folder / missing[0]} is missing. The models folder needs a copy of the hub repo "
                f"{self.repo}. `glyphmill models fetch --out {models}` copies the models that a build needs, "
                f"and `hf download {self.repo} --local-dir {folder}` any one."
            )
        return folder

    def checksum(self, models: str | None) -> str:
        folder = self.locate(models)
        digest = hashlib.sha256()
        for name in self.files:
            with (folder / name).open("rb") as file:
                hashlib.file_digest(file, lambda: digest)
        return digest.hexdigest()

    def _download(self) -> Path:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        # A cached copy is never refreshed: new weights would change a dataset that is still growing.
        cached = [try_to_load_from_cache(self.repo, name) for name in self.files]
        try:
            paths = [
                path if isinstance(path, str) else hf_hub_download(self.repo, name)
                for name, path in zip(self.files, cached, strict=True)
            ]
        except Exception as error:
            raise RetryableError(
                f"Could not get {self.repo} from the Hugging Face hub ({type(error).__name__}). Check the "
                f"network and the model's name, or pass --models DIR with a copy in DIR/{self.name}."
            ) from error
        return Path(paths[0]).parents[len(Path(self.files[0]).parts) - 1]
