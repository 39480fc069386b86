import pytest
from google.protobuf.json_format import ParseDict

from choicebo.v1.candidate_pb2 import Candidate
from choicebo.v1.insight_pb2 import Conclusion
from choicebo.v1.study_pb2 import Objective, Study
from choicebo_server.formats.verdict import verdict
from choicebo_server.formats.wording import chance, reading

STUDY = {
    "parameters": [
        {"name": "flour", "unit": "%", "float_range": {"low": 40, "high": 70}},
        {"name": "sugar", "unit": "%", "float_range": {"low": 30, "high": 60}},
        {"name": "fat", "categories": {"values": ["butter", "oil"]}},
    ],
    "constraints": [{"coefficients": {"flour": 1, "sugar": 1}, "equals": 100}],
    "objectives": [{"name": "cost", "unit": "p/kg", "goal": "GOAL_MINIMIZE"}],
    "options": {"max_scrap": 0.01, "margin": 0.4},
}
NEW, TODAYS = {"flour": 61.5, "sugar": 38.5, "fat": "oil"}, {"flour": 55, "sugar": 45, "fat": "oil"}
END = {
    "settings": NEW,
    "candidate": {"label": "14", "settings": NEW},
    "status": "CONCLUSION_STATUS_PROVISIONAL",
    "reference": {"label": "1", "settings": TODAYS},
    "beats_reference": {"mean": 0.82, "low": 0.61, "high": 0.998},
    "readings": {"cost": {"mean": 81.234, "low": 80.1, "high": 82.4}},
    "reference_readings": {"cost": {"mean": 95.01, "low": 94.4, "high": 95.6}},
    "window": {"flour": {"low": 59.912, "high": 63.288}, "sugar": {"low": 38.5, "high": 38.5}},
    "window_claims": ["WINDOW_CLAIM_NO_WORSE", "WINDOW_CLAIM_RUNS"],
    "advice": {"reason": "Confirm now."},
    "parts": 25,
    "answers": 41,
}


def page(favour="", **changes):
    end = {name: value for name, value in (END | changes).items() if value is not None}
    return verdict(ParseDict(STUDY, Study(favour=favour)), ParseDict(end, Conclusion()))


def text(shown):
    paragraphs = [paragraph for section in shown.sections for paragraph in section.paragraphs]
    return "\n".join([shown.headline, shown.summary, *paragraphs])


def test_the_recipe_stands_beside_todays_with_its_window_rounded_inwards():
    recipe = page().sections[0]
    assert recipe.headings == ("setting", "new recipe", "today's", "window")
    assert recipe.rows == (
        ("flour (%)", "61.5", "55", "60 to 63.2"),
        ("sugar (%)", "38.5", "45", "hold exactly"),
        ("fat", "oil", "oil", ""),
    )
    assert "parts that are no worse than today's and are unlikely to fail" in recipe.paragraphs[0]
    assert "flour + sugar equals 100" in recipe.paragraphs[1]


def test_readings_have_the_digits_that_their_intervals_allow():
    assert page().sections[1].rows == (
        ("cost (p/kg)", "81.2 (80.1 to 82.4)", "95.0 (94.4 to 95.6)", "lower is better"),
    )


def test_an_estimate_is_not_called_confirmed_or_certain():
    words = text(page(short_of_data=["flour"]))
    assert words.startswith("Keep today's recipe for now: the best new one is not yet confirmed")
    assert "82% of blind pairs (95% range: 61% or more)" in words
    assert "For flour, the window is narrow only for lack of data" in words
    assert "25 parts and 41 answers" in words
    assert "utilit" not in words


@pytest.mark.parametrize(
    ("probability", "words"),
    [(0, "under 1%"), (0.004, "under 1%"), (0.006, "1%"), (0.994, "99%"), (1, "over 99%")],
)
def test_a_chance_never_reads_as_a_certainty(probability, words):
    assert chance(probability) == words


def test_with_favour_it_gives_the_saving_and_says_what_no_worse_means():
    tally = {"test": "no_worse", "wins": 5, "ties": 2, "losses": 3, "margin": 0.3}
    words = text(page("cost", status="CONCLUSION_STATUS_CONFIRMED", confirmation=tally))
    assert words.startswith("Confirmed: run this recipe, which judges find no worse than today's")
    assert "cost is expected to be 13.8 p/kg (14%) lower than today's." in words
    assert "In 10 blind pairs of fresh parts, this recipe won 5, tied 2 and lost 3." in words
    assert "more than 30% of blind pairs" in words


def test_a_gauge_that_is_not_favoured_is_reported_but_not_called_the_aim():
    dearer = text(page(readings={"cost": {"mean": 104.5, "low": 104, "high": 105}}))
    assert "cost is expected to be 9.5 p/kg (10%) higher than today's." in dearer
    assert "not chosen for its cost" in dearer
    assert "not chosen" not in text(page("cost"))
    assert "the same as today's" in text(page(readings=END["reference_readings"]))


@pytest.mark.parametrize(("favour", "fewest"), [("", "8 pairs in all"), ("cost", "6 pairs in all")])
def test_the_price_of_a_confirmation_is_given_before_it_starts(favour, fewest):
    assert fewest in text(page(favour))


def ended(status, **tally):
    status = f"CONCLUSION_STATUS_{status}"
    tally = {"test": "better", "status": status, "settings": NEW, "wins": 9, "losses": 4} | tally
    return {"status": status, "confirmation": tally}


def topic(shown, name):
    return next(section for section in shown.sections if section.topic == name)


def test_after_a_failed_test_it_leads_with_todays_recipe():
    shown = page(settings=TODAYS, is_reference=True, **ended("NO_BETTER"))
    assert shown.headline.startswith("Keep today's recipe")
    assert topic(shown, "recipe").rows[0][:2] == ("flour (%)", "55")
    assert "estimate" not in {section.topic for section in shown.sections}
    assert "flour 61.5" in topic(shown, "test").paragraphs[0]


def test_an_unproven_test_says_what_was_seen():
    shown = page(**ended("UNPROVEN", share=9 / 13))
    assert shown.headline.startswith("Keep today's recipe for now")
    recipe = topic(shown, "recipe")
    assert (recipe.rows[0], recipe.paragraphs) == (("flour (%)", "55", "61.5"), ())
    assert topic(shown, "expect").headings[1] == "today's"
    assert "won 9, tied 0 and lost 4. It got 69%" in text(shown)
    assert "estimate" not in {section.topic for section in shown.sections}


@pytest.mark.parametrize("status", ["NO_BETTER", "UNPROVEN"])
def test_finding_nothing_better_is_an_ordinary_result(status):
    shown = page(settings=TODAYS, is_reference=True, status=f"CONCLUSION_STATUS_{status}")
    assert shown.headline.startswith("Nothing better than today's was found")


def test_a_confirmation_that_later_pairs_contradict_is_not_the_headline():
    shown = page(**ended("CONFIRMED", wins=8, losses=22, late=22, contradicted=True))
    assert shown.headline.startswith("Keep today's recipe")
    assert "won 8, tied 0 and lost 22" in text(shown)


@pytest.mark.parametrize(
    "change", ["replaced", "forfeited", "corrected", "disputed", "cut_short", "late"]
)
def test_each_change_to_a_test_and_each_other_test_is_disclosed(change):
    changed = ended("CONFIRMED", **{change: 7})
    assert topic(page(**changed), "test").paragraphs[-1].endswith(": 7 pairs.")
    other = changed["confirmation"] | {"reference_settings": TODAYS}
    [listed, _] = topic(page(other_tests=[other]), "other tests").paragraphs
    assert all(words in listed for words in ("flour 61.5", "won 9", ": 7 pairs."))


def test_scrap_and_cpk_stand_beside_todays():
    study = ParseDict(STUDY, Study())
    study.objectives[0].at_most = 96
    figures = {
        "scrap": {"mean": 0.00001, "high": 0.00005},
        "reference_scrap": {"mean": 0.1234, "low": 0.0031, "high": 1},
        "cpk": {"cost": {"mean": 1.514, "low": 1.3, "high": 1.8}},
        "reference_cpk": {"cost": {"mean": 0.4, "low": 0.1, "high": 0.9}},
    }
    assert topic(verdict(study, ParseDict(END | figures, Conclusion())), "expect").rows[1:] == (
        ("scrap", "under 0.01%", "12% (0.31% to 100%)", "at most 1%"),
        ("Cpk of cost", "1.51 (1.30 to 1.80)", "0.40 (0.10 to 0.90)", ""),
    )


def test_no_window_is_shown_where_there_is_none():
    assert topic(page(window={}), "recipe").headings == ("setting", "new recipe", "today's")


def test_a_test_under_way_says_what_it_still_needs():
    tally = {"test": "better", "wins": 3, "waiting": 2, "pairs_needed": 3}
    words = text(page(confirmation=tally))
    assert "To pass, it needs at least 3 more wins." in words
    assert "Still to be judged: 2 pairs." in words
    assert "wins every one" not in words


def test_todays_recipe_is_not_compared_with_itself():
    shown = page("cost", settings=TODAYS, is_reference=True, window={})
    assert shown.headline == "Keep today's recipe: it is still the best known"
    assert shown.sections[0].headings == ("setting", "today's recipe")
    assert "blind" not in text(shown)


def test_without_a_reference_or_gauges_it_says_what_is_missing():
    shown = page(reference=None, beats_reference=None, readings={}, reference_readings={})
    assert (shown.sections[1].headings, shown.sections[1].rows) == ((), ())
    assert "until a part is named as today's recipe" in text(shown)


def test_a_window_says_where_it_is_one_sided_and_promises_no_saving():
    words = text(page("cost", window={"flour": {"low": 61.41, "high": 68}}))
    assert "For flour, the recipe is at an end of the window" in words
    assert "no promise about cost" in words
    assert "at an end" not in text(page())


def test_a_part_of_the_blind_test_is_not_named():
    assert "Part 14" in page().summary
    assert "Part 21" not in page(candidate={"label": "21", "role": 1}).summary


def test_a_split_panel_is_told_at_the_top_and_each_judge_is_placed():
    shares = {"Ann": (0.9, 0.8, 0.97), "": (0.55, 0.3, 0.8), "Cy": (0.05, 0.01, 0.2)}
    by_judge = {
        name: dict(zip(("mean", "low", "high"), x, strict=True)) for name, x in shares.items()
    }
    words = text(page(by_judge=by_judge))
    assert "The judges disagree: 1 of 3 would keep today's recipe (Cy)." in words
    assert (
        "For the new recipe: Ann (90%).\n"
        "Not yet clear: the unnamed judge (55%).\n"
        "For today's: Cy (5%)."
    ) in words
    del by_judge["Cy"]
    assert "disagree" not in text(page(by_judge=by_judge))


def test_it_says_who_wants_what():
    def split(parameter, *camps):
        return {"parameter": parameter, "camps": [{"judges": j, "value": v} for j, v in camps]}

    sugar = split("sugar", (["the night shift"], 32), (["the day shift"], 51))
    fat = split("fat", (["Cy"], "butter"), (["Ann", "Bo"], "oil"))
    assert (
        "The judges disagree: the day shift wants more sugar, and the night shift less; "
        "Ann and Bo want oil as the fat, and Cy butter."
    ) in page(splits=[sugar, fat]).summary


@pytest.mark.parametrize("code", ["SPLIT_VOTE", "UNACCEPTABLE", "LIKELY_REJECTED"])
def test_a_doubt_about_acceptance_is_one_sentence(code):
    assert "would accept 48%" in text(page(acceptable_chance=0.48))
    warned = page(acceptable_chance=0.48, notices=[{"code": code}], warnings=["Do they accept it?"])
    assert text(warned).count("accept") == 1


def explained(colour, flash=(1, 0.6, 1.4), **changes):
    """Today's parts are surely too dark, with slight flash. The arguments are the new recipe's."""

    def change(name, new, old, *causes):
        new, old = (dict(zip(("mean", "low", "high"), x, strict=True)) for x in (new, old))
        return {"name": name, "level": new, "reference_level": old, "causes": causes}

    traits = [{"name": "colour", "too_little": "pale", "too_much": "dark"}, {"name": "flash"}]
    levels = [
        change("colour", colour, (1.3, 0.9, 1.7), "sugar"),
        change("flash", flash, (1, 0.6, 1.4)),
    ]
    study, end = STUDY | {"traits": traits, "objectives": []}, END | {"traits": levels} | changes
    return verdict(ParseDict(study, Study()), ParseDict(end, Conclusion())).summary


@pytest.mark.parametrize(
    ("colour", "words"),
    [
        ((0.1, -0.3, 0.4), "The new recipe cures the colour, mostly by a lower sugar."),
        ((0.2, -0.4, 0.8), "The new recipe improves the colour, mostly by a lower sugar."),
        ((0.2, -0.8, 1.2), "The new recipe may improve the colour."),
        ((1.2, 0.8, 1.6), "The new recipe's parts are still too dark, with slight flash."),
        ((-1.7, -2, -1.2), "The new recipe's parts are much too pale, with slight flash."),
    ],
)
def test_it_explains_a_gain_as_far_as_the_ranges_allow(colour, words):
    assert explained(colour).startswith(f"Today's parts are too dark, with slight flash. {words}")


def test_an_unproven_recipe_is_not_said_to_cure_anything():
    assert "cures" not in explained((0.1, -0.3, 0.4), **ended("UNPROVEN"))


def test_a_reading_has_the_digits_of_its_tolerance_and_a_range():
    study = ParseDict(STUDY, Study())
    study.objectives[0].CopyFrom(Objective(name="cost", at_least=99.95, at_most=100.05))
    end = END | {"readings": {"cost": {"mean": 100.01213, "low": 100.0098, "high": 100.0144}}}
    [row] = topic(verdict(study, ParseDict(end, Conclusion())), "expect").rows
    assert row[1] == "100.012 (100.010 to 100.014)"


@pytest.mark.parametrize(
    ("limits", "value", "shown"),
    [
        ({}, 0.1 + 0.2, "0.3"),
        ({}, 31.415926535897931, "31.4159"),
        ({}, 12345678.9, "12345679"),
        ({"at_least": 999.995, "at_most": 1000.005}, 1000.00123456789, "1000.0012"),
        ({"at_most": 5}, 5.0000001, "5.0000001"),
    ],
)
def test_a_parts_reading_is_rounded_but_never_onto_a_limit(limits, value, shown):
    assert reading(Objective(name="gap", **limits), Candidate(measurements={"gap": value})) == shown


def test_a_large_panel_is_not_named_in_full():
    words = text(page(by_judge={f"judge {n}": END["beats_reference"] for n in range(50)}))
    assert "(82%) and 43 others." in words


def test_warnings_come_before_the_recipe():
    first = page(warnings=["Check part 3."]).sections[0]
    assert (first.title, first.paragraphs) == ("Take care", ("Check part 3.",))


def test_without_a_reference_it_says_what_a_favoured_gauge_is_traded_against():
    assert "No part is named" not in text(page("cost"))
    assert "hardly find worse than the best part" in text(page("cost", reference=None))
    marked = page("cost", reference=None, acceptable_chance=0.9)
    assert "that are acceptable" in text(marked)


def test_a_formula_has_no_range_and_todays_recipe_has_no_context_of_its_own():
    study = ParseDict(STUDY, Study())
    study.objectives[0].formula, study.parameters[2].context = "flour", True
    shown = verdict(study, ParseDict(END, Conclusion()))
    assert shown.sections[0].rows[2] == ("fat", "oil", "", "context: not set by you")
    assert "Each reading" not in text(shown)


def test_a_drift_comes_first_and_its_settings_replace_the_recipe():
    advice = {"code": "DRIFT", "text": "What moved."}
    drift = {"drifted": True, "settings": TODAYS | {"fat": "butter"}, "advice": advice}
    shown = page(drift=drift, advice={"step": "NEXT_STEP_CORRECT"}, **ended("CONFIRMED"))
    assert ("drifted" in shown.headline, shown.summary) == (True, "What moved.")
    [settings] = shown.sections
    assert settings.rows[1:] == (("sugar (%)", "45", ""), ("fat", "butter", "oil"))
    resumed = page(drift=drift)
    assert "drifted" in resumed.headline.split(".")[0]
    assert (resumed.summary[:11], resumed.sections) == ("What moved.", page().sections)


def test_a_setting_that_a_recipe_lacks_has_no_value_and_no_window():
    shown = page(settings={"flour": 61.5, "fat": "oil"}, window={"flour": END["window"]["flour"]})
    assert topic(shown, "recipe").rows[1] == ("sugar (%)", "–", "45", "")
