"""Makes the README's pictures from made-up sessions, under Xvfb: `python -m tests.screenshots`."""

import asyncio
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.window import display
from tests.benchmarks.window_scenes import play, settled, until
from tests.recent_sessions import write_recent_sessions

DOCS = Path(__file__).parents[1] / "docs"


async def take_pictures(window):
    async def save(name):
        await settled(window)
        await asyncio.sleep(1)
        window.grab().save(str(DOCS / name))

    window.resize(1280, 800)
    page = window.overview.page.pane
    await until(lambda: page.charts.time.plot)
    await save("overview.png")
    context = window.context
    context.show(page.table.records[0].id)
    await until(lambda: window.review.reviews.current and context.digest.is_fresh)
    build = next(command for command in context.digest.current.commands if command.exit_code == 101)
    context.go_to(build.cell)
    window.timeline.scrollToTop()
    await save("window.png")


def main():
    with tempfile.TemporaryDirectory() as folder, display():
        os.environ.update(INSPECTOR_HOME=f"{folder}/home", CODEX_HOME=f"{folder}/codex")
        write_recent_sessions(Path(folder, "codex", "sessions"))
        for command in ("import", "overview"):
            subprocess.run([sys.executable, "-m", "inspector", command], check=True, capture_output=True)
        play(take_pictures)


if __name__ == "__main__":
    main()
