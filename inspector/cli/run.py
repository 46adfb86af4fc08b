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
from inspector.cli.run_output import print_errors, print_texts, print_verdicts
from inspector.script.dialects.description import RUNNABLE
from inspector.timeline.text import one_line
from inspector.timeline.values import Dialect, Status, Verdict
from inspector.workbench.live.arguments import typed_value

_WEEK = 7 * 86_400
_WINDOW_SECONDS = 60


@click.command("run")
@click.argument("scripts", nargs=-1, required=True, metavar="SCRIPT...")
@click.option("--arg", "pairs", multiple=True, metavar="KEY=VALUE", help="For load(KEY): JSON, or else a string.")
@click.option("--quiet", is_flag=True, help="Print only the texts that the scripts output.")
@click.option("--mocks", metavar="FILE", help="Answer from this mocks file alone.")
@click.option("--against", metavar="SESSION_OR_FILE", help="Run on this recording's results, and show what differs.")
@click.option("--update", is_flag=True, help="With --against FILE: run live, and record that file again.")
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
    pairs: tuple[str, ...],
    quiet: bool,
    mocks: str | None,
    against: str | None,
    update: bool,
    config: str | None,
    approve_all: bool,
    timeout: float | None,
    steps: bool,
    dialect: str,
    as_json: bool,
) -> int:
    """Run each file as one cell of a new session.

    `-` is stdin. Goes on after a cell that fails, and then exits with 1. With --against, exits with 1 if a
    script's calls, output or stored values differ from the recording.
    """
    if timeout is not None and math.isnan(timeout):  # it passes any range check
        raise click.BadParameter("nan is not a number of seconds.", param_hint="'--timeout'")
    if quiet and (as_json or steps):
        raise click.UsageError("--quiet prints only the texts. Leave it out to use --json or --steps.")
    is_test = against is not None and not update
    names = ["stdin" if script == "-" else script for script in scripts]
    with open_inspector(config, warn_at_once=True) as inspector:
        session = inspector.run(
            *map(Path, scripts),
            args=_arguments(pairs),
            mocks=mocks,
            against=against,
            update=update,
            dialect=dialect,
            timeout=timeout,
            steps=steps,
            approve_all=approve_all,
            ask=terminal_prompt(),
            window_seconds=_WINDOW_SECONDS,
        )
        if as_json:
            print_json(session)
        elif quiet:
            print_texts(inspector.texts(session["id"]))
        elif not is_test:
            from inspector.cli.printing import print_timeline  # at the top, it would delay the worker's start

            print_timeline(inspector.reader, session["id"], session["cells"] if steps else ())
    if is_test:
        print_verdicts(names, session, as_errors=as_json or quiet)
        return int(any(cell["replay"] == Verdict.DIFFERENT for cell in session["cells"]))
    if quiet:
        print_errors(names, session)
    return int(any(cell["status"] != Status.COMPLETED for cell in session["cells"]))


def _arguments(pairs: tuple[str, ...]) -> dict[str, object]:
    """The last of a key counts."""
    arguments = {}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        if not (key and equals):
            raise click.UsageError(f"--arg {one_line(pair, 60)}: write it as KEY=VALUE, such as --arg limit=10.")
        arguments[key] = typed_value(text)
    return arguments
