"""Why a reply ended, and whether that was the model's doing or the server's.

Gateways pass on one another's stop reasons, so one table serves every protocol.
"""

import re

from msgspec.structs import replace

from chesseval.core.errors import Failure, ProviderError
from chesseval.core.messages import Fidelity, Reply, ServerFault, Stop, Usage
from chesseval.core.spec import claimed_fidelity
from chesseval.core.text import one_line

FAR_BELOW = 0.8
"""A reply that is cut before this share of its cap was cut by some other limit."""
MISCOUNTED = 32
"""Tokens by which a service's count may fall short of a cap that was reached."""

_DONE = {"stop", "end_turn", "completed", "eos", "eos_token", "stop_sequence", "other"}
_AT_THE_CAP = {"length", "max_tokens", "max_output_tokens", "incomplete"}
_AT_THE_MODELS_LIMIT = {
    *("model_context_window_exceeded", "model_length"),
    *("max_messages", "reasoning_deadline_exceeded"),
}
_REFUSED = {
    *("refusal", "content_filter", "content_filtered", "guardrail_intervened", "sensitive"),
    *("safety", "recitation", "blocklist", "prohibited_content", "spii", "model_armor"),
    "escalation",
}
_FAILED_BY_THE_MODEL = {
    *("schema_enforcement_failed", "malformed_function_call", "malformed_response"),
    *("unexpected_tool_call", "too_many_tool_calls", "language"),
}
"""The model had its try, so what it wrote is graded."""
_FAILED_BY_THE_SERVER = re.compile(
    r"error|fail|abort|cancel|time_?out|interrupt|overload|unload|in_progress|queued"
    r"|insufficient_system_resource|missing_thought_signature|pup_limited_disabled"
)
STOPS = {
    **dict.fromkeys(_DONE | _FAILED_BY_THE_MODEL, Stop.DONE),
    **dict.fromkeys(_AT_THE_CAP | _AT_THE_MODELS_LIMIT, Stop.TRUNCATED),
    **dict.fromkeys(_REFUSED, Stop.REFUSED),
    **dict.fromkeys(("tool_calls", "tool_use", "function_call"), Stop.TOOL_CALL),
    **dict.fromkeys(("pause_turn", "continuation"), Stop.PAUSED),
}

CUT_BY_THE_SERVER = (
    "the server cut the reply far below the token cap: raise its context size or output limit, "
    "or lower max_tokens= to grade such replies as truncated"
)


def with_stop(reply: Reply, reason: str | None, cap: int | None, *, is_whole: bool) -> Reply:
    """Give a reply the stop that a server's word stands for.

    Without a word, a reply is kept only if it has something to grade and ``is_whole`` says that
    the server closed it. A gateway that cuts a stream may still end it cleanly.
    """
    if not (reason or (is_whole and (reply.text or reply.tool_calls))):
        raise ProviderError("the stream ended without a stop reason", Failure.DROPPED)
    word = str(reason).lower()
    stop, warnings = STOPS.get(word), reply.warnings
    if _is_broken_off(word):
        stop = Stop.DONE  # server_fault() names it.
    elif stop is None:
        stop = Stop.TRUNCATED if cap and (reply.usage.output or 0) >= cap else Stop.DONE
        unknown = f"the unknown stop reason {one_line(str(reason), 200)!r}"
        warnings += (f"{unknown if reason else 'a reply with no stop reason'} was read as {stop}",)
    if stop is Stop.DONE:
        stop = Stop.TOOL_CALL if reply.tool_calls else reply.stop
    detail = reply.stop_detail or str(reason or "")
    return replace(reply, stop=stop, stop_detail=detail, warnings=warnings)


def server_fault(reply: Reply, cap: int) -> ServerFault | None:
    """Return how the server spoilt a reply that arrived whole, if it did."""
    reason = reply.stop_detail.lower()
    if _is_broken_off(reason) and reply.stop is not Stop.REFUSED:
        return ServerFault("the server broke the reply off", f"its stop reason is {reason}")
    if reason in _AT_THE_CAP and _is_far_below(reply, cap):
        return ServerFault(CUT_BY_THE_SERVER, _counts(reply.usage, cap), lasting=True)
    has_content = reply.text.strip() or reply.trace or reply.code_runs or reply.native
    is_empty = not (has_content or reply.usage.output)
    is_explained = reason in _FAILED_BY_THE_MODEL or reason == "stop_sequence"
    if is_empty and reply.stop in (Stop.DONE, Stop.TOOL_CALL) and not is_explained:
        return ServerFault("the server sent an empty reply of no tokens")
    return None


def _is_broken_off(reason: str) -> bool:
    return reason not in STOPS and _FAILED_BY_THE_SERVER.search(reason) is not None


def _is_far_below(reply: Reply, cap: int) -> bool:
    output = reply.usage.output
    if output is None:
        if claimed_fidelity(reply.served_model) is Fidelity.SUMMARY:
            return False  # Its hidden reasoning may have reached the cap.
        output = len((reply.text + reply.trace).encode("utf-8", "replace"))  # No token is shorter.
    return output < FAR_BELOW * cap - MISCOUNTED


def _counts(usage: Usage, cap: int) -> str:
    """Return the counts from which a user can tell which of the server's limits was reached."""
    counts = []
    if usage.output is not None:
        counts.append(f"{usage.output:,} tokens out")
    if usage.input and usage.output:
        counts.append(f"{usage.input + usage.output:,} tokens in all")
    return ", ".join([*counts, f"cap {cap:,}"])
