"""What is asked of a model and what it answers, in no provider's dialect."""

import hashlib
from enum import StrEnum
from typing import Any, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

READER = 2
"""The current version of the move reader. Version 1 is in ``reading/format1.py``."""
CHARS_PER_TOKEN = 3
"""For estimates only. Prose has about 4 characters a token, and chess notation about 2."""
_MISCOUNT_FACTOR, _MISCOUNT_TOKENS = 1.05, 16
"""How far a provider's count of output tokens may lie above a cap that it kept to."""


class Value(Struct, frozen=True, omit_defaults=True):
    """An immutable record that can be stored, and sent to a worker, as JSON.

    Defaults are left out of the JSON, so adding a field changes no stored reply's key.
    """


def digest(*values: object) -> str:
    """Return the SHA-256 of the values as JSON, whatever the order of their tables' keys."""
    return hashlib.sha256(msgspec.json.encode(values, order="sorted")).hexdigest()


class Form(StrEnum):
    """The shape of an answer."""

    TEXT = "text"
    CHOICE = "choice"
    MOVE = "move"
    MOVES = "moves"
    SQUARES = "squares"
    FEN = "fen"
    PIECES = "pieces"  # White Knight at f6, …
    ARRANGEMENT = "arrangement"  # White King: ['g1'], …
    LINES = "lines"  # b3>f7>g8, …
    BATTERIES = "batteries"  # e1>e3, …
    FORKS = "forks"  # f7>d8-h8, …


class Feature(StrEnum):
    """What a provider may be able to take beyond plain text."""

    IMAGES = "images"
    SCHEMA = "schema"
    TOOLS = "tools"
    HOSTED_CODE = "hosted_code"
    CHOICES = "choices"
    UCI = "uci"  # It takes a game as a UCI position line, in the place of a prompt.


class Image(Value, frozen=True):
    """A picture in a message."""

    data: bytes
    media_type: str = "image/png"


class Tool(Value, frozen=True):
    """A function that the model may call. ``parameters`` is a JSON schema."""

    name: str
    description: str
    parameters: dict[str, Any]


class ToolCall(Value, frozen=True):
    """A model's call of a :class:`Tool`."""

    id: str
    name: str
    arguments: str
    """JSON, as the model wrote it, so possibly malformed."""


class Message(Value, frozen=True):
    """One turn of a conversation."""

    role: Literal["user", "assistant", "tool"]
    text: str = ""
    images: tuple[Image, ...] = ()
    tool_calls: tuple[ToolCall, ...] = ()
    answers: ToolCall | None = None
    """The call that a ``tool`` message answers."""
    native: Any = None
    """An assistant's turn in the provider's own form, which keeps its signed thinking intact."""


class Hint(Value, frozen=True):
    """What a provider that cannot read a prompt goes by. It never holds the key."""

    item: str = ""
    trial: int = 1
    fen: str | None = None
    form: Form = Form.TEXT
    options: tuple[str, ...] = ()
    seed: int = 0
    """Differs for each item, trial and turn, and is the same in every run."""
    notes: dict[str, Any] | None = None
    """What a program tells an agent beside the question, as JSON. No model is sent it."""
    former: "Request | None" = None
    """How an earlier release asked the same. A stored reply to that is used, and none bought."""


class Request(Value, frozen=True):
    """What one call asks. :meth:`of` makes one from a prompt."""

    messages: tuple[Message, ...]
    system: str | None = None
    max_tokens: int | None = None
    """A model spec's own ``max_tokens`` overrules this, and likewise its ``temperature``."""
    temperature: float | None = None
    stop: tuple[str, ...] = ()
    schema: dict[str, Any] | None = None
    """Ask for strict JSON of this schema."""
    tools: tuple[Tool, ...] = ()
    hosted_code: bool = False
    """Let the model run code on its provider's machines."""
    choices: tuple[str, ...] = ()
    """Constrain the whole reply to be one of these."""
    hint: Hint = Hint()

    @classmethod
    def of(cls, prompt: str, *, images: tuple[Image, ...] = (), **fields: Any) -> "Request":
        """Return a request of one user message."""
        return cls((Message("user", prompt, images),), **fields)

    def continued(self, *turns: Message) -> "Request":
        """Return this request with more turns at its end."""
        return replace(self, messages=(*self.messages, *turns))

    def as_text(self) -> str:
        """Return the request as one prompt, for a base model, with nothing added at its end."""
        return "\n\n".join(filter(None, [self.system, *(turn.text for turn in self.messages)]))

    @property
    def features(self) -> frozenset[str]:
        """What a provider must support to take this request."""
        used = {
            Feature.IMAGES: any(message.images for message in self.messages),
            Feature.SCHEMA: self.schema,
            Feature.TOOLS: self.tools,
            Feature.HOSTED_CODE: self.hosted_code,
            Feature.CHOICES: self.choices,
        }
        return frozenset(name for name, value in used.items() if value)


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
    """A reply's price in US dollars, None if it is unknown, and where that figure comes from."""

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
    reader: int = 1
    """The broker sets it to :data:`READER`, so that a stored game is read as it was played."""

    @property
    def message(self) -> Message:
        """This reply as a turn of the next request."""
        return Message("assistant", self.text, tool_calls=self.tool_calls, native=self.native)

    def exceeds(self, cap: int | None) -> bool:
        """Whether it has more output tokens than this cap allows, beyond any miscounting."""
        if cap is None:
            return False
        return (self.usage.output or 0) > _MISCOUNT_FACTOR * cap + _MISCOUNT_TOKENS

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
