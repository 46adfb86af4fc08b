import click

from inspector.cli.common import json_option, print_json, reading, warn
from inspector.config.locations import inspector_home
from inspector.database.search import search_file


@click.command("search", context_settings={"ignore_unknown_options": True})  # people search for --flags
@click.argument("text")
@click.option("--limit", type=click.IntRange(0, 10**9), default=50, show_default=True, help="The most results to list.")
@json_option
def command(text: str, limit: int, as_json: bool) -> None:
    """Find a piece of text in all sessions, in any letter case.

    Looks in scripts, arguments, results, outputs, messages and stored values.
    """
    if not text:
        raise click.UsageError("The text to search for is empty.")
    if (hits := search_file(inspector_home(), text, limit)) is None:
        with reading() as reader:
            hits = reader.search(text, limit)
    if as_json:
        print_json(
            [{"session": hit.session, "cell": hit.cell and str(hit.cell), "preview": hit.preview} for hit in hits]
        )
    elif hits:
        click.echo("\n".join(f"{hit.session}  {hit.preview}" for hit in hits))
    else:
        warn("Nothing found.")
