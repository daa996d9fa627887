"""Carry on without a worker whose machine has gone away."""

from typing import Any

import pytest


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: Any, error: object) -> None:
    """xdist will replace this worker, and would end in an internal error if it could not connect.

    It has no hook for that, so its private method is wrapped. A test pins this.
    """
    if error and not node.gateway.spec.popen:
        session = node.config.pluginmanager.getplugin("dsession")
        session._clone_node = lambda lost: _replace(session, lost)


def _replace(session: Any, node: Any) -> None:
    from execnet import HostNotFound

    try:
        type(session)._clone_node(session, node)
    except (OSError, EOFError, HostNotFound):
        if any(not other.shutting_down for other in session.sched.nodes):
            session.report_line(f"{node.gateway.id} no longer answers: the others take its tests")
        else:
            session.shouldstop = f"{node.gateway.id} no longer answers, and no worker is left"
