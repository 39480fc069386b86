"""`choicebo demo --web`: a simulated machine makes drawn parts, and the user is the judge."""

import time
from contextlib import suppress

import choicebo
from choicebo_server.demo.drawn_parts import PARAMETERS, TODAY, TRAITS, draw, flaws_of
from choicebo_server.demo.server import temporary_server

STUDY = "covers"
NOTE = "A good cover is straight and whole, with clean edges and no dents or streaks."
# With one question for each part, the search and the confirmation fit into forty answers.
BUDGET = 26
QUESTIONS_PER_PART = 1
POLL_SECONDS = 0.2


def run_web_demo(http: str) -> None:
    """Runs until it is interrupted, and keeps nothing."""
    with (
        suppress(KeyboardInterrupt),
        temporary_server(workers=2, http=http) as server,  # the second is for the dashboard
        choicebo.connect(server.address) as client,
    ):
        study = create_study(client, STUDY)
        controller, dashboard = Controller(study), f"{server.http_url}/studies/{STUDY}"
        controller.step()
        print(
            "A simulated moulding machine makes drawn covers, and today's recipe gives poor ones.\n"
            "You are the judge. About 25 answers find a better recipe, and confirm it.\n"
            "Remarks on a cover's bend, dents and streaks are optional, and lead there sooner.\n\n"
            f"  Judge here:   {dashboard}/judge\n"
            f"  The verdict:  {dashboard}\n\n"
            "Ctrl-C ends the demo.",
            flush=True,
        )
        while True:
            if ending := controller.step():
                print(f"\n{ending}\nThe verdict: {dashboard}", flush=True)
            time.sleep(POLL_SECONDS)


def create_study(client: choicebo.Client, name: str, seed: int = 1) -> choicebo.Study:
    study = client.create_study(
        name,
        PARAMETERS,
        traits=TRAITS,
        note=NOTE,
        aim="one",
        budget=BUDGET,
        max_questions=QUESTIONS_PER_PART,
        seed=seed,
    )
    [today] = study.add([TODAY])
    _make(study, today)
    study.update(reference=today)
    return study


class Controller:
    """Follows the study's advice, and makes whatever parts are asked for, here or on a page."""

    def __init__(self, study: choicebo.Study) -> None:
        self._study = study
        self._stopped_at: object = None

    def step(self) -> str | None:
        """One round. When the advice turns to stopping, it pauses the study and returns why."""
        info, ending = self._study.info(), None
        if not (info.counts.open_comparisons or info.paused or info.counts == self._stopped_at):
            try:
                ending = self._follow_advice()
            except choicebo.Error as error:
                # A pause or an undo can come between the advice and the Ask.
                if error.reason not in ("STUDY_PAUSED", "NO_CONCLUSION"):
                    raise
            if ending:
                self._study.pause()  # so that the judge's page stops promising more
                self._stopped_at = info.counts
        for candidate in self._study.candidates("pending"):
            _make(self._study, candidate)
        return ending

    def _follow_advice(self) -> str | None:
        try:
            advice = self._study.conclude().advice
        except choicebo.Error as error:
            if error.reason != "NO_CONCLUSION":
                raise
            self._study.ask()
            return None
        if not (advice.go_on or advice.confirm):
            return advice.reason
        self._study.ask(confirm=advice.confirm)
        return None


def _make(study: choicebo.Study, part: choicebo.Candidate) -> None:
    study.attach_photo(part, draw(flaws_of(part.settings), int(part.label)))
    study.report(part, "made")
