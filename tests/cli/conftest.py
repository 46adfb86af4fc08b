import json
import subprocess
import sys

import pytest


class Inspector:
    """Runs the real command in a folder of its own."""

    command = (sys.executable, "-m", "inspector")

    def __init__(self, folder):
        self.folder, self._scripts, self.started = folder, 0, []

    def script(self, source):
        self._scripts += 1
        (self.folder / f"{self._scripts}.js").write_text(source, "utf-8")
        return f"{self._scripts}.js"

    def __call__(self, *args, status=0, stdin="", **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "cwd": self.folder} | options
        done = subprocess.run([*self.command, *args], input=stdin, encoding="utf-8", timeout=60, **options)
        assert "Traceback" not in done.stderr
        assert "inspector itself" not in done.stderr
        assert done.returncode == status, done.stderr
        return done

    def json(self, *args, **options):
        return json.loads(self(*args, "--json", **options).stdout)

    def start(self, *args, **options):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        self.started.append(subprocess.Popen([*self.command, *args], cwd=self.folder, text=True, **pipes | options))
        return self.started[-1]


@pytest.fixture
def inspector(tmp_path):
    inspector = Inspector(tmp_path)
    yield inspector
    for process in inspector.started:
        with process:
            process.kill()
