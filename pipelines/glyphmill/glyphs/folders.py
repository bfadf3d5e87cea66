"""Fonts in a folder, local or remote: a user's own, or a copy of the catalogue."""

import hashlib
import io
import json
import logging
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any

import freetype
from filelock import FileLock
from pydantic import TypeAdapter

from glyphmill.errors import RetryableError, UsageError
from glyphmill.glyphs import faults
from glyphmill.glyphs.catalogue import Catalogue
from glyphmill.glyphs.characters import is_han
from glyphmill.glyphs.faces import Face, FaceRecord, FontFile
from glyphmill.glyphs.font_files import is_whole
from glyphmill.glyphs.locations import font_cache
from glyphmill.storage.atomic import write_atomically

log = logging.getLogger(__name__)

SUFFIXES = (".ttf", ".otf", ".ttc", ".otc", ".woff", ".woff2")
Records = TypeAdapter(dict[int, FaceRecord])  # by the face's index in its file


def faces_in(url: str, catalogue: Catalogue) -> list[Face]:
    """The faces at `url` that draw Chinese: the catalogue's in its order, then the others by file name."""
    import fsspec

    try:
        filesystem, root = fsspec.core.url_to_fs(url)
        listing = filesystem.find(root, detail=True)
        files = [_File(filesystem, root, name, listing[name]) for name in sorted(listing)]
        files = [each for each in files if each.is_font]
        by_name = {each.relative.name: each for each in files}
        listed = {face.file_name: face for face in catalogue.faces}
        faces = [Face(face, by_name[name].as_listed()) for name, face in listed.items() if name in by_name]
        faces += [face for each in files if each.relative.name not in listed for face in each.own_faces()]
    except (ImportError, ValueError) as error:
        raise UsageError(f"Cannot read fonts from {url}: {error}") from None
    except OSError as error:
        raise RetryableError(f"Could not read the fonts in {url}: {error}") from None
    if not faces:
        raise UsageError(
            f"{url} holds no Chinese font. --fonts takes `catalogue`, `starter`, or a folder of "
            f"{', '.join(SUFFIXES)} files."
        )
    return faces


class _File:
    """A font file in a listing. What is costly to learn about it is kept until its listing changes."""

    def __init__(self, filesystem: Any, root: str, name: str, info: dict[str, Any]) -> None:
        self._filesystem, self._name = filesystem, name
        self.relative = PurePosixPath(name.removeprefix(root).lstrip("/") or PurePosixPath(name).name)
        self.is_font = self.relative.suffix.lower() in SUFFIXES and not self.relative.name.startswith(".")
        self._is_local = "file" in filesystem.protocol and "local" in filesystem.protocol
        identity = [filesystem.unstrip_protocol(name), info, faults.VERSION]
        self._key = hashlib.sha256(json.dumps(identity, sort_keys=True, default=str).encode()).hexdigest()

    def as_listed(self) -> FontFile:
        path = self._openable()
        if not is_whole(path):
            raise UsageError(
                f"{self._name} is cut short. Copy it again, or run `glyphmill fonts fetch --out DIR`."
            )
        return FontFile(path)

    def own_faces(self) -> list[Face]:
        path = self._openable()
        records = Records.validate_json(self._kept(".json", lambda: self._audit(path)).read_bytes())
        # With its suffix, a file's name tells apart a.ttf and a.otf, and both from the catalogue's ids.
        ids = {index: f"{self.relative}#{index}" if index else str(self.relative) for index in records}
        return [
            Face(record.model_copy(update={"id": ids[index]}), FontFile(path, index))
            for index, record in records.items()
        ]

    def _openable(self) -> Path:
        if self._is_local and self.relative.suffix.lower() != ".woff2":
            return Path(self._name)
        return self._kept(".font", self._download)

    def _download(self) -> bytes:
        data = self._filesystem.cat_file(self._name)
        if not data.startswith(b"wOF2"):
            return data
        from fontTools.ttLib import woff2  # freetype-py's wheels cannot open this format

        plain = io.BytesIO()
        try:
            woff2.decompress(io.BytesIO(data), plain)
        except Exception as error:  # fontTools has no one class for damaged input
            raise self._unreadable(error) from None
        return plain.getvalue()

    def _audit(self, path: Path) -> bytes:
        log.warning("Checking the glyphs of %s. This happens once.", self.relative)
        with path.open("rb") as file:
            checksum = hashlib.file_digest(file, "sha256").hexdigest()
        records = {}
        try:
            for index in range(FontFile(path).faces_in_file):
                font = FontFile(path, index)
                if han := set(filter(is_han, font.mapped())):
                    denied = faults.find_faults(font)
                    if han.difference(*denied.values()):
                        records[index] = FaceRecord(
                            id="", family=font.family, style="unknown", weight=font.weight, sha256=checksum,
                            denied=denied,
                        )  # fmt: skip
        except freetype.FT_Exception as error:
            raise self._unreadable(error) from None
        return Records.dump_json(records)

    def _kept(self, suffix: str, make: Callable[[], bytes]) -> Path:
        path = font_cache() / "folders" / f"{self._key}{suffix}"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(path.with_suffix(".lock")):
                if not path.exists():
                    write_atomically(path, make())
        return path

    def _unreadable(self, error: Exception) -> UsageError:
        return UsageError(f"{self._name} is not a usable font ({error}). Replace or remove it.")
