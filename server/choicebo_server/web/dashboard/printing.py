"""What goes to the bench on paper: the batches to make, and the judge's address as a QR code."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import urlsplit

import segno
from google.protobuf.timestamp_pb2 import Timestamp
from markupsafe import Markup

from choicebo.v1.candidate_pb2 import Candidate
from choicebo.v1.choice_pb2 import COMPARISON_STATUS_OPEN, Comparison
from choicebo_server.transports.http.guard import LOOPBACK_HOSTS
from choicebo_server.transports.paging import Call, all_comparisons
from choicebo_server.web.visit import Visit


class Address(NamedTuple):
    url: str

    @property
    def is_local(self) -> bool:
        """Whether it leads here only from this computer."""
        return urlsplit(self.url).hostname in LOOPBACK_HOSTS

    @property
    def qr_code(self) -> Markup:
        code = segno.make_qr(self.url, error="m")
        return Markup(code.svg_inline(omitsize=True, light="#fff", svgclass="qr", lineclass=None))


def judge_address(visit: Visit) -> Address:
    """As this browser reaches it. Behind a proxy that ends TLS, only the referrer says https."""
    url, referrer = visit.request.url, visit.request.headers.get("referer", "")
    scheme = "https" if referrer.startswith(f"https://{url.netloc}/") else url.scheme
    return Address(f"{scheme}://{url.netloc}/studies/{visit.name}/judge")


def batches(parts: Sequence[Candidate]) -> dict[str, list[Candidate]]:
    found = defaultdict(list)
    for part in parts:
        found[part.batch].append(part)
    return dict(found)


def blind_pairs(call: Call, study: str, parts: Sequence[Candidate]) -> list[Comparison]:
    """The open comparisons among those of `parts` that belong to a blind test."""
    blind = {part.id for part in parts if part.role}
    waiting = all_comparisons(call, study, status=COMPARISON_STATUS_OPEN) if blind else []
    return [each for each in waiting if not blind.isdisjoint(each.candidate_ids)]


def now() -> Timestamp:
    time = Timestamp()
    time.GetCurrentTime()
    return time
