import asyncio
import itertools
from dataclasses import dataclass, field

import msgspec
import pytest

from chesseval import Reply, Settings
from chesseval.core.attempt import Attempt, Job
from chesseval.core.messages import READER
from chesseval.core.prompting import Prompting
from chesseval.core.spec import parse_spec
from chesseval.suites.games.record import Game
from chesseval.suites.games.suite import Games


@dataclass
class Scripted:
    """A model that gives these replies in order, and the last from then on."""

    replies: list
    spec: object
    features: frozenset = frozenset()
    opponent: object = None
    prompting: Prompting = field(default_factory=Prompting)
    requests: list = field(default_factory=list)
    calls: list = field(default_factory=list)

    async def ask(self, request):
        reply = self.replies[min(len(self.requests), len(self.replies) - 1)]
        self.requests.append(request)
        self.calls.append(request)
        return Reply(reply, reader=READER) if isinstance(reply, str) else reply

    def other(self, spec):
        self.opponent.calls = self.calls
        return self.opponent


@dataclass
class Played:
    game: Game
    verdict: object
    requests: list


@pytest.fixture
def play():
    """Play the suite's first game between two scripts, and grade it."""

    def play(ours, theirs, spec="compat/toy", features=(), **settings):
        suite = Games(Settings(analysis_depth=0, **settings))
        opponent = Scripted(theirs, parse_spec("random"), frozenset({"uci"}))
        model = Scripted(ours, parse_spec(spec), frozenset(features), opponent)
        model.prompting = Prompting.of(model.spec.extra)
        [item] = itertools.islice(suite.items(), 1)
        data = asyncio.run(suite.attempt(item, model))
        data = msgspec.json.decode(msgspec.json.encode(data))  # As the store returns it.
        attempt = Attempt(Job("games", item.id, "toy", 1), item, data=data)
        return Played(Game.of(attempt), suite.grade(attempt), model.requests)

    return play
