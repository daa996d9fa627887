"""Check every sentence of the keyless coach on a board.

It shares no code with the coach: it has python-chess, and a deeper search of its own. A sentence
that it does not know is a failure. What the board decides must be exact. What rests on an engine
may differ from the deeper search by a margin, which each check names.
"""

import math
import re
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

import chess
import chess.engine

VALUES = {"pawn": 1, "knight": 3, "bishop": 3, "rook": 5, "queen": 9, "king": 0}
NUMBERS = {"a": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "eight": 8}
LEADS = {"about even": (-50, 50), "slightly better": (50, 130), "clearly better": (130, 300)}
LEADS["winning"] = 300, 200_000
MARGIN = 10
"""Points of the chance of winning."""

WORDS = {
    "WHO": r"(?:[Yy]ou|White|Black)",
    "WHOSE": r"(?:[Yy]our|White's|Black's)",
    "KIND": r"(?:pawn|knight|bishop|rook|queen|king)",
    "SAN": r"(?:[KQRBNa-h][\w=]+|O-O(?:-O)?)[+#]?",
    "MOVE": r"(?:\d+\.+ )?(?:[KQRBNa-h][\w=]+|O-O(?:-O)?)[+#]?",
    "LINE": r"\d+\.[^:]+",
}
ADVICE = re.compile(
    r"I recommend no move|That comes before any plan|That was my last hint|Ask me .*"
    r"|That is all that I can see|Here is the (?:next|one that cost the most)"
    r"|What taking it would gain is not clear, so keep an eye on it"
    r"|Find the piece of yours that does the least, and give it a better square"
)
"""Sentences that say nothing of the board."""

RULES = []


class Untrue(Exception):
    """The board refutes a sentence."""


class Disputed(Exception):
    """The deeper search disagrees with a sentence by more than the margin."""


class Finding(NamedTuple):
    sentence: str
    kind: str
    """``untrue``, ``disputed`` or ``unknown``."""
    reason: str


def rule(pattern):
    """Register a check, which gets the :class:`Auditor` (``a``) and the pattern's groups."""
    pattern = re.sub(r"\b[A-Z]{3,}\b", lambda word: WORDS[word[0]], pattern)

    def register(check):
        RULES.append((re.compile(pattern), check))
        return check

    return register


def true(condition, reason=""):
    if not condition:
        raise Untrue(reason)


def agreed(condition, reason=""):
    if not condition:
        raise Disputed(reason)


def chance(cp):
    return 100 / (1 + math.exp(-0.00368208 * cp))


def played(board, *moves):
    board = board.copy()
    for move in moves:
        board.push(move)
    return board


def turn_of(board, side):
    return board if board.turn == side else chess.Board(played(board, chess.Move.null()).fen())


def counts(board, side):
    return Counter(
        chess.piece_name(p.piece_type) for p in board.piece_map().values() if p.color == side
    )


def points(board, side):
    return sum(VALUES[k] * (counts(board, side)[k] - counts(board, not side)[k]) for k in VALUES)


def can_be_taken(board, square):
    """Whether taking the piece plainly pays: nothing can take back, or the taker is worth less."""
    start = turn_of(board, not board.color_at(square))
    for move in start.generate_legal_captures(to_mask=chess.BB_SQUARES[square]):
        worth = [
            VALUES[chess.piece_name(start.piece_type_at(at))] for at in (move.from_square, square)
        ]
        replies = played(start, move).generate_legal_captures(to_mask=chess.BB_SQUARES[square])
        if worth[0] < worth[1] or not any(replies):
            return True
    return False


def is_passed(board, square):
    side = board.color_at(square)
    ranks = range(square // 8 + 1, 8) if side else range(square // 8)
    files = [file for file in range(8) if abs(file - square % 8) <= 1]
    enemy = chess.Piece(chess.PAWN, not side)
    return all(board.piece_at(8 * rank + file) != enemy for rank in ranks for file in files)


class Auditor:
    """Checks the answers about one game, for a person who plays ``side``."""

    def __init__(self, engine, board, side, depth=15):
        self.engine, self.board, self.side, self.depth = engine, board, side, depth
        self.checked = 0
        self._searches = {}
        self.subject = None
        """The move that "it" means, with the position before it."""
        self.seen = board
        """The position in which the pieces that a sentence names stand."""

    def audit(self, answer):
        findings = []
        for sentence in re.split(r"(?<=[^\d.]\.)\s+|(?<=[a-hx][1-8]\.)\s+", answer):
            sentence, self.seen = sentence.removesuffix("."), self.board
            if ADVICE.fullmatch(sentence):
                continue
            self.checked += 1
            try:
                self.check(sentence)
            except (LookupError, TypeError) as error:  # With no move for "it" to mean.
                findings.append(Finding(sentence, "unknown", str(error)))
            except (Untrue, ValueError) as error:
                findings.append(Finding(sentence, "untrue", str(error)))
            except Disputed as error:
                findings.append(Finding(sentence, "disputed", str(error)))
        return findings

    def check(self, sentence):
        for pattern, check in RULES:
            if found := pattern.fullmatch(sentence):
                return check(self, *found.groups())
        raise LookupError("no rule reads it")

    def search(self, board):
        if board.fen() not in self._searches:
            limit = chess.engine.Limit(depth=self.depth)
            self._searches[board.fen()] = self.engine.analyse(board, limit, game=object())
        return self._searches[board.fen()]

    def score(self, board, side):
        if board.is_checkmate():
            return 100_000 if board.turn != side else -100_000
        if board.is_game_over() or board.is_repetition() or board.is_fifty_moves():
            return 0
        return self.search(board)["score"].pov(side).score(mate_score=100_000)

    def drop(self, board, move):
        scores = (self.score(each, board.turn) for each in (board, played(board, move)))
        best, own = map(chance, scores)
        return best - own

    def colour(self, word):
        return self.side if word.lower().startswith("you") else word.startswith("White")

    def squares(self, board, words, side):
        """Return the squares of "knight on f3 and pawn on d4", which must be so."""
        found = re.findall(r"(\w+) on ([a-h][1-8])", words)
        for kind, name in found:
            piece = chess.Piece(chess.PIECE_NAMES.index(kind), side)
            true(board.piece_at(chess.parse_square(name)) == piece, f"no {kind} on {name}")
        return [chess.parse_square(name) for _, name in found]

    def move(self, text):
        """Return a move with the position before it. One without a number is played now."""
        number, dots, san = re.fullmatch(r"(?:(\d+)(\.+) )?(.*)", text).groups()
        board = self.board.copy()
        while number and (board.fullmove_number, board.turn) != (int(number), dots == "."):
            board.pop()
        if not number and self.subject and self.subject[0] != board:
            with suppress(ValueError):
                return self.subject[0], self.subject[0].parse_san(san)
        true(board.san(board.parse_san(san)) == san, "a wrong mark")
        return board, board.parse_san(san)

    def line(self, text, start):
        moves, board, text = [], start.copy(), text.removesuffix(", and so on")
        for san in re.sub(r"\d+\.+ ", "", text).split():
            moves.append(board.push_san(san))
        true(start.variation_san(moves) == text, "it is misnumbered or mismarked")
        return moves

    def mates(self, board, side, moves):
        """Check that a side mates in so many moves. A board alone decides a mate in one."""
        if moves == 1 and board.turn == side:
            true(any(played(board, each).is_checkmate() for each in board.legal_moves))
        else:
            agreed(100_000 - self.score(board, side) <= moves, "no such mate is found")

    def wins(self, start, side, words, text):
        """Check what a line wins, and that the captures which follow do not undo it."""
        end = played(start, *self.line(text, start))
        won = sum(
            sign * NUMBERS[number] * VALUES[kind]
            for sign, part in zip((1, -1), words.split(" for "), strict=False)
            for number, kind in re.findall(r"(\w+) (pawn|knight|bishop|rook|queen)", part)
        )
        true(points(end, side) - points(start, side) == won > 0, "the count differs")
        for kind in re.findall(r"pawn|rook|queen", words.split(" for ")[0]):
            leads = [
                counts(each, side)[kind] - counts(each, not side)[kind] for each in (start, end)
            ]
            true(leads[1] > leads[0], f"no {kind} is won")
        for move in () if end.is_game_over() else self.search(end)["pv"]:
            if not (end.is_capture(move) or move.promotion):
                break
            end.push(move)
        agreed(points(end, side) > points(start, side), "it is taken straight back")

    def achieves(self, start, side, words):
        if found := re.fullmatch(r"forces? checkmate in (\d+) moves?: (.*)", words):
            moves = self.line(found[2], start)
            if len(moves) == 2 * int(found[1]) - 1:
                true(played(start, *moves).is_checkmate(), "the line ends in no mate")
            return self.mates(start, side, int(found[1]))
        found = re.fullmatch(r"wins? (?:back )?(.*): (.*)", words)
        return self.wins(start, side, *found.groups())

    def stands(self, board, words):
        if found := re.fullmatch(r"(\w+) (?:can|could) force checkmate in (\d+) moves?", words):
            return agreed(self.score(board, self.colour(found[1])) > 90_000, "no mate is found")
        who, lead = re.fullmatch(r"(.*) (?:is|are|was|were) (.*)", words).groups()
        own, (low, high) = chance(self.score(board, self.colour(who))), LEADS[lead]
        return agreed(chance(low) - MARGIN <= own <= chance(high) + MARGIN, f"{own:.0f}%")

    def does(self, board, move, words):
        """Check a list of a move's effects."""
        then, side, to = played(board, move), board.turn, move.to_square
        verbs = "captures|becomes|gives|gets|escapes|protects|forks|uncovers|attacks|pins|skewers"
        for effect in re.split(rf"(?:, | and )(?=(?:{verbs}|comes|takes|advances) )", words):
            verb = effect.split()[0]
            named = self.squares(then, effect, side if verb == "protects" else not side)
            taken = (
                "pawn"
                if board.is_en_passant(move)
                else chess.PIECE_NAMES[board.piece_type_at(to) or 0]
            )
            file = chess.BB_FILES[to % 8]
            plain = {
                f"captures a {taken}{' en passant' * board.is_en_passant(move)}": board.is_capture(
                    move
                ),
                f"becomes a {chess.PIECE_NAMES[move.promotion or 0]}": True,
                "gives checkmate, which wins the game": then.is_checkmate(),
                "gives stalemate, which is a draw": then.is_stalemate(),
                "gets the king out of check": board.is_check(),
                "gives check": then.is_check(),
                "uncovers a check": then.is_check() and to not in then.checkers(),
                "escapes an attack": board.is_attacked_by(not side, move.from_square)
                and not then.is_attacked_by(not side, to),
                "comes into play": move.from_square // 8 == (0 if side else 7),
                "takes space in the centre": chess.square_name(to) in ("d4", "e4", "d5", "e5"),
                "advances a passed pawn (one that no enemy pawn can stop)": is_passed(then, to),
                "takes an open file": not file & then.pawns and file & then.rooks,
            }
            if not named:
                true(plain.get(effect), effect)
            elif verb in ("attacks", "forks", "protects"):
                true(set(named) <= set(then.attacks(to)) and len(named) > (verb == "forks"), effect)
            elif verb == "uncovers":
                true(
                    all(then.attackers(side, at) - board.attackers(side, at) for at in named),
                    effect,
                )
            elif verb == "pins":
                true(then.is_pinned(not side, *named) and to in then.pin(not side, *named), effect)
            else:
                between = chess.SquareSet(chess.between(to, named[1]) & then.occupied)
                true(verb == "skewers" and list(between) == named[:1], effect)


# Verdicts on a move.


@rule(
    r"(MOVE) (?:is|was) "
    r"(a good move.*|playable.*|a (?:small )?mistake|a blunder|the only legal move)"
)
def _(a, text, grade):
    board, move = a.subject = a.move(text)
    if grade.startswith("the only"):
        return true(board.legal_moves.count() == 1)
    drop, is_decided = a.drop(board, move), abs(a.score(board, board.turn)) > 300
    if grade.startswith(("a good", "playable")):
        return agreed(drop < 5 + MARGIN / 2, f"it drops {drop:.0f}")
    # In a decided game, the next sentence has to name the mate or the material.
    least = {"a small mistake": 5, "a mistake": 10, "a blunder": 15}[grade]
    return agreed(drop > least - MARGIN / 2 or is_decided, f"it drops {drop:.0f}")


@rule(r"(?:I recommend|It is WHOSE move, and the best is|(Stockfish's own choice is)) (MOVE)")
def _(a, is_alternative, text):
    a.subject = a.subject if is_alternative else None
    a.subject = a.move(text)
    agreed(a.drop(*a.subject) < MARGIN, f"it drops {a.drop(*a.subject):.0f}")


@rule(r"The next best move is (MOVE)")
def _(a, text):
    a.subject = a.move(text)


@rule(r"Better (?:is|was) (MOVE)(?:, which (.*)|, to (.*))?")
def _(a, text, effects, aim):
    board, move = a.move(text)
    if effects:
        a.does(board, move, effects)
    if aim:
        a.achieves(board, board.turn, aim)
    agreed(a.drop(board, move) < a.drop(*a.subject) + 1, "it is no better")


@rule(r"The (KIND) goes from (\w\d) to (\w\d)")
def _(a, kind, origin, target):
    board, move = a.subject
    true(move.uci()[:4] == origin + target and a.squares(board, f"{kind} on {origin}", board.turn))


@rule(r"This is castling, which moves the king and a rook at once")
def _(a):
    true(a.subject[0].is_castling(a.subject[1]))


@rule(r"It ((?:forces|wins) .*: LINE)")
def _(a, words):
    a.achieves(a.subject[0], a.subject[0].turn, words)


@rule(r"(?:It loses|In Stockfish's line it gives up) (.*): (LINE)")
def _(a, words, text):
    board, move = a.subject
    true(a.line(text, board)[0] == move)
    a.wins(board, not board.turn, words, text)


@rule(r"(?:It allows|Even so, WHO can then force) checkmate in (\d+) moves?(?:: (LINE))?")
def _(a, moves, text):
    board, move = a.subject
    true(not text or a.line(text, board)[0] == move)
    a.mates(played(board, move), not board.turn, int(moves))


@rule(r"It misses checkmate in (\d+) moves?")
def _(a, moves):
    true(not played(*a.subject).is_checkmate())
    a.mates(a.subject[0], a.subject[0].turn, int(moves))


@rule(r"I see nothing that it loses at once")
def _(a):
    then = played(*a.subject)
    targets = {move.to_square for move in then.generate_legal_captures(to_mask=then.occupied)}
    true(not any(played(then, move).is_checkmate() for move in then.legal_moves), "mate in one")
    true(not any(can_be_taken(then, square) for square in targets), "a piece can be taken")


@rule(r"The trade is even: (LINE)")
def _(a, text):
    board, move = a.subject
    end = played(board, *(line := a.line(text, board)))
    true(line[0] == move and points(end, chess.WHITE) == points(board, chess.WHITE))
    true(len(end.piece_map()) < len(board.piece_map()))


@rule(r"It wins less than the best move does")
@rule(r"It misses a chance to win .*")
def _(a):
    """The sentence that names the better move has the line, which is checked there."""
    agreed(a.drop(*a.subject) > 0)


@rule(r"It ends the game in a draw, by .*")
def _(a):
    true(played(*a.subject).outcome(claim_draw=True).winner is None)


@rule(r"It deals with (WHOSE) threat to (.*: (LINE))")
def _(a, whose, aim, text):
    side, then = a.colour(whose), played(*a.subject)
    start = turn_of(a.board, side)
    a.achieves(start, side, aim)
    agreed(a.score(then, side) < a.score(start, side), "the threat stands")


@rule(r"It (?!is WHOSE)(.*)")
def _(a, effects):
    a.does(*a.subject, effects)


@rule(r"(WHO) can answer (SAN)(?:, which (.*))?")
def _(a, who, san, effects):
    then = played(*a.subject)
    true(then.turn == a.colour(who) and then.parse_san(san))
    if effects:
        a.does(then, then.parse_san(san), effects)


@rule(r"[Tt]he move (SAN) (.*)")
def _(a, san, effects):
    errors = []
    for board in (a.seen, turn_of(a.seen, not a.seen.turn)):
        try:
            return a.does(board, board.parse_san(san), effects)
        except (Untrue, ValueError) as error:
            errors.append(error)
    raise errors[0]


@rule(r"After it, (.*)")
def _(a, clause):
    a.seen = played(*a.subject)
    a.check(clause)


@rule(r"With the best move (.*), but after this one (.*)")
def _(a, before, then):
    a.stands(a.subject[0], before)
    a.stands(played(*a.subject), then)


@rule(r"Either way, (.*)")
def _(a, clause):
    for board in (a.subject[0], played(*a.subject)):
        a.stands(board, clause)


@rule(r"By Stockfish, (WHOSE) chance of winning is (.*), where an even game has 50%")
def _(a, whose, figures):
    for percent, san in re.findall(r"(\d+)%(?: after ([^ ,]+))?", figures):
        board = played(*a.move(san)) if san else a.board
        own = chance(a.score(board, a.colour(whose)))
        agreed(abs(own - int(percent)) <= MARGIN, f"{own:.0f}%")


@rule(r"Stockfish expects (LINE)")
def _(a, text):
    starts = [a.subject[0]] if a.subject else []
    for start in (*starts, a.board):
        with suppress(Untrue, ValueError):
            return a.line(text, start)
    return a.line(text, turn_of(a.board, a.side))


# The position.


@rule(r"((?:[Tt]he game|WHO) (?:(?:is|are) (?:about even|\w+ better|winning)|can force .* moves?))")
def _(a, clause):
    a.stands(a.seen, clause)


@rule(r"Material is even")
def _(a):
    true(points(a.board, chess.WHITE) == 0)


@rule(r"(WHO) (?:is|are) (\d+) points? ahead in material, with (.*?)(?: more)?")
def _(a, who, lead, words):
    side = a.colour(who)
    true(points(a.board, side) == int(lead))
    for sign, part in zip((1, -1), words.split(" for "), strict=False):
        for number, kind in re.findall(r"(\w+) (pawn|knight|bishop|rook|queen)", part):
            more = counts(a.board, side)[kind] - counts(a.board, not side)[kind]
            true(sign * more >= NUMBERS[number], kind)


@rule(r"(WHO) (can now|threatens? to) (.*: (LINE))")
def _(a, who, verb, aim, text):
    side = a.colour(who)
    true((verb == "can now") == (a.board.turn == side))
    start = turn_of(a.board, side)
    a.subject = start, a.line(text, start)[0]
    a.achieves(start, side, aim)


@rule(r"(WHO) (?:can win material|threatens? to win material|threatens? (checkmate))")
def _(a, who, mate):
    side = a.colour(who)
    start = turn_of(a.board, side)
    if mate:
        return agreed(a.score(start, side) > 90_000)
    line = a.search(start)["pv"][:10]
    leads = [points(played(start, *line[:ply]), side) for ply in range(2, len(line) + 1, 2)]
    pieces = chess.SquareSet(start.occupied_co[not side] & ~start.kings)
    is_won = max(leads, default=-99) > points(start, side) or a.score(start, side) > 90_000
    return agreed(is_won or any(can_be_taken(start, at) for at in pieces))


def _has_nothing(a, side, squares=chess.BB_ALL):
    """A side has no mate in one, and no plain capture that the deeper search bears out."""
    start = turn_of(a.board, side)
    true(not any(played(start, move).is_checkmate() for move in start.legal_moves), "mate in one")
    for move in start.generate_legal_captures(to_mask=squares & start.occupied & ~start.kings):
        if can_be_taken(start, move.to_square):
            gain = chance(a.score(played(start, move), side)) - chance(a.score(a.board, side))
            agreed(gain < MARGIN, f"{start.san(move)} gains {gain:.0f}")


@rule(r"I see no direct threat from (WHO)")
@rule(r"I see no way for (you) to force checkmate or win material at once")
def _(a, who):
    if not (a.board.is_check() and a.board.turn != a.colour(who)):
        _has_nothing(a, a.colour(who))


@rule(r"I see nothing to win at once")
def _(a):
    _has_nothing(a, a.board.turn)


@rule(r"I see nothing of (WHOSE)s? that hangs")
def _(a, whose):
    _has_nothing(a, not a.colour(whose))


@rule(r"I see no way for (WHO) to gain by taking it now")
def _(a, who):
    with suppress(Untrue):  # A mate elsewhere is no capture of this piece.
        _has_nothing(a, a.colour(who), chess.BB_SQUARES[a.piece])


@rule(r"(WHOSE) (KIND on \w\d) is attacked by (WHOSE .*?), and is (not defended|defended by .*)")
def _(a, whose, piece, attackers, defence):
    side = a.colour(whose)
    [a.piece] = a.squares(a.seen, piece, side)
    true(a.colour(attackers) != side)
    true(set(a.squares(a.seen, attackers, not side)) == set(a.seen.attackers(not side, a.piece)))
    true(set(a.squares(a.seen, defence, side)) == set(a.seen.attackers(side, a.piece)))


@rule(r"(WHOSE) (KIND on \w\d) is (not defended|defended by .*)")
def _(a, whose, piece, defence):
    side = a.colour(whose)
    [square] = a.squares(a.seen, piece, side)
    true(set(a.squares(a.seen, defence, side)) == set(a.seen.attackers(side, square)))


@rule(r"(WHOSE) (KIND on \w\d) is (?:safe for now: nothing attacks it|not attacked)")
def _(a, whose, piece):
    true(not a.board.attackers(not a.colour(whose), *a.squares(a.board, piece, a.colour(whose))))


@rule(r"None of (WHOSE) (KIND|piece)s is attacked")
def _(a, whose, kind):
    side = a.colour(whose)
    for square, piece in a.board.piece_map(mask=a.board.occupied_co[side]).items():
        if kind in ("piece", chess.piece_name(piece.piece_type)):
            true(not a.board.attackers(not side, square))


@rule(r"(WHOSE) (KIND on \w\d) is in danger")
def _(a, whose, piece):
    """The sentence that follows has the line, which is checked there."""
    a.squares(a.board, piece, a.colour(whose))


@rule(r"(WHOSE) (king on \w\d) is not in check, and I see no threat of checkmate")
def _(a, whose, king):
    side = a.colour(whose)
    true(not a.board.attackers(not side, *a.squares(a.board, king, side)))
    agreed(a.score(turn_of(a.board, not side), not side) < 100_000 - 3, "a short mate")


@rule(r"(WHOSE) king is in check from (.*)")
def _(a, whose, checkers):
    true(a.colour(whose) == a.board.turn)
    true(set(a.squares(a.board, checkers, not a.board.turn)) == set(a.board.checkers()))


@rule(r"(WHOSE) (KIND on \w\d) is pinned to the king by (.*)")
def _(a, whose, piece, pinner):
    side = a.colour(whose)
    [square], [by] = a.squares(a.board, piece, side), a.squares(a.board, pinner, not side)
    true(a.board.is_pinned(side, square) and by in a.board.pin(side, square))


@rule(r"There is no (white|black) (KIND)")
def _(a, colour, kind):
    true(not counts(a.board, colour == "white")[kind])


@rule(r"It is (WHOSE) move")
def _(a, whose):
    true(a.board.turn == a.colour(whose))


@rule(r"Nobody is in check")
def _(a):
    true(not a.board.is_check())


@rule(r"The (?:legal moves are|only legal move is) (.*)")
def _(a, moves):
    true(set(re.split(", | and ", moves)) == set(map(a.board.san, a.board.legal_moves)))


@rule(r"(WHOSE) (KIND on \w\d) (?:can play (.*)|has no legal move)")
def _(a, whose, piece, moves):
    start = turn_of(a.board, a.colour(whose))
    [square] = a.squares(start, piece, start.turn)
    legal = {start.san(move) for move in start.legal_moves if move.from_square == square}
    true(set(re.split(", | and ", moves) if moves else ()) == legal)


@rule(r"This game is over: (?:it is a draw, by .*|(WHO) won by checkmate)")
def _(a, who):
    true(a.board.outcome(claim_draw=True).winner == (who and a.colour(who)))


# Hints, which the move that the coach recommends must bear out.


@rule(r"The move that I have in mind is a (KIND) move")
def _(a, kind):
    true(chess.piece_name(a.board.piece_type_at(a.recommended.from_square)) == kind)


@rule(r"Look at (WHOSE) (KIND on \w\d)")
def _(a, whose, piece):
    true(a.squares(a.board, piece, a.colour(whose)) == [a.recommended.from_square])


@rule(r"Look (?:for an?|at the) (fork|skewer|pin|move that opens|checks|captures).*")
@rule(r"The first move is (no check and no capture)")
def _(a, theme):
    move, then = a.recommended, played(a.board, a.recommended)
    enemies = chess.SquareSet(then.occupied_co[then.turn])
    targets = then.attacks(move.to_square) & enemies
    new = (then.attackers(a.board.turn, at) - a.board.attackers(a.board.turn, at) for at in enemies)
    themes = {
        "fork": len(targets) > 1,
        "skewer": any(chess.ray(move.to_square, at) & int(enemies) & ~(1 << at) for at in targets),
        "pin": any(then.is_pinned(then.turn, at) for at in targets),
        "move that opens": any(set(attackers) - {move.to_square} for attackers in new),
        "checks": then.is_check(),
        "captures": a.board.is_capture(move),
        "no check and no capture": not (then.is_check() or a.board.is_capture(move)),
    }
    true(themes[theme])


# Plans.


@rule(r"You have no pawn on the four centre squares: .*")
def _(a):
    true(not a.board.pieces(chess.PAWN, a.side) & chess.BB_CENTER)


@rule(r"Bring (your .*) into play")
def _(a, pieces):
    true(all(at // 8 == (0 if a.side else 7) for at in a.squares(a.board, pieces, a.side)))


@rule(r"You have not castled yet: .*")
def _(a):
    true(a.board.has_castling_rights(a.side))


@rule(r"You are (ahead|behind) in material: .*")
def _(a, how):
    true(points(a.board, a.side) * (1 if how == "ahead" else -1) > 0)


@rule(r"The enemy king is alone: .*")
def _(a):
    true(counts(a.board, not a.side) == {"king": 1})


@rule(r"Few pieces are left, so your (king on \w\d) can join in: .*")
def _(a, king):
    pieces = a.board.occupied & ~a.board.pawns & ~a.board.kings
    true(a.squares(a.board, king, a.side) and pieces.bit_count() <= 6)


@rule(r"(WHOSE) (pawn on \w\d) is a passed pawn, .*")
def _(a, whose, pawn):
    true(is_passed(a.board, *a.squares(a.board, pawn, a.colour(whose))))


@rule(r"(WHOSE) (pawn on \w\d) is isolated, .*")
def _(a, whose, pawn):
    [square] = a.squares(a.board, pawn, a.colour(whose))
    true(all(abs(at % 8 - square % 8) != 1 for at in a.board.pieces(chess.PAWN, a.colour(whose))))


@rule(r"There is no pawn on the (.*): a rook of yours belongs there")
def _(a, files):
    true(a.board.pieces(chess.ROOK, a.side))
    for name in re.findall(r"(\w)-file", files):
        true(not a.board.pawns & chess.BB_FILES[chess.FILE_NAMES.index(name)])


@rule(r"I see no such move of (White|Black)'s in this game")
def _(a, who):
    true(len(a.board.move_stack) < (2 if a.colour(who) == a.board.turn else 1))
