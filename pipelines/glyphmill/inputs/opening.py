"""A source's bytes, whether it is a file or a member of a tar file."""

import io
import posixpath
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

from glyphmill.errors import Rejected, RetryableError
from glyphmill.inputs.discovery import MEDIA_SUFFIXES, printable
from glyphmill.inputs.listings import is_web, stamp_of
from glyphmill.records.sources import MISSING, UNKNOWN, Source
from glyphmill.storage.folder import locate
from glyphmill.storage.secrets import describe

BLOCK = 1 << 20
SMALL_DOWNLOAD = 64 << 20  # fetched whole, as many web servers ignore ranges
LONGEST_CAPTION = 1 << 16


class InputError(RetryableError):
    """A source could not be read this time."""


class _Slice(io.RawIOBase):
    """A range of a file. It remembers a failed read, which a decoder would report as a damaged file."""

    def __init__(self, file: BinaryIO, offset: int, length: int) -> None:
        self._file, self._offset, self._length = file, offset, length
        self._position = 0
        self.failure: Exception | None = None

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, position: int, whence: int = io.SEEK_SET) -> int:
        self._position = max((0, self._position, self._length)[whence] + position, 0)
        return self._position

    def readinto(self, buffer: Any) -> int:
        wanted = min(len(buffer), self._length - self._position)
        if wanted <= 0 or self.failure:
            return 0
        try:
            self._file.seek(self._offset + self._position)
            data = self._file.read(wanted)
        except Exception as error:
            self.failure = error
            return 0
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


@contextmanager
def open_source(source: Source) -> Iterator[BinaryIO]:
    """A seekable file. Raises InputError if a read fails or the file is no longer the one that was listed."""
    if source.size == MISSING:
        raise Rejected("not_found", "there is no such file")
    fs, path = locate(source.url)
    try:
        info = fs.info(path)
        if source.size == UNKNOWN or (info["size"] or 0, stamp_of(info)) != (source.size, source.stamp):
            raise OSError("the file changed, or could not be listed, when this run began")
        is_seekable = source.size > (SMALL_DOWNLOAD if is_web(source.url) else 0)
        file = fs.open(path, "rb", block_size=4 * BLOCK) if is_seekable else io.BytesIO(fs.cat_file(path))
    except Exception as error:
        raise InputError(describe(error.__cause__ or error)) from None
    with file:
        raw = _Slice(
            file, source.offset, file.seek(0, io.SEEK_END) if source.length is None else source.length
        )
        try:
            yield io.BufferedReader(raw, BLOCK)
        finally:
            if raw.failure:
                raise InputError(describe(raw.failure)) from None


def is_archive(source: Source) -> bool:
    return source.archive is None and source.name.partition("#")[0].lower().endswith(".tar")


def archive_members(source: Source) -> tuple[list[Source], str | None]:
    """The media in a tar file, captioned by their `.txt` twins, and any damage that ended the list."""
    members: dict[str, tarfile.TarInfo] = {}
    captions, damage = {}, None
    with open_source(source) as file:
        try:
            with tarfile.open(fileobj=file, mode="r:") as archive:
                for member in archive:
                    stem, suffix = posixpath.splitext(posixpath.normpath(member.name))
                    if not member.isfile() or posixpath.basename(stem).startswith("."):
                        continue
                    if suffix.lower() in MEDIA_SUFFIXES - {".tar", ""}:
                        members[stem + suffix] = member
                    elif suffix == ".txt" and member.size <= LONGEST_CAPTION:
                        file.seek(member.offset_data)
                        captions[stem] = file.read(member.size).decode("utf-8-sig", "replace").strip()
                file.seek(archive.offset)
                if file.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
                    damage = "it has no end marker"
        except tarfile.TarError as error:
            damage = str(error)
    found = []
    for name, member in members.items():
        caption = source.given.caption or captions.get(posixpath.splitext(name)[0]) or None
        found.append(
            source._replace(
                name=f"{source.name}/{printable(name)}",
                given=source.given._replace(caption=caption),
                archive=source.name,
                offset=member.offset_data,
                length=member.size,
            )
        )
    return found, damage
