import click

from inspector.cli.common import warn


@click.command("codex", context_settings={"allow_interspersed_args": False})
@click.option("--headless", is_flag=True, help="Record, but open no window.")
@click.option("--codex", "program", metavar="BINARY", help="The Codex to run. The default is `codex` on PATH.")
@click.option("--long-pauses", is_flag=True, help="Let Codex wait up to a day for a paused script, not 80 seconds.")
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED, metavar="[-- CODEX_ARGS...]")
def command(headless: bool, program: str | None, long_pauses: bool, arguments: tuple[str, ...]) -> int:
    """Run your Codex with its scripts in view, and open the window.

    Codex keeps its own settings, sandbox and approvals. The exit status is Codex's.
    """
    from inspector.serve.codex.launcher import inspect_codex
    from inspector.serve.codex.planning import find_codex

    return inspect_codex(find_codex(program), list(arguments), headless, long_pauses, warn)
