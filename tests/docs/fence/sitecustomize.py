"""Keep an example from any address but the test's own server, whatever its page says.

Python imports this at start-up from PYTHONPATH, so it holds xdist's workers too.
"""

import os
import sys
from pathlib import Path

HOST, PORT = "127.0.0.1", int(os.environ["EXAMPLE_PORT"])
PROGRAMS = ("python", "stockfish", "uname", "fc-list")  # With the last, matplotlib finds fonts.


def _refuse(target):
    # Not an OSError, which would be taken for a bad connection and tried again.
    print(f"fenced off: {target}", file=sys.__stderr__, flush=True)
    raise RuntimeError(f"an example may not reach {target}")


def _audit(event, args):
    if event in ("socket.connect", "socket.sendto") and args[1] != (HOST, PORT):
        _refuse(args[1])
    if event in ("socket.getaddrinfo", "socket.gethostbyname") and args[0] != HOST:
        _refuse(args[0])
    if event == "subprocess.Popen" and not Path(args[0]).name.startswith(PROGRAMS):
        _refuse(args[0])  # Such as ssh, or a browser.


sys.addaudithook(_audit)
