"""Whether the mapped nodes suit the handshake and the study."""

from collections.abc import Iterable, Iterator, Mapping

import choicebo
from choicebo_server.bridge.mapping import Tag, TagMap
from choicebo_server.bridge.names import Names
from choicebo_server.bridge.plc import Held, Plc, Value

_COUNTERS = ("request", "ready", "done", "stored")
_SIGNAL_SAMPLES = {"part_id": ["p0123456789abcdef"], "message": [""], "batch": []}


def strangers(names: Names, plc: Plc) -> dict[Tag, str]:
    """The tags whose node leads to no usable variable, or to another one than was recorded."""
    faults = dict(plc.faults)
    for tag, variable in plc.variables.items():
        if (expected := names.expected(tag)) not in (None, variable.name):
            faults[tag] = f"{tag.node} is now {variable.name}, and was {expected}"
    return faults


def mismatches(info: choicebo.StudyInfo, tags: TagMap, plc: Plc) -> Iterator[str]:
    signals = tags.signals
    for name, tag in signals.items():
        yield from _cannot_hold(plc, tag, _SIGNAL_SAMPLES.get(name, [3]))
    counter = plc.types[signals["request"]]
    for name in _COUNTERS:
        if plc.types[signals[name]] != counter:
            yield f"{signals[name].key}: must be of the same type as request, {counter}"

    settings = {each.name: each for each in info.parameters if not each.context}
    context = {each.name: each for each in info.parameters if each.context}
    gauges = [each.name for each in info.objectives if not each.formula]
    for section, mapped, known in (
        ("parameters", tags.settings, settings),
        ("context", tags.context, context),
    ):
        yield from _unknown(mapped, known)
        yield from (f"{section}.{name}: is missing" for name in known if name not in mapped)
    yield from _unknown(tags.gauges, gauges)

    for name in [name for name in settings if name in tags.settings]:
        for tag in dict.fromkeys([tags.settings[name], tags.actuals[name]]):
            yield from _cannot_hold(plc, tag, _samples(settings[name]))
        yield from _plant_rules(settings[name], tags, plc)
    for name in [name for name in context if name in tags.context]:
        samples = _samples(context[name]) if isinstance(context[name], choicebo.Category) else [0]
        yield from _cannot_hold(plc, tags.context[name], samples)
    for tag in tags.gauges.values():
        yield from _cannot_hold(plc, tag, [0])


def in_bounds(parameter: choicebo.Parameter, value: Value) -> bool:
    if isinstance(parameter, choicebo.Category | choicebo.Levels):
        return value in parameter.values and value not in parameter.withdrawn
    return parameter.low <= float(value) <= parameter.high


def _plant_rules(setting: choicebo.Parameter, tags: TagMap, plc: Plc) -> Iterator[str]:
    tag = tags.settings[setting.name]
    if setting.per_batch and "batch" not in tags.signals:
        yield f"handshake.batch: is missing, and {setting.name} may change only between batches"
    if tag.absent is not None:
        yield from _cannot_hold(plc, tag, [tag.absent])
    elif setting.only_if:
        yield f"{tag.key}.absent: is missing: say what to write for a part without {setting.name}"


def _samples(parameter: choicebo.Parameter) -> Iterable[Value]:
    """Values that a node must hold exactly, for all others to stay in bounds once rounded to it."""
    if isinstance(parameter, choicebo.Category | choicebo.Levels):
        return parameter.values
    return parameter.low, parameter.high, parameter.step or 0.5


def _unknown(mapped: Mapping[str, Tag], known: Iterable[str]) -> Iterator[str]:
    names = list(known)
    for name, tag in mapped.items():
        if name not in names:
            yield f"{tag.key}: is not in the study, which here has {', '.join(names) or 'nothing'}"


def _cannot_hold(plc: Plc, tag: Tag, values: Iterable[Value]) -> Iterator[str]:
    try:
        for value in values:
            if plc.rounded(tag, value) != value:
                raise Held(f"{tag.key}: a node of type {plc.types[tag]} would round {value!r}")
    except Held as fault:
        yield str(fault)
