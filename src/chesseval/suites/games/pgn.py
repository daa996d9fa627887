"""Games to annotated PGN, and anyone's PGN to games."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import chess
import chess.pgn
from chess.engine import Cp, Mate, PovScore

from chesseval.board.levels import RUNGS
from chesseval.board.pgn import GameText, read_records
from chesseval.board.referee import game_outcome
from chesseval.core.errors import UsageError
from chesseval.core.files import read_json_lines
from chesseval.core.text import one_line
from chesseval.suites.games.performance import PlacedPly, moves_of
from chesseval.suites.games.record import (
    COLOURS,
    UNFINISHED,
    WINNERS,
    Game,
    Player,
    Ply,
    Rejection,
    ending_of,
)

BOOK = "[%chesseval book]"
FALLBACK = "[%chesseval fallback]"
TERMINATIONS = {"forfeit": "rules infraction", "ply cap": "unterminated"}


def to_pgn(game: Game) -> str:
    """Return the game with its evaluations, blunders, rejected replies and fallbacks."""
    root = chess.pgn.Game()
    root.headers.update({name: one_line(value, 250) for name, value in _tags(game).items()})
    root.setup(game.root())
    node: chess.pgn.GameNode = root
    board = game.root()
    for move in moves_of(game):
        node = node.add_variation(chess.Move.from_uci(move.ply.uci))
        _annotate(node, move, board)
        board.push(node.move)
    if game.forfeit:
        _remark(node, "Forfeit.", _rejected(game.forfeit))
    return root.accept(chess.pgn.StringExporter()) + "\n\n"


def _tags(game: Game) -> dict[str, str]:
    tags = {"White": game.white.name, "Black": game.black.name, "Result": game.result}
    for side, colour in COLOURS.items():
        player, prefix = game.player(side), colour.title()
        if player.rung is not None:
            tags[f"{prefix}Rung"] = str(player.rung)
        if player.engine:
            tags[f"{prefix}Engine"] = player.engine
    if game.colour:
        tags["Termination"] = TERMINATIONS.get(game.ending, "normal")
    if game.start:
        tags["Annotator"] = game.analyst
    return game.tags | tags


def _annotate(node: chess.pgn.GameNode, move: PlacedPly, before: chess.Board) -> None:
    ply = move.ply
    remarks = [
        BOOK if ply.book else "",
        FALLBACK if ply.fallback else "",
        _rejected(ply.rejections),
    ]
    if move.is_blunder and move.before and move.before.best:
        node.nags.add(chess.pgn.NAG_BLUNDER)
        remarks.append(f"Best was {before.san(chess.Move.from_uci(move.before.best))}.")
    evaluation = ply.evaluation
    if evaluation and evaluation.best:
        score = Cp(evaluation.cp) if evaluation.mate is None else Mate(evaluation.mate)
        node.set_eval(PovScore(score, chess.WHITE))
    _remark(node, *remarks)


def _remark(node: chess.pgn.GameNode, *remarks: str) -> None:
    """Add to the move's one comment, for some programs drop a second."""
    comment = " ".join(filter(None, [*node.comments, *remarks]))
    node.comments[:] = [comment] if comment else []


def _rejected(rejections: list[Rejection]) -> str:
    if not rejections:
        return ""
    first = rejections[0]
    # A reason may quote the model, which must not end the comment or write a command into it.
    reason = re.sub(r"[{}\[\]%]", "", one_line(first.reason, 100))
    return f"Rejected replies: {len(rejections)}. The first was {first.fault}: {reason}."


def is_game_file(source: str) -> bool:
    """Whether a command's argument names a file of games, and is no selector."""
    if re.search(r"\.(pgn|jsonl)(\.gz|\.zst)?$", source, re.I):
        return True
    return Path(source).exists() and not Path(source).is_dir()  # It may be a pipe.


def records_in(path: Path) -> Iterator[GameText]:
    """Read PGN, or JSON lines of ``white``, ``black``, ``result`` and ``movetext``."""
    if ".jsonl" not in path.suffixes:
        yield from read_records(path)
        return
    for number, row in read_json_lines(path):
        movetext = row.get("movetext")
        if not isinstance(movetext, str):
            raise UsageError(
                f"{path}:{number}: the line has no movetext: "
                "it needs white, black, result and movetext"
            )
        tags = {key.title(): str(row[key]) for key in ("white", "black", "result") if key in row}
        yield GameText(number, tags, movetext.replace("\n", " "), number)


def from_pgn(source: chess.pgn.Game) -> Game:
    """Return a game's main line, not yet analysed."""
    headers, board, plies = source.headers, source.board(), list[Ply]()
    fen = board.fen()
    for node in source.mainline():
        comment = " ".join(node.comments)
        uci, san = node.move.uci(), board.san_and_push(node.move)
        plies.append(Ply(uci, san, fallback=FALLBACK in comment, book=BOOK in comment))
    result = headers.get("Result", UNFINISHED)
    ending = headers.get("Termination", "unrecorded").lower()
    ended = game_outcome(board)
    if ended and result in (ended.result(), UNFINISHED):
        result, ending = ended.result(), ending_of(ended)
    white, black = (player_in(headers, side) for side in ("White", "Black"))
    result = result if result in WINNERS else UNFINISHED
    tags = dict(headers)
    return Game(white, black, plies, result, ending, fen=fen, chess960=board.chess960, tags=tags)


def player_in(headers: Mapping[str, str], side: str) -> Player:
    """Return the player that a game's tags give for ``White`` or ``Black``."""
    rungs = {str(number): number for number in range(len(RUNGS))}
    # An unknown player is named for its side, so that two of them are not taken for one.
    name = headers.get(side, "").strip("?") or side
    rung = rungs.get(headers.get(f"{side}Rung", ""))
    return Player(name, rung, headers.get(f"{side}Engine", ""))
