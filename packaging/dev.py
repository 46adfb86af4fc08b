"""Set up .venv with the pinned versions, then start the window or run the checks.

python3 packaging/dev.py run [ARGS]     the `inspector` command
python3 packaging/dev.py test [ARGS]    ruff, mypy, import-linter, then pytest with ARGS; `-m ""` adds the slow tests
python3 packaging/dev.py bench [NAMES]  the benchmarks
python3 packaging/dev.py proto          the host's message classes, after a change to host.proto
python3 packaging/dev.py bundle         dist/code-mode-inspector/, which runs without Python
"""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PINS = ROOT / "packaging" / "requirements.txt"
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")


def call(*command: object, cwd: Path = ROOT) -> None:
    if status := subprocess.call([str(part) for part in command], cwd=cwd):
        sys.exit(status)


def set_up() -> None:
    stamp = VENV / "installed"
    # The install points at this folder, so a moved checkout needs it again.
    wanted = hashlib.sha256(os.fsencode(ROOT) + PINS.read_bytes() + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print("Installing into .venv, once…", file=sys.stderr)
    call(sys.executable, "-m", "venv", VENV)
    call(BIN / "python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-r", PINS, "-e", ROOT)
    call(BIN / "python", "-m", "compileall", "-q", "inspector")
    stamp.write_text(wanted)


def main(command: str = "", *arguments: str) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 - this file is the first thing an old Python meets
        sys.exit("Code Mode Inspector needs Python 3.11 or newer.")
    if command not in ("run", "test", "bench", "proto", "bundle"):
        sys.exit(__doc__)
    # Without cached bytecode, every worker and command compiles the whole program again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    set_up()
    if command == "run":
        if os.name == "posix":  # so that signals reach the program itself
            os.execv(BIN / "inspector", ["inspector", *arguments])
        call(BIN / "inspector", *arguments, cwd=Path.cwd())
    elif command == "bench":
        call(BIN / "python", "-m", "tests.benchmarks", *arguments)
    elif command == "proto":
        proto = "inspector/serve/host/host.proto"
        call(BIN / "python", "-m", "grpc_tools.protoc", "-I.", "--python_out=.", "--pyi_out=.", proto)
    elif command == "bundle":
        call(BIN / "pyinstaller", "--noconfirm", "--log-level=WARN", ROOT / "packaging" / "bundle.spec")
    else:
        call(BIN / "ruff", "check", ".")
        call(BIN / "ruff", "format", "--check", ".")
        call(BIN / "mypy")
        call(BIN / "lint-imports")
        call(BIN / "pytest", "--numprocesses=3", "--dist=loadfile", "-m", "not slow", *arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
