"""Four weeks of made-up rollouts, which end today with the release session. `python` is missing in the first two."""

import random
import time

from tests.release_session import AgentRun, release_session

_DAY_MS = 86_400_000
_DAYS = 28
_TASKS = {
    "parcel": ["Retry downloads that time out", "Add a --dry-run flag to install", "Why is the lock file rewritten?"],
    "ledger": ["Speed up the monthly report", "Round refunds as the bank does", "Move the tests to pytest 9"],
    "atlas": ["Fix the flaky tile cache test", "Review the open pull request", "Update the dependencies"],
}
_DIFF = "@@ -1 +1 @@\n-const RETRIES: u8 = 1;\n+const RETRIES: u8 = 3;\n"


def write_recent_sessions(folder, count=40):
    seeded = random.Random(4)
    now_ms = int(time.time() * 1000)
    tasks = [(project, title) for project, titles in _TASKS.items() for title in titles]
    seeded.shuffle(tasks)
    for number in range(count):
        days_ago = (count - number) * _DAYS / count + seeded.random()
        project, title = tasks[number % len(tasks)]
        thread = f"019f0000-0000-4000-8000-{number + 2:012}"
        run = AgentRun(folder, cwd=f"/work/{project}", thread=thread, at_ms=now_ms - int(days_ago * _DAY_MS))
        for turn in range(seeded.randint(1, 4)):
            run.user("Go on." if turn else title)
            _work(run, seeded, lacks_python=days_ago > _DAYS / 2)
        run.write()
    release_session(folder, at_ms=now_ms - 3_600_000).write()


def _work(run, seeded, lacks_python):
    run.context = seeded.randint(14_000, 60_000)
    for _ in range(seeded.randint(2, 7)):
        run.run(f"rg -n retry src/part_{run.cells}.rs", 1, exit_code=0, output="12:const RETRIES: u8 = 1;\n")
    if seeded.random() < 0.3:
        run.read("git status --short", " M src/retry.rs\n")
    if lacks_python and seeded.random() < 0.6:
        run.run("python tools/check.py", 1, exit_code=127, output="/bin/bash: line 1: python: command not found\n")
    if seeded.random() < 0.25:
        refused = run.exec_patch("*** Update File: src/retry.rs\n@@\n-const TRIES\n")
        refused.fail("apply_patch verification failed: Failed to find expected lines in src/retry.rs:\nconst TRIES")
    run.edit({"src/retry.rs": _DIFF})
    process = 4000 + run.cells
    run.run("cargo test --locked", 30, session_id=process, output="   Compiling serde v1.0.219\n")
    for _ in range(seeded.choice([0, 0, 1, 2, 7])):
        run.poll_whole(process, 30, session_id=process, output="")
    run.poll_whole(process, 9, exit_code=0, output="test result: ok. 42 passed; 0 failed\n")
    run.say("Done. The tests pass.")
    run.end_turn()
