"""What a study's definition must be, and how it may change. These checks can take seconds."""

import secrets
from dataclasses import asdict, dataclass

from google.protobuf.json_format import ParseDict
from google.protobuf.message import Message

from choicebo.v1.study_pb2 import Objective, Parameter, Study, StudyOptions
from choicebo_engine.options import Options
from choicebo_engine.space import Settings, SpaceError
from choicebo_server import conversion
from choicebo_server.conversion.parameters import KINDS, kind_of
from choicebo_server.log.v1.log_pb2 import EarlierStudy, Recipes
from choicebo_server.rules import catalogues, earlier, requests, study_fields, traits
from choicebo_server.rules.fields import invalid

DEFAULT_OPTIONS = StudyOptions(**asdict(Options()), judges_per_comparison=1)
UPDATABLE = (
    *("parameters", "constraints", "formulas", "at_most", "catalogue", "objectives", "note"),
    *("paused", "reference_id", "favour", "scale", "learn_from", "layout", "traits", "options"),
    *(f"options.{field.name}" for field in StudyOptions.DESCRIPTOR.fields),
)


@dataclass(frozen=True)
class Revision:
    """A checked definition, with what must be stored beside it."""

    study: Study
    catalogue: Recipes | None  # None: it stays as it is
    earlier: list[EarlierStudy]
    earlier_settings: Settings


def first(request: requests.CreateStudy, read: earlier.Reader) -> Revision:
    study = _message(request.study)
    _fill_options(study, seed=secrets.randbits(32))
    check(study)
    recipes = catalogues.stored(request.catalogue, study)
    copies = earlier.copies(study, (), read)
    _require_feasible(study, recipes)
    return Revision(study, recipes if recipes.count else None, copies, {})


def revised(
    old: Study, held: Recipes, request: requests.UpdateStudy, read: earlier.Reader
) -> Revision:
    """`held` is the study's catalogue."""
    paths = request.update_mask.paths
    new = _masked(old, _message(request.study), paths)
    _fill_options(new, seed=old.options.seed)
    _check_kept(old, new)
    check(new)
    changed = changed_parameters(old, new)
    with conversion.settings_faults("earlier_settings"):
        settings = conversion.space(new).clean_each(
            request.earlier_settings, [parameter.name for parameter in changed], "new setting"
        )
    recipes = None
    if "catalogue" in paths:
        recipes = catalogues.stored(request.catalogue, new)
    elif request.catalogue:
        raise invalid("catalogue", 'needs "catalogue" in update_mask')
    elif held.count:
        listed = {column.parameter for column in held.columns}
        if added := [p for p in changed if not p.context and p.name not in listed]:
            _require_for_catalogue(settings, [p.name for p in added if not p.only_if])
            recipes = catalogues.widened(held, added, settings)
    if recipes is not None and recipes.columns == held.columns:
        recipes = None
    copies = earlier.copies(new, old.learn_from, read)
    if recipes is not None or _limits(new) != _limits(old):
        _require_feasible(new, held if recipes is None else recipes)
    return Revision(new, recipes, copies, settings)


def check(study: Study) -> None:
    """All but whether the space is empty, which may take a solver."""
    if not study.parameters:
        raise invalid("study.parameters", "a study needs at least one setting")
    for index, parameter in enumerate(study.parameters):
        if parameter.WhichOneof("kind") is None:
            *others, last = (kind.name for kind in KINDS)
            message = f"needs one of {', '.join(others)} and {last}"
            raise invalid(f"study.parameters[{index}]", message)
        if parameter.HasField("categories") and parameter.HasField("max_move"):
            message = "cannot be set on categories, which have no order"
            raise invalid(f"study.parameters[{index}].max_move", message)
    taken = {parameter.name for parameter in study.parameters}
    for index, objective in enumerate(study.objectives):
        _check_objective(objective, taken, f"study.objectives[{index}]")
        taken.add(objective.name)
    traits.check_all(study, taken)
    goals = [objective.name for objective in study.objectives if _is_sought(objective)]
    if study.favour and study.favour not in goals:
        known = f"these have one: {', '.join(goals)}" if goals else "the study has none"
        message = f"{study.favour!r} is no gauge with a goal or a target; {known}"
        raise invalid("study.favour", message)
    low, high = conversion.scale(study)
    if low >= high:
        raise invalid(
            "study.scale.high", f"must be above the lower end, {low:g}; the best score is highest"
        )
    options = study.options
    if options.live and options.aim == "front":
        message = 'a live study seeks one recipe, so it needs the aim "one"'
        raise invalid("study.options.live", message)
    if options.HasField("bench_size") and options.bench_size < options.set_size:
        raise invalid(
            "study.options.bench_size",
            f"must be at least the parts in a comparison, {options.set_size}",
        )
    try:
        conversion.empty_study(study)
    except SpaceError as error:
        raise conversion.definition_refusal(error, study) from None


def changed_parameters(old: Study, new: Study) -> list[Parameter]:
    """Those that old parts may lack: the added ones, and any whose conditions may have changed."""
    before = {parameter.name: parameter.only_if for parameter in old.parameters}
    reworded = any(before.get(p.name, p.only_if) != p.only_if for p in new.parameters)
    return [
        p
        for p in new.parameters
        if p.name not in before or (reworded and (p.only_if or before[p.name]))
    ]


def _require_for_catalogue(settings: Settings, names: list[str]) -> None:
    for name in names:
        if name not in settings:
            message = "is missing: the catalogue's recipes need a value for a new setting"
            raise invalid(f"earlier_settings.{name}", message)


def _message(study: study_fields.Study) -> Study:
    message = Study(**study.model_dump(exclude_none=True, exclude={"layout"}))
    if study.layout:
        ParseDict(study.layout, message.layout)
    return message


def _fill_options(study: Study, *, seed: int) -> None:
    options = StudyOptions(seed=seed)
    options.MergeFrom(DEFAULT_OPTIONS)
    if study.options.live:
        options.aim = "one"
    options.MergeFrom(study.options)
    study.options.CopyFrom(options)


def _masked(old: Study, changes: Study, paths: list[str]) -> Study:
    if not paths:
        raise invalid("update_mask", "must name at least one field")
    new = Study()
    new.CopyFrom(old)
    for index, path in enumerate(paths):
        if path not in UPDATABLE:
            message = f"{path!r} cannot be updated; these can: {', '.join(UPDATABLE)}"
            raise invalid(f"update_mask.paths[{index}]", message)
        if path.startswith("options."):
            _replace(new.options, changes.options, path.removeprefix("options."))
        elif path != "catalogue":  # it stands beside the definition
            _replace(new, changes, path)
    return new


def _replace(target: Message, source: Message, name: str) -> None:
    target.ClearField(name)
    value = {field.name: value for field, value in source.ListFields() if field.name == name}
    target.MergeFrom(type(source)(**value))


def _limits(study: Study) -> object:
    """All in a definition that bears on what may be proposed."""
    computed = [objective for objective in study.objectives if objective.formula]
    return [*study.parameters, *study.constraints, *study.formulas, *study.at_most, *computed]


def _require_feasible(study: Study, recipes: Recipes) -> None:
    try:
        conversion.empty_study(study, recipes).space.require_feasible()
    except SpaceError as error:
        raise conversion.definition_refusal(error, study) from None


def _check_objective(objective: Objective, taken: set[str], field: str) -> None:
    if objective.name in taken:
        message = f"{objective.name!r} is already the name of a setting or a gauge"
        raise invalid(f"{field}.name", message)
    low, high = objective.HasField("at_least"), objective.HasField("at_most")
    if not (_is_sought(objective) or low or high):
        raise invalid(f"{field}.goal", "a gauge needs limits, a goal or a target")
    if low and high and objective.at_least > objective.at_most:
        raise invalid(
            f"{field}.at_least", f"must not be above the upper limit, {objective.at_most:g}"
        )
    if not objective.HasField("target"):
        return
    if objective.goal:
        raise invalid(f"{field}.target", "a gauge takes a goal or a target, and not both")
    if low and objective.target < objective.at_least:
        raise invalid(
            f"{field}.target", f"must not be below the lower limit, {objective.at_least:g}"
        )
    if high and objective.target > objective.at_most:
        raise invalid(
            f"{field}.target", f"must not be above the upper limit, {objective.at_most:g}"
        )


def _is_sought(objective: Objective) -> bool:
    return bool(objective.goal) or objective.HasField("target")


def _check_kept(old: Study, new: Study) -> None:
    """Refuse a change after which old candidates could not be read."""
    before = {parameter.name: parameter for parameter in old.parameters}
    if not before.keys() <= {parameter.name for parameter in new.parameters}:
        message = f"cannot be removed or renamed; the study has {', '.join(before)}"
        raise invalid("study.parameters", message)
    for index, parameter in enumerate(new.parameters):
        if parameter.name in before:
            _check_parameter_kept(before[parameter.name], parameter, f"study.parameters[{index}]")
    kept = {objective.name for objective in new.objectives}
    for objective in old.objectives:
        if objective.name not in kept:
            raise invalid("study.objectives", f"{objective.name!r} cannot be removed")


def _check_parameter_kept(old: Parameter, new: Parameter, field: str) -> None:
    kind = kind_of(old)
    if new.WhichOneof("kind") != kind.name:
        raise invalid(field, f"{old.name!r} must keep its kind, {kind.name}")
    before, after = kind.fields(old), kind.fields(new)
    if after.get("log") != before.get("log"):
        raise invalid(f"{field}.{kind.name}.log", f"{old.name!r} must keep its scale")
    if new.context != old.context:
        raise invalid(f"{field}.context", f"{old.name!r} cannot become or cease to be context")
    for value in before.get("values", ()):
        if value not in after["values"]:
            message = f"{value!r} cannot be removed, but it can be withdrawn"
            raise invalid(f"{field}.{kind.name}.values", message)
