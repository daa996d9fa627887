"""Carry on without a worker whose machine has gone away.

xdist ends in an internal error when it cannot send to a worker, or cannot connect to replace one.
It has no hook for either, so two of its own methods are wrapped. Tests pin them.
"""

from contextlib import suppress
from functools import partial
from typing import Any

import pytest


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_node_collection_finished(node: Any) -> None:
    if not node.gateway.spec.popen:
        session = node.config.pluginmanager.getplugin("dsession")
        session._clone_node = partial(_replace, session)
        node.sendcommand = partial(_send, node)


def _send(node: Any, name: str, **arguments: object) -> None:
    with suppress(OSError):  # Its end will be heard of next, and its tests handed out again.
        type(node).sendcommand(node, name, **arguments)


def _replace(session: Any, node: Any) -> None:
    from execnet import HostNotFound

    try:
        type(session)._clone_node(session, node)
    except (OSError, EOFError, HostNotFound):
        if any(not other.shutting_down for other in session.sched.nodes):
            session.report_line(f"{node.gateway.id} no longer answers: the others take its tests")
        else:
            session.shouldstop = f"{node.gateway.id} no longer answers, and no worker is left"
