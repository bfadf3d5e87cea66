"""From a picture's file to an edited file, whatever edits the pixels."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import PIL.Image

from glyphmill.editing.predicting import Url, new_file
from glyphmill.errors import Rejected, UsageError
from glyphmill.geometry import Image
from glyphmill.media.images import decode_image
from glyphmill.storage.folder import locate
from glyphmill.storage.secrets import public_url

FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".webp": "WEBP"}


def edit_picture_file(picture: Url, out: Url, edit: Callable[[Image], Image], overwrite: bool) -> None:
    if (kind := FORMATS.get(Path(out).suffix.lower())) is None:
        raise UsageError(f"For one picture, --out must end in one of {', '.join(FORMATS)}.")
    with new_file(out, overwrite) as file, opened_picture(picture) as poster:
        PIL.Image.fromarray(edit(poster)).save(file, kind, quality=95, subsampling=0)


@contextmanager
def opened_picture(picture: Url) -> Iterator[Image]:
    fs, path = locate(str(picture))
    try:
        yield decode_image(fs.cat_file(path))
    except Rejected as rejection:
        raise UsageError(f"Cannot edit {public_url(str(picture))}: {rejection.detail}.") from None
