"""What a model's name says about its reasoning, whichever service passes the model on."""

import re

from chesseval.core.messages import Fidelity

_CLAUDE_VERSION = re.compile(r"claude-(?:[a-z]+-)?(\d)(?:[-.](\d)(?!\d))?")
_SUMMARISERS = re.compile(r"gemini|(?:^|[/_.])(?:gpt-(?!oss)|o\d)")
_REASONERS = re.compile(
    r"""(?:^|[/_.])(?:gpt-(?:[5-9]|oss)|o\d(?:$|[-,]))
    | gemini-(?:2\.5|[3-9]|(?:pro|flash)-latest)
    | deepseek-(?:r\d|v[4-9]|flash|pro)
    | grok-(?:3-mini|[4-9]|code)
    | glm-(?:4\.[5-9]|[5-9])
    | kimi-k(?:2\.[5-9]|[3-9])
    | magistral | minimax-m\d | qwq | qwen3
    | thinking | reason(?:er|ing)""",
    re.VERBOSE,
)
_NON_REASONING_EDITIONS = re.compile(r"non-reasoning|-chat\b|instruct|coder|flash-lite")


def claude_version(model: str) -> tuple[int, int] | None:
    """Return (4, 5) for ``claude-haiku-4-5``, or None if the name has no version of Claude."""
    found = _CLAUDE_VERSION.search(model.lower())
    return (int(found[1]), int(found[2] or 0)) if found else None


def is_summarising_claude(model: str) -> bool:
    """Whether this is a Claude that never shows its raw thinking. The last to do so was 3.7."""
    version = claude_version(model)
    return version >= (4, 0) if version else "claude" in model.lower()


def claimed_fidelity(model: str) -> Fidelity:
    """Return the most that this model's trace can be."""
    summarises = is_summarising_claude(model) or _SUMMARISERS.search(model.lower())
    return Fidelity.SUMMARY if summarises else Fidelity.FULL_TEXT


def reasons_by_default(model: str) -> bool:
    """Whether the model is known to reason though a request does not ask it to."""
    if version := claude_version(model):
        return version >= (5, 0)
    name = model.lower()
    return bool(_REASONERS.search(name)) and not _NON_REASONING_EDITIONS.search(name)
