import click


@click.command("demo")
def command() -> None:
    """Open the window on the demo, run live against sample tools."""
    from inspector.ui.launch import launch

    launch(demo=True)
