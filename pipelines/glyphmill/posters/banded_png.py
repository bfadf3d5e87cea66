"""PNG files of one poster with small patches changed, at the cost of compressing only the changed rows."""

import struct
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from isal import isal_zlib as zlib

from glyphmill.geometry import Box, Image

BAND_ROWS = 32  # fewer rows waste less work around a patch, and repeat the Huffman tables more often
SIGNATURE = b"\x89PNG\r\n\x1a\n"
ZLIB_HEADER = b"\x78\x01"
LAST_DEFLATE_BLOCK = b"\x03\x00"
SUBTRACT_LEFT, SUBTRACT_ABOVE = 1, 2  # PNG's filters; the first needs no other row, so it starts each band
ADLER_MODULUS = 65521


@dataclass(frozen=True)
class _Band:
    rows: Image

    @cached_property
    def deflated(self) -> tuple[bytes, int, int]:
        """Its IDAT chunk, and the Adler-32 and length of what went into that."""
        flat = self.rows.reshape(len(self.rows), -1)
        filtered = np.empty((len(flat), 1 + flat.shape[1]), np.uint8)
        filtered[0] = np.concatenate([[SUBTRACT_LEFT], flat[0, :3], flat[0, 3:] - flat[0, :-3]])
        filtered[1:, 0] = SUBTRACT_ABOVE
        np.subtract(flat[1:], flat[:-1], out=filtered[1:, 1:])
        deflater = zlib.compressobj(1, wbits=-zlib.MAX_WBITS)
        data = deflater.compress(filtered.data) + deflater.flush(zlib.Z_SYNC_FLUSH)
        return _chunk(b"IDAT", data), zlib.adler32(filtered.data), filtered.size


@dataclass(frozen=True)
class BandedPng:
    """A picture in bands of rows that are deflated once each, and shared with its patched copies."""

    bands: tuple[_Band, ...]

    @classmethod
    def of(cls, image: Image) -> Self:
        return cls(tuple(_Band(image[top : top + BAND_ROWS]) for top in range(0, len(image), BAND_ROWS)))

    def patched(self, box: Box, pixels: Image) -> Self:
        """A copy with `pixels` in `box`."""
        x1, y1, x2, y2 = box
        bands = list(self.bands)
        for index in range(y1 // BAND_ROWS, (y2 - 1) // BAND_ROWS + 1):
            top, rows = index * BAND_ROWS, bands[index].rows
            first, last = max(y1, top), min(y2, top + BAND_ROWS)
            place, part = np.s_[first - top : last - top, x1:x2], pixels[first - y1 : last - y1]
            if not np.array_equal(rows[place], part):
                bands[index] = _Band(rows.copy())
                bands[index].rows[place] = part
        return type(self)(tuple(bands))

    def encode(self) -> bytes:
        width, height = self.bands[0].rows.shape[1], sum(len(band.rows) for band in self.bands)
        return b"".join(
            [
                SIGNATURE,
                _chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)),
                _chunk(b"IDAT", ZLIB_HEADER),
                *(band.deflated[0] for band in self.bands),
                _chunk(b"IDAT", LAST_DEFLATE_BLOCK + struct.pack(">I", _joined_checksum(self.bands))),
                _chunk(b"IEND", b""),
            ]
        )


def _joined_checksum(bands: tuple[_Band, ...]) -> int:
    """Adler-32 of the bands end to end, from each one's own: Python's bindings lack adler32_combine."""
    total, running = 1, 0
    for _, checksum, length in (band.deflated for band in bands):
        running += (checksum >> 16) + length * (total - 1)
        total += (checksum & 0xFFFF) - 1
    return (running % ADLER_MODULUS) << 16 | total % ADLER_MODULUS


def _chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(data, zlib.crc32(kind)))
