import io
import struct
import subprocess
import sys
import zlib

import numpy as np
import PIL.Image
import pytest
from PIL import ImageCms

from glyphmill.config.reading import ReadingSettings
from glyphmill.errors import Rejected
from glyphmill.geometry import as_quad, iou
from glyphmill.media.images import decode_image, is_still_image
from glyphmill.posters.reading import read_poster
from glyphmill.synthetic.posters import small_poster
from support.builds import run_cli

POSTER = small_poster(0)
PICTURE = PIL.Image.fromarray(POSTER.image)


def saved(picture, kind, **options):
    buffer = io.BytesIO()
    picture.save(buffer, kind, **options)
    return buffer.getvalue()


def turned(kind):
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    return saved(PICTURE.transpose(PIL.Image.Transpose.ROTATE_90), kind, exif=exif.tobytes(), quality=95)


def lettering_alone(level):
    alpha = np.abs(POSTER.image.astype(int) - POSTER.clean).max(2).clip(0, 100) * 2.55
    pixels = np.dstack([np.full_like(POSTER.image, level), alpha.astype(np.uint8)])
    return saved(PIL.Image.fromarray(pixels), "PNG")


FORMS = {
    "white on transparent": lambda: lettering_alone(255),
    "black on transparent": lambda: lettering_alone(0),
    "palette": lambda: saved(PICTURE.quantize(), "PNG"),
    "16-bit": lambda: saved(PIL.Image.fromarray(np.asarray(PICTURE.convert("L"), np.uint16) * 257), "PNG"),
    "cmyk": lambda: saved(PICTURE.convert("CMYK"), "JPEG", quality=95),
    "still gif": lambda: saved(PICTURE, "GIF"),
    **{f"turned {kind}": lambda kind=kind: turned(kind) for kind in ("JPEG", "PNG", "HEIF", "AVIF", "WEBP")},
}


@pytest.mark.parametrize("form", FORMS)
def test_the_text_is_found_where_a_viewer_shows_it(form, ocr):
    data = FORMS[form]()
    assert is_still_image(io.BytesIO(data), 10**6)
    image = decode_image(data)
    assert (image.shape, image.dtype) == (POSTER.image.shape, np.uint8)
    lines = {
        line.text.replace(" ", ""): line for line in read_poster(image, ocr, ReadingSettings()).trajectories
    }
    for track in POSTER.truth.tracks:
        assert iou(as_quad(lines[track.text.replace(" ", "")].quads[0]), as_quad(track.quads[0])) > 0.4


def test_a_huge_image_is_refused_by_its_header(monkeypatch):
    monkeypatch.setattr(PIL.Image, "MAX_IMAGE_PIXELS", None)  # as in a worker
    data = bytearray(saved(PICTURE, "PNG"))
    data[16:24] = struct.pack(">II", 90_000, 90_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(Rejected, match=r"90000x90000 is over limits\.poster_pixels"):
        is_still_image(io.BytesIO(data), 10**8)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF"])
def test_a_truncated_image_is_rejected(kind):
    data = saved(PICTURE, kind)
    with pytest.raises(Rejected, match="unreadable"):
        decode_image(data[: len(data) * 2 // 3])


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_without_its_end_marker_is_whole_and_one_that_lacks_more_is_not(progressive):
    data = saved(PICTURE, "JPEG", progressive=progressive)
    assert np.array_equal(decode_image(data[:-2]), decode_image(data))
    with pytest.raises(Rejected, match="unreadable"):
        decode_image(data[: len(data) * 3 // 4])


def test_colours_follow_an_embedded_profile():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    red = PIL.Image.new("RGB", (8, 8), (255, 0, 0))
    for profile, seen in ((srgb, (255, 0, 0)), (swapped, (0, 0, 255)), (b"damaged", (255, 0, 0))):
        assert np.allclose(decode_image(saved(red, "PNG", icc_profile=profile)), seen, atol=2)


def test_importing_and_using_glyphmill_leaves_pillows_guard_on(tmp_path):
    code = """
import sys, PIL.Image
before = PIL.Image.MAX_IMAGE_PIXELS
import glyphmill, glyphmill.cli
glyphmill.annotate(sys.argv[1], sys.argv[2], workers=1)
assert PIL.Image.MAX_IMAGE_PIXELS == before > 0
"""
    arguments = [POSTER.save(tmp_path / "poster.png"), tmp_path / "out"]
    subprocess.run([sys.executable, "-c", code, *arguments], check=True)


def test_an_image_over_pillows_limit_is_refused_with_the_limits_name(monkeypatch):
    monkeypatch.setattr(PIL.Image, "MAX_IMAGE_PIXELS", 1000)
    with pytest.raises(Rejected, match=r"too_many_pixels.*PIL\.Image\.MAX_IMAGE_PIXELS \(1000\)"):
        decode_image(saved(PICTURE, "PNG"))


def test_a_build_goes_by_its_own_limit_and_not_by_pillows(tmp_path):
    """In its workers, which read the poster, and in the command, which draws the report."""
    (tmp_path / "sitecustomize.py").write_text("import PIL.Image\nPIL.Image.MAX_IMAGE_PIXELS = 1000\n")
    poster, out = POSTER.save(tmp_path / "poster.png"), tmp_path / "out"
    flags = ["--subsets", "insertion", "--workers", 1]
    assert run_cli("build", poster, "--out", out, *flags, env={"PYTHONPATH": str(tmp_path)}).returncode == 0
    assert "<figcaption>target, zoomed</figcaption>" in (out / "report.html").read_text("utf-8")
