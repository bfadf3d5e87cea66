"""Encoders' outputs kept on disk, so that the encoders need not stay in memory."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save

from glyphmill.console_log import ConsoleLog
from glyphmill.errors import RetryableError
from glyphmill.storage.folder import Folder
from glyphmill.train.ranks import Ranks

Tensors = Mapping[str, torch.Tensor]


class EmbeddingCache:
    """Named tensors for each text. It pickles, so loader workers can read it.

    `encoder` must name all else that decides them: the model, its precision, the template, a length limit.
    If all ranks see `folder`, it `is_shared`, and they share the work of filling it.
    """

    def __init__(self, folder: Path, encoder: str, is_shared: bool = True) -> None:
        self.folder, self.encoder, self.is_shared = folder, encoder, is_shared

    def __contains__(self, text: str) -> bool:
        return (self.folder / self._name(text)).exists()

    def __getitem__(self, text: str) -> dict[str, torch.Tensor]:
        path = self.folder / self._name(text)
        try:
            return load_file(path)
        except (SafetensorError, FileNotFoundError):
            path.unlink(missing_ok=True)
            raise RetryableError(f"{path} is missing or damaged. The same command makes it again.") from None

    def __setitem__(self, text: str, tensors: Tensors) -> None:
        plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
        Folder(self.folder).write(self._name(text), save(plain))

    def fill(
        self,
        texts: Iterable[str],
        load: Callable[[], Callable[[str], Tensors]],
        ranks: Ranks,
        log: ConsoleLog,
    ) -> None:
        """Encode the texts that are missing. All ranks must give the same.

        `load` gives the encoding function. It is called only if there is work, and dropped afterwards.
        """
        own = sorted(set(texts))
        own = own[ranks.rank :: ranks.count] if self.is_shared else own

        @torch.no_grad()
        def work() -> None:
            if missing := [text for text in own if text not in self]:
                with torch.random.fork_rng(devices=[]):  # a full cache must not change later random weights
                    encode = load()
                    for text in log.track(missing, "Encoding texts"):
                        self[text] = encode(text)

        ranks.together(work)
        torch.cuda.empty_cache()

    def _name(self, text: str) -> str:
        digest = hashlib.sha256(f"{self.encoder}\0{text}".encode()).hexdigest()
        return f"{digest[:2]}/{digest[2:32]}.safetensors"
