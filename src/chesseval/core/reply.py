"""What a model answered, and what that cost."""

from enum import StrEnum
from typing import Any, Literal

from msgspec.structs import replace

from chesseval.core.request import Message, ToolCall, Value

CHARS_PER_TOKEN = 3
"""For estimates only. Prose has about 4 characters a token, and chess notation about 2."""


class Stop(StrEnum):
    """Why a reply ended."""

    DONE = "done"
    TRUNCATED = "truncated"
    REFUSED = "refused"
    TOOL_CALL = "tool_call"
    PAUSED = "paused"  # The provider wants the turn sent back, to go on with it.


class Fidelity(StrEnum):
    """How much of its reasoning a reply shows."""

    FULL_TEXT = "full_text"
    SUMMARY = "summary"
    PLAIN = "plain"
    NONE = "none"


class Usage(Value, frozen=True):
    """Token counts, None where the provider gave none.

    ``input`` includes the cached tokens and ``output`` the reasoning, whatever the provider.
    """

    input: int | None = None
    output: int | None = None
    reasoning: int | None = None
    cache_read: int = 0
    cache_write: int = 0


class Cost(Value, frozen=True):
    usd: float | None = None
    source: Literal["reported", "computed", "free", "unknown"] = "unknown"


FREE = Cost(0.0, "free")


class CodeRun(Value, frozen=True):
    """Code that ran on the provider's machines."""

    code: str
    output: str


class ServerFault(Value, frozen=True):
    """How a server spoilt a reply that arrived whole."""

    cause: str
    """In the same words for every reply that was spoilt in this way, so that reports count them."""
    detail: str = ""
    lasting: bool = False
    """Whether asking again is useless until the server is mended."""

    def __str__(self) -> str:
        return f"{self.cause} ({self.detail})" if self.detail else self.cause


class Reply(Value, frozen=True):
    """What one call brought: the visible ``text``, and any reasoning in ``trace``."""

    text: str
    stop: Stop = Stop.DONE
    usage: Usage = Usage()
    trace: str = ""
    fidelity: Fidelity | None = None
    """A provider's claim about ``trace``, which the broker checks and completes."""
    cost: Cost = Cost()
    latency: float = 0.0
    stop_detail: str = ""
    """The stop reason in the provider's own word."""
    served_model: str = ""
    served_by: str = ""
    """The upstream provider that a gateway names."""
    reasoning_payload: dict[str, Any] = {}
    tool_calls: tuple[ToolCall, ...] = ()
    code_runs: tuple[CodeRun, ...] = ()
    native: Any = None
    replayed: bool = False
    """Read from a recording, so its cost was paid elsewhere."""
    batched: bool = False
    """Bought through a batch API, at its price. Its latency is not known."""
    warnings: tuple[str, ...] = ()
    composed: bool = False
    """Put together by an agent. Its tokens and cost are those of the agent's steps."""
    notes: dict[str, Any] = {}
    """What an agent tells suites and readers of its work, as JSON: its sources, say."""
    fault: ServerFault | None = None
    """Set if the server spoilt the reply. It is then stored and billed, but never graded."""

    @property
    def message(self) -> Message:
        """This reply as a turn of the next request."""
        return Message("assistant", self.text, tool_calls=self.tool_calls, native=self.native)

    def exceeds(self, cap: int | None) -> bool:
        """Whether it has more output tokens than this cap allows, beyond any miscounting."""
        return cap is not None and (self.usage.output or 0) > 1.05 * cap + 16

    def following(self, earlier: "Reply") -> "Reply":
        """Return the whole turn, if this reply went on with a paused one."""
        if earlier.stop is not Stop.PAUSED:
            return self
        text, trace = earlier.text + self.text, earlier.trace + self.trace
        return replace(self, text=text, trace=trace, code_runs=earlier.code_runs + self.code_runs)


def trace_coverage(trace_chars: int, reasoning_tokens: int | None) -> float | None:
    """Estimate the share of the billed reasoning that a trace shows."""
    if not reasoning_tokens:
        return None
    return min(1.0, trace_chars / CHARS_PER_TOKEN / reasoning_tokens)
