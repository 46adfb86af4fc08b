"""The `inspector search` command."""

import click

from inspector.cli.common import (
    json_option,
    open_inspector,
    print_json,
    warn,
)


@click.command("search", context_settings={"ignore_unknown_options": True})  # people search for --flags
@click.argument("text")
@click.option("--limit", type=click.IntRange(0, 10**9), default=50, show_default=True, help="The most results to list.")
@json_option
def command(text: str, limit: int, as_json: bool) -> None:
    """Find a piece of text in all sessions, in any letter case.

    Looks in scripts, arguments, results, outputs, messages and stored values.
    """
    with open_inspector() as inspector:
        hits = inspector.search(text, limit)
    if as_json:
        print_json(hits)
    elif hits:
        click.echo("\n".join(f"{hit['session']}  {hit['preview']}" for hit in hits))
    else:
        warn("Nothing found.")
