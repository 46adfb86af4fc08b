"""The `inspector export` command."""

import click

from inspector.cli.common import (
    json_option,
    open_inspector,
    print_json,
    session_argument,
)
from inspector.timeline.text import visible
from inspector.workbench.control.sharing import Exported, ExportFormat


@click.command("export")
@session_argument
@click.option("-o", "--output", "path", metavar="FILE", required=True, help="The file to write, or to replace.")
@click.option(
    "--format",
    "kind",
    type=click.Choice([kind.value for kind in ExportFormat]),
    help="`inspector` imports again, and `html` is a report. The default is `html` if FILE ends so.",
)
@click.option("--no-mask", is_flag=True, help="Leave secrets as they are.")
@json_option
def command(name: str, path: str, kind: str | None, no_mask: bool, as_json: bool) -> None:
    """Write a session as one file to share, with its secrets masked."""
    if path in ("", "-"):
        raise click.UsageError("-o needs a file's name: an export is not written to stdout.")
    with open_inspector() as inspector:
        exported = inspector.export(name, path, kind, mask=not no_mask)
    if as_json:
        print_json(exported)
    summary = Exported(path, exported["bytes"], exported["secrets_masked"]).summary
    click.echo(visible(summary), err=as_json)
