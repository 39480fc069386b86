"""Which variable of the PLC's program a node id leads to, and of what type it is."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from asyncua import ua
from asyncua.client.client import Client
from asyncua.common.ua_utils import data_type_to_variant_type
from asyncua.ua.attribute_ids import AttributeIds
from asyncua.ua.object_ids import ObjectIds

from choicebo_server.bridge.mapping import Tag

WHOLE = {
    "SByte": range(-(2**7), 2**7),
    "Byte": range(2**8),
    "Boolean": range(2),
    **{f"Int{bits}": range(-(2 ** (bits - 1)), 2 ** (bits - 1)) for bits in (16, 32, 64)},
    **{f"UInt{bits}": range(2**bits) for bits in (16, 32, 64)},
}

# More would save round trips, but a PLC refuses a request that is longer than its own limit.
OPERATIONS_PER_REQUEST = 100

_ATTRIBUTES = ("NodeClass", "BrowseName", "DataType", "ValueRank", "UserAccessLevel")


@dataclass(frozen=True)
class Variable:
    node_id: ua.NodeId
    name: str  # the whole path and the namespace, since each zone may have its own Setpoint
    type: str


async def survey(client: Client, tags: Sequence[Tag]) -> dict[Tag, Variable | str]:
    """Each tag's variable as it is now, or the reason why the bridge cannot use it."""
    uris = await client.get_namespace_array()
    found: dict[Tag, Variable | str] = {}
    ids: dict[Tag, ua.NodeId] = {}
    for tag in tags:
        node_id = ua.NodeId.from_string(tag.node)
        if not (uri := getattr(node_id, "NamespaceUri", None)):
            ids[tag] = node_id
        elif uri in uris:
            ids[tag] = ua.NodeId(node_id.Identifier, ua.Int16(uris.index(uri)))
        else:
            found[tag] = f"the PLC has no namespace {uri}, only {', '.join(uris)}"

    attributes = await _attributes(client, ids.values())
    folders = await _folders(client, ids.values())
    types = {
        data_type: (await data_type_to_variant_type(client.get_node(data_type))).name
        for data_type in {each["DataType"] for each in attributes.values()} - {None}
    }
    for tag, node_id in ids.items():
        node = attributes[node_id]
        if fault := _shared(tag, ids) or _unusable(tag, node, types):
            found[tag] = fault
        else:
            path = "/".join([*folders[node_id], node["BrowseName"].Name])
            name = f"{path} in {uris[node_id.NamespaceIndex]}"
            found[tag] = Variable(node_id, name, types[node["DataType"]])
    return found


async def max_string_bytes(client: Client, variable: Variable) -> int | None:
    """The length that a String declares. Many PLCs declare none."""
    try:
        limit = await client.get_node(variable.node_id).get_child("0:MaxStringLength")
        return int(await limit.read_value() or 0) or None
    except ua.uaerrors.UaStatusCodeError:
        return None


def _shared(tag: Tag, ids: dict[Tag, ua.NodeId]) -> str | None:
    for other, node_id in ids.items():
        if other == tag:
            break
        if node_id == ids[tag] and (tag.written or other.written):
            return f"{other.key} has the same node, which the bridge writes"
    return None


def _unusable(tag: Tag, node: dict[str, Any], types: dict[ua.NodeId, str]) -> str | None:
    if node["NodeClass"] is None:
        return f"the PLC has no node {tag.node}"
    if node["NodeClass"] != ua.NodeClass.Variable:
        return f"{tag.node} is no variable"
    if None in node.values():
        return f"{tag.node} may not be read"
    if node["ValueRank"] >= ua.ValueRank.OneOrMoreDimensions:
        return f"{tag.node} is an array"
    if (kind := types[node["DataType"]]) not in (*WHOLE, "Float", "Double", "String"):
        return f"{tag.node} is of type {kind}, and not a number or a String"
    access = ua.AccessLevel.parse_bitfield(node["UserAccessLevel"])
    if ua.AccessLevel.CurrentRead not in access:
        return f"{tag.node} may not be read"
    if tag.written and ua.AccessLevel.CurrentWrite not in access:
        return f"{tag.node} may not be written"
    return None


async def _attributes(client: Client, ids: Iterable[ua.NodeId]) -> dict[ua.NodeId, dict[str, Any]]:
    """An attribute that cannot be read is None."""
    found: dict[ua.NodeId, dict[str, Any]] = {node_id: {} for node_id in ids}
    wanted = [(node_id, name) for node_id in found for name in _ATTRIBUTES]
    results = await _in_requests(
        lambda some: client.uaclient.read(ua.ReadParameters(NodesToRead=some)),
        [ua.ReadValueId(node_id, ua.UInt32(AttributeIds[name])) for node_id, name in wanted],
    )
    for (node_id, name), result in zip(wanted, results, strict=True):
        found[node_id][name] = result.Value.Value if result.StatusCode.is_good() else None
    return found


async def _folders(client: Client, ids: Iterable[ua.NodeId]) -> dict[ua.NodeId, list[str]]:
    """The names of the program's nodes above each node, from the top down."""
    starts = list(ids)
    parents: dict[ua.NodeId, Any] = {}
    level = list(dict.fromkeys(starts))
    while level:
        results = await _in_requests(
            lambda some: client.uaclient.browse(ua.BrowseParameters(NodesToBrowse=some)),
            [_upwards(node_id) for node_id in level],
        )
        for node_id, result in zip(level, results, strict=True):
            above = [each for each in result.References or () if each.NodeId.NamespaceIndex]
            parents[node_id] = min(above, key=lambda each: each.BrowseName.Name, default=None)
        level = list({each.NodeId for each in parents.values() if each} - parents.keys())

    def names_above(node_id: ua.NodeId) -> list[str]:
        names: dict[ua.NodeId, str] = {}
        while (parent := parents[node_id]) and parent.NodeId not in names:  # they may form a loop
            node_id = parent.NodeId
            names[node_id] = parent.BrowseName.Name
        return list(reversed(names.values()))

    return {node_id: names_above(node_id) for node_id in starts}


def _upwards(node_id: ua.NodeId) -> ua.BrowseDescription:
    return ua.BrowseDescription(
        node_id,
        ua.BrowseDirection.Inverse,
        ua.NodeId(ua.Int32(ObjectIds.HierarchicalReferences)),
        IncludeSubtypes=True,
        ResultMask=ua.UInt32(ua.BrowseResultMask.BrowseName),
    )


async def _in_requests(
    send: Callable[[list[Any]], Awaitable[list[Any]]], operations: list[Any]
) -> list[Any]:
    results = []
    for start in range(0, len(operations), OPERATIONS_PER_REQUEST):
        results += await send(operations[start : start + OPERATIONS_PER_REQUEST])
    return results
