import click

from inspector.cli.common import as_owner, json_option, print_json
from inspector.timeline.text import count
from inspector.workbench.control.files import Prune


@click.command("prune")
@click.option("--older-than", "days", type=click.IntRange(1, 36_500), required=True, metavar="DAYS")
@click.option("--dry-run", is_flag=True, help="Only count them.")
@json_option
def command(days: int, dry_run: bool, as_json: bool) -> None:
    """Delete the sessions in which nothing has happened for some days."""
    pruned = as_owner(lambda control, _: control.send(Prune(days, dry_run)))
    if as_json:
        print_json({"session_count": pruned.sessions, "dry_run": dry_run})
    else:
        only_here = f", {pruned.only_here:,} of which cannot be imported again" * bool(pruned.only_here)
        click.echo(f"{'Would delete' if dry_run else 'Deleted'} {count(pruned.sessions, 'session')}{only_here}.")
