"""`choicebo token`."""

from pathlib import Path

import click

from choicebo_server.access.roles import Role
from choicebo_server.cli.command import command


@command
@click.argument("name")
@click.option(
    "--role",
    required=True,
    type=click.Choice([role.value for role in Role], case_sensitive=False),
    help="Each role may do all that the ones before it may.",
)
@click.option(
    "--study",
    "studies",
    multiple=True,
    metavar="NAME",
    help="Limit the token to this study, or to a pattern such as 'line2-*'. May be repeated.",
)
@click.option(
    "--tokens",
    "path",
    type=click.Path(dir_okay=False, path_type=Path),
    default="tokens.toml",
    show_default=True,
    show_envvar=True,
    help="The file to add it to.",
)
def token(name: str, role: str, studies: tuple[str, ...], path: Path) -> None:
    """Make a token for the caller NAME, and print it.

    Only its hash is stored, so it cannot be shown again. To revoke it, delete its entry from the
    file. A running server follows the file.
    """
    from choicebo_server.access.tokens import issue

    try:
        secret = issue(path, name, Role(role), studies)
    except ValueError as error:
        raise click.UsageError(str(error)) from None
    click.echo(f"Added {name!r} ({role}) to {path}. The token is shown only this once.", err=True)
    click.echo(secret)
