"""Put a request to a model that has tools: a plain loop, or the results up front."""

from dataclasses import dataclass

from msgspec.structs import replace

from chesseval import Message, Reply, Request, Stop
from chesseval.coach.prompting import assistant_turn, with_preface
from chesseval.coach.toolbox import Toolbox

MOST_ROUNDS = 8
MOST_CALLS = 12
"""Tool calls in one round. A model that repeats itself would keep the engine busy for ever."""

_ENOUGH = "No more tool calls are allowed. Answer now."


@dataclass
class Conversation:
    """The turns between a model and its tools, for one question."""

    request: Request
    toolbox: Toolbox

    async def begin(self) -> None:
        """Offer the tools, or else use them all and put their results before the question."""
        if self.toolbox.is_called_by_model:
            self.request = replace(self.request, tools=self.toolbox.offered)
        elif self.toolbox.offered:
            await self.toolbox.use_all()
            results = "\n".join(use.result for use in self.toolbox.uses)
            self.request = with_preface(self.request, f"Your tools found:\n{results}\n\n")

    def tell(self, text: str) -> None:
        self._add(Message("user", text))

    async def reply(self, choices: tuple[str, ...] = ()) -> Reply:
        """Return the model's next words. If it still wants tools after the last round, none."""
        for rounds_left in range(MOST_ROUNDS, -1, -1):
            reply = await self.toolbox.model.ask(replace(self.request, choices=choices))
            if reply.stop is not Stop.TOOL_CALL:
                self._add(assistant_turn(reply.text))
                return reply
            self._add(reply.message)
            # Providers refuse a call that has no result, so even one too many gets an answer.
            for number, call in enumerate(reply.tool_calls):
                allowed = rounds_left > 1 and number < MOST_CALLS
                result = await self.toolbox.answer(call) if allowed else _ENOUGH
                self._add(Message("tool", result, answers=call))
        return replace(reply, text="", stop=Stop.TRUNCATED, tool_calls=(), native=None)

    def _add(self, message: Message) -> None:
        self.request = self.request.continued(message)
