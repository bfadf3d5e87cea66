"""Files, folders, globs and manifests, turned into sources by listing alone."""

import glob
import os
import posixpath
from collections.abc import Iterable

from fsspec import AbstractFileSystem

from glyphmill.errors import GlyphmillError, RetryableError, UsageError
from glyphmill.inputs import manifests
from glyphmill.inputs.listings import Info, info_of, is_web, look_up, stamp_of, walk
from glyphmill.records.manifest import TABLES
from glyphmill.records.sources import Given, Source
from glyphmill.storage.folder import PRIVATE, locate
from glyphmill.storage.secrets import describe, public_url
from glyphmill.subsets import subset_names

# What is taken from a folder. The content, not the name, then decides what a file is.
MEDIA_SUFFIXES = frozenset((
    "", ".tar", ".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".avif", ".heic", ".heif", ".hif", ".tif",
    ".tiff", ".bmp", ".gif", ".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".ts", ".mts", ".m2ts", ".mpg",
    ".mpeg", ".vob", ".flv", ".wmv", ".asf", ".ogv", ".mxf", ".3gp",
))  # fmt: skip


class Listing:
    """The sources that a build's inputs name, by name."""

    def __init__(self, inputs: Iterable[str | os.PathLike[str]]) -> None:
        self.sources: dict[str, Source] = {}
        self.skipped = 0
        """Files in folders that are not named like media."""
        for url in map(str, inputs):
            try:
                self._add_input(url)
            except GlyphmillError:
                raise
            except Exception as error:  # each back end has exceptions of its own
                raise RetryableError(f"Could not list {public_url(url)}: {describe(error)}") from None

    def _add_input(self, url: str) -> None:
        fs, path = locate(url)
        if info := info_of(fs, path):
            self._add_named(url, info)
        elif glob.has_magic(path) and not is_web(url) and (matches := fs.glob(path, detail=True)):
            self._add_matches(fs, _prefix(url, path), path, matches)
        else:
            raise UsageError(f"{public_url(url)} does not exist, and matches nothing.")

    def _add_named(self, url: str, info: Info) -> None:
        if info["type"] != "directory" and manifests.suffix_of(url) in manifests.SUFFIXES:
            self._add_rows(manifests.read_manifest(url))
        else:
            self._add_entry(url, info, Given())

    def _add_matches(
        self, fs: AbstractFileSystem, prefix: str, pattern: str, matches: dict[str, Info]
    ) -> None:
        if manifests.suffix_of(pattern) in manifests.SUFFIXES:
            for path, info in matches.items():
                self._add_named(prefix + path, info)
            return
        top = posixpath.dirname(pattern[: min(pattern.find(c) for c in "*?[" if c in pattern)])
        found = [(path, info) for path, info in matches.items() if info["type"] != "directory"]
        for path, info in matches.items():
            if info["type"] == "directory" and posixpath.dirname(path) not in matches:
                found.extend(walk(fs, path))
        # A pattern that matches a dataset's shards does not match what marks it as a dataset.
        roots = {posixpath.dirname(posixpath.dirname(path)) for path, _ in found if path.endswith(".tar")}
        outputs = _outputs(root for root in roots if fs.exists(f"{root}/{PRIVATE}"))
        found = [(path, info) for path, info in found if not path.startswith(outputs)]
        self._add_found(prefix, top, dict(found).items(), Given())

    def _add_rows(self, rows: Iterable[tuple[str, Given]]) -> None:
        for url, info, given in look_up(rows):
            if info["type"] == "directory":
                self._add_entry(url, info, given)
            else:
                self._add(_source(url, info, given))

    def _add_entry(self, url: str, info: Info, given: Given) -> None:
        fs, path = locate(url)
        prefix = _prefix(url, path)
        if info["type"] == "directory":
            self._add_found(prefix, path, walk(fs, path), given)
        else:
            self._add(_source(prefix + path, info, given))

    def _add_found(self, prefix: str, top: str, files: Iterable[tuple[str, Info]], given: Given) -> None:
        found, datasets = [], set()
        for path, info in files:
            below = path[len(top.rstrip("/")) :]
            if f"/{PRIVATE}/" in below:
                datasets.add(path.partition(f"/{PRIVATE}/")[0])
            elif not ("/." in below or "/__MACOSX/" in below or "/@eaDir/" in below or path.endswith("/")):
                is_media = posixpath.splitext(below)[1].lower() in MEDIA_SUFFIXES
                found.append((path, _source(prefix + path, info, given) if is_media else None))
        outputs = _outputs(datasets)
        for path, source in found:
            if path.startswith(outputs):
                continue
            if source:
                self._add(source)
            else:
                self.skipped += 1

    def _add(self, source: Source) -> None:
        known = self.sources.setdefault(source.name, source)
        if known.given == source.given:
            return
        said = list(zip(known.given, source.given, strict=True))
        for column, (first, second) in zip(Given._fields, said, strict=True):
            if first and second and first != second:
                raise UsageError(
                    f"{source.name} is listed twice, with the {column} {first!r} and {second!r}."
                )
        self.sources[source.name] = known._replace(given=Given._make(a or b for a, b in said))


def discover(*inputs: str | os.PathLike[str]) -> list[Source]:
    """The sources that files, folders, globs, URLs and manifests name, in the order of their names."""
    return sorted(Listing(inputs).sources.values(), key=lambda source: source.name)


def printable(name: str) -> str:
    """A file name that can be stored, even where its bytes are not UTF-8."""
    return (
        name
        if name.isascii()
        else name.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")
    )


def _outputs(datasets: Iterable[str]) -> tuple[str, ...]:
    """How the paths of their own files start. A dataset may lie among its inputs, or share their folder."""
    folders = [f"{name}/" for name in (*subset_names(), *TABLES, "reviews", "work")]
    names = [*folders, "manifest.json", "README.md", "report.html"]
    return tuple(f"{root}/{name}" for root in datasets for name in names)


def _source(url: str, info: Info, given: Given) -> Source:
    return Source(printable(public_url(url)), url, info["size"] or 0, stamp_of(info), given)


def _prefix(url: str, path: str) -> str:
    """What turns a path on `url`'s file system back into a URL."""
    if "://" not in url or url.startswith("file://"):
        return ""
    bare = url.rstrip("/")
    if "::" in url and not bare.endswith(path.rstrip("/")):
        raise UsageError(
            f"{public_url(url)} names files inside an archive. Unpack it, or pass plain tar files."
        )
    return bare[: len(bare) - len(path.rstrip("/"))]
