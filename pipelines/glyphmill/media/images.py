"""Still images, decoded to the picture that a viewer shows and encoded without metadata."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import cv2
import numpy as np
import PIL.Image
import pillow_heif
from PIL import ImageCms, ImageOps, PngImagePlugin

from glyphmill.config.limits import Limits
from glyphmill.errors import Rejected
from glyphmill.geometry import Image

pillow_heif.register_heif_opener()

# Pillow knows many more, and hands some of them to other programs.
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF")
USUAL_SRGB = "sRGB IEC61966-2.1"  # converting from it would double the time, and only add rounding errors
JPEG_START, JPEG_END = b"\xff\xd8", b"\xff\xd9"
DECODING_ERRORS = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, struct.error)


def is_still_image(file: BinaryIO, max_pixels: int) -> bool:
    """Judged by the header alone. An animated GIF is a clip."""
    file.seek(0)
    try:
        with _open(file, max_pixels) as picture:
            return not (picture.format == "GIF" and getattr(picture, "is_animated", False))
    except PIL.UnidentifiedImageError:
        return False


def decode_image(data: bytes, max_pixels: int = Limits().poster_pixels) -> Image:
    """8-bit sRGB pixels, turned as the EXIF data says and with any transparency flattened."""
    try:
        return _decode(data, max_pixels)
    except Rejected:
        if not data.startswith(JPEG_START):
            raise
        # It may lack only its end marker. If so, nothing that stands before that marker changes the picture.
        ended, padded = (_decode(data + filler + JPEG_END, max_pixels) for filler in (b"", b"\x55" * 64))
        if not np.array_equal(ended, padded):
            raise
        return ended


def _decode(data: bytes, max_pixels: int) -> Image:
    try:
        with _open(io.BytesIO(data), max_pixels) as picture:
            ImageOps.exif_transpose(picture, in_place=True)
            return _to_rgb(picture)
    except PIL.UnidentifiedImageError:
        raise Rejected("unreadable", "not an image in a known format") from None


def png_size(data: bytes) -> tuple[int, int]:
    """The width and height in a PNG file's header."""
    return PngImagePlugin.PngImageFile(io.BytesIO(data)).size


def encode_png(image: Image) -> bytes:
    pixels = image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".png", pixels)[1].tobytes()


@contextmanager
def _open(file: BinaryIO, max_pixels: int) -> Iterator[PIL.Image.Image]:
    try:
        picture = PIL.Image.open(file, formats=FORMATS)
        if picture.width * picture.height > max_pixels:
            size = f"{picture.width}x{picture.height}"
            raise Rejected("too_many_pixels", f"{size} is over limits.poster_pixels ({max_pixels})")
        yield picture
    except PIL.UnidentifiedImageError:
        raise
    except (PIL.Image.DecompressionBombError, PIL.Image.DecompressionBombWarning):
        detail = f"it is over this process's PIL.Image.MAX_IMAGE_PIXELS ({PIL.Image.MAX_IMAGE_PIXELS})"
        raise Rejected("too_many_pixels", detail) from None
    except DECODING_ERRORS as error:
        raise Rejected("unreadable", f"damaged image: {error}") from None


def _to_rgb(picture: PIL.Image.Image) -> Image:
    if picture.mode.startswith("I"):
        picture = PIL.Image.fromarray((np.asarray(picture).clip(0, 65535) >> 8).astype(np.uint8))
    if not picture.has_transparency_data:
        return np.array(_to_srgb(picture))
    profile = picture.info.get("icc_profile") if picture.mode in ("RGBA", "P") else None
    picture = picture.convert("RGBA")
    alpha = picture.getchannel("A")
    colours = picture.convert("RGB")
    colours.info["icc_profile"] = profile
    colours = _to_srgb(colours)
    # Viewers show white behind a picture, but that would swallow white text.
    visible = np.array(colours.convert("L").histogram(mask=alpha))
    is_light = visible[215:].sum() > visible[:215].sum()
    backdrop = PIL.Image.new("RGB", picture.size, (48, 48, 48) if is_light else (255, 255, 255))
    backdrop.paste(colours, mask=alpha)
    return np.array(backdrop)


def _to_srgb(picture: PIL.Image.Image) -> PIL.Image.Image:
    if (embedded := picture.info.get("icc_profile")) and picture.mode in ("RGB", "CMYK"):
        try:
            profile, srgb = ImageCms.getOpenProfile(io.BytesIO(embedded)), ImageCms.createProfile("sRGB")
            if ImageCms.getProfileDescription(profile).strip() != USUAL_SRGB:
                picture = ImageCms.profileToProfile(picture, profile, srgb, outputMode="RGB") or picture
        except ImageCms.PyCMSError:
            pass  # viewers also ignore a profile that does not fit
    return picture if picture.mode == "RGB" else picture.convert("RGB")
