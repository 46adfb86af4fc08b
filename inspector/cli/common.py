"""What the commands share: options, the database, an owner, and printing. Each is imported when it is needed."""

import json
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click

from inspector.config.locations import inspector_home
from inspector.timeline.text import visible

if TYPE_CHECKING:
    from inspector.database.reader import Reader
    from inspector.workbench.control import Control
    from inspector.workbench.control.tools import ServerState

T = TypeVar("T")

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")
session_argument = click.argument("name", metavar="SESSION")
approve_all_option = click.option("--approve-all", is_flag=True, help="Answer every approval with yes.")
config_option = click.option(
    "--config",
    type=click.Path(path_type=Path),
    callback=lambda _context, _option, path: path and str(path.absolute()),
    metavar="FILE",
    help="A Codex-style config.toml.",
)


@contextmanager
def reading() -> Iterator["Reader"]:
    from inspector.database.connection import Database
    from inspector.database.reader import Reader

    with closing(Database(inspector_home())) as database:
        yield Reader(database)


def as_owner(work: Callable[["Control", "Reader"], Awaitable[T]]) -> T:
    import asyncio

    from inspector.database.connection import Database
    from inspector.database.reader import Reader
    from inspector.workbench.workbench import Workbench

    async def own(database: Database) -> T:
        workbench = Workbench(database)
        try:
            return await work(workbench, Reader(database))
        finally:
            await workbench.close()

    with closing(Database(inspector_home())) as database:
        return asyncio.run(own(database))


def print_json(value: object) -> None:
    click.echo(json.dumps(value))


def warn(message: str) -> None:
    click.echo(f"inspector: {visible(message)}", err=True)


def warn_of_failed(servers: Iterable["ServerState"]) -> None:
    for server in servers:
        if server.state == "failed":
            warn(f"MCP server {server.name} failed: {server.cause}\n{server.stderr}".rstrip())
