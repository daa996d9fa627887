"""Stockfish, searched so that every result repeats exactly."""

import os
import shutil
from types import TracebackType
from typing import NamedTuple, Self

import chess
import chess.engine

from chesseval.core.errors import UsageError

MATE_SCORE = 100_000


class ScoredMove(NamedTuple):
    move: chess.Move
    score: chess.engine.PovScore

    @property
    def centipawns(self) -> int:
        """From the mover's side. A mate outweighs any material."""
        return self.score.relative.score(mate_score=MATE_SCORE)


def find_stockfish(path: str | None = None) -> str:
    """Return the program named here or in CHESSEVAL_STOCKFISH, else the one installed."""
    if named := path or os.environ.get("CHESSEVAL_STOCKFISH"):
        if found := shutil.which(named):
            return found
        raise UsageError(f"Stockfish was not found at {named}")
    if found := shutil.which("stockfish") or shutil.which("stockfish", path="/usr/games"):
        return found
    raise UsageError(
        "Stockfish was not found: install it (apt install stockfish, brew install stockfish) "
        "or name it in CHESSEVAL_STOCKFISH"
    )


class Engine:
    """One Stockfish process, for one thread at a time."""

    def __init__(self, path: str | None = None, *, hash_mb: int | None = None) -> None:
        program = find_stockfish(path)
        try:
            # In a group of its own, so that Ctrl-C lets a search finish.
            self._uci = chess.engine.SimpleEngine.popen_uci(program, setpgrp=True)
        except (OSError, chess.engine.EngineError) as error:
            raise UsageError(f"{program} does not start as a UCI engine: {error}") from None
        self.name = self._uci.id.get("name", "unnamed engine")
        if hash_mb and "Hash" in self._uci.options:
            self._uci.configure({"Hash": hash_mb})

    def analyse(
        self,
        board: chess.Board,
        *,
        depth: int | None = None,
        nodes: int | None = None,
        lines: int = 1,
    ) -> list[ScoredMove]:
        """Return the best lines, best first; none if there is no legal move."""
        limit = chess.engine.Limit(depth=depth, nodes=nodes)
        # A new game clears the hash table, so no search depends on the one before.
        infos = self._uci.analyse(board, limit, multipv=lines, game=object())
        return [ScoredMove(info["pv"][0], info["score"]) for info in infos if info.get("pv")]

    def play(
        self, board: chess.Board, seconds: float, options: chess.engine.ConfigMapping
    ) -> chess.Move | None:
        """Return the move that it picks on the clock. This alone does not repeat."""
        limit = chess.engine.Limit(time=seconds)
        return self._uci.play(board, limit, options=options, game=object()).move

    def refusal(self, options: chess.engine.ConfigMapping) -> str | None:
        """Return why it would not take these options, if it would not."""
        try:
            self._uci.configure(options)
        except chess.engine.EngineError as error:
            return str(error)
        return None

    def close(self) -> None:
        self._uci.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.close()
