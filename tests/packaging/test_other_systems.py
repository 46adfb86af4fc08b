"""Nothing that Windows or macOS lacks is needed to load the inspector."""

import subprocess
import sys

import pytest

# Other people's modules load first, as they are; then ours load again, and meet the other system.
PRETEND = """
import importlib, pkgutil, sys

platform, *absent = sys.argv[1:]
def load_all():
    import inspector
    names = [module.name for module in pkgutil.walk_packages(inspector.__path__, "inspector.")]
    return [importlib.import_module(name) for name in names if name != "inspector.__main__"]

load_all()
for name in [name for name in sys.modules if name.partition(".")[0] == "inspector"]:
    del sys.modules[name]
for module, _, attribute in (name.partition(".") for name in absent):
    if attribute:
        vars(importlib.import_module(module)).pop(attribute, None)
    else:
        sys.modules[module] = None
sys.platform = platform
print(len(load_all()))
"""
NOT_ON_MACOS = "os.pidfd_open os.memfd_create os.sched_getaffinity os.pipe2 os.O_PATH os.O_TMPFILE select.epoll"
NOT_ON_WINDOWS = f"""{NOT_ON_MACOS} fcntl termios tty pty resource pwd grp syslog readline curses
    os.fork os.getuid os.geteuid os.killpg os.setsid os.getpgrp os.openpty os.uname os.ctermid os.nice os.sysconf
    os.register_at_fork os.O_NOFOLLOW os.O_NONBLOCK os.O_DIRECTORY os.O_CLOEXEC os.WNOHANG select.poll socket.AF_UNIX
    signal.SIGKILL signal.SIGHUP signal.SIGPIPE signal.SIGCHLD signal.SIGALRM signal.SIGQUIT signal.SIGUSR1
    signal.setitimer signal.alarm asyncio.start_unix_server asyncio.open_unix_connection"""


@pytest.mark.parametrize("platform", ["win32", "darwin"])
@pytest.mark.slow
def test_every_module_loads(platform):
    absent = NOT_ON_WINDOWS if platform == "win32" else NOT_ON_MACOS
    done = subprocess.run([sys.executable, "-c", PRETEND, platform, *absent.split()], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert int(done.stdout) > 300
