"""What the commands share: options, the Python interface, and printing."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from inspector.api import Inspector
from inspector.timeline.text import visible

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")
session_argument = click.argument("name", metavar="SESSION")
approve_all_option = click.option("--approve-all", is_flag=True, help="Answer every approval with yes.")
config_option = click.option(
    "--config",
    type=click.Path(path_type=Path),
    callback=lambda _context, _option, path: path and str(path.absolute()),
    metavar="FILE",
    help="A Codex-style config.toml, or the JSON of Claude, Cursor or VS Code.",
)


@contextmanager
def open_inspector(config: str | None = None, warn_at_once: bool = False) -> Iterator[Inspector]:
    """Its warnings follow the command's output, where they are seen, unless they are wanted at once."""
    warnings: list[str] = []
    try:
        with Inspector(config=config, warn=warn if warn_at_once else warnings.append) as inspector:
            yield inspector
    finally:
        for message in warnings:
            warn(message)


def print_json(value: object) -> None:
    click.echo(json.dumps(value))


def warn(message: str) -> None:
    click.echo(f"inspector: {visible(message)}", err=True)
