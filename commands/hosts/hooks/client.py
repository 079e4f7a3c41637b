"""The hook itself: `python -I -S client.py KIND HOME SECONDS` posts its input and prints the answer.

It runs twice for each tool call, so it uses only modules that are built into Python. Even `os` would add a
quarter to its time. Whatever goes wrong is left to a slower program.
"""

import _socket
import posix
import sys
import time


def ask(home: str, body: bytes, seconds: float) -> bytes | None:
    """The service's answer, or None if it is anything but a 200."""
    with open(f"{home}/service.json", "rb") as file:
        address, _, pid = file.read().partition(b'", "pid": ')
    posix.kill(int(pid.rstrip(b"}")), 0)  # Another program may have the port of a service that is gone.
    port = int(address.rpartition(b":")[2])
    with open(f"{home}/tokens/host", "rb") as file:
        token = file.read().strip()
    connection = _socket.socket()
    connection.settimeout(seconds)
    connection.connect(("127.0.0.1", port))
    connection.sendall(
        b"POST /host/hook HTTP/1.1\r\nHost: 127.0.0.1:%d\r\nAuthorization: Bearer %s\r\n"
        b"Connection: close\r\nContent-Length: %d\r\n\r\n%s" % (port, token, len(body), body)
    )
    response = b"".join(iter(lambda: connection.recv(1 << 16), b""))
    head, _, answer = response.partition(b"\r\n\r\n")
    # A host would run the tool after half an answer.
    whole = b"content-length: %d\r\n" % len(answer) in head + b"\r\n"
    return answer if head.startswith(b"HTTP/1.1 200") and whole else None


def main(kind: str, home: str, seconds: str) -> int:
    now, hook = time.time_ns() // 10**6, sys.stdin.buffer.read()
    key = f"{now:x}-{posix.urandom(16).hex()}"
    envelope = f'{{"kind":"{kind}","key":"{key}","pid":{posix.getpid()},"time":{now},"hook":'
    body, trouble = envelope.encode() + hook + b"}", "retry"
    try:
        if answer := ask(home, body, float(seconds)):
            sys.stdout.buffer.write(b"" if answer == b"{}" else answer)
            return 0
    except TimeoutError:
        trouble = "silent"
    except (OSError, ValueError):
        pass  # The slower program meets the same error, and reports it.
    import subprocess

    slower = [sys.executable, "-E", "-P", "-m", "commands.cli.hosts.in_plugin", trouble, kind, home]
    return subprocess.run(slower, input=body).returncode


if __name__ == "__main__":
    code = main(*sys.argv[1:])
    sys.stdout.flush()
    posix._exit(code)  # The host is waiting, and there is nothing to clean up.
