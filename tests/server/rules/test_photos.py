import io
import random

import pytest
from PIL import Image

from choicebo_server import limits
from choicebo_server.rules import photos
from tests.support.photos import SECRET, phone_photo


def picture(kind, size=(64, 48)):
    noise = random.Random(0).randbytes(3 * size[0] * size[1])
    file = io.BytesIO()
    Image.frombytes("RGB", size, noise).save(file, kind)
    return file.getvalue()


@pytest.fixture
def part(replica):
    replica.create()
    return replica.add(1)[0]


@pytest.mark.parametrize("kind", ["jpeg", "png", "webp"])
def test_a_photo_comes_back_as_it_was_attached(replica, twin, part, kind):
    assert replica.attach_photo(candidate_id=part, image=picture(kind)).candidate.photo_id
    photo = twin.get_photo(candidate_id=part)
    assert (photo.image, photo.media_type) == (picture(kind), f"image/{kind}")
    assert sum(map(len, replica.store.read("s"))) < len(photo.image)


@pytest.mark.parametrize("kind", ["jpeg", "png", "webp"])
def test_metadata_is_never_stored(replica, part, kind):
    replica.attach_photo(candidate_id=part, image=phone_photo(kind), request_id="1")
    [name] = replica.store.blob_names("s")
    assert SECRET not in b"".join([replica.store.blob("s", name), *replica.store.read("s")])


def test_metadata_that_an_earlier_release_stored_is_not_served():
    photo = photos.fetch(lambda: "i1", lambda _: phone_photo("mpo"))
    assert SECRET not in photo.image
    assert photo.media_type == "image/jpeg"
    photos.check(photo.image)


def test_a_new_photo_takes_the_place_of_the_old_one(replica, part):
    first = replica.attach_photo(candidate_id=part, image=picture("png"), request_id="1")
    second = replica.attach_photo(candidate_id=part, image=picture("jpeg"))
    assert first.candidate.photo_id != second.candidate.photo_id
    assert replica.attach_photo(candidate_id=part, image=picture("png"), request_id="1") == first
    assert replica.get_photo(candidate_id=part).image == picture("jpeg")
    assert len(replica.store.blob_names("s")) == 1
    with replica.refuses("REQUEST_ID_REUSED", "request_id"):
        replica.attach_photo(candidate_id=part, image=picture("webp"), request_id="1")


def test_a_photo_replaced_while_it_is_read_is_still_found(replica, twin, part, monkeypatch):
    replica.attach_photo(candidate_id=part, image=picture("png"))

    blob = replica.store.blob

    def replace_first(study, name):
        twin.attach_photo(candidate_id=part, image=picture("jpeg"), request_id="once")
        return blob(study, name)

    monkeypatch.setattr(replica.store, "blob", replace_first)
    assert replica.get_photo(candidate_id=part).media_type == "image/jpeg"


@pytest.mark.parametrize(
    "image",
    [
        b"",
        b"<svg onload='alert(1)'/>",
        picture("gif"),
        *(picture(kind)[:cut] for kind in ("jpeg", "png", "webp") for cut in (20, -500)),
    ],
    ids=lambda image: f"{image[:4]!r}-{len(image)}",
)
def test_what_is_no_whole_photo_is_refused(replica, part, image):
    with replica.refuses("INVALID_FIELD", "image"):
        replica.attach_photo(candidate_id=part, image=image)


def test_a_photo_of_too_many_bytes_or_pixels_is_refused(replica, part):
    with replica.refuses("LIMIT_EXCEEDED", "image"):
        replica.attach_photo(
            candidate_id=part, image=picture("png") + bytes(limits.MAX_PHOTO_BYTES)
        )
    blank = io.BytesIO()
    Image.new("1", (8000, 8000)).save(blank, "png")
    with replica.refuses("LIMIT_EXCEEDED", "image"):
        replica.attach_photo(candidate_id=part, image=blank.getvalue())


def test_a_missing_photo_is_told_from_a_missing_part(replica, part):
    with replica.refuses("PHOTO_NOT_FOUND", "candidate_id"):
        replica.get_photo(candidate_id=part)
    with replica.refuses("CANDIDATE_NOT_FOUND", "candidate_id"):
        replica.get_photo(candidate_id="nobody")
    with replica.refuses("CANDIDATE_NOT_FOUND", "candidate_id"):
        replica.attach_photo(candidate_id="nobody", image=picture("png"))


def test_a_part_holds_one_photo_which_is_removed_with_its_blob(replica):
    replica.create()
    a, b = replica.add(1, 2)
    for _ in range(2):
        replica.attach_photo(candidate_id=a, image=picture("png"))
    assert len(replica.store.blob_names("s")) == 1
    with replica.refuses("INVALID_FIELD", "image"):
        replica.attach_photo(candidate_id=a, image=picture("png"), remove=True)
    for part in (a, b):
        assert replica.attach_photo(candidate_id=part, remove=True).candidate.photo_id == ""
    assert not replica.store.blob_names("s")
    assert replica.attach_photo(candidate_id=b, image=picture("png")).candidate.photo_id
