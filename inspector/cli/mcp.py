from pathlib import Path

import click

from inspector.cli.common import approve_all_option, config_option, warn


@click.command("mcp")
@config_option
@approve_all_option
@click.option(
    "--scripts", type=click.Path(path_type=Path), metavar="FOLDER", help="Also offer each script there as a tool."
)
def command(config: str | None, approve_all: bool, scripts: Path | None) -> None:
    """Serve code mode to an MCP client, over stdio.

    Offers exec and wait, with the configured tools behind them. Any open window shows the session live, and
    answers its approvals.
    """
    import asyncio

    from inspector.serve.mcp.server import serve_mcp

    asyncio.run(serve_mcp(config, approve_all, warn, scripts))
