"""What is asked of a model, in no provider's dialect."""

import hashlib
from enum import StrEnum
from typing import Any, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace


class Value(Struct, frozen=True, omit_defaults=True):
    """An immutable record that can be stored, and sent to a worker, as JSON.

    Defaults are left out of the JSON, so adding a field changes no stored reply's key.
    """


def digest(*values: object) -> str:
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
            "images": any(message.images for message in self.messages),
            "schema": self.schema,
            "tools": self.tools,
            "hosted_code": self.hosted_code,
            "choices": self.choices,
        }
        return frozenset(name for name, value in used.items() if value)
