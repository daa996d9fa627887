"""The models of the recorded runs."""

import chesseval
from chesseval import Reply, Request, Stop, Usage


class Parrot(chesseval.Provider):
    async def complete(self, request, heartbeat):
        stop = Stop.TRUNCATED if "How many" in request.as_text() else Stop.DONE
        return Reply("FINAL ANSWER: e1e8", stop, Usage(100, 20, 10), trace="Re8 is mate ♜")


class Twice(chesseval.Agent):
    tools = ["second thought"]

    async def respond(self, request, model):
        await model.ask(Request.of("Think first."))
        return await model.ask(request)


@chesseval.hookimpl
def chesseval_providers():
    return {"parrot": Parrot, "twice": Twice}
