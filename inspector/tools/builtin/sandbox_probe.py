"""The program that tests a sandbox from inside. Its arguments are a file to write, a file to read, and a local port."""

import json
import socket
import sys
from contextlib import suppress
from pathlib import Path


def main() -> None:
    outside, private, port = sys.argv[1:]
    succeeded = {"read": False, "connect": False}
    with suppress(OSError):
        Path(outside).touch()
    with suppress(OSError):
        succeeded["read"] = bool(Path(private).read_bytes())
    with suppress(OSError), socket.create_connection(("127.0.0.1", int(port)), timeout=3):
        succeeded["connect"] = True
    print(json.dumps(succeeded))
