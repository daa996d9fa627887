"""Every reader of a model's text or a user's file, with samples that it takes, for fuzzing."""

import asyncio
import json
from functools import partial

import chess
import msgspec

from chesseval import (
    assert_event_set,
    assert_events,
    assert_exact,
    assert_replay,
    assert_set,
    read_move,
    terminal_reward,
)
from chesseval.board.moves import MoveError, parse_move
from chesseval.board.pgn import read_games
from chesseval.board.referee import read_position_command
from chesseval.core.answers import final_answer
from chesseval.core.assertions import Miss
from chesseval.core.attempt import Item
from chesseval.core.errors import ProviderError, UsageError
from chesseval.core.messages import Form, Hint, Reply, Request
from chesseval.core.spec import ModelSpec, parse_spec
from chesseval.judge import Unusable
from chesseval.providers.replay import Replay
from chesseval.reading.marking import mark_text
from chesseval.reading.prompts import as_item
from chesseval.reading.tasks import read_tasks
from chesseval.retro.certificates.checker import CertificateError, verify
from chesseval.retro.certificates.tasks import RetroTask, load_certificates, load_tasks
from chesseval.suites.chessqa import paper
from chesseval.suites.fresh.generate import QuestionRecipe, generate
from chesseval.suites.games.openings import draw_openings
from chesseval.suites.games.reading import NoMove, answered_move
from chesseval.suites.retro.items import claim_items, task_item
from chesseval.suites.retro.judge import read_marks
from chesseval.suites.retro.loading import read_problems
from chesseval.suites.retro.rubrics import Obligation, Rubric
from chesseval.traces.check.text import check_trace
from tests.support.fuzz import Reader

FEN = "r3k2r/1P3ppp/2n5/1B1pP3/8/5N2/5PPP/RN2K2R w KQkq d6 0 12"
SMULLYAN, ENDING = "8/8/8/1r1b4/B7/2K5/8/3k4", "c2-c4 b4xPc3ep+ Kb3xPc3+"
OPEN_GAME = "rnbqkbnr/pppp1ppp/8/4p3/4P3/5N2/PPPP1PPP/RNBQKB1R"
LAST_MOVES = ["Kb3xPc3+", "Kb3-c3+"]

ANSWERS = {  # The key, and other ways to write it.
    Form.TEXT: ["Ruy Lopez", '**"ruy lopez"**.'],
    Form.CHOICE: ["B", "Option B (a quiet move)", "b) It pins the knight"],
    Form.MOVE: ["b5c6", "Bxc6+ (b5c6), since it wins", "12. Bxc6+ Ke7 13. O-O", "$\\text{b5-c6}$"],
    Form.MOVES: ["b5c6, b7a8q", "\n- Bxc6+\n- bxa8=Q+", "\nBxc6+\nbxa8=Q+", "none"],
    Form.SQUARES: ["d4, e5", "[d4] and [e5] (both are safe)"],
    Form.PIECES: ["White Bishop at b5", "b5 bishop", "Bb5"],
    Form.ARRANGEMENT: ["White King: ['e1'], Black Rook: ['a8', 'h8']"],
    Form.LINES: ["b5>c6>e8", "Bb5 → Nc6 → Ke8"],
    Form.FORKS: ["b7>a8-c8", "b7 -> c8, a8"],
    Form.FEN: [FEN, f"`{FEN}`"],
}
REPLIES = [
    *(f"Let me see.\nFINAL ANSWER: {text}" for texts in ANSWERS.values() for text in texts),
    "<think>Hm.</think> The final answer is $\\boxed{\\text{b5c6}}$",
]
MOVES = [
    "FINAL ANSWER: exd6 e.p.",
    'make_move e1g1 {"move": "O-O"}',
    "The knight on c6 is pinned. I play **Bxc6+** rather than Ra2.",
    "12. bxa8=Q+ Ke7 13. Qxh8",
]
EVENTS = [
    ENDING,
    "Retracting: -1.Kb3xPc3+ b4:Pc3 e.p.+ (the only way) -2.c2-c4",
    "| ply | move |\n|:--|--|\n| 1 | c2-c4 |\n| 2 | bxc3ep+ |\n| 3 | Kb3xPc3+ |",
    "FINAL ANSWER:\n- Kb3xPc3+\n- Kb3-c3+\nFor a proof, 1. e4 e5 {best} 2. Nf3.",
    "Kb3xPc3+ or Kb3-c3+",
    "1. e4 e5 2. Nf3",
]
TRACES = [
    "The bishop on b5 pins the knight on c6. After 12. Bxc6+ Ke7 13. bxa8=Q Rxa8 (13...Ke6?) "
    "White wins.\n- If Nd4, then Kd7 or O-O.\nWhite: Ke1, Ra1, Rh1\nFINAL ANSWER: b5c6",
    f"FEN: {FEN}\nRank 8: r . . . k . . r\nThere is no rook at d1, so e5d6 e8g8 b7-b8=Q fails.",
]
PUZZLE = f"00a,{FEN},b5c6 e8e7 b7a8q,1500,80,90,100,fork short,https://lichess.org/a"
PUZZLES = f"PuzzleId,FEN,Moves,Rating,RatingDeviation,Popularity,NbPlays,Themes,GameUrl\n{PUZZLE}\n"
PGN = [
    '[Event "A"]\n[White "Ann Lee"]\n\n1. e4 $1 {Lee takes the centre at once. [%clk 0:03:00]} e5 '
    "(1... c5!? 2. Nf3 (2. c3)) 2. Nf3 Nf6 3. Ng1 Ng8 ; back\n1-0\n",
    f'[FEN "{FEN}"]\n[Variant "Standard"]\n12. exd6 e.p. 0-0 *\n1.d4 d5 ½-½\n',
]


def _lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


ROWS = [
    {"id": "a", "fen": FEN, "best_move": "Bxc6+", "accepted": ["O-O"], "category": "Mine"},
    {"fen": FEN, "question": "Which?", "options": ["A) the pin", "B) the fork"], "answer": "B"},
    {"fen": "startpos", "moves": "1. e4", "question": "List all moves.", "answer": "e5, d5"},
    {"question": f"Pins in {FEN}?", "answer": "b5>c6>e8", "form": "lines", "task_format": 1},
    {"puzzle": {"PuzzleId": "p", "FEN": FEN, "Moves": "b5c6 e8e7", "Rating": 900}},
    {
        "input": FEN,
        "question": "CONTEXT_PLACEHOLDER Checks? Such as FORMAT_EXAMPLE_PLACEHOLDER",
        "format_examples": ["e2e4"],
        "correct_answer": "none",
        "task_type": "motifs_double_check",
        "metadata": {"options": []},
    },
]
TABLES = [
    f'Title\nid;fen;question;answer\na;{FEN};;12. Bxc6+ Ke7\nb;{FEN};Where?;"d4, e5"\n',
    f"fen\tquestion\tA\tB\tanswer\n{FEN}\tWho?\tWhite\tBlack\twhite\n",
    f"{FEN},Bxc6+\n",
    PUZZLES,
]
PROBLEMS = [
    _lines({"id": "s", "kind": "suffix", "placement": SMULLYAN, "solution": ENDING, "mover": "w"}),
    _lines({"kind": "set", "placement": SMULLYAN, "answers": LAST_MOVES, "family": "f"}),
    f"id,kind,placement,plies,solution\ng,game,{OPEN_GAME},3,1. e4 e5 2. Nf3\n",
]
EXPORTED = {"format": 1, "trial": 1, "outcome": "wrong", "stop": "done", "max_tokens": 99}
INFERENCE = {
    "response": "e4",
    "usage": {"completion_tokens": 5, "cost": 0.1, "completion_tokens_details": {}},
    "latency_ms": 20,
    "provider_meta": {"model": "m"},
    "chesseval": EXPORTED | {"fidelity": "none"},
}
RECORDINGS = [
    _lines({"item": "a", "response": "e4", "thinking": "Hm.", "output_tokens": 5, "trial": 1}),
    _lines({"task_id": "a", "inference": INFERENCE}),
]
SPECS = [
    "compat/m,base_url=http://127.0.0.1:1/v1,max_tokens=5,temperature=0.5,api_key_env=KEY",
    'hf/a/b,name=c,thinking=on,effort=low,price_in=1,price_out=2,extra_body={"a": 1}',
    "mine,timeout=3",
]
JUDGEMENT = {"obligations": [{"id": "a", "score": 1, "quote": "c2-c4"}], "status": "complete"}


def _mark(reply):
    for form, (key, *_) in ANSWERS.items():
        options = ("A", "B") if form is Form.CHOICE else ()
        prompt = "A. It forks\nB. It pins the knight"
        mark_text(reply, Item("a", prompt, key, fen=FEN, form=form, options=options))
    mark_text(reply, Item("a", expected="200", form=Form.CHOICE, options=("0", "200")))


def _reward(reply):
    for contract, placement, plies, answers in [
        ("game", OPEN_GAME, 3, ()),
        ("suffix", SMULLYAN, 3, (ENDING,)),
        ("set", SMULLYAN, 1, tuple(LAST_MOVES)),
    ]:
        terminal_reward(reply, RetroTask("a", contract, 1, placement, plies, None, answers))


def _tasks(path):
    """What is taken can be asked, stored and marked."""
    for task in read_tasks([path]):
        item = as_item(task, "words")
        msgspec.json.encode(item)
        mark_text(f"FINAL ANSWER: {item.expected}", item)


def _problems(path):
    for problem in read_problems([path]).problems.values():
        msgspec.json.encode([task_item(problem, "", code=False)])
        msgspec.json.encode(list(claim_items(problem, "", code=False)))


def _certified(path):
    """The first two lines are a file of tasks, and the rest are their certificates."""
    lines = path.read_bytes().splitlines(keepends=True)
    path.with_name("tasks.jsonl").write_bytes(b"".join(lines[:2]))
    path.with_name("certificates.jsonl.gz").write_bytes(b"".join(lines[2:]))
    for task in load_tasks(path.parent):
        for certificate in load_certificates(path.parent).values():
            verify(task, certificate)


def _smallest_set():
    certificates = load_certificates()
    suffixes = (task for task in load_tasks() if task.contract == "suffix")
    task = min(suffixes, key=lambda task: len(str(certificates[task.id])))
    return _lines(
        {"format": "chesseval-retro-tasks", "version": 1},
        vars(task),
        {"format": "chesseval-retro-certificates", "version": 1},
        vars(certificates[task.id]),
    )


def _replay(path):
    """What is taken can be stored, and its counts and costs can be added up."""
    provider = Replay(ModelSpec("replay", str(path)))
    reply = asyncio.run(provider.complete(Request.of("?", hint=Hint(item="a", trial=1)), None))
    assert msgspec.json.decode(msgspec.json.encode(reply), type=Reply) == reply
    assert 0 <= (reply.usage.output or 0) < 2**63
    assert min(reply.cost.usd or 0, reply.latency) >= 0


def _generate(path):
    only = ("check_in_1", "rating", "neutral", "random")
    msgspec.json.encode(generate(QuestionRecipe((path,), per_type=1, only=only, games=2)))


def _after_e4():
    board = chess.Board()
    board.push_san("e4")
    return board


BOARD = chess.Board(FEN)
EVALUATION = {"fen": FEN, "evals": [{"pvs": [{"cp": 10, "line": "b5c6"}], "depth": 20}]}
RUBRIC = Rubric("test", (Obligation("a", "Shows it.", 100),))
_file = partial(Reader, errors=(UsageError,), takes_file=True)

READERS = {
    "final_answer": Reader(final_answer, REPLIES),
    "paper scoring": Reader(paper.extract, REPLIES),
    "audited scoring": Reader(_mark, REPLIES),
    "assert_exact": Reader(
        partial(assert_exact, expected="Ruy Lopez"), ANSWERS[Form.TEXT], (Miss,)
    ),
    "assert_set": Reader(partial(assert_set, expected="d4, e5"), ["e5; **d4**"], (Miss,)),
    "parse_move": Reader(
        partial(parse_move, board=BOARD), ["bxa8=Q+", "0-0", "e5d6"], (MoveError,)
    ),
    "read_move": Reader(partial(read_move, board=BOARD), MOVES, (MoveError,)),
    "a game's reply": Reader(
        lambda text: answered_move(Reply(text), _after_e4()), ['[A "b"] 1. e4 {c} e5'], (NoMove,)
    ),
    "UCI position": Reader(read_position_command, [f"position fen {FEN} moves b5c6 e8e7"]),
    "assert_events": Reader(lambda text: assert_events(text, ENDING, SMULLYAN), EVENTS, (Miss,)),
    "assert_event_set": Reader(lambda text: assert_event_set(text, LAST_MOVES), EVENTS, (Miss,)),
    "assert_replay": Reader(lambda text: assert_replay(text, OPEN_GAME, 3), EVENTS, (Miss,)),
    "retro submission": Reader(_reward, [*EVENTS, json.dumps({"solution": EVENTS[3]})]),
    "retro judge": Reader(
        lambda text: read_marks(Reply(text), RUBRIC, ENDING), [_lines(JUDGEMENT)], (Unusable,)
    ),
    "reasoning trace": Reader(partial(check_trace, fen=FEN), TRACES),
    "model spec": Reader(partial(parse_spec, tables={"mine": "hf/m"}), SPECS, (UsageError,)),
    "tasks: JSON Lines": _file(_tasks, [*map(_lines, ROWS), _lines(*ROWS[:3])]),
    "tasks: JSON": _file(_tasks, [json.dumps({"tasks": ROWS[:2]}), json.dumps(ROWS[2:], indent=1)]),
    "tasks: CSV": _file(_tasks, TABLES),
    "tasks: EPD": _file(_tasks, [f'{FEN[:-5]} bm Bxc6+ O-O; id "a \\"b\\""; hmvc 0;\n']),
    "retro problems": _file(_problems, PROBLEMS),
    "certificates": _file(_certified, [_smallest_set()], errors=(UsageError, CertificateError)),
    "PGN": _file(lambda path: list(read_games(path)), PGN),
    "generate's sources": _file(_generate, [*PGN, PUZZLES, _lines(EVALUATION)]),
    "openings": _file(
        lambda path: draw_openings(path, 10),
        [*PGN, f"{FEN}\n1. e4 e5\n", "name\tpgn\nOpen\t1. e4 e5\n"],
    ),
    "replay": _file(_replay, RECORDINGS, errors=(UsageError, ProviderError)),
}
