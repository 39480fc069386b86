"""Takes a photo's metadata out, such as its GPS position, without decoding its pixels.

Only the blocks that are known to draw the picture are kept, and of EXIF only the orientation.
Whatever follows the picture goes too: phones put further pictures and videos there, which have
positions of their own.
"""

import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress

_EXIF = b"Exif\0\0"
_ORIENTATION = 0x0112

# In compressed data, 0xFF is followed only by zero or by a restart marker.
_JPEG_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd9-\xfe]")
_START_OF_SCAN, _END_OF_IMAGE = 0xDA, 0xD9
_APP0, _APP1, _APP2, _APP14 = 0xE0, 0xE1, 0xE2, 0xEE

_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_PNG_KEPT = {
    *(b"IHDR", b"PLTE", b"IDAT", b"IEND", b"tRNS", b"acTL", b"fcTL", b"fdAT"),
    *(b"iCCP", b"sRGB", b"gAMA", b"cHRM", b"cICP", b"sBIT"),
}

_WEBP_KEPT = {b"VP8 ", b"VP8L", b"ALPH", b"ANIM", b"ANMF", b"ICCP"}
_WEBP_HAS_EXIF, _WEBP_HAS_XMP = 0x08, 0x04


def media_type(photo: bytes) -> str:
    """Empty for anything but JPEG, PNG and WebP."""
    if photo.startswith(b"\xff\xd8\xff"):
        return "image/jpeg"
    if photo.startswith(_PNG_SIGNATURE):
        return "image/png"
    return "image/webp" if (photo[:4], photo[8:12]) == (b"RIFF", b"WEBP") else ""


def without_metadata(photo: bytes) -> bytes:
    """A file that was cut short stays so, and one of another format comes back empty."""
    match media_type(photo):
        case "image/jpeg":
            return b"".join(_jpeg(photo))
        case "image/png":
            return b"".join(_png(photo))
        case "image/webp":
            return _webp(photo)
    return b""


def _jpeg(photo: bytes) -> Iterator[bytes]:
    yield photo[:2]
    found = _JPEG_MARKER.search(photo, 2)
    while found:
        start = found.start()
        marker = photo[start + 1]
        if marker == _END_OF_IMAGE:
            yield found[0]
            return
        end = start + 2 + int.from_bytes(photo[start + 2 : start + 4])
        body = photo[start + 4 : end]
        found = _JPEG_MARKER.search(photo, end)
        if marker == _START_OF_SCAN:
            yield photo[start : found.start() if found else None]
        elif marker < _APP0:
            yield photo[start:end]
        elif kept := _of_jpeg_extra(marker, body):
            yield struct.pack(">BBH", 0xFF, marker, len(kept) + 2) + kept


def _of_jpeg_extra(marker: int, body: bytes) -> bytes:
    """What to keep of an application's segment or a comment."""
    if marker == _APP0 and body.startswith(b"JFIF\0"):
        return body[:12] + bytes(2)  # a thumbnail of no size
    if marker == _APP1 and body.startswith(_EXIF) and (exif := _orientation_alone(body)):
        return _EXIF + exif
    if marker == _APP2 and body.startswith(b"ICC_PROFILE\0"):
        return body
    if marker == _APP14 and body.startswith(b"Adobe"):  # says how the colours are coded
        return body[:12]
    return b""


def _png(photo: bytes) -> Iterator[bytes]:
    yield _PNG_SIGNATURE
    start, kind = len(_PNG_SIGNATURE), b""
    while start < len(photo) and kind != b"IEND":
        kind = photo[start + 4 : start + 8]
        end = start + 12 + int.from_bytes(photo[start : start + 4])
        if kind in _PNG_KEPT:
            yield photo[start:end]
        elif kind == b"eXIf" and (exif := _orientation_alone(photo[start + 8 : end - 4])):
            yield len(exif).to_bytes(4) + kind + exif + zlib.crc32(kind + exif).to_bytes(4)
        start = end


def _webp(photo: bytes) -> bytes:
    photo = photo[: 8 + int.from_bytes(photo[4:8], "little")]
    header, exif, chunks = bytearray(), b"", []
    start = 12
    while start < len(photo):
        kind = photo[start : start + 4]
        size = int.from_bytes(photo[start + 4 : start + 8], "little")
        end = start + 8 + size + size % 2
        if kind in _WEBP_KEPT:
            chunks.append(photo[start:end])
        elif kind == b"VP8X":
            header = bytearray(photo[start:end])
        elif kind == b"EXIF":
            exif = _orientation_alone(photo[start + 8 : end])
        start = end
    if len(header) > 8:
        header[8] &= ~(_WEBP_HAS_EXIF | _WEBP_HAS_XMP)
        if exif:
            header[8] |= _WEBP_HAS_EXIF
            chunks.append(b"EXIF" + len(exif).to_bytes(4, "little") + exif)
    body = b"".join([b"WEBP", header, *chunks])
    return b"RIFF" + len(body).to_bytes(4, "little") + body


def _orientation_alone(exif: bytes) -> bytes:
    """An EXIF block with this one's orientation, or nothing if the picture needs no turning.

    Pillow's reader copies the value of every tag, which a small file can make take gigabytes.
    """
    tiff = exif.removeprefix(_EXIF)
    order = "<" if tiff.startswith(b"II") else ">"
    with suppress(struct.error):
        [directory] = struct.unpack_from(f"{order}I", tiff, 4)
        [count] = struct.unpack_from(f"{order}H", tiff, directory)
        for entry in range(directory + 2, directory + 2 + 12 * count, 12):
            tag, kind = struct.unpack_from(f"{order}HH", tiff, entry)
            # The standard asks for a 16-bit number, type 3, and some cameras write 32 bits.
            [value] = struct.unpack_from(order + ("H" if kind == 3 else "I"), tiff, entry + 8)
            if tag == _ORIENTATION and 2 <= value <= 8:
                return struct.pack(">2sHIHHHIH2xI", b"MM", 42, 8, 1, tag, 3, 1, value, 0)
    return b""
