"""Finds the command, and turns the user's trouble into one line and exit status 2."""

import atexit
import gc
import importlib
import io
import os
import sys
from typing import Any, NoReturn

import click

from inspector import __version__
from inspector.errors import InspectorError
from inspector.timeline.text import one_line

# Each is imported only when it is asked for.
_COMMANDS = (
    "open",
    "demo",
    "run",
    "import",
    "sessions",
    "show",
    "search",
    "replay",
    "delete",
    "prune",
    "tools",
    "commands",
    "changes",
    "flows",
    "findings",
    "overview",
    "export",
    "codex",
    "host",
    "mcp",
    "egress",
    "record",
    "login",
    "branch",
    "save-test",
    "save-tool",
)
# These must not pause, and see to the collector themselves.
_LASTING = ("open", "demo", "codex", "host", "mcp")
_COLLECT_AFTER = 200_000  # objects. Loading makes no garbage, and looking for some would add a fifth to the time


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module = "import_" if cmd_name == "import" else cmd_name.replace("-", "_")
        command: click.Command = importlib.import_module(f"inspector.cli.{module}").command
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> Any:
        """Whatever names no command is a path to open."""
        if not args or not (args[0] in _COMMANDS or args[0].startswith("-")):
            if args and not os.path.lexists(args[0]):
                raise click.UsageError(f"{args[0]} is neither a command nor a file. Commands: {', '.join(_COMMANDS)}.")
            args = ["open", *args]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:  # click would exit with 1, which means that a cell failed
            _discard_output()
            return 141


def _discard_output() -> None:
    """Python flushes stdout once more as it exits, and would complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


def _give_up(message: str) -> NoReturn:
    click.echo(f"inspector: {one_line(message, 2000)}", err=True)
    sys.exit(2)


@click.group("inspector", cls=_Commands, subcommand_metavar="[PATH... | COMMAND [ARGS]...]")
@click.version_option(__version__)
def group() -> None:
    """See, replay and write the scripts that agents run in code mode.

    With no command, opens the window. INSPECTOR_HOME names the folder of the database and config.toml.
    """


def _output_encoding() -> str | None:
    """Windows would write to a pipe or a file in its old code page."""
    return "utf-8" if sys.platform == "win32" and not os.environ.get("PYTHONIOENCODING") else None


def main() -> None:
    if len(sys.argv) > 1 and sys.argv[1] in _COMMANDS and sys.argv[1] not in _LASTING:
        gc.set_threshold(_COLLECT_AFTER)
    atexit.register(gc.freeze)  # or Python would spend a tenth of a short command on its last collections
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=_output_encoding(), errors="backslashreplace")
    try:
        sys.exit(group(standalone_mode=False))
    except InspectorError as error:
        _give_up(str(error))
    except click.ClickException as error:
        _give_up(error.format_message())
    except OSError as error:
        _discard_output()
        _give_up(f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}.")
    except click.Abort:
        sys.exit(130)
    except Exception as error:  # Python would exit with 1, which means that a cell failed
        from inspector.config.locations import inspector_home
        from inspector.config.log import log_unexpected, start_log

        if (home := inspector_home()).is_dir():
            start_log(home)
        _give_up(log_unexpected(error))
