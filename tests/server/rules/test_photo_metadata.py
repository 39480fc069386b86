import io
import random
from contextlib import suppress

import pytest
from PIL import ExifTags, Image, ImageOps

from choicebo_server.errors import Refusal
from choicebo_server.rules import photos
from choicebo_server.rules.photo_metadata import without_metadata
from tests.support.photos import PROFILE, SECRET, phone_photo


def as_shown(photo):
    image = ImageOps.exif_transpose(Image.open(io.BytesIO(photo)))
    return image.size, image.mode, image.tobytes()


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("jpeg", {}),
        ("jpeg", {"progressive": True, "endian": ">"}),
        ("jpeg", {"restart_marker_blocks": 1}),
        ("jpeg", {"mode": "CMYK"}),
        ("mpo", {}),
        ("png", {}),
        ("png", {"mode": "P", "transparency": 0}),
        ("webp", {}),
        ("webp", {"lossless": True, "mode": "RGBA"}),
    ],
    ids=str,
)
def test_only_the_picture_its_colours_and_its_orientation_remain(kind, options):
    for orientation in range(1, 9):
        photo = phone_photo(kind, orientation, **options)
        clean = without_metadata(photo)
        assert SECRET not in clean
        assert as_shown(clean) == as_shown(photo)
        image = Image.open(io.BytesIO(clean))
        turn = {ExifTags.Base.Orientation: orientation} if orientation > 1 else {}
        assert dict(image.getexif()) == turn
        assert image.info["icc_profile"] == PROFILE
        assert without_metadata(clean) == clean


def test_a_comment_between_the_scans_of_a_jpeg_goes_too():
    photo = phone_photo("jpeg", progressive=True)
    last_scan = photo.rindex(b"\xff\xda")
    comment = b"\xff\xfe" + (len(SECRET) + 2).to_bytes(2) + SECRET
    commented = photo[:last_scan] + comment + photo[last_scan:]
    assert without_metadata(commented) == without_metadata(photo)


@pytest.mark.parametrize("kind", ["jpeg", "png", "webp"])
def test_a_damaged_photo_is_cleaned_or_refused(kind):
    chance = random.Random(0)
    whole = phone_photo(kind)
    for _ in range(300):
        photo = bytearray(whole[: chance.choice([None, chance.randrange(1, len(whole))])])
        photo[chance.randrange(min(len(photo), 200))] = chance.randrange(256)
        clean = without_metadata(bytes(photo))
        assert len(clean) <= len(photo)
        with suppress(Refusal):
            photos.check(clean)
