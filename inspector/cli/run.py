"""The `inspector run` command."""

import math
from pathlib import Path

import click

from inspector.cli.approvals import terminal_prompt
from inspector.cli.common import (
    approve_all_option,
    config_option,
    json_option,
    open_inspector,
    print_json,
)
from inspector.script.dialects.description import RUNNABLE
from inspector.script.files import read_script
from inspector.timeline.values import Dialect, Status

_WEEK = 7 * 86_400


@click.command("run")
@click.argument("scripts", nargs=-1, required=True, metavar="SCRIPT...")
@config_option
@approve_all_option
@click.option(
    "--timeout", type=click.FloatRange(0, _WEEK, min_open=True), metavar="SECONDS", help="Stop a cell after this long."
)
@click.option("--steps", is_flag=True, help="Also list each statement as it ran.")
@click.option(
    "--dialect",
    type=click.Choice([str(dialect) for dialect in RUNNABLE]),
    default=str(Dialect.CODEX),
    show_default=True,
    help="The form of code mode that the scripts are written for.",
)
@json_option
def command(
    scripts: tuple[str, ...],
    config: str | None,
    approve_all: bool,
    timeout: float | None,
    steps: bool,
    dialect: str,
    as_json: bool,
) -> int:
    """Run each file as one cell of a new session.

    `-` is stdin. Goes on after a cell that fails, and then exits with 1.
    """
    if timeout is not None and math.isnan(timeout):  # it passes any range check
        raise click.BadParameter("nan is not a number of seconds.", param_hint="'--timeout'")
    sources = [read_script(script) for script in scripts]
    title = ", ".join("stdin" if script == "-" else Path(script).name for script in scripts)
    with open_inspector(config, warn_at_once=True) as inspector:
        session = inspector.run(
            *sources,
            title=title,
            dialect=dialect,
            timeout=timeout,
            steps=steps,
            approve_all=approve_all,
            ask=terminal_prompt(),
        )
        if as_json:
            print_json(session)
        else:
            from inspector.cli.printing import print_timeline  # at the top, it would delay the worker's start

            print_timeline(inspector.reader, session["id"], session["cells"] if steps else ())
    return int(any(cell["status"] != Status.COMPLETED for cell in session["cells"]))
