"""Problems as items: one for each condition and, in the diagnostic, for each claim."""

import re
from collections.abc import Iterator
from typing import NamedTuple, Self

import msgspec
from msgspec.structs import replace

from chesseval.core.attempt import Item
from chesseval.core.messages import Form
from chesseval.suites.retro import diagnostic
from chesseval.suites.retro.problems import Problem
from chesseval.suites.retro.prompts import claim_prompt, prompt

CLAIM = "claim"
UNAVAILABLE = "unavailable"
"""The task type of what is skipped, so that a sample of the other types holds tasks that run."""

_TITLES = {"game": "proof game", "suffix": "last moves", "set": "possible moves", CLAIM: "claim"}
_TASK_TYPE = re.compile(
    r"(?P<own>own_)?(?P<contract>[a-z]+)(?:_tier(?P<tier>\d+))?(?P<code>_code)?"
)


class TaskKind(NamedTuple):
    """What reports tell apart. It is spelled in the task type, which a failed call has too."""

    own: bool
    contract: str
    tier: int
    code: bool

    @classmethod
    def of(cls, task_type: str) -> Self:
        """Read the kind that a task type spells."""
        match = _TASK_TYPE.fullmatch(task_type)
        assert match is not None, task_type
        return cls(
            bool(match["own"]), match["contract"], int(match["tier"] or 0), bool(match["code"])
        )

    @property
    def task_type(self) -> str:
        tier = f"_tier{self.tier}" if self.tier else ""
        own, code = "own_" if self.own else "", "_code" if self.code else ""
        return f"{own}{self.contract}{tier}{code}"

    @property
    def category(self) -> str:
        own, code = "own " if self.own else "", " with code" if self.code else ""
        return f"{own}{_TITLES[self.contract]}{code}".capitalize()

    @property
    def condition(self) -> str:
        return "code" if self.code else "no-tools"


def task_item(problem: Problem, family: str, *, code: bool) -> Item:
    """Return the item that asks a problem. It is skipped if the diagram is not known."""
    kind = TaskKind(problem.own, problem.contract, problem.tier, code)
    item = Item(_id(problem.id, code), task_type=UNAVAILABLE, category=kind.category, group=family)
    if not problem.placement:
        remedy = "supply a row with this id and its placement through --chess-tasks"
        return replace(item, skip=f"no diagram ships for {problem.id} ({problem.credit}): {remedy}")
    return replace(
        item,
        prompt=prompt(problem, code=code),
        expected=", ".join(problem.answers),
        task_type=kind.task_type,
        fen=problem.placement,
        form=Form.MOVES,
        data=msgspec.json.decode(msgspec.json.encode(problem)),
    )


def claim_items(problem: Problem, family: str, *, code: bool) -> Iterator[Item]:
    """Yield the diagnostic's true and false claim on a problem, if it allows them."""
    task = task_item(problem, family, code=code)
    if task.skip and problem.contract != "game":
        yield task
    kind = TaskKind(problem.own, CLAIM, problem.tier, code)
    for number, claim in enumerate(diagnostic.claims(problem), 1):
        yield replace(
            task,
            id=_id(f"{problem.id}+{CLAIM}{number}", code),
            prompt=claim_prompt(problem, claim.endings, code=code),
            expected=claim.truth,
            task_type=kind.task_type,
            category=kind.category,
            form=Form.CHOICE,
            options=diagnostic.OPTIONS,
            data=task.data | {CLAIM: list(claim.endings)},
        )


def task_id_of(item_id: str) -> str:
    """Return the id of the task, without the marks of a claim or a condition."""
    return item_id.partition("+")[0]


def _id(plain: str, code: bool) -> str:
    return f"{plain}+code" if code else plain
