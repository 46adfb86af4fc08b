import click


@click.command("open")
@click.argument("paths", nargs=-1, type=click.Path(exists=True), metavar="[PATH]...")
def command(paths: tuple[str, ...]) -> None:
    """Open the window (the default).

    Session files and folders are imported and shown; scripts open in the editor.
    """
    from inspector.ui.launch import launch

    launch(paths=list(paths))
