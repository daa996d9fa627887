"""Show how an agent came to its reply: the calls that it made, and its own notes."""

import json
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from chesseval.core.attempt import Attempt, Call
from chesseval.core.text import count, dollars
from chesseval.site.marks import add_reply
from chesseval.site.pages import AttemptView, ShownText, whole
from chesseval.site.privacy import public, public_value


def of_attempt(attempt: Attempt) -> list[ShownText]:
    """Return all its steps, those before a failed call too. A plain model has none."""
    return list(_texts(attempt.charged_calls))


def of_turn(attempt: Attempt, index: int) -> list[ShownText]:
    """Return the steps that led to the reply at this index of the attempt's calls."""
    earlier = (attempt.calls[place] for place in reversed(range(index)))
    steps = list(takewhile(lambda call: call.via, earlier))
    return list(_texts([*reversed(steps), attempt.calls[index]]))


def _texts(calls: list[Call]) -> Iterator[ShownText]:
    number = 0
    for call in calls:
        if call.via and not call.reply.composed:
            number += 1
            yield from _step(number, call)
        yield from _notes(call.reply.notes)


def _step(number: int, call: Call) -> list[ShownText]:
    """Return a step's request and reply. Of a conversation, only the new messages are shown."""
    request = call.request
    new = list(takewhile(lambda message: message.role != "assistant", reversed(request.messages)))
    said = [(message.role.capitalize(), message.text) for message in reversed(new)]
    if request.system and len(new) == len(request.messages):
        said.insert(0, ("System", request.system))
    texts = [ShownText(role, whole(text), searched=False) for role, text in said]
    texts += add_reply(AttemptView(), call.reply, None)
    if call.reply.tool_calls and not call.reply.text:
        texts.pop()  # The empty reply.
    texts[0].remark = _bill(call)
    for text in texts:
        text.title = f"Step {number}: {text.title}"
    return texts


def _bill(call: Call) -> str:
    usd, tokens = call.reply.cost.usd, call.reply.usage.output
    cost = "cost unknown" if usd is None else dollars(usd)
    output = "tokens unknown" if tokens is None else f"{count(tokens, 'token')} out"
    return f"to {public(call.via)}, {output}, {cost}"


def _notes(notes: dict[str, Any]) -> Iterator[ShownText]:
    """Yield an agent's notes. Each record of a list, such as a tool's use, is a text by itself."""
    brief = {}
    for name, value in public_value(notes).items():
        if value and isinstance(value, list) and all(isinstance(each, dict) for each in value):
            for number, record in enumerate(value, 1):
                yield ShownText(f"Notes: {name} [{number}]", whole(_fields(record)))
        elif value not in (None, [], {}):
            brief[name] = value
    if brief:
        yield ShownText("Notes", whole(_fields(brief)))


def _fields(record: dict[str, Any]) -> str:
    return "\n".join(
        f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for name, value in record.items()
    )
