"""How many connections this process can open. macOS allows 256 open files unless asked."""

import os
import sys
from contextlib import suppress

WANTED = 10_240
"""The most open files that macOS grants."""
SPARE = 64
"""Files that are left for the store, imports and engines."""


def available_sockets() -> int:
    """Raise the limit on open files as far as is allowed, and return how many calls it can hold."""
    if sys.platform == "win32":
        return WANTED
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY:
        return WANTED
    wanted = WANTED if hard == resource.RLIM_INFINITY else min(WANTED, hard)
    if soft < wanted:
        with suppress(OSError, ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
            soft = wanted
    with suppress(OSError):
        soft -= len(os.listdir("/dev/fd"))  # noqa: PTH208
    return soft - SPARE
