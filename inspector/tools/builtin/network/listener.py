"""A program that opens the proxy's port inside a sandbox, hands the socket out, and becomes the command.

The sandbox has no network, so the inspector accepts on that socket from outside. It starts before every command, so it
imports as little as it can.
"""

import _socket
import os
import signal
import sys

ADDRESS = ("127.0.0.1", 3128)


def main() -> None:
    """`DESCRIPTOR COMMAND...`, where the descriptor is one end of a socket pair."""
    listener = _socket.socket()
    listener.bind(ADDRESS)
    listener.listen(_socket.SOMAXCONN)
    channel = _socket.socket(fileno=int(sys.argv[1]))
    descriptor = listener.fileno().to_bytes(4, sys.byteorder)
    channel.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, descriptor)])
    channel.close()
    listener.close()
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execvp(sys.argv[2], sys.argv[2:])


if __name__ == "__main__":
    main()
