import base64
import io
import re
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import choicebo
from choicebo_server.web import report
from choicebo_server.web.thumbnails import thumbnail
from tests.support.dashboard import PHOTO, ranked_study


def photos_in(html):
    found = re.findall(r'<img src="data:image/webp;base64,([^"]+)"', html)
    return [Image.open(io.BytesIO(base64.b64decode(each))) for each in found]


@pytest.mark.parametrize("size", [(2592, 1944), (64, 48)])
def test_a_16_bit_grey_photo_keeps_its_shades(client, name, size):
    study = ranked_study(client, name, "front")
    ramp = np.linspace(0, 65535, size[0]).astype(np.uint16)
    png = io.BytesIO()
    Image.fromarray(np.tile(ramp, (size[1], 1))).save(png, "PNG")
    study.attach_photo(study.recommend()[0].candidate, png.getvalue())
    photos = photos_in(report.render_report(client.call, name))
    assert photos
    for photo in photos:
        shades = np.asarray(photo.convert("L"))[0]
        assert shades == pytest.approx(np.linspace(0, 255, len(shades)), abs=6)


@pytest.mark.parametrize("size", [(4000, 3000), (80, 60)])
def test_a_photo_is_turned_upright(size):
    on_its_side = Image.Exif()
    on_its_side[274] = 6
    Image.new("RGB", size).save(photo := io.BytesIO(), "JPEG", exif=on_its_side)
    assert Image.open(io.BytesIO(thumbnail(photo.getvalue(), 40))).size == (30, 40)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the peak of memory from /proc")
def test_a_photo_of_49_megapixels_takes_no_memory_from_the_serving_process():
    program = """if True:
        import pathlib, re, sys
        from choicebo_server.web.thumbnails import thumbnail
        sys.stdout.buffer.write(thumbnail(sys.stdin.buffer.read(), 640))
        status = pathlib.Path("/proc/self/status").read_text()
        print(re.search(r"VmHWM:\\D*(\\d+)", status)[1], file=sys.stderr)
    """
    Image.new("RGB", (7000, 7000), "teal").save(photo := io.BytesIO(), "PNG", compress_level=1)
    done = subprocess.run(
        [sys.executable, "-c", program], input=photo.getvalue(), capture_output=True, check=True
    )
    assert Image.open(io.BytesIO(done.stdout)).size == (640, 640)
    assert int(done.stderr) < 100_000  # kilobytes, where the pixels alone take 196,000


def test_a_long_list_gets_only_so_many_photos(client, name, monkeypatch):
    monkeypatch.setattr(report, "MOST_THUMBNAILS", 2)
    study = client.create_study(name, [choicebo.Float("x", 0, 1)])
    for part in study.add([{"x": 0.5}] * 3):
        study.attach_photo(part, PHOTO)
    assert len(photos_in(report.render_report(client.call, name))) == 2


def test_the_verdict_comes_first_and_nobody_needs_the_word_utility(client, name):
    ranked_study(client, name)
    body = re.search("<main>(.*)</main>", report.render_report(client.call, name), re.S)[1]
    assert re.search("<h2[^>]*>(.*?)<", body)[1].endswith("not yet confirmed")
    assert "utilit" not in re.sub("<[^>]*>", "", re.sub("data-figure='[^']*'", "", body)).lower()
