import pytest

from choicebo_server.formats.files import BadFile
from choicebo_server.formats.studyfile import read_study, study_toml
from tests.support.terminal import STUDY


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "study.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_study(tmp_path / "study.toml").study

    return read


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\nname", "\ufeffname"),
        ("\n", "\r\n"),
        ("[parameters.", "[Parameters."),
        ("at_most", "At-Most"),
        ('"minimize"', '"Minimise"'),
        ("seed = 7", "seed = 7.0"),
        ("low = 4", "low = 4.0"),
    ],
)
def test_another_spelling_gives_the_same_study(read, old, new):
    assert read(STUDY.replace(old, new)) == read(STUDY)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("step", "stepp", r"parameters\.melt_temp\.stepp: unknown key; did you mean step\?"),
        ("[options]", "[settings]", "settings: unknown key; the keys here are name, note"),
        ('name = "moulding"', 'aim = "one"', r"aim: unknown key; it belongs under \[options\]"),
        ("seed = 7", 'favour = "x"', "options.favour: unknown key; it belongs at the top"),
        ("seed = 7", "[scale]\nhigh = 5", "scale.low: is missing"),
        ("seed = 7", "[reference]\ncooling = true", "reference.cooling: must be a number"),
        ("seed = 7", "[reference]\ncycle_time = '3'", "reference.cycle_time: must be a number"),
        ("at_most", "below", r"constraints\[1\]\.below: unknown key"),
        ("low = 200", 'low = "200"', r"melt_temp\.low: must be a number, without quotes"),
        ("low = 200", "low = true", r"melt_temp\.low: must be a number"),
        ("low = 200", "low = nan", r"melt_temp\.low: must be a finite number"),
        ("low = 200", "", "melt_temp: the type 'float' needs the key low"),
        ("low = 4", "low = 4.5", "cooling: low must be a whole number"),
        ("high = 30", "high = 3e10", "cooling: high must be a whole number within"),
        ("values =", "log = true\nvalues =", "resin: the type 'category' cannot have the key log"),
        ('"int"', '"whole"', r"cooling\.type: must be 'float', 'int', 'levels' or 'category'"),
        ("[[constraints]]", "[constraints]", "constraints: must be a list"),
        ("seed = 7", "seed = -1", r"options\.seed: must be greater than or equal to 0"),
        ('name = "moulding"', "", "name: is missing"),
        ("step = 0.5", "step = 0,5", r"is not valid TOML: .*line 7"),
        ("seed = 7", "seed = " + "[" * 5000, "nested too deeply"),
        ("seed = 7", "#" * 1_000_000, "larger than the limit of 1,000,000 bytes"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_names_its_key(read, old, new, message):
    with pytest.raises(BadFile, match=message):
        read(STUDY.replace(old, new))


def test_every_mistake_is_listed_at_once(read):
    with pytest.raises(BadFile) as error:
        read(STUDY.replace("unit", "units"))
    assert len(error.value.problems) == 2


def test_a_file_in_another_encoding_is_told_how_to_be_saved(read):
    with pytest.raises(BadFile, match=r"line 8: is not utf-8 text: save the file as UTF-8$"):
        read(STUDY.encode("cp1252"))


def test_a_written_study_reads_back_the_same(read):
    odd = '[parameters."a.b \\"c\\""]\nlow = 0\nhigh = 1\n[objectives.w]\nat_least = 0'
    one = "aim = 'One'\nbudget = 25\n[scale]\nlow = 0\nhigh = 10\n"
    study = read("favour = 'cycle_time'" + STUDY + one + odd)
    assert (study.favour, study.scale.high) == ("cycle_time", 10)
    assert (study.options.aim, study.options.budget) == ("one", 25)
    assert read(study_toml(study)) == study


RULES = """
name = "lids"
[parameters]
oven = { low = 160, high = 220, per_batch = true }
cure = { values = ["air", "uv", 3] }
dose = { low = 1, high = 9, only_if = { cure = ["uv", 3] } }
a = { low = 0, high = 1, only_if = { cure = "air" } }
b = { low = 0, high = 1 }
[[constraints]]
formula = "oven * dose"
at_most = 900
[[constraints]]
count_of = ["a", "b"]
at_most = 1
"""


def test_the_plants_rules_are_read_written_and_named_by_their_keys(read, tmp_path):
    study = read(RULES)
    assert [p.per_batch for p in study.parameters] == [True, False, False, False, False]
    assert [p.only_if["cure"].values for p in study.parameters[2:4]] == [["uv", "3"], ["air"]]
    assert [(each.count, each.parameters) for each in study.at_most] == [(1, ["a", "b"])]
    assert read(study_toml(study)) == study
    key_of = read_study(tmp_path / "study.toml").key_of
    assert key_of("study.at_most[0].count") == "constraints[2].at_most"
    assert key_of("study.at_most[0].parameters") == "constraints[2].count_of"
    assert key_of("study.parameters[2].only_if.cure") == "parameters.dose.only_if.cure"
    for limit in ("at_most = 1.5", "at_least = 1", "at_most = 1\nformula = 'a'"):
        with pytest.raises(BadFile, match=r"constraints\[2\]: "):
            read(RULES.replace("at_most = 1\n", limit))


def test_a_range_from_zero_to_zero_keeps_its_kind(read):
    study = read('name = "s"\n[parameters.x]\nlow = 0\nhigh = 0')
    assert study.parameters[0].WhichOneof("kind") == "float_range"
