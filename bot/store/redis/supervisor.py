"""The embedded server's parent process, which stops it if all its users were killed.

It runs by path in the server's folder, as `supervisor.py LOCK_DESCRIPTOR COMMAND...`, and imports only the
standard library so that it starts at once.
"""

import fcntl
import os
import subprocess
import sys
import threading
import time

GATE_LOCK = "gate.lock"  # held while someone joins or leaves
USERS_LOCK = "users.lock"  # shared by every process that uses the server
SERVER_LOCK = "server.lock"  # held by the server and its supervisor for as long as either lives

_CHECK_SECONDS = 0.5
STOP_SECONDS = 10


def open_lock(path: str | os.PathLike[str]) -> int:
    return os.open(path, os.O_RDWR | os.O_CREAT, 0o600)


def try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _stop_when_unused(server: subprocess.Popen[bytes], gate: int, users: int) -> None:
    while True:
        time.sleep(_CHECK_SECONDS)
        fcntl.flock(gate, fcntl.LOCK_EX)
        if try_lock(users):
            break  # still holding the gate lock, so that nobody joins a server that is stopping
        fcntl.flock(gate, fcntl.LOCK_UN)
    server.terminate()
    time.sleep(STOP_SECONDS)
    server.kill()


def _main(server_lock: str, *command: str) -> None:
    locks = open_lock(GATE_LOCK), open_lock(USERS_LOCK)
    server = subprocess.Popen(command, pass_fds=[int(server_lock)])
    threading.Thread(target=_stop_when_unused, args=(server, *locks), daemon=True).start()
    os._exit(1 if server.wait() else 0)


if __name__ == "__main__":
    _main(*sys.argv[1:])
