from pathlib import Path

import click

from inspector.cli.common import warn


@click.command("mcp")
@click.option("--config", type=click.Path(path_type=Path), metavar="FILE", help="A Codex-style config.toml.")
@click.option("--approve-all", is_flag=True, help="Answer every approval with yes.")
def command(config: Path | None, approve_all: bool) -> None:
    """Serve code mode to an MCP client, over stdio.

    Offers exec and wait, with the configured tools behind them. Any open window shows the session live, and
    answers its approvals.
    """
    import asyncio

    from inspector.serve.mcp_server import serve_mcp

    asyncio.run(serve_mcp(str(config.absolute()) if config else None, approve_all, warn))
