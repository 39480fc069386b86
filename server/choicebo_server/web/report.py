"""The dashboard's views as one HTML file that needs no server and no network."""

import base64
import hashlib
from functools import cache

from choicebo.v1.candidate_pb2 import Candidate
from choicebo.v1.service_pb2 import GetPhotoRequest, GetStudyRequest
from choicebo_server.transports.paging import Call
from choicebo_server.web.assets import PLOTLY, STATIC
from choicebo_server.web.dashboard.printing import now
from choicebo_server.web.dashboard.views import Views
from choicebo_server.web.rendering import render
from choicebo_server.web.thumbnails import thumbnail

# Larger photos show finer flaws, and make the file harder to send.
PHOTO_PIXELS = 640
THUMBNAIL_PIXELS = 128
# Each costs a call, so in a long list only the first parts get theirs.
MOST_THUMBNAILS = 100
STYLES = ("base.css", "dashboard.css", "verdict.css")
MODULES = ("plots.js", "flags.js")


def render_report(call: Call, study: str) -> str:
    """`call(method, request)` returns the response, and its errors pass through."""
    thumbnails: set[str] = set()

    @cache
    def embedded(candidate_id: str, pixels: int) -> str:
        reply = call("GetPhoto", GetPhotoRequest(study=study, candidate_id=candidate_id))
        small = base64.b64encode(thumbnail(reply.image, pixels)).decode()
        return small and f"data:image/webp;base64,{small}"

    def photo(part: Candidate, *, small: bool = False) -> str:
        if not small:
            return embedded(part.id, PHOTO_PIXELS)
        if len(thumbnails) < MOST_THUMBNAILS:
            thumbnails.add(part.id)
        return embedded(part.id, THUMBNAIL_PIXELS) if part.id in thumbnails else ""

    views = Views(call, call("GetStudy", GetStudyRequest(study=study)).study, photo)
    paths = (PLOTLY, *(STATIC / "scripts/dashboard" / name for name in MODULES))
    scripts = [path.read_text(encoding="utf-8") for path in paths]
    return render(
        "dashboard/report.html",
        study=views.study,
        views=views,
        now=now(),
        style="".join((STATIC / "styles" / name).read_text(encoding="utf-8") for name in STYLES),
        scripts=scripts,
        hashes=[base64.b64encode(hashlib.sha256(s.encode()).digest()).decode() for s in scripts],
    )
