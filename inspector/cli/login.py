"""The `inspector login` command."""

import click

from inspector.cli.common import config_option, open_inspector
from inspector.timeline.text import one_line


@click.command("login")
@click.argument("server")
@config_option
@click.option("--forget", is_flag=True, help="Sign out: revoke the server's tokens and delete them.")
def command(server: str, config: str | None, forget: bool) -> None:
    """Sign in to an MCP server that needs OAuth.

    Opens the browser, and waits up to five minutes. The tokens are refreshed as needed from then on.
    """
    with open_inspector(config) as inspector:
        if not forget:
            inspector.login(server)
            click.echo(f"Signed in to {one_line(server)}.")
        elif inspector.logout(server):
            click.echo(f"Signed out of {one_line(server)}.")
        else:
            click.echo(f"You were not signed in to {one_line(server)}.")
