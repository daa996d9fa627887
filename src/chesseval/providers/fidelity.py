"""Which models show their reasoning, and which only a summary of it."""

import re

from chesseval.core.reply import Fidelity

_CLAUDE_VERSION = re.compile(r"claude-(?:[a-z]+-)?(\d)(?:[-.](\d)(?!\d))?")
_SUMMARISERS = re.compile(r"gemini|(?:^|[/_])(?:gpt-(?!oss)|o\d)")


def claimed_fidelity(model: str) -> Fidelity:
    """Return the most that this model's trace can be, whichever gateway passes it on."""
    model = model.lower()
    if "claude" in model:
        version = _CLAUDE_VERSION.search(model)
        summarises = not version or (int(version[1]), int(version[2] or 0)) >= (4, 7)
    else:
        summarises = bool(_SUMMARISERS.search(model))
    return Fidelity.SUMMARY if summarises else Fidelity.FULL_TEXT
