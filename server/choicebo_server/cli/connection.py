"""Where a command finds its studies: at a server, or straight in a store."""

from collections.abc import Iterator
from functools import partial

import click
from click.core import ParameterSource

import choicebo
from choicebo_server.cli.command import FOR_PROGRAMS, bundled, rare_option
from choicebo_server.cli.failures import Exit, Failure
from choicebo_server.stores import DEFAULT_STORE, sqlite_path

_option = partial(rare_option, heading=FOR_PROGRAMS)
_OPTIONS = {
    "server": _option("--server", metavar="HOST:PORT", help="Work on this server."),
    "store": _option(
        "--store",
        metavar="URL",
        default=DEFAULT_STORE,
        show_default=True,
        help="Without --server, work straight on this store.",
    ),
    "token": _option("--token", help="The server's token. Safer as CHOICEBO_TOKEN."),
    "tls": _option("--tls", is_flag=True, help="Use TLS. The next three imply it."),
    "ca_cert": _option("--ca-cert", metavar="FILE", help="Trust this authority."),
    "client_cert": _option("--client-cert", metavar="FILE", help="For mutual TLS."),
    "client_key": _option("--client-key", metavar="FILE", help="For mutual TLS."),
}


def typed_place() -> Iterator[str]:
    """Those options as they were typed, but for a token or a Redis URL, which may be secret."""
    values = click.get_current_context().params
    for name in filter(typed, _OPTIONS):
        if name != "token" and (name != "store" or sqlite_path(values[name])):
            yield f"--{name.replace('_', '-')}"
            if name != "tls":
                yield values[name]


def typed(option: str) -> bool:
    """Whether an option stands on the command line, and not only in a variable."""
    return click.get_current_context().get_parameter_source(option) is ParameterSource.COMMANDLINE


def _connect(
    server: str | None,
    store: str,
    token: str | None,
    tls: bool,
    ca_cert: str | None,
    client_cert: str | None,
    client_key: str | None,
) -> choicebo.Client:
    context = click.get_current_context()
    if server and typed("server") and typed("store"):
        raise click.UsageError("Give --server or --store, not both", context)
    if server and not typed("store"):
        files = choicebo.Tls(ca=ca_cert, cert=client_cert, key=client_key)
        security = files if ca_cert or client_cert or client_key else tls
        return context.with_resource(choicebo.connect(server, token=token, tls=security))

    # Only `create` may start a store, or a command run in the wrong folder would leave one there.
    file = sqlite_path(store)
    if file and not file.exists() and context.info_name != "create":
        raise Failure(
            Exit.NOT_FOUND,
            f"there are no studies at {file.absolute()}: make one with 'choicebo init' and "
            "'choicebo create', or name another place with --server or --store",
        )
    from choicebo_server.transports.in_process import open_local

    return context.with_resource(open_local(store))


connected = bundled("client", _connect, _OPTIONS)
