import asyncio
import math
from pathlib import Path

import click

from inspector.cli.approvals import answer_approvals
from inspector.cli.common import approve_all_option, as_owner, config_option, json_option, warn_of_failed
from inspector.cli.printing import print_session
from inspector.database.reader import Reader
from inspector.errors import InspectorError
from inspector.script.dialects.description import RUNNABLE
from inspector.script.files import read_script
from inspector.timeline.values import Dialect, Status
from inspector.workbench.control import Control, NewSession, RunScript
from inspector.workbench.control.debugging import TraceScript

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

    async def run(control: Control, reader: Reader) -> int:
        session = await control.send(NewSession(title, config))
        approver = asyncio.create_task(answer_approvals(control, approve_all))
        statuses, traces = [], []
        try:
            for source in sources:
                what = session, source, timeout, Dialect(dialect)
                if steps:
                    traces.append(await control.send(TraceScript(*what)))
                statuses.append(traces[-1].status if steps else await control.send(RunScript(*what)))
                if problem := control.state().problem:
                    raise InspectorError(problem)
        finally:
            approver.cancel()
            warn_of_failed(control.state().servers)
        print_session(reader, session, as_json, traces)
        return int(any(status != Status.COMPLETED for status in statuses))

    return as_owner(run)
