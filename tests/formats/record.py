"""Write a results folder of every suite: ``python -m tests.formats.record FOLDER``.

The installed chesseval runs COMMANDS through its real providers, against the loopback server.
The server's port is fixed, because the address is part of a reply's key.
"""

import asyncio
import json
import re
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import chess
from aiohttp import web

from tests.support.bench import Bench
from tests.support.server import Server
from tests.support.wire import Say

PORT = 18431
URL = f"http://127.0.0.1:{PORT}"
API_KEYS = dict.fromkeys(
    ["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GOOGLE_API_KEY", "COMPAT_API_KEY"], "made-up-key"
)

# These three reason by default, though their specs do not ask for it.
GPT = f"openai/gpt-5,base_url={URL}/v1"
GEMINI = f"google/gemini-2.5-pro,base_url={URL}"
SONNET = f"anthropic/claude-sonnet-5,base_url={URL}"
HAIKU = f"anthropic/claude-haiku-4-5,effort=low,base_url={URL}"
COMPAT = f'compat/small,extra_body={{"top_k":20}},api_key_env=COMPAT_API_KEY,base_url={URL}/v1'
COACH = f"coach/{GPT},engine=off"


def run(arguments, models, items=()):
    command = ["run", *arguments.split(), *(f"--model={model}" for model in models)]
    return [*command, "-k", " or ".join(items)] if items else command


GAME = "games --games 1 --max-plies 6 --opponent random --analysis-depth 0"
COMMANDS = {
    "chessqa": run("chessqa", [GPT, GEMINI, SONNET, HAIKU, COMPAT]),
    "fresh": run("fresh", [GPT, SONNET, HAIKU], ["8d08bddd23", "f75cb3629a", "06740e9ad8"]),
    "retro": run(
        f"retrochessbench retrogen --judge={GEMINI}", [SONNET], ["R02", "cc468a", "c91214"]
    ),
    "games": run(GAME, [GPT, COMPAT]),
    "arena": run(f"{GAME} --prompt arena", [GEMINI, SONNET]),
    "advice": run("advice", [GEMINI, HAIKU, COACH], ["opening-001", "opening-002"]),
    "tutor": run(f"tutor --judge={SONNET}", [GPT], ["covered-25", "off_topic-05"]),
    "puzzles": run("puzzles --limit 2", [GPT, COMPAT]),
    "round_robin": run(
        "games --round-robin --games 2 --max-plies 4 --analysis-depth 0", [GPT, HAIKU]
    ),
    "own": run("conversation.py", [GPT, HAIKU]),
}

MATE = "6k1/5ppp/8/8/8/8/8/4R1K1 w - - 0 1"
QUESTIONS = [
    # The task type, its category, the question, the key, and two format examples.
    ("short_tactics_made_up", "Short Tactics", "Mate in one.", "e1e8", ["a2a4", "g8f6"]),
    ("short_tactics_made_up", "Short Tactics", "Put the king on h1.", "g1h1", ["a2a4", "g8f6"]),
    ("structural_made_up", "Structural", "Where are the pawns?", "f7, g7, h7", ["a2, b2", "c3"]),
]
CONVERSATION = '''\
"""A user's own test, of two turns."""

from chesseval import Message, Request, assert_exact


def test_conversation(chess_model):
    request = Request.of("Mate in one.", system="Play chess.")
    first = chess_model.ask(request)
    turns = Message("assistant", first.text), Message("user", "Are you sure?")
    assert_exact(chess_model.ask(request.continued(*turns)).answer, "e1e8")
'''
GUESSES = {
    "Where are the pawns?": "h7, g7, f7",
    "every absolute pin": "f4>f7>f8",
    "that mates": "b1c1",
    "How does Stockfish evaluate": "200",
}
TRACE = "The back rank is weak, and no piece can come between. Re8 is mate ♜"
HAIKU_INFO = {
    "max_tokens": 64_000,
    "capabilities": {
        "thinking": {"types": {"adaptive": {"supported": False}}},
        "effort": {"supported": False},
    },
}
PROOF = "Black is in check, and only one move can have given it."
ENDINGS = {
    "8/4p3/N5p1": "Bc6-a4 b3-b2 Ba4-c2 b2-b1=B Rf2xNf3+",
    "2B1b2n": "c7-c8=B+",
    "": "e4xNf3+",
}
CLAIM = "A piece that is pinned to its king cannot leave the line."


def chessqa_rows():
    for number, (task_type, category, question, key, examples) in enumerate(QUESTIONS):
        yield {
            "task_id": f"{task_type}_{number:04}",
            "task_type": task_type,
            "task_category": category,
            "input": MATE,
            "question": (
                f"The board is {MATE}.\nCONTEXT_PLACEHOLDER{question}\n"
                "End like this: FINAL ANSWER: FORMAT_EXAMPLE_PLACEHOLDER"
            ),
            "format_examples": examples,
            "correct_answer": key,
            "answer_type": "multi" if "," in key else "single",
            "metadata": {},
        }


def texts(value):
    """Yield every string in a request's body, whatever its protocol."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from texts(part)


def brief(request):
    """Return the JSON that a judge was given."""
    return json.loads(next(text for text in texts(request.body) if text.startswith("{")))


def board_in(prompt):
    if fen := re.search(r"(\w+/){7}\w+ [wb] \S+ \S+ \d+ \d+", prompt):
        return chess.Board(fen[0])
    board = chess.Board()
    for san in re.findall(r"(?<!\S)[A-Za-z]\S+", re.search(r"^1\..*", prompt, re.M)[0]):
        board.push_san(san)
    return board


def first_move(prompt):
    board = board_in(prompt)
    return max(map(board.san, board.legal_moves))


def answer(request):
    prompt = "\n".join(texts(request.body))
    if "You mark proofs" in prompt:
        marks = [{"id": o["id"], "quote": PROOF, "score": 1} for o in brief(request)["obligations"]]
        return json.dumps({"obligations": marks, "status": "complete"})
    if "retrograde" in prompt:
        ending = next(ending for start, ending in ENDINGS.items() if start in prompt)
        return json.dumps({"solution": f"{PROOF}\nFINAL ANSWER: {ending}"})
    if "against its sources" in prompt:
        quote = brief(request)["passages"][0][:60]
        return json.dumps({"claims": [{"claim": CLAIM, "quote": quote, "supported": True}]})
    if "You sort the messages" in prompt:
        return "decline" if "algebra" in prompt else "tutor"
    if "numbered passages" in prompt:
        return f"{CLAIM} [1]"
    if "Moves so far: none" in prompt and "Choose again" not in prompt:
        return "Final Answer: Ke5"  # Illegal, so the game's first move takes two turns.
    if "Moves so far" in prompt:
        return f"Final Answer: {first_move(prompt)}"
    if "grandmaster game" in prompt:
        return first_move(prompt)
    if "new to chess" in prompt:
        return f"It gains space.\nFINAL ANSWER: {first_move(prompt)}"
    guess = next((guess for words, guess in GUESSES.items() if words in prompt), "e1e8")
    return f"FINAL ANSWER: {guess}"


def respond(request):
    say = Say(answer(request), input_tokens=400, output_tokens=30)
    if "thinking" in request.body:  # Few enough tokens for the trace to count as their full text.
        say.thinking, say.output_tokens, say.reasoning_tokens = TRACE, 50, 20
    elif "chat/completions" not in request.path:
        say.output_tokens, say.reasoning_tokens = 1230, 1200
    if request.body.get("tools") and "function_call_output" not in request.text:
        say.text, say.tool = "", ("check_move", {"move": "h4"})
    return say


def listen_on_the_fixed_port(server):
    async def listen():
        await web.TCPSite(server._runner, "127.0.0.1", PORT).start()

    asyncio.run_coroutine_threadsafe(listen(), server._loop).result()


def record(bench):
    bench.env |= API_KEYS
    shutil.copy(Path(__file__).with_name("own_chessqa.py"), bench.folder / "conftest.py")
    bench.write("questions.jsonl", "".join(f"{json.dumps(row)}\n" for row in chessqa_rows()))
    bench.write("conversation.py", CONVERSATION)
    commands = {
        name: [*command, "--dir=store", f"--snapshots=snapshots/{name}"]
        for name, command in COMMANDS.items()
    }
    bench.write("commands.json", json.dumps(commands, indent=2) + "\n")
    with Server() as server:
        server.respond, server.model_info = respond, HAIKU_INFO
        listen_on_the_fixed_port(server)
        for name, command in commands.items():
            assert bench.cli(*command, "--snapshot-update").code == 0, name
            bench.write(f"reports/{name}.json", bench.cli("report", "--dir=store", "--json").out)
    with closing(sqlite3.connect(bench.folder / "store" / "store.sqlite")) as db:
        db.execute("VACUUM")


def main(folder):
    with tempfile.TemporaryDirectory() as scratch, closing(Bench(Path(scratch))) as bench:
        record(bench)
        left_out = shutil.ignore_patterns("runs", "*.lock", "conftest.py", ".*", "__pycache__")
        shutil.copytree(scratch, folder, ignore=left_out)


if __name__ == "__main__":
    main(sys.argv[1])
