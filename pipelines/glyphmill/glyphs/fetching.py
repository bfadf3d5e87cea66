"""Getting the catalogue's faces from npm, each as one TrueType file."""

import hashlib
import logging
import shutil
import subprocess
import tarfile
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from glyphmill.errors import RetryableError, UsageError
from glyphmill.glyphs.catalogue import Catalogue, FontPackage, ListedFace, Package
from glyphmill.glyphs.font_files import is_whole, join_slices
from glyphmill.glyphs.locations import font_cache
from glyphmill.storage.atomic import write_atomically

log = logging.getLogger(__name__)

DOWNLOADS_AT_ONCE = 4
ALTERNATIVES = (
    "To do without, pass --fonts starter (the two fonts that pip installed) or --fonts DIR (your own fonts, "
    "or a copy made elsewhere by `glyphmill fonts fetch --out DIR`)."
)
# By itself npm waits over a minute between tries, which an offline user would take for a hang.
NPM_OPTIONS = (
    "--fetch-retry-mintimeout=500",
    "--fetch-retry-maxtimeout=2000",
    "--ignore-scripts",
    "--loglevel=error",
    "--no-update-notifier",
)
DECODE_IN_PLACE = """
const fs = require("fs"), decode = require(process.argv[1]);
(async () => {
    for (const name of fs.readdirSync(".")) fs.writeFileSync(name, await decode(fs.readFileSync(name)));
})();
"""


def fetch_catalogue(catalogue: Catalogue) -> Path:
    """The cache folder, with every face in it. Only what it lacks is fetched, by one process at a time."""
    folder = font_cache() / "catalogue"
    if _incomplete(catalogue, folder):
        try:
            folder.mkdir(parents=True, exist_ok=True)
            log.warning("Fetching the font catalogue into %s. This happens once.", folder)
            with FileLock(folder.with_suffix(".lock")):
                if packages := _incomplete(catalogue, folder):
                    _fetch(packages, catalogue.decoder, folder)
        except OSError as error:
            fix = "GLYPHMILL_CACHE names another folder."
            raise RetryableError(f"Could not keep fonts in {folder}: {error}. {fix} {ALTERNATIVES}") from None
    return folder


def copy_catalogue(catalogue: Catalogue, out: Path) -> None:
    """The faces and their licences, as a folder that `--fonts` takes."""
    folder = fetch_catalogue(catalogue)
    names = [face.file_name for face in catalogue.faces] + [
        _licence_name(each) for each in catalogue.packages
    ]
    try:
        out.mkdir(parents=True, exist_ok=True)
        for name in names:
            write_atomically(out / name, (folder / name).read_bytes())
    except OSError as error:
        raise UsageError(f"Could not copy the fonts to {out}: {error}.") from None


def _incomplete(catalogue: Catalogue, folder: Path) -> list[FontPackage]:
    return [
        package
        for package in catalogue.packages
        if not (folder / _licence_name(package)).exists()
        or not all(is_whole(folder / face.file_name) for face in package.faces)
    ]


def _licence_name(package: FontPackage) -> str:
    return f"LICENCE-{package.name.rpartition('/')[2]}.txt"


def _fetch(packages: list[FontPackage], decoder: Package, folder: Path) -> None:
    scratch = folder.with_suffix(".partial")
    shutil.rmtree(scratch, ignore_errors=True)  # left by a run that was killed
    scratch.mkdir()
    pool = ThreadPoolExecutor(DOWNLOADS_AT_ONCE)
    try:
        for name, data in _download(decoder, ["*.js", "package.json"], scratch).items():
            (path := scratch / "decoder" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
        list(pool.map(lambda package: _install(package, scratch, folder), packages))
    finally:
        pool.shutdown(cancel_futures=True)
        shutil.rmtree(scratch, ignore_errors=True)


def _install(package: FontPackage, scratch: Path, folder: Path) -> None:
    files = _download(package, [package.licence_file, *(face.files for face in package.faces)], scratch)

    def matching(pattern: str) -> list[bytes]:
        return [files[name] for name in sorted(files) if fnmatchcase(name, pattern)]

    for face in package.faces:
        parts = matching(face.files)
        font = _join(face, parts, scratch) if face.files.endswith(".woff2") else parts[0]
        write_atomically(folder / face.file_name, font)
    # Some packages state the licence only in the comment that opens a style sheet.
    statement = matching(package.licence_file)[0].partition(b"@font-face")[0]
    write_atomically(folder / _licence_name(package), statement)
    log.info("Fetched %s", package.spec)


def _download(package: Package, patterns: list[str], scratch: Path) -> dict[str, bytes]:
    """The package's files that match a pattern. Nothing is read from a tarball with the wrong checksum."""
    with TemporaryDirectory(dir=scratch) as folder:
        _run("npm", ["pack", package.spec, "--pack-destination", ".", *NPM_OPTIONS], Path(folder))
        (tarball,) = Path(folder).glob("*.tgz")
        with tarball.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != package.sha256:
                raise RetryableError(
                    f"{package.spec} does not have the catalogue's checksum. Check which registry npm uses "
                    f"(`npm config get registry`). {ALTERNATIVES}"
                )
        files = {}
        with tarfile.open(tarball) as archive:
            for member in archive:
                name = member.name.partition("/")[2]
                if any(fnmatchcase(name, each) for each in patterns) and (
                    file_in := archive.extractfile(member)
                ):
                    files[name] = file_in.read()
        return files


def _join(face: ListedFace, parts: list[bytes], scratch: Path) -> bytes:
    with TemporaryDirectory(dir=scratch) as folder:
        slices = [Path(folder) / str(number) for number in range(len(parts))]
        for path, part in zip(slices, parts, strict=True):
            path.write_bytes(part)
        decoder = (scratch / "decoder" / "decompress.js").resolve()
        _run("node", ["-e", DECODE_IN_PLACE, str(decoder)], Path(folder))
        return join_slices(slices, face.family, face.weight)


def _run(program: str, arguments: list[str], folder: Path) -> None:
    if (path := shutil.which(program)) is None:
        raise UsageError(
            f"Fetching the font catalogue needs {program}, which comes with Node.js. {ALTERNATIVES}"
        )
    done = subprocess.run(
        [path, *arguments], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, errors="replace"
    )
    if done.returncode:
        cause = " ".join(done.stderr.splitlines()[:2])[:300]
        raise RetryableError(f"Could not fetch the font catalogue ({program} says: {cause}). {ALTERNATIVES}")
