import click

from inspector.cli.common import warn


@click.command("host")
@click.option("--listen", "address", required=True, metavar="grpc://127.0.0.1:PORT", help="Port 0 takes a free one.")
def command(address: str) -> None:
    """Be Codex's code-mode host, with no window, until stopped.

    `inspector codex` does this and starts Codex too. Any open window shows the sessions live.
    """
    import asyncio

    from inspector.serve.host.standalone import serve_host

    asyncio.run(serve_host(address, warn))
