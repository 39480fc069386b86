"""Photos of parts. They are blobs beside the log, which holds only their ids."""

import io
from collections.abc import Callable

from PIL import Image

from choicebo.v1.service_pb2 import AttachPhotoResponse, GetPhotoResponse
from choicebo_server import limits
from choicebo_server.errors import Reason, Refusal
from choicebo_server.log.draft import Draft
from choicebo_server.log.events import new_id
from choicebo_server.log.state import State
from choicebo_server.rules import candidates, requests
from choicebo_server.rules.fields import invalid
from choicebo_server.rules.photo_metadata import media_type, without_metadata

FORMATS = ("JPEG", "PNG", "WEBP")


def blob_name(photo_id: str) -> str:
    return f"photo-{photo_id}"


def attach(draft: Draft, request: requests.AttachPhoto) -> AttachPhotoResponse:
    candidates.status_of(draft, request.candidate_id, "candidate_id")
    candidate = draft.candidates.edit(request.candidate_id)
    if candidate.photo_id:
        draft.blobs[blob_name(candidate.photo_id)] = None
    candidate.photo_id = "" if request.remove else new_id("i")
    if candidate.photo_id:
        draft.blobs[blob_name(candidate.photo_id)] = without_metadata(request.image)
    return AttachPhotoResponse(candidate=candidate)


def check_request(request: requests.AttachPhoto) -> None:
    if bool(request.image) == request.remove:
        raise invalid(
            "image", "must be empty to remove a photo" if request.remove else "is required"
        )
    if request.image:
        check(without_metadata(request.image))


def check(content: bytes) -> None:
    """Refuse anything but a whole picture, without ever holding it at full size."""
    message = f"must have at most {limits.MAX_PHOTO_PIXELS:,} pixels"
    too_large = Refusal(Reason.LIMIT_EXCEEDED, message, "image")
    try:
        with Image.open(io.BytesIO(content), formats=FORMATS) as image:
            if image.width * image.height > limits.MAX_PHOTO_PIXELS:
                raise too_large
            if image.draft(None, (1, 1)):  # JPEG has no checksum, but decodes at an eighth
                image.load()
            else:
                image.verify()
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, SyntaxError, ValueError, IndexError):
        raise invalid("image", "is not a whole JPEG, PNG or WebP file") from None


def id_of(state: State, candidate_id: str) -> str:
    if candidate_id not in state.candidates:
        raise candidates.not_found(candidate_id, "candidate_id")
    return state.candidates.get(candidate_id).photo_id


def fetch(current_id: Callable[[], str], blob: Callable[[str], bytes | None]) -> GetPhotoResponse:
    """A photo may be replaced between reading its id and its blob: then read the new one."""
    tried = ""
    while (photo_id := current_id()) not in ("", tried):
        if (image := blob(blob_name(photo_id))) is not None:
            # Earlier releases stored a photo with its metadata.
            return GetPhotoResponse(image=without_metadata(image), media_type=media_type(image))
        tried = photo_id
    raise Refusal(Reason.PHOTO_NOT_FOUND, "the part has no photo", "candidate_id")
