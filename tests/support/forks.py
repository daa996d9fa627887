"""Run a function in a process of its own, forked from one that has already imported the SDKs."""

import gc
import multiprocessing
import os
from pathlib import Path


def run(function, *args, folder, env, log):
    """Return the exit code. What the process prints is added to ``log``."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["tests.support.preload"])
    process = context.Process(target=_child, args=(function, args, folder, dict(env), log))
    process.start()
    process.join(timeout=240)
    process.kill()
    process.join()
    return process.exitcode


def redirect(path, mode, *descriptors):
    with Path(path).open(mode) as file:
        for descriptor in descriptors:
            os.dup2(file.fileno(), descriptor)


def _child(function, args, folder, env, log):
    gc.freeze()  # Or each of pytest's collections walks, and so copies, all that was preloaded.
    gc.set_threshold(50_000)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    redirect(log, "a", 1, 2)
    function(*args)
