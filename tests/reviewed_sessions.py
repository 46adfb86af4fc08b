"""Fills a database with sessions that are reviewed already. They have made-up figures and no entries."""

import random

from inspector.analysis.costs import Cost, TokenUse, add_costs
from inspector.analysis.overview.figures import SLOT, Figures, Occurrence
from inspector.analysis.time_split import TimeSplit
from inspector.database.schema import sessions
from inspector.database.writing.changes import ensure_session
from inspector.timeline.events import now
from inspector.timeline.recording import Tokens
from inspector.timeline.records import SessionInfo
from inspector.timeline.values import Origin
from inspector.workbench.features.overview import keep_review

DAY = 86_400_000_000
PROJECTS = ["parcel", "ledger", "atlas", "relay", "harbour", "quill", "beacon"]
TASKS = ["Fix the release build", "Review the open pull request", "Speed up the importer", "Update the dependencies"]
# Each problem, and the share of sessions that have it.
PROBLEMS = [
    ("polling", None, 0.7),
    ("exit-code-dropped", None, 0.9),
    ("output-truncated", None, 0.6),
    ("patch-failed", None, 0.3),
    ("repeated-failure", "cargo test --all-features", 0.1),
    ("missing-command", "python", 0.35),
    ("missing-command", "jq", 0.05),
]


def fill_with_reviewed_sessions(database, count=3000, days=180):
    """They span the last `days`, and `python` is missing only in the older half. Returns the ids, oldest first."""
    seeded = random.Random(1)
    first = now() - days * DAY
    ids = []
    with database.writing() as connection:
        for number in range(count):
            started_at = first + number * days * DAY // count
            title = f"{seeded.choice(TASKS)} {number + 1}"
            cwd = f"/work/{seeded.choice(PROJECTS)}"
            info = SessionInfo(f"{number:012x}", Origin.CODEX_ROLLOUT, started_at, title, f"thread-{number}", cwd=cwd)
            ids.append(ensure_session(connection, info))
            keep_review(connection, info.id, 0, _figures(seeded, started_at, is_recent=number >= count // 2))
        connection.execute(sessions.update().where(sessions.c.id.in_(ids)).values(cell_count=73, rebuilt_revision=0))
    return ids


def _figures(seeded, started_at, is_recent):
    slots = [(started_at // SLOT + slot, _cost(seeded, 3_000_000)) for slot in range(seeded.randint(1, 12))]
    cost = add_costs(cost for _, cost in slots)
    polling = int(cost.total * seeded.random() / 2)
    patches = (cost.total - polling) // 5
    time = TimeSplit(*(seeded.randrange(len(slots) * SLOT // 3) for _ in range(3)))
    problems = [
        Occurrence(kind, subject, seeded.randint(1, 30), _waste(seeded, kind), None, 0)
        for kind, subject, share in PROBLEMS
        if seeded.random() < share and not (subject == "python" and is_recent)
    ]
    return Figures(
        turns=seeded.randint(1, 15),
        duration=time.total,
        time=time,
        tokens=Tokens(20 * len(slots), cost.cached + cost.fresh, cost.cached, cost.output),
        slots=slots,
        uses={TokenUse.POLLING: polling, TokenUse.PATCHES: patches, TokenUse.COMMANDS: cost.total - polling - patches},
        failed_commands=seeded.randint(0, 20),
        errors=seeded.randint(0, 3),
        warnings=seeded.randint(0, 15),
        problems=problems,
    )


def _waste(seeded, kind):
    if kind == "exit-code-dropped":
        return None
    return _cost(seeded, 4_000_000 if kind == "polling" else 300_000)


def _cost(seeded, most):
    cached = seeded.randrange(most // 10, most)
    return Cost(cached, cached // 30, cached // 300)
