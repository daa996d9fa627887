"""Read PGN as sites, engines and people write it, one game at a time.

python-chess's own reader ends a game at any blank line, and skips what it cannot parse, so that
it takes ♘f3 for a pawn's move. Here nothing is skipped in silence, and a fault names its line.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import chess
import chess.pgn

from chesseval.board.moves import SPACED_PIECE, MoveError, join_pieces, parse_move
from chesseval.core.errors import UsageError
from chesseval.core.files import read_lines
from chesseval.core.text import one_line

MAX_GAME = 2**18
"""Characters in one game, with its comments and variations."""
MAX_NESTING = 200
"""Variations inside one another."""

RESULT = r"(?<![\w/-])(?:1[-–]0|0[-–]1|1/2[-–]1/2|½[-–]½|\*)(?![\w-])"
_TAG = re.compile(r'\[\s*(?P<tag>[^\W\d_]\w{0,63})\s*["“„](?P<value>.{0,500}?)["”“]\s*\]')
_LANDMARK = re.compile(rf"\{{[^}}]*\}}?|;.*|^%.*|[()]|{_TAG.pattern}|(?P<result>{RESULT})")
"""What the splitter must see in a line: comments, brackets, tags and results."""
_FIRST_MOVE = re.compile(r"(?<!\S)1\s?\.\s*(?:[N♘]?[a-h][34])")
_SPELLINGS = {name.lower(): name for name in (*chess.pgn.TAG_ROSTER, "FEN", "SetUp", "Variant")}
_TOKEN = re.compile(
    r"\{(?P<comment>[^}]*)\}|;(?P<aside>.*)|(?P<bracket>[()])|\$(?P<nag>\d{1,3})"
    rf"|^%.*|{RESULT}|\d+\s?[.…]+|\d+(?!\S)|e\.p\.|[.…]+"
    rf"|(?P<move>--(?!\S)|(?:{SPACED_PIECE})?[\w♔-♟][^\s{{}}();$!?.]*)"
    r"|(?P<mark>[!?]{1,2})|(?P<brace>[{}])",
    re.M,
)
_NAGS = {
    "!": chess.pgn.NAG_GOOD_MOVE,
    "?": chess.pgn.NAG_MISTAKE,
    "!!": chess.pgn.NAG_BRILLIANT_MOVE,
    "??": chess.pgn.NAG_BLUNDER,
    "!?": chess.pgn.NAG_SPECULATIVE_MOVE,
    "?!": chess.pgn.NAG_DUBIOUS_MOVE,
}


class BadGame(ValueError):
    """A game cannot be replayed. The message is the reason."""

    def __init__(self, line: int, reason: str) -> None:
        super().__init__(reason)
        self.line = line


@dataclass
class GameText:
    """A game's tags and unplayed moves. Sifting these is quick, for only :meth:`game` plays."""

    line: int = 0
    tags: dict[str, str] = field(default_factory=dict)
    movetext: str = ""
    movetext_line: int = 0

    def game(self) -> chess.pgn.Game:
        """Return the game with its comments and variations, or raise :class:`BadGame`.

        A variation ends at a move that cannot be played, a null move included.
        """
        game = chess.pgn.Game(self.tags)
        branches = [_Branch(game, self._start(game.headers))]
        for token in _TOKEN.finditer(self.movetext):
            try:
                _take(token, branches)
            except ValueError as error:
                line = self.movetext_line + self.movetext.count("\n", 0, token.start())
                raise BadGame(line, str(error)) from None
        if len(branches) > 1:
            raise BadGame(self.movetext_line, "a variation is never closed")
        return game

    def _start(self, headers: chess.pgn.Headers) -> chess.Board:
        try:
            board = headers.board()
        except ValueError as error:
            raise BadGame(self.line, one_line(str(error), 200)) from None
        if type(board) is not chess.Board:
            raise BadGame(self.line, f"{headers['Variant']} has rules of its own")
        if board.status() & ~chess.STATUS_INVALID_CASTLING_RIGHTS:
            raise BadGame(self.line, f"the game starts from an impossible position: {board.fen()}")
        return board


def read_games(
    path: Path, skip: Callable[[BadGame], None] | None = None
) -> Iterator[chess.pgn.Game]:
    """Yield a file's games. A bad one is handed to ``skip``, or else raises ``UsageError``."""
    for record in read_records(path):
        try:
            yield record.game()
        except BadGame as error:
            if skip is None:
                raise UsageError(f"{path}:{error.line}: {error}") from None
            skip(error)


def read_records(path: Path, lines: Iterable[str] | None = None) -> Iterator[GameText]:
    """Yield the games of a plain or compressed file, unplayed, in constant memory.

    ``lines`` are the file's, if it has been opened already.
    """
    splitter = _Splitter()
    for number, line in enumerate(read_lines(path) if lines is None else lines, 1):
        if len(line) > MAX_GAME or splitter.size > MAX_GAME:
            raise UsageError(
                f"{path}:{number}: a game is longer than {MAX_GAME:,} characters: "
                "shorten or remove it"
            )
        yield from splitter.feed(number, line)
    yield from splitter.finish()


def looks_like_pgn(line: str) -> bool:
    """Whether a line begins with a tag, or with a game's first move."""
    return bool(_TAG.match(line.lstrip()) or _FIRST_MOVE.match(line.lstrip()))


class _Splitter:
    """Ends a game at its result, or at tags that cannot be its own. Blank lines mean nothing."""

    def __init__(self) -> None:
        self._begin()

    def _begin(self) -> None:
        self.size = 0
        self._record = GameText()
        self._parts: list[str] = []
        self._in_comment = False
        self._depth = 0

    def feed(self, number: int, line: str) -> Iterator[GameText]:
        """Take the next line, and yield each game that it ends."""
        self.size += len(line)
        start = scanned = 0
        # A comment that was left open must not swallow the games that follow.
        if self._in_comment and not line.startswith('[Event "'):
            scanned = line.find("}") + 1 or len(line)
            self._in_comment = "}" not in line
        for mark in _LANDMARK.finditer(line, scanned):
            if mark["tag"]:
                self._add(number, line[start : mark.start()])
                yield from self._add_tag(number, mark["tag"], mark["value"])
                start = mark.end()
            elif mark["result"] and self._depth <= 0:
                self._add(number, line[start : mark.start()])
                yield from self.finish(mark["result"])
                start = mark.end()
            else:
                self._depth += {"(": 1, ")": -1}.get(mark[0], 0)
                self._in_comment = mark[0].startswith("{") and not mark[0].endswith("}")
        self._add(number, line[start:])

    def finish(self, result: str = "*") -> Iterator[GameText]:
        """Yield the game so far, unless it is only a title or a remark between games."""
        record = self._record
        record.movetext = "".join(self._parts)
        self._begin()
        if record.tags or _FIRST_MOVE.search(record.movetext):
            record.tags.setdefault("Result", result.replace("½", "1/2").replace("–", "-"))
            yield record

    def _add(self, number: int, text: str) -> None:
        if not self._parts:
            if not text.strip(" \t\n\xa0\x1a") or text.startswith((";", "%", "#")):
                return
            self._record.movetext_line = number
            self._record.line = self._record.line or number
        self._parts.append(text)

    def _add_tag(self, number: int, name: str, value: str) -> Iterator[GameText]:
        name = _SPELLINGS.get(name.lower(), name)
        if self._parts or (name == "Event" and name in self._record.tags):
            yield from self.finish()
        self._record.line = self._record.line or number
        if name.isascii():  # python-chess takes no other.
            self._record.tags[name] = re.sub(r'\\(["\\])', r"\1", value).strip()


@dataclass
class _Branch:
    """The main line or a variation, as far as it has been played."""

    node: chess.pgn.GameNode
    board: chess.Board
    is_new: bool = False
    """A variation that has no move yet. Its node is still its parent line's."""
    is_broken: bool = False
    """A variation that had a move which cannot be played. The rest of it is passed over."""
    introduction: list[str] = field(default_factory=list)
    """The comments that stand before a variation's first move."""


def _take(token: re.Match[str], branches: list[_Branch]) -> None:
    """Apply one token to the innermost of the open branches, or raise ``ValueError``."""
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
    """Begin a variation that replaces the branch's last move."""
    if branch.is_broken or branch.is_new or branch.node.parent is None:
        return _Branch(branch.node, branch.board, is_broken=True)
    board = branch.board.copy(stack=1)
    board.pop()
    return _Branch(branch.node.parent, board, is_new=True)


def _play(text: str, branch: _Branch, *, is_main: bool) -> None:
    try:
        move = parse_move(join_pieces(text), branch.board)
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
        if comment := " ".join(text.split()):
            comments.append(comment)
    elif not branch.is_new:
        branch.node.nags.add(_NAGS.get(text) or int(text))
