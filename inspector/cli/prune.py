"""The `inspector prune` command."""

import click

from inspector.cli.common import (
    json_option,
    open_inspector,
    print_json,
)
from inspector.timeline.text import count
from inspector.workbench.control.files import Prune


@click.command("prune")
@click.option("--older-than", "days", type=click.IntRange(1, 36_500), required=True, metavar="DAYS")
@click.option("--dry-run", is_flag=True, help="Only count them.")
@json_option
def command(days: int, dry_run: bool, as_json: bool) -> None:
    """Delete the sessions in which nothing has happened for some days."""
    with open_inspector() as inspector:
        if as_json:
            print_json(inspector.prune(days, dry_run))
            return
        pruned = inspector.send(Prune(days, dry_run))
    line = f"{'Would delete' if dry_run else 'Deleted'} {count(pruned.sessions, 'session')}"
    if pruned.only_here:
        line += f", {pruned.only_here:,} of which cannot be imported again"
    click.echo(f"{line}.")
