"""Seeded random calls against both stores and a simple reference, which must agree."""

import copy
import random
from collections import Counter

import pytest

from choicebo.v1 import service_pb2 as api
from choicebo_server.compute.workers import InProcess
from choicebo_server.errors import Refusal
from choicebo_server.service import Call, Service
from choicebo_server.stores import open_store
from tests.support import reference
from tests.support.calls import MIX, Requests, random_write
from tests.support.redis import start_redis, with_options

NAMES = ("caps", "lids")
STEPS = 250


class Deployment:
    """Three replicas on one store. Any of them takes a call, so their caches are often behind."""

    def __init__(self, url, seed):
        self._url, self._rng = url, random.Random(seed)
        self._replicas = [self._replica() for _ in range(3)]
        self.requests = {name: Requests(name) for name in NAMES}
        self.sent = {}

    def reload(self):
        self._replicas[self._rng.randrange(3)] = self._replica()

    def call(self, method, request):
        """The reply, or the reason for a refusal."""
        try:
            return getattr(self._rng.choice(self._replicas), method)(request, Call())
        except Refusal as refusal:
            return refusal.reason.name

    def write(self, request_id, name, verb, arguments):
        method, request = getattr(self.requests[name], verb)(**arguments)
        request.request_id = request_id
        reply = self.call(method, request)
        self.sent[request_id] = method, request, reply
        return reply if isinstance(reply, str) else "OK"

    def view(self, name):
        """The study in the reference's terms, or None."""
        reply = self.call("get_study", api.GetStudyRequest(study=name))
        if reply == "STUDY_NOT_FOUND":
            self.requests[name] = Requests(name)
            return None
        study = reply.study
        parts = self._list("candidates", api.ListCandidatesRequest(study=name))
        sets = self._list("comparisons", api.ListComparisonsRequest(study=name))
        choices = self._list("choices", api.ListChoicesRequest(study=name))
        marks = self._list("marks", api.ListMarksRequest(study=name))
        catalogue = self.call("get_catalogue", api.GetCatalogueRequest(study=name)).catalogue
        listed = [x for column in catalogue.columns.values() for x in column.numbers]
        ids = [[record.id for record in records] for records in (parts, sets, choices, marks)]
        self.requests[name] = Requests(name, study.etag, *ids)
        at = {key: position for keys in ids for position, key in enumerate(keys)}

        assert [part.label for part in parts] == [str(n + 1) for n in range(len(parts))]
        assert study.counts.candidates == len(parts)
        assert study.counts.pending_candidates == [*map(status, parts)].count("PENDING")
        assert study.counts.failed_candidates == [*map(status, parts)].count("FAILED")
        assert study.counts.open_comparisons == [*map(status, sets)].count("OPEN")
        assert study.counts.choices == [*map(status, choices)].count("ACTIVE")
        assert study.counts.marks == [*map(status, marks)].count("ACTIVE")
        assert study.counts.catalogue == len(listed)
        return reference.Study(
            study.options.judges_per_comparison,
            study.note,
            study.paused,
            [self._part(name, part) for part in parts],
            [reference.Comparison([at[i] for i in c.candidate_ids], status(c)) for c in sets],
            [
                reference.Choice(
                    at.get(c.comparison_id),
                    [at[i] for i in c.shown_ids],
                    [at[i] for i in c.chosen_ids],
                    c.judge,
                    status(c),
                    c.source_id,
                    [[at[i] for i in tier.ids] for tier in c.ranked],
                )
                for c in choices
            ],
            [reference.Mark(at[mark.candidate_id], mark.score, status(mark)) for mark in marks],
            at.get(study.reference_id),
            listed,
        )

    def _replica(self):
        return Service(open_store(self._url), InProcess())

    def _list(self, kind, request):
        request.page_size, records = 25, []
        while True:
            page = self.call(f"list_{kind}", request)
            records += getattr(page, kind)
            if not page.next_page_token:
                return records
            request.page_token = page.next_page_token

    def _part(self, name, part):
        request = api.GetPhotoRequest(study=name, candidate_id=part.id)
        photo = self.call("get_photo", request).image if part.photo_id else b""
        weight = part.measurements.get("weight")
        x, proposed = (dict(each).get("x") for each in (part.settings, part.proposed_settings))
        return reference.Part(x, status(part), part.source_id, weight, photo, proposed)


def status(record):
    names = record.DESCRIPTOR.fields_by_name["status"].enum_type.values_by_number
    return names[record.status].name.rpartition("_")[2]


def expected(study, verb, arguments):
    """The outcome of a write, and the study after it."""
    after = copy.deepcopy(study)
    try:
        if verb == "create":
            reference.require(study is None, "STUDY_EXISTS")
            return "OK", reference.Study(**arguments)
        reference.require(study is not None, "STUDY_NOT_FOUND")
        if verb == "delete":
            reference.require(not arguments["stale"], "ETAG_MISMATCH")
            return "OK", None
        getattr(after, verb)(**arguments)
    except reference.Refused as refused:
        return str(refused), study
    return "OK", after


def drive(urls, seed):
    """Returns how often each verb succeeded and each reason was given."""
    rng = random.Random(seed)
    deployments = [Deployment(url, f"{seed}/{index}") for index, url in enumerate(urls)]
    studies = dict.fromkeys(NAMES)
    repeatable = {name: [] for name in NAMES}  # a request id lasts as long as its study
    deletions = {name: [] for name in NAMES}  # but for these
    seen = Counter()
    for step in range(STEPS):
        name, luck = rng.choice(NAMES), rng.random()
        happening = f"seed {seed}, step {step}"
        if luck < 0.04:
            for deployment in deployments:
                deployment.reload()
        elif luck < 0.14 and repeatable[name] + deletions[name]:
            earlier = rng.choice(repeatable[name] + deletions[name])
            for deployment in deployments:
                method, request, reply = deployment.sent[earlier]
                assert deployment.call(method, request) == reply, happening
        elif luck < 0.17 and repeatable[name]:
            method, request = Requests(name).add([rng.random()])
            request.request_id = rng.choice(repeatable[name])
            for deployment in deployments:
                assert deployment.call(method, request) == "REQUEST_ID_REUSED", happening
        else:
            verb, arguments = random_write(rng, studies[name])
            outcome, study = expected(studies[name], verb, arguments)
            happening += f": {verb} {arguments}"
            for deployment in deployments:
                assert deployment.write(str(step), name, verb, arguments) == outcome, happening
            if (verb, outcome) == ("ask", "OK"):
                real = deployments[0].view(name)
                xs = [part.x for part in real.parts[len(study.parts) :]]
                sets = [new.parts for new in real.comparisons[len(study.comparisons) :]]
                statuses = [comparison.status for comparison in real.comparisons]
                study.take_proposal(arguments["count"], xs, sets, statuses)
            if (verb, outcome) == ("delete", "OK"):
                repeatable[name].clear()
                deletions[name].append(str(step))
            elif outcome == "OK":
                repeatable[name].append(str(step))
            studies[name] = study
            seen[verb if outcome == "OK" else outcome] += 1
        for deployment in deployments:
            assert deployment.view(name) == studies[name], happening
            listed = deployment.call("list_studies", api.ListStudiesRequest()).studies
            assert [study.name for study in listed] == [name for name in NAMES if studies[name]]
    return seen


@pytest.mark.parametrize(
    "seeds", [range(3), pytest.param(range(3, 13), marks=pytest.mark.slow)], ids=["few", "many"]
)
def test_both_stores_and_the_reference_agree_after_every_call(seeds, tmp_path):
    seen = Counter()
    with start_redis(durable=False) as redis:
        for seed in seeds:
            urls = (
                f"sqlite:///{tmp_path}/{seed}.db",
                with_options(redis.url, prefix=seed, timeout=60),
            )
            seen += drive(urls, seed)
    assert seen.keys() >= {
        *MIX,
        *("STUDY_NOT_FOUND", "CANDIDATE_NOT_FOUND", "COMPARISON_NOT_FOUND", "CHOICE_NOT_FOUND"),
        *("STUDY_EXISTS", "STUDY_PAUSED", "ETAG_MISMATCH", "ALREADY_ANSWERED", "CANDIDATE_STATUS"),
        *("INVALID_FIELD", "EMPTY_CHOICE", "CHOSEN_NOT_SHOWN", "REPEATED_CANDIDATE"),
        "MARK_NOT_FOUND",
    }
