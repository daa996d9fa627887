"""Choose the answer for a kind of question, and the depth of it that has not been said."""

from collections.abc import Callable

from chesseval.coach.facts import advice, dangers, plans, precedents, standing, verdicts
from chesseval.coach.facts.case import BREAK, CaseFile, Layers
from chesseval.coach.routing.intents import Intent

NOTHING_MORE = "That is all that I can see. Ask me about another move, or try one on the board."

_OF_THE_POSITION: dict[Intent, Callable[[CaseFile], Layers]] = {
    Intent.BEST: precedents.move_in_style,
    Intent.HINT: advice.hint,
    Intent.TACTIC: advice.tactic,
    Intent.THREATS: dangers.threats,
    Intent.SAFETY: dangers.safety,
    Intent.STANDING: standing.standing,
    Intent.STATUS: standing.status,
    Intent.PLAN: plans.plan,
    Intent.STYLE: precedents.style,
    Intent.MASTERS: precedents.masters,
    Intent.CANDIDATE: verdicts.candidate,
}
_OF_THE_GAME: dict[Intent, Callable[[CaseFile], Layers]] = {
    Intent.MY_MOVE: verdicts.my_move,
    Intent.THEIR_MOVE: verdicts.their_move,
    Intent.GAME: standing.whole_game,
    Intent.OPENING: precedents.opening,
}
"""These have an answer when the game is over, too."""


async def answer(intent: Intent, case: CaseFile, said: str = "") -> str:
    """Return what the board says: the first layer of its answer that has not been ``said``."""
    if intent in _OF_THE_POSITION and (over := standing.game_over(case)):
        return over
    if NOTHING_MORE in said:
        return NOTHING_MORE
    async for layer in (_OF_THE_POSITION | _OF_THE_GAME)[intent](case):
        if new := [each for each in layer if each.strip() not in said]:
            paragraphs = " ".join(each for each in layer if each in new or each == BREAK)
            return BREAK.join(filter(None, map(str.strip, paragraphs.split(BREAK))))
        case.sources.clear()  # They belong to a layer that is not shown.
    return NOTHING_MORE
