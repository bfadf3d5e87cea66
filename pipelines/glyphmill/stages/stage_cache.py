"""`work/`: finished stage results, by a key made of all that they depend on."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from glyphmill.dataset.store import WORK
from glyphmill.records.base import Record
from glyphmill.storage.folder import Folder

Stored = TypeVar("Stored", bound=Record)


@dataclass(frozen=True)
class StageCache:
    folder: Folder

    def read(self, name: str, kind: type[Stored]) -> Stored:
        return kind.model_validate_json(self.folder.read(f"{WORK}/{name}.json"))

    def write(self, name: str, record: Record) -> None:
        self.folder.write(f"{WORK}/{name}.json", record.model_dump_json().encode())

    def result(self, name: str, kind: type[Stored], compute: Callable[[], Stored]) -> Stored:
        """The stored result, or else a new one, which is stored. An exception is never stored."""
        if data := self.folder.get(f"{WORK}/{name}.json"):
            return kind.model_validate_json(data)
        self.write(name, record := compute())
        return record


@dataclass(frozen=True)
class AnswerCache:
    """The servers' answers, by a hash of the request."""

    folder: Folder

    def get(self, key: str, /) -> bytes | None:
        return self.folder.get(self._name(key))

    def __setitem__(self, key: str, value: bytes, /) -> None:
        self.folder.write(self._name(key), value)

    @staticmethod
    def _name(key: str) -> str:
        return f"{WORK}/answers/{key[:2]}/{key[2:]}"
