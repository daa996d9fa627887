"""Changes to a request that several parts of the coach make."""

from msgspec.structs import replace

from chesseval import Message, Model, Provider, Request


def with_instructions(request: Request, instructions: str) -> Request:
    """Return a request whose system prompt ends with these instructions."""
    return replace(request, system="\n\n".join(filter(None, [request.system, instructions])))


def with_preface(request: Request, preface: str) -> Request:
    """Return a request whose last message begins with this text."""
    *earlier, last = request.messages
    return replace(request, messages=(*earlier, replace(last, text=preface + last.text)))


def assistant_turn(text: str) -> Message:
    """Return a model's words as a turn. It is never empty, for providers refuse that."""
    return Message("assistant", text.strip() or "(no reply)")


def can_be_constrained(model: Model | Provider) -> bool:
    """Whether a model can be held to a list of replies. One that reasons needs room for that."""
    return "choices" in model.features and not model.spec.reasons
