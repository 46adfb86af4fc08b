import click

from inspector.cli.common import json_option, reading, session_argument
from inspector.cli.printing import print_session


@click.command("show")
@session_argument
@json_option
def command(name: str, as_json: bool) -> None:
    """Print a session's timeline.

    SESSION is an id, a unique prefix of one, a Codex thread id, or `last`.
    """
    with reading() as reader:
        print_session(reader, name, as_json)
