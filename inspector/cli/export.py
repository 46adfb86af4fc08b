from pathlib import Path

import click

from inspector.cli.common import as_owner, json_option, print_json, session_argument
from inspector.database.reader import Reader
from inspector.timeline.text import visible
from inspector.workbench.control import Control
from inspector.workbench.control.sharing import Export, Exported, ExportFormat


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
    by_name = ExportFormat.HTML if Path(path).suffix.lower() in (".html", ".htm") else ExportFormat.INSPECTOR
    chosen = ExportFormat(kind or by_name)

    async def export(control: Control, reader: Reader) -> Exported:
        return await control.send(Export(reader.find_session(name).id, path, chosen, mask=not no_mask))

    exported = as_owner(export)
    if as_json:
        print_json({"path": path, "format": chosen, "bytes": exported.size, "secrets_masked": exported.secrets})
    click.echo(visible(exported.summary), err=as_json)
