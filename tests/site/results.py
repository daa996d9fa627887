"""Real runs of made-up replies, which give the site one of each thing that it shows."""

import json

import chess

BACK_RANK = "6k1/5ppp/8/8/8/8/8/R3R1K1 w - - 0 1"
HOSTILE = (
    "<scratchpad>&amp; </script><img src=x onerror=alert(1)> \"');alert(1)//\u2028\r\n"
    "[link](http://example.invalid) <!-- \\u0041 𝄞😀"
)
HOSTILE_ID = "../<b>&id=1#?%20__proto__"
HOSTILE_NAME = "+<i>eve&co"
# The characters before the moves take two UTF-16 units each.
TRACE = (
    "😀😀 The knight on f6 guards it. First 1. Ra7 h6 2. Re8+ Kh7 is slow.\n\n"
    "1. Re8+ Kh8 2. Rxh8 wins."
)
FAULTY = (
    "The queen on d4 is strong. Again, the queen on d4 is strong.\n\n"
    + "Let me think about this some more.\n" * 60
    + "\n1. Ra7+ g6 2. Re8# looks good.\n\n"
    "After 1. Ra2 h5, the rook on a2 attacks the pawn on h5.\n\n"
    "The bishop on c4 helps. Wait, there is no bishop on c4.\n\n"
    "After 1. Ra2 h6:\n- Ra3 comes next.\n\n"
    "1. Rab1 Kh8 is a guess."
)
UNSURE = "a1b1"
"""The move whose lines the ``site`` fixture takes to be unsure."""
OPTIONS = [f"Comment {number} " + "goes on and on, " * 30 + "and ends." for number in range(4)]
GAME = "1. e4 d5 2. exd5 Qxd5 3. Nc3 Qa5"
PROOF = "FINAL ANSWER: Rc1-a1+\nNo other man can have moved, for the <b>king</b> stands alone."
SECRET = "sk-live-0123456789"

# ChessQA's own grading and audit, on questions of ours, a player that thinks aloud, an agent.
PLUGIN = """
import chess

import chesseval
from chesseval import Form, Item
from chesseval import Agent
from chesseval.core.provider import Provider
from chesseval import Reply
from chesseval.suites.chessqa.suite import ChessQA


class Questions(ChessQA):
    def items(self):
        prompt = "Which move is best?" + " With context." * self.settings.context
        fields = dict(category="Tactics", fen="6k1/5ppp/8/8/8/8/8/Q3R1K1 w - - 0 1", form=Form.MOVE)
        yield Item("two-mates", prompt, "e1e8", "tactics_mate", **fields)
        for number in range(40):
            yield Item(f"q{number:02}", f"{number}. {prompt}", "a1a2", "tactics_quiet", **fields)


class Talker(Provider):
    async def complete(self, request, heartbeat):
        board = chess.Board(request.hint.fen)
        best = min(map(board.san, board.legal_moves), key=lambda san: ("#" not in san, san))
        move = "Ke5" if board.fullmove_number == 2 else best
        trace = "The queen on h5 is strong. 1. e4 e5 2. Nf3 is usual."
        payload = {"effort": "high"}
        return Reply(f"Final Answer: {move}", trace=trace, reasoning_payload=payload)


class Aide(Agent):
    tools = ["<b>book"]

    async def respond(self, request, model):
        reply = await model.ask(request)
        return Reply(reply.text, notes={"uses": [{"tool": "<b>book", "result": "1. e4"}]})


@chesseval.hookimpl
def chesseval_suites():
    return {"chessqa": Questions}


@chesseval.hookimpl
def chesseval_providers():
    return {"talker": Talker, "aide": Aide}
"""
OWN_TEST = """
def test_talk(chess_model):
    chess_model.ask("First question")
    assert chess_model.ask("Second question").text
"""


def placement_after(game):
    board = chess.Board()
    for word in game.split():
        if not word[0].isdigit():
            board.push_san(word)
    return board.board_fen()


def run_all(bench):
    bench.write("conftest.py", PLUGIN)
    bench.write("pytest.ini", "[pytest]")
    for run in (_fresh, _chessqa, _retro, _games, _puzzles):
        run(bench)


def _lines(bench, name, rows):
    return bench.write(name, "".join(json.dumps(row) + "\n" for row in rows))


def _replay(bench, name, replies, keys=""):
    """Return the spec of a model, whose recording is named by its whole path."""
    rows = (
        {"item": item} | (reply if isinstance(reply, dict) else {"response": reply})
        for item, reply in replies.items()
    )
    path = _lines(bench, f"replies-{len(list(bench.folder.glob('replies-*')))}.jsonl", rows)
    return f"replay/{path},name={name}{keys}"


def _run(bench, suite, models, *args, code=0):
    assert bench.cli("run", suite, *(f"--model={m}" for m in models), *args).code == code


def _fresh(bench):
    after = "6k1/5ppp/8/8/8/8/4R3/R5K1 b - - 1 1"
    tasks = [
        {"id": "mate", "answer": "e1e8", "question": "Which move mates?"},
        {"id": "squares", "answer": "f2, g2, h2", "form": "squares", "question": "Where to?"},
        {"id": "state", "answer": after, "form": "fen", "moves": ["e1e2"], "question": "And now?"},
        {"id": HOSTILE_ID, "answer": "yes", "question": HOSTILE, "category": "<u>Odd"},
        {"id": "trace", "answer": "e1e8", "question": "Which move is best?"},
        {"id": "words", "answer": "A", "form": "choice", "question": "Which?", "options": OPTIONS},
    ]
    path = _lines(bench, "tasks.jsonl", ({"fen": BACK_RANK} | task for task in tasks))
    ann = {
        "mate": {"response": "FINAL ANSWER: e1e8", "thinking": TRACE},
        "squares": "FINAL ANSWER: f2, h1",
        "state": "FINAL ANSWER: " + after.replace("4R3", "3R4"),
        HOSTILE_ID: "FINAL ANSWER: yes",
        "trace": {"response": "FINAL ANSWER: a1a7", "thinking": FAULTY},
        "words": "FINAL ANSWER: B",
    }
    eve = {
        "mate": "FINAL ANSWER: a1a7",
        "squares": f"ERROR: cannot read {bench.folder}/key at http://10.0.0.7/v1?key={SECRET}",
        "state": "No idea.",
        "trace": "The queen on h8 is lost.\nFINAL ANSWER: a1a2",
        "words": "FINAL ANSWER: A",
        HOSTILE_ID: {"response": "FINAL ANSWER: <img src=x onerror=alert(1)>", "thinking": HOSTILE},
    }
    models = [_replay(bench, "ann", ann), _replay(bench, HOSTILE_NAME, eve)]
    _run(bench, "fresh", models, f"--tasks={path}", code=1)


def _chessqa(bench):
    replies = {f"q{n:02}": f"FINAL ANSWER: {'a1a2' if n < 30 else 'a1a3'}" for n in range(40)}
    replies |= {"q38": {"response": "Let me", "stop": "truncated"}, "q39": "FINAL ANSWER: Qh7"}
    ann = _replay(bench, "ann", replies | {"two-mates": "FINAL ANSWER: a1a8"})
    _run(bench, "chessqa", [ann, "random"])
    _run(bench, "chessqa", [ann], "--context", "-k", "q00")


def _retro(bench):
    tasks = [
        {"id": "proof", "kind": "game", "placement": placement_after(GAME), "solution": GAME},
        {"id": "last", "kind": "suffix", "placement": "k7/2K5/8/8/8/8/8/R7", "solution": "Rb1-a1+"},
    ]
    path = _lines(bench, "retro.jsonl", tasks)
    marks = [
        {"id": "last-move", "score": 1, "quote": "the <b>king</b> stands alone"},
        {"id": "captures", "score": 0.5, "quote": "No other man can have moved"},
        {"id": "history", "score": 0, "quote": ""},
    ]
    judgement = json.dumps({"obligations": marks, "status": "incomplete"})
    ann = {"proof": "FINAL ANSWER: 1. e4 d5 2. exd5 Qxd5 3. Nc4 Qa5", "last": PROOF}
    bob = {"proof": json.dumps({"solution": GAME.replace("Qa5", "Qd8")})}
    bob["last"] = f"Take -1.Rb1-a1+ Kb8-a8 back.\n{PROOF.replace('Rc1', 'Rb1')}"
    dan = {"proof": "1. e4 d5 2. exd5 Qxd5 3. Nc4 fails.\nFINAL ANSWER: No such game exists."}
    models = [_replay(bench, "ann", ann), _replay(bench, "bob", bob), _replay(bench, "dan", dan)]
    judge = _replay(bench, "judy", {"last": judgement})
    _run(bench, "retrochessbench", models, f"--tasks={path}", f"--judge={judge}")


def _games(bench):
    bench.write("test_own.py", OWN_TEST)
    options = ["--games=2", "--max-plies=8", "--tries=2", "--opponent=random", "--analysis-depth=1"]
    _run(bench, "games", ["talker/one,name=tom"], *options)
    # Black's only move leaves bare kings, and then Black has a mate in one.
    bench.write("ends.epd", "7k/6Q1/8/8/8/8/8/K7 b - - 0 30\nr5k1/8/8/8/8/8/5PPP/6K1 b - - 0 30\n")
    options = ["--games=2", "--colour=black", "--openings=ends.epd", "--analysis-depth=0"]
    _run(bench, "games", ["talker/one,name=dan"], "--opponent=random", *options)
    assert bench.run("test_own.py", models=["aide/random,name=aide"]).code == 0


def _puzzles(bench):
    """The talker takes the first move in the alphabet, which is right once, and then plays Ke5."""
    row = {"id": "long", "fen": "7k/8/8/8/8/8/R7/1R4K1 w - - 0 1", "rating": 900}
    path = _lines(bench, "puzzles.jsonl", [row | {"solution": "1. Kf1 Kg8 2. Ra7 Kf8 3. Rb8#"}])
    _run(bench, "puzzles", ["talker/one,name=tom"], f"--tasks={path}")
