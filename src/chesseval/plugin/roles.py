"""Bring in each process's role when it is first needed.

The *controller* is the top process: it owns the broker, and reports. An *examiner* collects and
grades: it is each xdist worker or, without xdist, the top process too.
"""

from __future__ import annotations

import threading
from functools import partial
from typing import TYPE_CHECKING, Any

import pytest

from chesseval.plugin import machines, options

if TYPE_CHECKING:
    from chesseval.plugin.controller import Controller
    from chesseval.plugin.examiner import Examiner

_CONTROLLER: pytest.StashKey[Controller] = pytest.StashKey()
_EXAMINER: pytest.StashKey[Examiner] = pytest.StashKey()
_lock = threading.Lock()


def controller(config: pytest.Config) -> Controller:
    with _lock:
        if _CONTROLLER not in config.stash:
            from chesseval.plugin.controller import Controller

            config.stash[_CONTROLLER] = Controller(config)
            config.pluginmanager.register(config.stash[_CONTROLLER], "chesseval-controller")
            config.pluginmanager.register(machines, "chesseval-machines")
    return config.stash[_CONTROLLER]


def examiner(config: pytest.Config) -> Examiner:
    if _EXAMINER not in config.stash:
        from chesseval.plugin.examiner import Examiner
        from chesseval.plugin.link import RemoteLink

        worker = getattr(config, "workerinput", None)
        link = RemoteLink(worker["chesseval"]) if worker else controller(config)
        config.stash[_EXAMINER] = Examiner(config, link)
        config.pluginmanager.register(config.stash[_EXAMINER], "chesseval-examiner")
    return config.stash[_EXAMINER]


def connect(node: Any) -> None:
    """Give a worker our settings, and a channel that needs no port and no shared disk."""
    options.hand_over(node.config, node.workerinput)
    channel = node.workerinput["chesseval"] = node.gateway.newchannel()
    serve = partial(_serve, node.config, channel)
    # The callback runs in execnet's receiver thread, which must never wait for a model.
    channel.setcallback(
        lambda call: threading.Thread(target=serve, args=[call], daemon=True).start()
    )


def _serve(config: pytest.Config, channel: Any, call: tuple[int, str, bytes]) -> None:
    from chesseval.plugin.link import serve

    serve(lambda: controller(config), channel, call)
