"""An owner that serves an agent. Whatever is wrong with the database, the agent's scripts run."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, closing

from inspector.config.locations import inspector_home
from inspector.config.log import start_log
from inspector.database.connection import Database
from inspector.errors import InspectorError
from inspector.workbench.live.temporary_database import temporary_database
from inspector.workbench.remote.server import ControlServer
from inspector.workbench.workbench import Workbench


@asynccontextmanager
async def agent_owner(agent: str, warn: Callable[[str], None], approve_all: bool = False) -> AsyncIterator[Workbench]:
    """`warn` is called when recording stops, and when no window can attach."""
    async with AsyncExitStack() as stack:
        home = inspector_home()
        is_shared = True
        try:
            database = stack.enter_context(closing(Database(home)))
            start_log(home)
        except InspectorError as error:
            database = stack.enter_context(temporary_database(home, error, warn))
            is_shared = False
        if database.warning:
            warn(database.warning)
        workbench = Workbench(database, agent)
        stack.push_async_callback(workbench.close)
        workbench.questions.only_windows_answer = True
        workbench.questions.approve_all = approve_all
        workbench.owner.pool.warm()
        reported: set[str] = set()

        def report_problem() -> None:
            problem = workbench.owner.problem
            if problem and problem not in reported:
                reported.add(problem)
                warn(problem)
            elif reported and not problem:
                reported.clear()
                warn("Recording has resumed.")

        workbench.subscribe(report_problem)
        if is_shared:
            server = ControlServer(workbench, warn=warn)
            stack.push_async_callback(server.close)
            try:
                await server.open()
            except InspectorError as error:
                warn(f"No window can pause or approve this run. {error}")
        try:
            yield workbench
        finally:
            await workbench.live.close()
            await workbench.owner.writer.flush()  # while a failure to write can still be reported
