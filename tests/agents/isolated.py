"""Runs a command in a new network namespace, and hands the caller a socket that listens there for the model's calls.

unshare -n python isolated.py FD COMMAND...
"""

import os
import signal
import socket
import struct
import sys

MODEL_PORT = 8391
_SET_FLAGS, _UP = 0x8914, 0x1

if __name__ == "__main__":
    import fcntl  # the rig imports this file on Windows too

    assert "lo" in dict(socket.if_nameindex()).values()
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    with socket.socket(fileno=int(sys.argv[1])) as caller, socket.create_server(("127.0.0.1", MODEL_PORT)) as listener:
        socket.send_fds(caller, [b"."], [listener.fileno()])
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execvp(sys.argv[2], sys.argv[2:])
