"""Play one game's PGN movetext, with its comments and variations."""

import re
from dataclasses import dataclass, field

import chess
import chess.pgn

from chesseval.board.moves import MoveError, parse_move
from chesseval.core.text import one_line

MAX_NESTING = 200

RESULT = r"(?<![\w/-])(?:1[-–]0|0[-–]1|1/2[-–]1/2|½[-–]½|\*)(?![\w-])"
_TOKEN = re.compile(
    r"\{(?P<comment>[^}]*)\}|;(?P<aside>.*)|(?P<bracket>[()])|\$(?P<nag>\d{1,3})"
    rf"|^%.*|{RESULT}|\d+\s?[.…]+|\d+(?!\S)|e\.p\.|[.…]+"
    r"|(?P<move>--(?!\S)|[\w♔-♟][^\s{}();$!?.]*)|(?P<mark>[!?]{1,2})|(?P<brace>[{}])",
    re.M,
)
_MARKS = {"!": 1, "?": 2, "!!": 3, "??": 4, "!?": 5, "?!": 6}


class BadMovetext(ValueError):
    """The message is the reason, and ``place`` the fault's index in the text."""

    def __init__(self, place: int, reason: str) -> None:
        super().__init__(reason)
        self.place = place


def play_into(game: chess.pgn.Game, start: chess.Board, movetext: str) -> None:
    """Add the moves to a game that has none. A variation ends at one that cannot be played."""
    branches = [_Branch(game, start)]
    for token in _TOKEN.finditer(movetext):
        try:
            _take(token, branches)
        except ValueError as error:
            raise BadMovetext(token.start(), str(error)) from None
    if len(branches) > 1:
        raise BadMovetext(0, "a variation is never closed")


@dataclass
class _Branch:
    node: chess.pgn.GameNode
    board: chess.Board
    is_new: bool = False
    """A variation that has no move yet. Its node is still its parent line's."""
    is_broken: bool = False
    introduction: list[str] = field(default_factory=list)


def _take(token: re.Match[str], branches: list[_Branch]) -> None:
    branch, kind = branches[-1], token.lastgroup
    if kind == "brace":
        raise ValueError("a comment's brace has no partner")
    if token["bracket"] == "(":
        if len(branches) > MAX_NESTING:
            raise ValueError(f"variations are nested more than {MAX_NESTING} deep")
        branches.append(_alternative(branch))
    elif token["bracket"] == ")":
        if len(branches) == 1:
            raise ValueError("a bracket closes no variation")
        branches.pop()
    elif kind and not branch.is_broken:
        if kind == "move":
            _play(token["move"], branch, is_main=len(branches) == 1)
        else:
            _annotate(kind, token[kind], branch)


def _alternative(branch: _Branch) -> _Branch:
    if branch.is_broken or branch.is_new or branch.node.parent is None:
        return _Branch(branch.node, branch.board, is_broken=True)
    board = branch.board.copy(stack=1)
    board.pop()
    return _Branch(branch.node.parent, board, is_new=True)


def _play(text: str, branch: _Branch, *, is_main: bool) -> None:
    try:
        move = parse_move(text, branch.board)
    except MoveError as error:
        if text in ("N", "TN", "D"):  # An annotator's novelty and diagram.
            return
        if is_main:
            number = f"{branch.board.fullmove_number}{'.' if branch.board.turn else '...'}"
            raise ValueError(f"{number}{one_line(text, 24)}: {error}") from None
        branch.is_broken = True
        return
    branch.board.push(move)
    branch.node = branch.node.add_variation(move)
    branch.node.starting_comments, branch.introduction = branch.introduction, []
    branch.is_new = False


def _annotate(kind: str, text: str, branch: _Branch) -> None:
    if kind in ("comment", "aside"):
        comments = branch.introduction if branch.is_new else branch.node.comments
        comments.extend(filter(None, [" ".join(text.split())]))
    elif not branch.is_new:
        branch.node.nags.add(_MARKS.get(text) or int(text))
