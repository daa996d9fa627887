"""What the keyless coach tells a beginner, on the real engine and the real router."""

import random
from itertools import islice

import chess
import chess.engine
import pytest

from chesseval import Request, Session
from chesseval.coach.consultation import DECLINED
from chesseval.coach.facts.answers import NOTHING_MORE
from chesseval.coach.index.build import build
from chesseval.toolkit import analysis_request, find_stockfish, read_records
from tests.coach.auditor import Auditor
from tests.coach.interview import conversation, interview
from tests.coach.routed import routed

pytestmark = pytest.mark.usefixtures("stockfish", "local_models")

OPEN_GAME = "e4 e5 Nf3 Nc6"
QUEEN_AHEAD = "rnb1kbnr/pppppppp/8/8/8/7q/PPPP1P1P/4K3 b kq - 0 1"


def board_of(game):
    board = chess.Board(game if "/" in game else chess.STARTING_FEN)
    for san in () if "/" in game else game.split():
        board.push_san(san)
    return board


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    with Session(tmp_path_factory.mktemp("calls")) as session:
        yield session


@pytest.fixture
def talk(session):
    def talk(game, *questions, side=None, spec="coach"):
        return [
            reply.text for reply in conversation(session, spec, board_of(game), questions, side)
        ]

    return talk


@pytest.mark.parametrize(
    ("game", "question", "said"),
    [
        (
            f"{OPEN_GAME} Ba6 bxa6",
            "was my last move a mistake?",
            "3. Ba6 was a blunder. It loses a bishop",
        ),
        (OPEN_GAME, "is d4 good", "d4 is a good move"),
        (OPEN_GAME, "Why not Nxe5?", "It loses a knight for a pawn: 3. Nxe5 Nxe5"),
        (OPEN_GAME, "can I take the pawn with my horse", "Nxe5 is a blunder"),
        (OPEN_GAME, "Is Qh5 good?", "Qh5 cannot be played"),
        ("d4 d5 Nf3 Nf6", "Is ♘d2 good?", "it could be Nfd2 or Nbd2"),
        (OPEN_GAME, "is d4 safe", "d4 is a good move"),
        (OPEN_GAME, "what if I play Bb5 and he plays a6", "After 3. Bb5: a6 is"),
        (OPEN_GAME, "was my first move good", "1. e4 was a good move"),
        (
            OPEN_GAME,
            "what does Nbxd2+ mean",
            "a knight (N) from the b-file captures (x) on d2, with check",
        ),
        (OPEN_GAME, "how does the horsey move", "How the knight moves"),
        ("e4 e5 Nf3 Nc6 d4 exd4 Nxd4", "Is Nxd4 good?", "The trade is even: 4... Nxd4 5. Qxd4."),
        (
            "r3k2r/ppp2ppp/8/3pP3/2b5/8/PPP2PPP/R3K2R w KQkq d6 0 12",
            "why can't I castle?",
            "O-O cannot be played",
        ),
        (OPEN_GAME, "Am I winning?", "The game is about even. Material is even."),
        (OPEN_GAME, "What is the plan?", "Bring your knight on b1"),
        (
            "e4 e5 Bc4 Nc6 Qh5",
            "what is threatened?",
            "threatens to force checkmate in 1 move: 4. Qxf7#",
        ),
        ("e4 d5 exd5 Qxd5 Nc3", "is my queen safe", "Your queen on d5 is in danger"),
        ("e4 e5", "is my queen safe", "Your queen on d1 is safe for now"),
        (OPEN_GAME, "Is b4 good?", "It loses a pawn: 3. b4"),
        ("e4 c5 Nf3 Nc6 Bb5 g6 d4", "Can I win anything?", "I see no way for you to force"),
        ("2r3k1/5p2/6p1/7p/3B4/7P/q4PP1/2R3K1 w - - 0 38", "Any threats?", "to win a rook"),
        (
            "r2qk2r/ppp3pp/4p3/3pPp2/4nPP1/3B1P1P/PPP5/R2QK2R b KQkq - 0 13",
            "Is anything hanging?",
            "Your knight on e4 is attacked",
        ),
        ("f3 e5 g4", "Who is winning?", "You can force checkmate in 1 move"),
        ("f3 e5 g4 Qh4#", "What should I play?", "This game is over: Black won by checkmate."),
        (OPEN_GAME, "What is a skewer?", "“The skewer” [1]"),
        (OPEN_GAME, "What should I do about my boss?", DECLINED),
    ],
)
def test_a_beginners_questions(talk, game, question, said):
    assert said in talk(game, question)[0]


def test_it_knows_which_side_the_person_plays(talk):
    game = f"{OPEN_GAME} Ba6 bxa6"
    assert talk(game, "Am I winning?", side="black")[0].startswith("You are winning")
    assert talk(game, "Am I winning?", side="white")[0].startswith("Black is winning")
    assert talk(game, "Was my move good?", side="black")[0].startswith("3... bxa6 was a good move")


def test_a_hint_names_no_move_and_why_does_not_repeat(talk, session):
    hints = list(conversation(session, "coach", board_of("f3 e5 g4"), ["Give me a hint"] * 3))
    assert "checkmate" in hints[0].text
    assert not [hint for hint in hints if "h4" in hint.text + str(hint.notes)]
    answers = talk(f"{OPEN_GAME} Ba6 bxa6", "Was that a mistake?", *["Why?"] * 4)
    assert len(set(answers[:4])) == 4
    assert answers[-1] == NOTHING_MORE


def test_far_ahead_it_throws_nothing_away(talk):
    assert "It loses a queen" in talk(QUEEN_AHEAD, "Is Qf1+ good?")[0]
    assert "Qf1" not in talk(QUEEN_AHEAD, "What should I play?")[0].split(".")[0]


def test_a_search_is_stored_once_whoever_asks_for_it(session):
    session.ask("stockfish,depth=12", analysis_request(board_of("h4 h5")))
    assert session.ask("coach", Request.of("Who is winning after 1. h4 h5?")).calls[0].cached


def test_the_keyless_coach_never_asks_its_small_model(session):
    for question in "What is a pin?", "What should I play after 1. e4 e5?", "Hello":
        attempt = session.ask("coach", Request.of(question))
        assert not [call for call in attempt.calls if call.via.startswith("hf/")]


def test_a_style_rests_on_that_players_games(talk, tmp_path):
    game = '[White "{}"]\n[Black "Someone, Else"]\n[Round "{}"]\n\n1. e4 e5 2. Nf3 Nc6 3. {} *\n\n'
    played = [("Nakamura, Hikaru", move) for move in ("Bb5 a6", "Bb5 Nf6", "d4 exd4")]
    played.append(("Carlsen, Magnus", "Bc4 Bc5"))
    pgn = "".join(game.format(name, number, moves) for number, (name, moves) in enumerate(played))
    (tmp_path / "games.pgn").write_text(pgn)
    build([tmp_path / "games.pgn"], tmp_path / "index")
    spec = f"coach,games={tmp_path / 'index'}"
    [said] = talk(OPEN_GAME, "What would Nakamura play?", spec=spec)
    assert said.startswith("Here Nakamura played Bb5, in 2 of 3 games (and d4 in 1).")
    assert "played Bc4" in talk(OPEN_GAME, "And Carlsen?", spec=spec)[0]
    assert "not in my index" in talk(OPEN_GAME, "What would Tal play?", spec=spec)[0]
    assert "in no game of Nakamura's" in talk("a3 a6", "What would Nakamura play?", spec=spec)[0]


def test_the_opening_is_named_from_the_users_table(talk, data):
    spec = f"coach,openings={data / 'openings' / 'c.tsv'}"
    assert "“Ruy Lopez”" in talk(f"{OPEN_GAME} Bb5", "What opening is this?", spec=spec)[0]
    assert "no table of openings" in talk(OPEN_GAME, "What opening is this?")[0]


def test_a_users_texts_add_to_the_primer(talk, tmp_path):
    (tmp_path / "club.md").write_text("# The Windmill\n\nA windmill repeats discovered checks.")
    fork, windmill = talk(
        "", "what is a fork?", "What is a windmill?", spec=f"coach,texts={tmp_path}"
    )
    assert ("“The fork”" in fork, "repeats discovered checks" in windmill) == (True, True)


def test_every_statement_passes_a_separate_check(session, data):
    """perf/coach_truth.py does the same for 300 positions."""
    [record] = islice(read_records(data / "wild_pgn" / "lichess_evals_clocks.pgn"), 1)
    boards = [node.board() for node in record.game().mainline()][8:40:16]
    with chess.engine.SimpleEngine.popen_uci(find_stockfish()) as engine:
        for board in boards:
            result = interview(session, "coach", engine, board, random.Random(1), depth=12)
            assert result.sentences > 40
            assert [each for each in result.findings if each[1].kind != "disputed"] == []
        lies = (
            "Your queen on d1 is attacked by Black's rook on a8, and is not defended. So it goes."
        )
        found = Auditor(engine, chess.Board(), chess.WHITE, 8).audit(lies)
        assert [finding.kind for finding in found] == ["untrue", "unknown"]


def test_nine_in_ten_new_questions_are_routed_rightly():
    rows = routed(by_meaning=True)
    assert sum(found is due for _, due, found in rows) >= 0.9 * len(rows) > 0
