"""Small copies of photos. Run as a program, it shrinks its input to the size that it is given."""

import io
import subprocess
import sys
import threading

from PIL import Image, ImageOps

# A photo takes about ten bytes a pixel to shrink, and the allocator may keep them. One with more
# pixels is left to a process of its own, which costs a tenth of a second more.
MOST_PIXELS_HERE = 4_000_000

_one_at_a_time = threading.Lock()


def thumbnail(photo: bytes, pixels: int) -> bytes:
    """A WebP file. Empty for damaged data, which the checks of an upload can miss."""
    with _one_at_a_time:
        try:
            with Image.open(io.BytesIO(photo)) as opened:
                if opened.width * opened.height <= MOST_PIXELS_HERE:
                    return _shrunk(photo, pixels)
        except OSError:
            return b""
        program = [sys.executable, "-P", __file__, str(pixels)]
        return subprocess.run(program, input=photo, capture_output=True, check=False).stdout


def _shrunk(photo: bytes, pixels: int) -> bytes:
    with Image.open(io.BytesIO(photo)) as opened:
        opened.draft(None, (pixels, pixels))
        image = _eight_bits(opened)
        image.thumbnail((pixels, pixels))
        small = io.BytesIO()
        ImageOps.exif_transpose(image).save(small, "WEBP")
    return small.getvalue()


def _eight_bits(image: Image.Image) -> Image.Image:
    """Pillow clips 16-bit grey at 255, where a browser scales it."""
    if image.mode.startswith("I"):
        image = image.convert("I").point(lambda grey: grey / 257)
    return image if image.mode in ("RGB", "L") else image.convert("RGBA")


if __name__ == "__main__":
    sys.stdout.buffer.write(_shrunk(sys.stdin.buffer.read(), int(sys.argv[1])))
